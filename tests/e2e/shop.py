"""A small product with working pages and broken ones. Keeps its orders in a file."""

import json
import os
import socketserver
import time
from http.server import BaseHTTPRequestHandler
from pathlib import Path

CART = """<h1>Shop</h1><p id=count>0 items</p><button onclick="%s">Add to cart</button>"""
PAGES = {
    "/": CART % "count.textContent = '1 item'" + '<a href="/help">Help</a> <a href="/nowhere">Offers</a> '
    """<button onclick="location = '/account'">Account</button>""",
    "/help": '<title>Help desk</title><h1>Help</h1><a href="/help/returns" target=_blank>Returns</a>',
    "/help/returns": "<h1>Returns policy</h1>",
    "/account": "<h1>Your account</h1>",
    "/orphan": "<h1>Nobody links here</h1>",
    "/dead": CART % "console.error('cart is not wired')",
    "/throws": CART % "count.textContent = '1 item'; setTimeout(() => basket.save(), 300)",
    "/calls": CART % "count.textContent = '1 item'; fetch('/crash')",
    "/blank": "<div id=app></div>",
    "/late": """<h1>Orders</h1><script>fetch('/slow').then(() =>
        setTimeout(() => document.body.append('Secret plans'), 300))</script>""",
    "/flash": """<button onclick="note.textContent = 'Card 4242'; setTimeout(() => note.remove(), 1500)"
        >Pay</button><p id=note></p>""",
    "/storage": """<h1>Storage</h1><script>
        document.write(localStorage.seen || document.cookie ? 'Again' : 'First')
        localStorage.seen = 1; document.cookie = 'seen=1'</script>""",
    "/text": """<p>11 items</p><p>1 items</p><p>2.1 item</p><p>Price $5.99</p>
        <p hidden>ghost a</p><p style="opacity:0">ghost b</p><p style="visibility:hidden">ghost c</p>
        <p style="position:absolute;left:-9999px">ghost d</p><details><summary>More</summary>ghost e</details>
        <div style="height:0;overflow:hidden">ghost f</div><input value="ghost g">
        <select><option>Chosen<option>ghost h</select>
        <p><span style="margin-right:9px">Milk</span><span>2</span> bottle<b>s</b></p>
        <p style="text-transform:uppercase">It&rsquo;s&nbsp;here&hellip;</p><p>購入が完了しました</p>
        <div id=host></div><script>host.attachShadow({mode: 'open'}).innerHTML = '<p>In shadow</p>'</script>
        <iframe src="/account"></iframe>""",
    "/form": """<form onsubmit="out.textContent = [...new FormData(this).values()].map(v => v.name ?? v)
          .join(' '); return false">
        <label>Name * <input name=name oninput="send.disabled = false"></label>
        <input name=mail placeholder=Email><label>Town</label><input name=town>
        <label>Size <select name=size><option value=s>Small<option value=l>Large</select></label>
        <label><input type=checkbox name=gift value=gift> Gift wrap</label>
        <label><input type=checkbox name=news value=news checked hidden> Newsletter</label>
        <label>Photo <input type=file name=photo></label><button id=send disabled>Send</button></form>
        <p id=out></p><p ondblclick="this.append(' edited')">Note</p>
        <p onmouseover="out.textContent = 'A hint'">Info</p>
        <button onclick="out.textContent = confirm('Really erase?') ? 'Erased' : 'Kept'">Erase</button>
        <style>@media (min-width: 500px) { #menu { display: none } }</style><p id=menu>Menu</p>""",
    "/rows": """<h2>Delete</h2>
        <ul onclick="event.target.matches('button') && event.target.parentNode.remove()">
        <li><span>Milk</span> <button>Delete</button><li><input type=checkbox><span>Eggs</span>
        <button>Delete</button><li>Jam <button>Delete</button><li>Tea <button>Delete</button>
        <li><span>Salt</span></ul>
        <div><div class=card><h3>Hat</h3><button onclick="this.before('Hat sold ')">Buy</button></div>
        <div class=card><h3>Cap</h3><button onclick="this.before('Cap sold ')">Buy</button></div></div>
        <button>Save draft</button><button>Save all</button>""",
}
ORDERS = Path("orders.json")


def orders():
    return json.loads(ORDERS.read_text()) if ORDERS.exists() else []


class Shop(BaseHTTPRequestHandler):
    def answer(self, status, body, **headers):
        self.send_response(status)
        self.send_header(
            "Content-Type", "text/html; charset=utf-8" if isinstance(body, str) else "application/json"
        )
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    def do_GET(self):
        path = self.path.partition("?")[0].removesuffix("index.html")
        if path in PAGES:
            self.answer(200, PAGES[path])
        elif path == "/crash":
            print("KeyError: 'price'")
            self.answer(500, "<h1>Internal error</h1>")
        elif path == "/slow":
            time.sleep(0.4)
            self.answer(200, {})
        elif path == "/away":
            self.answer(302, "", Location=os.environ["ELSEWHERE"])
        elif path == "/admin":
            signed_in = "user=ada" in self.headers.get("Cookie", "")
            self.answer(200, "<h1>All customers</h1>") if signed_in else self.answer(403, "<h1>Keep out</h1>")
        elif path == "/orders":
            self.answer(200, orders())
        elif path.startswith("/orders/"):
            self.answer(200, orders()[int(path[8:])])
        elif path == "/quit":
            self.answer(200, "Bye")
            os._exit(3)
        else:
            self.answer(404, "<h1>Not found</h1>")

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path == "/login" and body == b"user=ada":
            self.answer(303, "", Location="/admin", Set_Cookie="user=ada; Path=/")
        elif self.path != "/orders":
            self.answer(404, {})
        elif (order := json.loads(body))["quantity"] < 1:
            self.answer(422, {"error": "quantity"})
        else:
            order |= {"id": len(orders()), "by": self.headers.get("X-User")}
            ORDERS.write_text(json.dumps([*orders(), order]))
            self.answer(201, order)


class Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    allow_reuse_address = "REUSE" in os.environ  # Off, as in many a first server.


if __name__ == "__main__":
    server = Server(("127.0.0.1", int(os.environ["PORT"])), Shop)
    print("Listening")
    server.serve_forever()
