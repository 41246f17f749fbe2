"""A stand-in for the Hugging Face hub, on the loopback interface."""

import contextlib
import hashlib
import threading
import time
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from milstudio.features.backbones.weights import DINOV2

CONTENT = bytes(range(256)) * (24 << 12)  # several of the client's chunks
DIGEST = hashlib.sha256(CONTENT).hexdigest()


class Hub(ThreadingHTTPServer):
    """Each download takes the next of `faults`: "cut", "wrong" bytes, "stall" or "hang".

    Each answer waits for the next of `delays`. With `xet`, it offers the file by that transport too.
    """

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.requests: list[str] = []  # the path of each, whatever its method
        self.faults: list[str] = []
        self.delays: list[float] = []
        self.xet = False
        self.hung_up = threading.Event()
        self.answering = threading.Event()
        self.answering.set()


class _Handler(BaseHTTPRequestHandler):
    server: Hub

    def parse_request(self) -> bool:
        understood = super().parse_request()
        self.server.requests.append(self.path if understood else self.requestline)
        return understood

    def do_HEAD(self) -> None:
        self.server.answering.wait()
        time.sleep(self.server.delays.pop(0) if self.server.delays else 0)
        with contextlib.suppress(OSError):
            if not self.path.endswith(f"{DINOV2.revision}/{DINOV2.file}"):
                self.send_error(404)
                return
            self.send_response(200)
            for name, value in {
                "ETag": DIGEST,
                "X-Repo-Commit": DINOV2.revision,
                "Content-Length": len(CONTENT),
            }.items():
                self.send_header(name, str(value))
            if self.server.xet:
                self.send_header("X-Xet-Hash", DIGEST)
                self.send_header("X-Xet-Refresh-Route", f"{self.server.address}/xet-read-token")
            self.end_headers()

    def do_GET(self) -> None:
        self.do_HEAD()
        if self.path.endswith(DINOV2.file):
            fault = self.server.faults.pop(0) if self.server.faults else None
            with contextlib.suppress(OSError):  # the client has hung up
                if fault == "stall":
                    self.wfile.write(CONTENT[: 11 << 20])
                    for start in range(11 << 20, len(CONTENT) - 1, 1 << 18):
                        time.sleep(0.02)
                        self.wfile.write(CONTENT[start : min(start + (1 << 18), len(CONTENT) - 1)])
                    self.rfile.read(1)
                elif fault == "hang":
                    self.wfile.write(CONTENT[: 11 << 20])
                    self.rfile.read(1)
                else:
                    self.wfile.write({"cut": CONTENT[:1000], "wrong": CONTENT[::-1], None: CONTENT}[fault])
            self.server.hung_up.set()

    def log_message(self, *_: object) -> None:
        pass


@contextlib.contextmanager
def serving() -> Iterator[Hub]:
    with Hub() as hub:
        thread = threading.Thread(target=hub.serve_forever, args=[0.01])
        thread.start()
        try:
            yield hub
        finally:
            hub.answering.set()
            hub.shutdown()
            thread.join()
