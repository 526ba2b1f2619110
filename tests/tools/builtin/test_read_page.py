import gzip
import socket
import ssl
import sys
import tracemalloc

import pytest
import trustme
from langchain_core.tools import ToolException

from forethought import ConfigurationError, TransientToolError
from forethought.tools.builtin.web import create_read_page, guard
from forethought.tools.builtin.web.guard import is_public
from tests.documents import docx, paragraph, pdf
from tests.website import Drip, Reply, Site, redirect

ARTICLE = "".join(
    f"<p>第{n}段：白鹭茶园在成都，每年春天采茶，产量很高，远近闻名。</p>" for n in range(30)
)


@pytest.fixture(autouse=True)
def names(monkeypatch):
    """The only names that resolve. Whatever the guard does, no connection leaves loopback."""
    known, real = {}, socket.getaddrinfo

    def lookup(host, port, *args, **options):
        if host in known:
            return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (a, port)) for a in known[host]]
        return real(host, port, type=socket.SOCK_STREAM, flags=socket.AI_NUMERICHOST)

    def connect(address, *args, **options):
        if address[0] != "127.0.0.1":
            strays.append(address[0])
            raise ConnectionRefusedError
        return real_connect(address, *args, **options)

    strays, real_connect = known.setdefault("strays", []), socket.create_connection
    monkeypatch.setattr(socket, "getaddrinfo", lookup)
    monkeypatch.setattr(socket, "create_connection", connect)
    yield known
    assert not strays


def read(url, **options):
    return create_read_page(**{"allow_private": True, **options}).invoke(url)


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1"),
        *("100.64.0.1", "198.18.0.1", "192.0.0.9", "224.0.0.1", "240.0.0.1", "255.255.255.255"),
        *("::", "::1", "fe80::1%2", "fd00::1", "fec0::1", "ff0e::1", "2001:db8::1", "2001::1"),
        *("::ffff:127.0.0.1", "::ffff:a00:1", "::127.0.0.1", "64:ff9b::a00:1", "2002:7f00:1::"),
        "64:ff9b:1::1",
    ],
)
def test_addresses_that_are_not_public(address):
    assert not is_public(address)


def test_addresses_that_are_public():
    assert all(
        map(is_public, ["93.184.1.1", "2606:2800::1", "::ffff:5db8:101", "64:ff9b::5db8:101"])
    )


@pytest.mark.parametrize(
    "host",
    [
        *("127.0.0.1", "127.1", "2130706433", "0x7f.1", "0177.0.0.1", "[::1]", "127。0。0。1"),
        *("[::ffff:127.0.0.1]", "public.test@127.0.0.1", "inner.test", "mixed.test"),
    ],
)
def test_a_private_address_is_refused_however_it_is_spelled(site, names, host):
    names.update({"inner.test": ["127.0.0.1"], "mixed.test": ["93.184.1.1", "127.0.0.1"]})
    with pytest.raises(ToolException, match=r"Refused|not an http|not found"):
        create_read_page().invoke(f"http://{host}:{site.port}/")
    assert not site.requests


def test_each_redirect_is_checked(site, names):
    names["wiki.test"] = ["127.0.0.1"]
    with Site() as other:
        other.pages["/"] = site.pages["/b"] = "Secret"
        site.pages.update({"/a": redirect("b"), "/out": redirect(other.url)})
        start = f"http://WIKI.test:{site.port}"
        page = read(f"{start}/a", allow_private="Wiki.Test")
        assert page == {"url": f"{start.lower()}/b", "title": "", "text": "Secret"}
        for allowed in (["wiki.test"], ["wiki.test", f"127.0.0.1:{site.port}", "::1"]):
            with pytest.raises(ToolException, match=r"Refused: 127\.0\.0\.1 .* allow_private"):
                read(f"{start}/out", allow_private=allowed)
        assert not other.requests


def test_the_address_that_was_checked_is_the_one_connected_to(site, monkeypatch):
    answers = iter([["127.0.0.1"], ["10.0.0.1"]])
    monkeypatch.setattr(guard, "resolve", lambda host, port: next(answers))
    monkeypatch.setattr(guard, "is_public", lambda address: address == "127.0.0.1")
    site.pages["/"] = "Hello"
    assert read(f"http://茶.test:{site.port}", allow_private=False)["text"] == "Hello"
    assert site.requests[0].headers["Host"] == f"{'茶.test'.encode('idna').decode()}:{site.port}"


def test_the_next_address_is_tried_when_one_is_down(site, names):
    names["two.test"], site.pages["/"] = ["127.0.0.2", "127.0.0.1"], "Hello"
    assert read(f"http://two.test:{site.port}")["text"] == "Hello"
    assert names["strays"].pop() == "127.0.0.2"


def test_a_certificate_is_checked_against_the_name(names, tmp_path, monkeypatch):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("right.test").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    names["right.test"] = names["wrong.test"] = ["127.0.0.1"]
    with Site(tls) as site:
        site.pages["/"] = "Hello"
        assert read(f" <right.test:{site.port}> ")["text"] == "Hello"
        with pytest.raises(ToolException, match="certificate"):
            read(f"https://wrong.test:{site.port}")


def test_a_proxy_is_used_only_if_given_and_names_are_still_checked(site, names, monkeypatch):
    names.update({"public.test": ["93.184.1.1"], "inner.test": ["10.0.0.1"]})
    with Site() as proxy:
        site.pages["/"], proxy.pages["/"] = "Direct", "Proxied"
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        assert read(site.url)["text"] == "Direct"
        tool = create_read_page(proxy=proxy.url)
        assert tool.invoke("http://public.test/")["text"] == "Proxied"
        with pytest.raises(ToolException, match="Refused"):
            tool.invoke("http://inner.test/")
        assert [request.target for request in proxy.requests] == ["http://public.test/"]


