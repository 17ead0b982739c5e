"""A scripted model on loopback, so that real agents run with no key. It speaks Messages and Responses."""

import contextlib
import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support import dialects

DONE = {"text": "Done."}


def tool(name, **given):
    return {"tool": name, "input": given}


def bash(command):
    return tool("Bash", command=command)


WRITE = bash('echo "$$" > $TENET_JOB.txt')


def steps(*script):
    """One step for each turn of a conversation, and then no more."""
    return lambda request: script[request.turn] if request.turn < len(script) else DONE


def verdict(*blockers, **fields):
    findings = [{"severity": "blocker", "detail": detail} for detail in blockers]
    return tool("StructuredOutput", passed=not blockers, findings=findings, **fields)


def failure(status, kind, message="scripted", **headers):
    return {"status": status, "error": {"type": kind, "message": message}, "headers": headers}


class Request:
    """What the model was shown."""

    def __init__(self, body):
        self.body = body
        history = body.get("messages") or body["input"]
        self.text = "\n".join(_strings([body.get("system"), body.get("instructions"), history]))
        self.tools = dialects.tool_names(body)
        self.turn = sum(
            item.get("role") == "assistant" or item.get("type") in dialects.CALLS for item in history
        )
        self.role = self.text.partition("# Your role: ")[2].partition("\n")[0] or "author"
        self.job = self.text.partition("Id: `")[2].partition("`")[0]


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


class Model(ThreadingHTTPServer):
    """Set `author` and `judge` to functions from a Request to a step.

    A step is text, a tool call or a failure. It may also carry `usage`, or `drop` to cut the stream.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.requests = []
        self.author = lambda request: DONE
        self.judge = lambda request: verdict()
        self.env = {
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{self.server_port}",
            "ANTHROPIC_API_KEY": "dummy-key-0123456789",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
        }

    def seen(self, role, job=None):
        return [request for request in self.requests if request.role == role and job in (None, request.job)]

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def handle(self):
        with contextlib.suppress(ConnectionError):  # Tests kill the client on purpose.
            super().handle()

    def do_POST(self):
        raw = self.rfile.read(int(self.headers["content-length"]))
        if self.path.partition("?")[0] not in ("/v1/messages", "/v1/responses"):
            return self._send(200, {"input_tokens": len(raw) // 4})
        request = Request(json.loads(raw))
        self.server.requests.append(request)
        step = (self.server.author if request.role == "author" else self.server.judge)(request)
        if "status" in step:
            return self._send(step["status"], {"type": "error", "error": step["error"]}, step["headers"])
        step = dialects.translated(step, request.tools)
        message = _message(step, request.body["model"])
        if not request.body.get("stream") and not step.get("drop"):
            return self._send(200, message)
        told = dialects.responses_events(message) if "input" in request.body else _events(message)
        events = [f"event: {e['type']}\ndata: {json.dumps(e)}\n\n".encode() for e in told]
        self._head(200, "text/event-stream", sum(map(len, events)))
        self.wfile.write(b"".join(events[:3] if step.get("drop") else events))
        self.close_connection = bool(step.get("drop"))
        return None

    def _head(self, status, kind, length, headers=None):
        self.send_response(status)
        for name, value in {"content-type": kind, "content-length": length, **(headers or {})}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()

    def _send(self, status, value, headers=None):
        data = json.dumps(value).encode()
        self._head(status, "application/json", len(data), headers)
        self.wfile.write(data)


def _message(step, model):
    block = {"type": "text", "text": step.get("text")}
    if "tool" in step:
        block = {
            "type": "tool_use",
            "id": f"toolu_{uuid.uuid4().hex}",
            "name": step["tool"],
            "input": step["input"],
        }
    return {
        "id": f"msg_{uuid.uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": [block],
        "stop_reason": "tool_use" if "tool" in step else "end_turn",
        "stop_sequence": None,
        "usage": {"input_tokens": 100, "output_tokens": 20, **step.get("usage", {})},
    }


def _events(message):
    (block,) = message["content"]
    if block["type"] == "text":
        empty, delta = {**block, "text": ""}, {"type": "text_delta", "text": block["text"]}
    else:
        empty = {**block, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    ending = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    return [
        {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}},
        {"type": "content_block_start", "index": 0, "content_block": empty},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "usage": message["usage"], "delta": ending},
        {"type": "message_stop"},
    ]
