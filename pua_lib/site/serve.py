"""Serves a folder on loopback, and answers the questions of its pages.

Those need the key that is part of the printed address. No file holds it, so neither another user
of the machine nor another site in the browser can read a log's text or save an answer.
"""

import json
import re
import secrets
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from pua_lib.errors import PuaError

LOOPBACK = "127.0.0.1"
# The review page, and what draws a log's text. No built site holds them.
LOCAL = Path(__file__).with_name("local")
MOST_BYTES = 10_000

# By name, a function that takes the fields of a page's JSON and gives JSON back.
Routes = Mapping[str, Callable[..., object]]


class Server(ThreadingHTTPServer):
    def __init__(self, folder: Path, port: int, routes: Routes) -> None:
        super().__init__((LOOPBACK, port), partial(_Handler, directory=str(folder)))
        self.routes, self.key = routes, f"/key-{secrets.token_hex(16)}/"
        # Other users can see a browser's command line, so it gets a link that works once.
        self.ticket = f"/open-{secrets.token_hex(16)}"
        self.origin = f"http://{LOOPBACK}:{self.server_port}"
        self.address = self.origin + (self.key if routes else "/")

    def run(self) -> None:
        with suppress(KeyboardInterrupt):
            self.serve_forever()


class _Handler(SimpleHTTPRequestHandler):
    server: Server

    def parse_request(self) -> bool:
        if not super().parse_request():
            return False
        # A web page can point a name of its own at loopback, and would then count as ours.
        if self.headers.get("Host", LOOPBACK).partition(":")[0] in (LOOPBACK, "localhost"):
            return True
        self.send_error(HTTPStatus.FORBIDDEN)
        return False

    def send_head(self) -> Any:
        if self.path != self.server.ticket:
            return super().send_head()
        self.server.ticket = ""
        return self._reply(HTTPStatus.SEE_OTHER, "", Location=self.server.key)

    def translate_path(self, path: str) -> str:
        if local := re.fullmatch(r"/key-\w+/local/(\w+\.\w+)", path):
            return str(LOCAL / local[1])
        return super().translate_path(re.sub(r"^/key-\w+", "", path))

    def do_POST(self) -> None:
        folder, _, name = self.path.rpartition("/")
        has_key = secrets.compare_digest(f"{folder}/".encode(), self.server.key.encode())
        if not has_key or self.headers["Origin"] != f"http://{self.headers['Host']}":
            return self._reply(HTTPStatus.FORBIDDEN, "Open the address that the command printed.")
        try:
            if not 0 <= (size := int(self.headers["Content-Length"])) <= MOST_BYTES:
                raise ValueError(size)
            status, answer = 200, self.server.routes[name](**json.loads(self.rfile.read(size)))
        except (PuaError, OSError) as error:
            status, answer = HTTPStatus.CONFLICT, str(error)
        except (ValueError, TypeError, LookupError, RecursionError):
            status, answer = HTTPStatus.BAD_REQUEST, "The request was not understood."
        return self._reply(status, answer)

    def _reply(self, status: int, answer: object, **headers: str) -> None:
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        with suppress(ConnectionError):  # The page was closed meanwhile.
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

    def end_headers(self) -> None:
        self.send_header("Referrer-Policy", "same-origin")
        self.send_header("X-Frame-Options", "SAMEORIGIN")
        super().end_headers()

    def log_message(self, format: str, *args: object) -> None:
        """Requests are not worth a line each."""


def listen(folder: Path, port: int, routes: Routes | None = None) -> Server:
    try:
        return Server(folder, port, routes or {})
    except OSError as error:
        raise PuaError(f"cannot serve on port {port}: {error.strerror}; try --port 0") from None
