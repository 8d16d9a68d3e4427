"""A webhook's receiver on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer


class Receiver(HTTPServer):
    """Answers with its `statuses` in order, and then with 200. It keeps the bodies that got 200."""

    def __init__(self, *statuses):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.statuses, self.bodies = f"http://127.0.0.1:{self.server_port}/secret-path", list(statuses), []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    @property
    def items(self):
        return [item for body in self.bodies for item in body["waiting"]]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status = self.server.statuses.pop(0) if self.server.statuses else 200
        self.server.bodies += [body] * (status == 200)
        self.send_response(status)
        self.send_header("Location", self.server.url)
        self.end_headers()

    def log_message(self, *_):
        pass
