"""A web server on loopback for the source that the drills fetch from."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

# So that about as many faults strike the transfer as the load.
TRANSFER_SECONDS, PIECES = 2, 40


@contextmanager
def serving(path: Path) -> Iterator[str]:
    """Yields the file's address."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            content = path.read_bytes()
            size = len(content) // PIECES + 1
            with suppress(ConnectionError):
                self.send_response(200)
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                for start in range(0, len(content), size):
                    self.wfile.write(content[start : start + size])
                    time.sleep(TRANSFER_SECONDS / PIECES)

        def log_message(self, format: str, *args: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/{path.name}"
        finally:
            server.shutdown()
