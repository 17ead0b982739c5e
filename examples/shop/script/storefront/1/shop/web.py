"""The shop's front page. Start it with `PORT=8000 python3 -m shop.web`."""

import os
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from shop.cart import Cart
from shop.catalog import PRICES
from shop.prices import dollars
from shop.search import search

CART = Cart()
PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Tea shop</title>
<style>body {{font: 18px system-ui; max-width: 30em; margin: 3em auto}}
main form {{display: grid; grid-template: auto / 1fr 5em auto; margin: 1em 0}}</style>
<h1>Tea shop</h1><p>Cart: {summary}</p>
<form><label>Search <input name="q" value="{query}"></label> <button>Find</button></form>
<main>{rows}</main>"""
ROW = """<form method="post"><input type="hidden" name="name" value="{name}">
<span>{name}</span> <span>{price}</span> <button>Add to cart</button></form>"""


def summary(cart):
    return f"{cart.count()} item{'' if cart.count() == 1 else 's'}, {dollars(cart.total())}"


def page(cart, query):
    rows = "".join(ROW.format(name=escape(name), price=dollars(PRICES[name])) for name in search(query))
    return PAGE.format(summary=summary(cart), query=escape(query), rows=rows)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(page(CART, parse_qs(urlsplit(self.path).query).get("q", [""])[0]).encode())

    def do_POST(self):
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        if (name := form.get("name", [""])[0]) not in PRICES:
            return self.send_error(400, "No such product")
        CART.add(name)
        self.send_response(303)
        self.send_header("Location", "/")
        return self.end_headers()


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