@pytest.mark.parametrize(
    "url",
    [
        "file:///notes.txt",
        "ftp://a.test/",
        "data:,x",
        "",
        "two words",
        "http://",
        "http://[x",
        "\0",
    ],
)
def test_only_http_is_read(url):
    with pytest.raises(ToolException, match="not an http"):
        read(url)


def test_the_main_text_of_a_page(site):
    menu = "<nav><a href='/'>首页</a><a href='/in'>登录</a></nav>"
    html = f"<meta charset=gb2312><title>茶园</title>{menu}<article>{ARTICLE}</article>"
    site.pages["/"] = f"<html>{html}<footer>版权所有</footer></html>".encode("gbk")
    page = read(site.url)
    assert page["title"] == "茶园" and page["text"].count("白鹭茶园在成都") == 30
    assert "登录" not in page["text"] and "版权" not in page["text"]


@pytest.mark.parametrize(
    ("reply", "text"),
    [
        (Reply("<h1>Tea</h1><p>3<script>x</script>"), "# Tea\n\n3"),
        (Reply("<p>臺灣".encode("big5"), kind="text/html; charset=Big5"), "臺灣"),
        (Reply("<html><p>Tea", kind=None), "Tea"),
        (Reply("绿茶 <b>".encode("gbk"), kind="text/plain"), "绿茶 <b>"),
        (Reply({"name": "茶"}), '{"name": "茶"}'),
        (Reply(pdf(["Tea is 3."]), kind="application/octet-stream"), "Tea is 3."),
        (Reply(docx(paragraph("Tea is 3.")), kind=None), "Tea is 3."),
        (Reply(gzip.compress(b"Tea"), headers={"Content-Encoding": "gzip"}), "Tea"),
    ],
)
def test_kinds_of_content(site, reply, text):
    site.pages["/"] = reply
    assert read(site.url)["text"] == text


@pytest.mark.parametrize(
    ("reply", "kind", "words"),
    [
        (Reply(status=404), ToolException, "404: Not Found"),
        (Reply(status=302), ToolException, "302"),
        (Reply(status=503), TransientToolError, "503"),
        (None, TransientToolError, "connection"),
        (Reply("Te", headers={"Content-Length": 9}), TransientToolError, "connection"),
        (Reply("Tea", headers={"Content-Encoding": "gzip"}), ToolException, "Decoding"),
        (Reply("<div id=app></div><script>go()</script>"), ToolException, "JavaScript"),
        (Reply(b"\x89PNG", kind="image/png"), ToolException, "image/png"),
        (Reply(bytes(range(256)), kind=None), ToolException, "not text"),
        (Reply(pdf(["Tea"], locked=True)), ToolException, "password"),
        (Reply("x" * 2001, headers={"Content-Length": None}), ToolException, "2,000 bytes"),
        (redirect("/"), ToolException, "more than 10"),
        (redirect("file:///notes.txt"), ToolException, "Only http"),
        (redirect("mailto:a@a.test"), ToolException, "redirect|302|Only http"),
        (redirect("http://a.test:99999/"), ToolException, "redirect|302|Only http"),
        (redirect("http://unknown.test/"), ToolException, "unknown.test was not found"),
    ],
)
def test_failures_are_in_words(site, reply, kind, words):
    site.pages["/"] = reply
    with pytest.raises(kind, match=words):
        read(site.url, max_bytes=2000)


def test_a_compressed_page_is_not_unpacked_beyond_the_limit(site):
    bomb = gzip.compress(gzip.compress(bytes(40_000_000), 1))
    site.pages["/"] = Reply(bomb, headers={"Content-Encoding": "gzip, gzip"})
    tool = create_read_page(allow_private=True, max_bytes=100_000)
    tracemalloc.start()
    try:
        with pytest.raises(ToolException, match="limit"):
            tool.invoke(site.url)
        assert tracemalloc.get_traced_memory()[1] < 20_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("start", [b"HTTP/1.0 200 OK\r\nX: ", b"HTTP/1.0 200 OK\r\n\r\n"])
def test_a_slow_drip_is_cut_off(site, start):
    site.pages["/"] = Drip(start)
    with pytest.raises(TransientToolError, match=r"within 0\.3 s"):
        read(site.url, timeout=0.3)
    assert not site.requests or site.left.wait(30)


@pytest.mark.parametrize(
    "options",
    [
        *({"allow_private": bad} for bad in (["http://a.test"], ["10.0.0.0/8"], [""], None, "a:b")),
        *({"max_bytes": 0}, {"timeout": "5"}, {"proxy": "ftp://a.test"}),
    ],
)
def test_a_wrong_option_is_named(options):
    with pytest.raises(ConfigurationError, match=next(iter(options))):
        create_read_page(**options)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "trafilatura", None)
    with pytest.raises(ConfigurationError, match=r"forethought\[web\]"):
        create_read_page()


def test_a_raised_number_stays_apart_in_a_long_page(site):
    site.pages["/tea"] = f"<html><body><article>{ARTICLE}<p>年产 10<sup>3</sup> 吨。</p></article>"
    assert "10^3" in create_read_page(allow_private=True).invoke(f"{site.url}/tea")["text"]
