"""A Chat Completions service on loopback, for the real client to talk to."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Response:
    body: dict | list | str
    status: int = 200
    headers: dict = field(default_factory=dict)


SILENCE = Response("")


def says(content, finish_reason="stop", **message):
    choice = {"finish_reason": finish_reason, "message": {"role": "assistant", "content": content, **message}}
    return Response({"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10}})


def chooses(choice, reason="So the workspace says.", cites=()):
    return says(json.dumps({"reason": reason, "cites": list(cites), "choice": choice}))


def fails(status, message, **details):
    return Response({"error": {"message": message, **details}}, status, {"Retry-After": "0.01"})


class Service(ThreadingHTTPServer):
    """Gives its `responses` in order, and the last one from then on. One may be a function of the prompt's text."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.responses = [chooses("wait")]
        self.requests = []
        self.keys = []
        self.targets = []
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def prompts(self):
        chats = (request["messages"] for request in self.requests if "messages" in request)
        return ["\n".join(message["content"] for message in messages) for messages in chats]

    def respond(self, request):
        response = self.responses.pop(0) if len(self.responses) > 1 else self.responses[0]
        return response(self.prompts[-1]) if callable(response) else response

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        service = self.server
        service.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        service.keys.append(self.headers["Authorization"])
        service.targets.append((self.path, self.headers["api-key"]))
        response = service.respond(service.requests[-1])
        if response is SILENCE:
            service.closing.wait()
            return
        body = (response.body if isinstance(response.body, str) else json.dumps(response.body)).encode()
        self.send_response(response.status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(body),
            **response.headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass
