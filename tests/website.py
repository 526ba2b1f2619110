"""A web server on loopback that stands in for pages and services."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Reply:
    body: object = b""
    """Bytes, text, or a dictionary to send as JSON."""
    status: int = 200
    kind: str | None = "text/html"
    headers: dict = field(default_factory=dict)


@dataclass
class Drip:
    """Sends `start`, and then a byte at a time until the client leaves."""

    start: bytes


def redirect(to):
    return Reply(status=302, headers={"Location": to})


class Site:
    """`pages` has for each path a reply, a list of them, or a function from the request to one."""

    def __init__(self, tls=None):
        self.pages, self.requests = {}, []
        self.closing, self.left = threading.Event(), threading.Event()
        self.server = _Server(("127.0.0.1", 0), _Handler)
        if tls:
            self.server.socket = tls.wrap_socket(self.server.socket, server_side=True)
        self.server.site, self.port = self, self.server.server_port
        self.url = f"http://127.0.0.1:{self.port}"
        threading.Thread(target=self.server.serve_forever, args=(0.005,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.server.shutdown()
        self.server.server_close()


class _Server(ThreadingHTTPServer):
    def handle_error(self, request, client_address):
        self.site.left.set()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        site, url = self.server.site, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        query = dict(parse_qsl(url.query))
        request = SimpleNamespace(target=self.path, query=query, headers=self.headers, body=body)
        site.requests.append(request)
        reply = site.pages.get(url.path, Reply(status=404))
        reply = reply.pop(0) if isinstance(reply, list) else reply
        reply = reply(request) if callable(reply) else reply
        if isinstance(reply, Drip):
            self.wfile.write(reply.start)
            while not site.closing.wait(0.02):
                self.wfile.write(b"x")
        elif reply is not None:
            self._send(reply if isinstance(reply, Reply) else Reply(reply))

    do_POST = do_GET

    def _send(self, reply):
        body, kind = reply.body, reply.kind
        if isinstance(body, dict):
            body, kind = json.dumps(body), "application/json"
        data = body.encode() if isinstance(body, str) else body
        self.send_response(reply.status)
        for name, value in {
            "Content-Type": kind,
            "Content-Length": len(data),
            **reply.headers,
        }.items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)
