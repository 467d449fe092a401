"""A loopback stand-in for an upstream API: it records exact requests and gives scripted replies."""

import json
import socket
import socketserver
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from email.message import Message
from http.client import parse_headers
from io import BytesIO
from urllib.parse import parse_qsl

import msgspec

_encode = msgspec.json.Encoder(decimal_format="number").encode


@dataclass(frozen=True)
class Request:
    method: str
    # The path and query, exactly as sent.
    target: str
    # Case-insensitive, and None for a missing header.
    headers: Message
    body: bytes
    head: bytes

    @property
    def line(self) -> str:
        return f"{self.method} {self.target}"

    @property
    def path(self) -> str:
        return self.target.partition("?")[0]

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(self.target.partition("?")[2], keep_blank_values=True))

    @property
    def json(self):
        return json.loads(self.body, parse_float=Decimal)


@dataclass(frozen=True)
class Reply:
    """Bytes and text are sent as they are, None as nothing, and other bodies as JSON."""

    status: int = 200
    body: object = None
    headers: dict[str, str] = field(default_factory=dict)
    delay: float = 0

    def encode(self) -> bytes:
        body, headers = self.body, {}
        if isinstance(body, str):
            body, headers = body.encode(), {"content-type": "text/plain; charset=utf-8"}
        elif body is None:
            body = b""
        elif not isinstance(body, bytes):
            body, headers = _encode(body), {"content-type": "application/json"}
        headers["content-length"] = str(len(body))
        headers |= {name.lower(): value for name, value in self.headers.items()}
        lines = [f"HTTP/1.1 {self.status} Scripted", *(f"{k}: {v}" for k, v in headers.items())]
        return "\r\n".join([*lines, "", ""]).encode() + body


@dataclass(frozen=True)
class Hangup:
    """Send these bytes, by default none, and close the connection."""

    after: bytes = b""


class StandIn(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 256

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Connection)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.requests: list[Request] = []
        self.closing = threading.Event()
        self._routes: dict[str, list] = {}
        self._lock = threading.Lock()

    def on(self, route: str, *replies) -> None:
        """Script "GET /path", or "*" for any request. The replies go in turn; the last repeats.

        Each is a Reply, a Hangup, a body for a 200, or a function from a Request to one of those.
        """
        self._routes[route] = list(replies)

    def reset(self) -> None:
        self._routes.clear()
        self.requests.clear()

    @property
    def lines(self) -> list[str]:
        return [request.line for request in self.requests]

    @property
    def writes(self) -> list[Request]:
        return [request for request in self.requests if request.method not in ("GET", "HEAD")]

    def answer(self, request: Request) -> Reply | Hangup:
        with self._lock:
            self.requests.append(request)
            routes = (request.line, f"{request.method} {request.path}", "*")
            unscripted = [Reply(404, {"detail": f"no reply is scripted for {request.line}"})]
            replies = next((self._routes[r] for r in routes if r in self._routes), unscripted)
            reply = replies.pop(0) if len(replies) > 1 else replies[0]
        reply = reply(request) if callable(reply) else reply
        return reply if isinstance(reply, Reply | Hangup) else Reply(200, reply)

    def __enter__(self) -> "StandIn":
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_) -> None:
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Connection(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(ConnectionError):
            while request := self.read_request():
                reply = self.server.answer(request)
                if isinstance(reply, Hangup):
                    self.wfile.write(reply.after)
                    self.connection.shutdown(socket.SHUT_RDWR)
                    return
                if self.server.closing.wait(reply.delay):
                    return
                self.wfile.write(reply.encode())

    def read_request(self) -> Request | None:
        head = b""
        while not head.endswith(b"\r\n\r\n"):
            if not (line := self.rfile.readline()):
                return None
            head += line
        first, _, rest = head.partition(b"\r\n")
        method, target, _ = first.decode("latin-1").split(" ")
        headers = parse_headers(BytesIO(rest))
        body = self.rfile.read(int(headers.get("content-length", 0)))
        if headers["transfer-encoding"] == "chunked":
            while size := int(self.rfile.readline(), 16):
                body += self.rfile.read(size + 2)[:-2]
            self.rfile.readline()
        return Request(method, target, headers, body, head)
