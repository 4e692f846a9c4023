"""A producer's side of a webhook."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from notifyhub.callbacks.dispatcher import dispatch


class Endpoint(ThreadingHTTPServer):
    """Answers with `status`, `headers` and `body`, but only while `open` is set."""

    request_queue_size = 128

    def __init__(self, status=204, headers=None, body=b""):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.status, self.headers, self.body = status, headers or {}, body
        self.url = f"http://127.0.0.1:{self.server_port}/hook"
        self.requests, self.connections = [], 0
        self.open = threading.Event()
        self.open.set()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def events(self):
        return [json.loads(body) for _, body in self.requests]

    def hear(self):
        """Post what is due; returns the type and data of each new event, oldest first."""
        seen = len(self.requests)
        dispatch()
        return [(e["type"], e["data"]) for e in sorted(self.events[seen:], key=lambda e: e["id"])]

    def verify_request(self, request, client_address):
        self.connections += 1
        return True

    def handle_error(self, request, client_address):
        """A client that hangs up is part of the tests."""

    def close(self):
        self.open.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append((dict(self.headers), body))
        self.server.open.wait()
        self.send_response(self.server.status)
        for name, value in (
            self.server.headers | {"Content-Length": len(self.server.body)}
        ).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(self.server.body)

    def log_message(self, *_):
        pass


def subscribe(hub, url, *events, key=None):
    body = {"url": url} | ({"events": events} if events else {})
    response = hub.api("POST", "/webhooks", body, key=key)
    assert response.status_code == 201, response.json()
    return response.json()


def logged(hub, webhook, query=""):
    return hub.api("GET", f"/webhooks/{webhook['id']}/events?limit=1000&{query}").json()["results"]


def skip_some(hub, count=1):
    """The quickest way to outcomes: texts to someone with no phone."""
    user = hub.user(phone=None)
    item = {"type": "order", "user_id": user["id"], "channels": ["sms"], "data": {"text": "hi"}}
    items = [item | {"idempotency_key": f"{user['id']}-{n}"} for n in range(count)]
    assert hub.api("POST", "/notifications/batch", {"notifications": items}).status_code == 200
