"""The scripted model. Run in a new network namespace, it serves one run of one client.

It takes a pickled job on standard input and writes the outcome as JSON to standard output.
"""

import fcntl
import io
import json
import pickle
import socket
import struct
import subprocess
import sys
import time
from contextlib import redirect_stdout
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread, Timer

from tests.clients.protocols import PROTOCOLS, SUMMARY, calls
from tests.clients.script import IfTold, Say, Spawn

PORT = 8080  # Always free: the namespace is ours alone.
MAIN = ""
SIOCSIFFLAGS, IFF_UP = 0x8914, 1


class Model(ThreadingHTTPServer):
    def __init__(self, script):
        super().__init__(("127.0.0.1", PORT), Handler)
        self.scripts = {MAIN: iter(script)}
        self.requests = {MAIN: []}

    def next_step(self, request):
        agent = self.sender(request)
        self.requests[agent].append(request)
        step = next(self.scripts[agent], Say("Done."))
        if isinstance(step, IfTold):
            step = step.then if step.phrase in json.dumps(request) else step.otherwise
        for call in calls(step):
            if isinstance(call, Spawn):
                self.scripts[call.task], self.requests[call.task] = iter(call.script), []
        return step

    def sender(self, request):
        """The newest agent that was told its task, as opposed to having handed it out."""
        history = request.get("messages") or request.get("contents") or request["input"]
        heard = (item for item in history if item.get("role") not in ("assistant", "model"))
        told = json.dumps([item.get("content") or item.get("parts") for item in heard])
        return next(task for task in reversed(self.scripts) if json.dumps(task)[1:-1] in told)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        protocol = PROTOCOLS.get(self.path.partition("?")[0])
        if self.path.endswith(":generateContent"):
            reply = SUMMARY
        elif protocol is None:
            self.send_error(404)
            return
        else:
            # No real model answers before Copilot CLI has written its log, which takes 0.1 s.
            time.sleep(0.2 * self.path.startswith("/copilot"))
            request = json.loads(body)
            reply = "".join(protocol(self.server.next_step(request), request))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(reply.encode())

    def log_request(self, *_):
        """Keep standard error for errors."""


def bring_up_loopback():
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def run(command, **options):
    client = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False, **options
    )
    return client.returncode, client.stdout, client.stderr


def talk(command, dialogue, timeout, **options):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes, **options) as client:
        limit = Timer(timeout, client.terminate)
        limit.start()
        try:
            with redirect_stdout(io.StringIO()) as heard:
                dialogue(client)
            client.communicate()
        finally:
            limit.cancel()
    return client.returncode, heard.getvalue(), ""


def main():
    script, command, options, dialogue = pickle.load(sys.stdin.buffer)
    bring_up_loopback()
    model = Model(script)
    Thread(target=model.serve_forever, daemon=True).start()
    outcome = talk(command, dialogue, **options) if dialogue else run(command, **options)
    json.dump([*outcome, model.requests], sys.stdout)


if __name__ == "__main__":
    main()
