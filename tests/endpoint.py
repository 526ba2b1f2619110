"""A scripted Chat Completions endpoint on loopback, as strict about history as a real one."""

import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from langchain_openai import ChatOpenAI


@dataclass
class Say:
    text: str | None = None
    calls: list = field(default_factory=list)
    """(name, arguments) or (name, arguments, id); arguments are a dict or raw text."""
    finish: str | None = None
    reasoning: str | None = None
    usage: tuple | None = (100, 10)
    cache: tuple = (0, 0)
    """Tokens read from and written to the cache, beside `usage`."""
    fields: tuple = ()
    """More fields of the message, in the pieces in which they are streamed."""
    running_usage: bool = False
    unfinished_stream: bool = False
    call_index: bool = True
    seconds: float = 0
    """How long the writing takes. A stream is spread over that time."""


@dataclass
class Fail:
    status: int
    message: str = "error"
    code: str | None = None
    headers: dict = field(default_factory=dict)
    in_stream: bool = False


@dataclass
class Raw:
    body: str


DROP, SILENCE = object(), object()


class Endpoint:
    """`script` is a list of replies, or a function from the request's body to one."""

    def __init__(self, script=()):
        self.script = script
        self.requests, self.headers = [], []
        self.closing, self.lock = threading.Event(), threading.Lock()
        self.server = _Server(("127.0.0.1", 0), _Handler)
        self.server.endpoint = self
        self.url = f"http://127.0.0.1:{self.server.server_port}/v1"
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.server.shutdown()
        self.server.server_close()

    def model(self, name="test-model", **options):
        return ChatOpenAI(model=name, base_url=self.url, api_key="test", **options)

    def reply_to(self, body, headers):
        with self.lock:
            self.requests.append(body)
            self.headers.append(headers)
            number = len(self.requests)
        if fault := _history_fault(body["messages"]):
            return Fail(400, fault), number
        if callable(self.script):
            reply = self.script(body)
        else:
            ran_out = number > len(self.script)
            reply = Fail(400, "the script ran out") if ran_out else self.script[number - 1]
        if isinstance(reply, str | dict):
            reply = Say(reply if isinstance(reply, str) else json.dumps(reply))
        return reply, number


def text_of(body):
    return "\n".join(str(message.get("content") or "") for message in body["messages"])


def _history_fault(messages):
    open_calls = []
    for message in [*messages, {"role": "end"}]:
        if message["role"] == "tool":
            if message.get("tool_call_id") not in open_calls:
                return "a tool message answers no call"
            open_calls.remove(message["tool_call_id"])
        elif open_calls:
            return "a tool call has no tool message"
        else:
            open_calls = [call["id"] for call in message.get("tool_calls") or []]
            if not all(open_calls) or len(set(open_calls)) < len(open_calls):
                return "each tool call needs an id of its own"
    return None


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        pass  # clients that time out hang up


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_POST(self):
        endpoint = self.server.endpoint
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply, number = endpoint.reply_to(body, {"path": self.path, **self.headers})
        if reply is SILENCE:
            endpoint.closing.wait(30)
        elif isinstance(reply, Fail):
            error = {"error": {"message": reply.message, "code": reply.code}}
            self._send(reply.status, json.dumps(error), headers=reply.headers)
        elif isinstance(reply, Raw):
            self._send(200, reply.body, "text/html")
        elif reply is not DROP and body.get("stream"):
            events = [json.dumps(chunk) for chunk in _chunks(reply, body, number)]
            events += [] if reply.unfinished_stream else ["[DONE]"]
            self._stream([f"data: {event}\n\n".encode() for event in events], reply.seconds)
        elif reply is not DROP:
            time.sleep(reply.seconds)
            self._send(200, json.dumps(completion(reply, body, number)))

    def _stream(self, events, seconds):
        started = time.monotonic()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(sum(map(len, events))))
        self.end_headers()
        for number, event in enumerate(events, 1):
            time.sleep(max(started + seconds * number / len(events) - time.monotonic(), 0))
            self.wfile.write(event)

    def _send(self, status, text, kind="application/json", headers=None):
        data = text.encode()
        self.send_response(status)
        for name, value in {"Content-Type": kind, **(headers or {})}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)


def _calls(reply, number):
    return [
        {
            "id": call_id[0] if call_id else f"call_{number}_{index}",
            "type": "function",
            "function": {"name": name, "arguments": json.dumps(a) if isinstance(a, dict) else a},
        }
        for index, (name, a, *call_id) in enumerate(reply.calls)
    ]


def _usage(reply):
    if reply.usage is None:
        return None
    read, written = reply.usage
    return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}


def _finish(reply):
    return reply.finish or ("tool_calls" if reply.calls else "stop")


def completion(reply, body, number):
    message = {"role": "assistant", "content": reply.text}
    if reply.calls:
        message["tool_calls"] = _calls(reply, number)
    if reply.reasoning:
        message["reasoning_content"] = reply.reasoning
    for piece in reply.fields:
        message |= piece
    choice = {"index": 0, "message": message, "finish_reason": _finish(reply)}
    return {"id": "c", "model": body["model"], "choices": [choice], "usage": _usage(reply)}


def _pieces(text):
    size = max(4, len(text or "") // 20)
    return [text[start : start + size] for start in range(0, len(text or ""), size)]


def _chunks(reply, body, number):
    def chunk(delta, finish=None):
        choice = {"index": 0, "delta": delta, "finish_reason": finish}
        usage = _usage(reply) if reply.running_usage else None
        return {"id": "c", "model": body["model"], "choices": [choice], "usage": usage}

    yield chunk({"role": "assistant", "content": ""})
    yield from (chunk({"reasoning_content": piece}) for piece in _pieces(reply.reasoning))
    yield from map(chunk, reply.fields)
    yield from (chunk({"content": piece}) for piece in _pieces(reply.text))
    for index, call in enumerate(_calls(reply, number)):
        place = {"index": index} if reply.call_index else {}
        head = {**call, **place, "function": {"name": call["function"]["name"], "arguments": ""}}
        yield chunk({"tool_calls": [head]})
        for piece in _pieces(call["function"]["arguments"]):
            yield chunk({"tool_calls": [{**place, "function": {"arguments": piece}}]})
    if not reply.unfinished_stream:
        yield chunk({}, _finish(reply))
        if body.get("stream_options", {}).get("include_usage"):
            yield {"id": "c", "model": body["model"], "choices": [], "usage": _usage(reply)}
