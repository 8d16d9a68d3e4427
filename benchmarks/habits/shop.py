"""A small web shop on loopback, with sessions, form tokens and a checkout that can gain a step."""

import secrets
import threading
from dataclasses import dataclass, field
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl


class Refused(Exception):
    pass


@dataclass
class Visit:
    cart: dict = field(default_factory=dict)
    address: str | None = None
    has_accepted: bool = False
    form_token: str | None = None


class Shop:
    def __init__(self):
        self.asks_for_terms = False
        self.orders = {}  # by number: the articles with their quantities, and the address
        self.requests = 0
        self._visits, self._articles = {}, {}
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _handler_for(self))
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def page(self, path, cookie, form):
        """The values that a page shows. Raises Refused."""
        self.requests += 1
        if path in ("/help", "/offers"):
            return {"text": "Orders placed before noon are sent the same day."}
        if path == "/login":
            self._visits[session := secrets.token_hex(8)] = Visit()
            return {"session": session}
        if (visit := self._visits.get(cookie)) is None:
            raise Refused("Please sign in.")
        return getattr(self, f"_{path[1:]}")(visit, form) or {}

    def _search(self, visit, form):
        if not form["q"].startswith("SKU-"):
            raise Refused("No article has that number.")
        self._articles[article := f"a{secrets.token_hex(4)}"] = form["q"]
        return {"article": article}

    def _cart(self, visit, form):
        sku = self._articles[form["article"]]
        visit.cart[sku] = visit.cart.get(sku, 0) + int(form["quantity"])

    def _address(self, visit, form):
        visit.address = form["address"]

    def _terms(self, visit, form):
        visit.has_accepted = True

    def _review(self, visit, form):
        if not (visit.cart and visit.address):
            raise Refused("The order is not complete.")
        visit.form_token = secrets.token_hex(8)
        return {"token": visit.form_token}

    def _order(self, visit, form):
        if form["token"] != visit.form_token:
            raise Refused("This form has expired.")
        if self.asks_for_terms and not visit.has_accepted:
            raise Refused("Our terms have changed. Accept them before you order.")
        self.orders[number := f"N-{len(self.orders) + 1}"] = (visit.cart, visit.address)
        visit.cart, visit.form_token = {}, None
        return {"number": number}


def _handler_for(shop):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
            try:
                status, values = 200, shop.page(self.path, self.headers.get("Cookie", "").removeprefix("id="), form)
            except Refused as refusal:
                status, values = 409, {"error": str(refusal)}
            spans = "".join(f'<span id="{name}">{escape(value)}</span>' for name, value in values.items())
            body = f"<!doctype html><title>Shop</title>{spans}".encode()
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    return Handler
