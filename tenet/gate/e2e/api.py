"""HTTP steps. No proxy is used, and no redirect is followed out of the product."""

import contextlib
import http.client
import string
from urllib.parse import quote, urlencode, urljoin, urlsplit

from tenet.gate.e2e import words
from tenet.gate.e2e.player import Reply, StepFailed
from tenet.records.scenario import Step

MAX_BODY_BYTES = 8 * 1024 * 1024
MAX_REDIRECTS = 10


def request(step: Step, product: str, cookies: dict[str, str], timeout: float) -> Reply:
    """Updates `cookies`, as a browser would."""
    method, address = step.verb.upper(), product + step.target
    body = urlencode(step.form) or step.value
    headers = {"content-type": _content_type(step)} if body else {}
    headers |= {name.lower(): value for name, value in step.headers}
    for _ in range(MAX_REDIRECTS):
        jar = {"cookie": "; ".join(map("=".join, cookies.items()))} if cookies else {}
        reply = _send(method, product, words.short(address, product), jar | headers, body, timeout)
        for name, value in reply.headers:
            if name.lower() == "set-cookie":
                key, _, content = value.partition(";")[0].partition("=")
                cookies[key.strip()] = content
        location = next((value for name, value in reply.headers if name.lower() == "location"), None)
        if reply.code // 100 != 3 or not location or step.expects.startswith("3"):
            return reply
        address = urljoin(address, location)
        if not words.in_product(address, product):
            raise StepFailed(f"It redirects out of the product, to {address}.")
        if reply.code < 307 and method != "HEAD":
            method, body = "GET", ""
    raise StepFailed(f"It redirects more than {MAX_REDIRECTS} times.")


def _content_type(step: Step) -> str:
    if step.form:
        return "application/x-www-form-urlencoded"
    return "application/json" if step.value.lstrip().startswith(("{", "[")) else "text/plain; charset=utf-8"


def _send(method: str, product: str, path: str, headers: dict[str, str], body: str, timeout: float) -> Reply:
    path = quote(path.partition("#")[0], safe=string.punctuation) or "/"
    try:
        with contextlib.closing(
            http.client.HTTPConnection(urlsplit(product).netloc, timeout=timeout)
        ) as link:
            link.request(method, path, body.encode() or None, headers)
            answer = link.getresponse()
            data = answer.read(MAX_BODY_BYTES + 1)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise StepFailed(f"The request got no answer: {error}.") from None
    if len(data) > MAX_BODY_BYTES:
        raise StepFailed(f"The answer is larger than {MAX_BODY_BYTES >> 20} MB.")
    return Reply(code=answer.status, text=data.decode(errors="replace"), headers=tuple(answer.getheaders()))
