"""The shop's pages, at the address in SHOP_URL."""

import os
import re
from html import unescape
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

from bdi_engine import ActionFailed, action


def post(path: str, session: str = "", **form: object) -> dict[str, str]:
    connection = HTTPConnection(urlsplit(os.environ["SHOP_URL"]).netloc, timeout=60)
    try:
        connection.request("POST", path, urlencode(form), {"Cookie": f"id={session}"})
        response = connection.getresponse()
        page = response.read().decode()
    finally:
        connection.close()
    values = {name: unescape(text) for name, text in re.findall(r'<span id="(\w+)">(.*?)</span>', page)}
    if response.status != 200:
        raise ActionFailed(values["error"])
    return values


@action
def read_help() -> dict[str, str]:
    return post("/help")


@action
def view_offers() -> dict[str, str]:
    return post("/offers")


@action
def sign_in() -> dict[str, str]:
    return post("/login")


@action
def search(session: str, query: str) -> dict[str, str]:
    return post("/search", session, q=query)


@action
def add_to_cart(session: str, article: str, quantity: int) -> None:
    post("/cart", session, article=article, quantity=quantity)


@action
def enter_address(session: str, address: str) -> None:
    post("/address", session, address=address)


@action
def accept_terms(session: str) -> None:
    post("/terms", session)


@action
def review(session: str) -> dict[str, str]:
    return post("/review", session)


@action
def place_order(session: str, token: str) -> dict[str, str]:
    return post("/order", session, token=token)
