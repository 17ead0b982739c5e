"""Stand-ins on loopback for GitHub and for a notification service."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit


class Server:
    def __init__(self):
        outer = self

        class Handler(BaseHTTPRequestHandler):
            def respond(self):
                sent = self.rfile.read(int(self.headers.get("Content-Length") or 0))
                status, answer, headers = outer.answer(
                    self.command, urlsplit(self.path), json.loads(sent or "null")
                )
                body = json.dumps(answer).encode()
                self.send_response(status)
                for name, value in {
                    "Content-Type": "application/json",
                    "Content-Length": len(body),
                    **headers,
                }.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body)

            do_GET = do_POST = do_PATCH = respond

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.address = f"127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


class Pager(Server):
    """Takes apprise's `json://` messages, and refuses those sent to /broken."""

    def __init__(self):
        super().__init__()
        self.messages = []

    def answer(self, _method, url, sent):
        if url.path.startswith("/broken"):
            return 500, {}, {}
        self.messages.append(f"{sent['title']}\n{sent['message']}")
        return 200, {}, {}


class GitHub(Server):
    """`gh` speaks plain HTTP to the host `github.localhost`, and reaches this as its proxy."""

    URL = "http://github.localhost/acme/shop/pull/7"
    PAGE = 2

    def __init__(self):
        super().__init__()
        self.pull, self.created, self.failing = None, 0, {}
        self.lists = {"pulls/7/reviews": [], "pulls/7/comments": [], "issues/7/comments": []}
        self.permissions = {}
        proxy = f"http://{self.address}"
        self.env = {
            **dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"), proxy),
            **dict.fromkeys(("NO_PROXY", "no_proxy"), ""),
            "GH_HOST": "github.localhost",
            "GH_TOKEN": "token-for-the-mock",
            "GH_NO_UPDATE_NOTIFIER": "1",
        }

    def comment(self, where, login, body, kind="User", **fields):
        number = 100 + sum(map(len, self.lists.values()))
        self.lists[where].append(
            {"id": number, "user": {"login": login, "type": kind}, "body": body, **fields}
        )
        return number

    def answer(self, method, url, sent):
        path, page = url.path.removeprefix("/repos/acme/shop/"), int(parse_qs(url.query).get("page", [1])[0])
        if status := self.failing.get((path, page)):
            return status, {"message": "Trouble at the mock"}, {}
        if path == "/graphql":
            return 200, {"data": self._graphql(sent["query"], sent.get("variables"))}, {}
        if (method, path) == ("PATCH", "pulls/7"):
            self.pull |= sent
            return 200, {}, {}
        if path in self.lists:
            items = self.lists[path][(page - 1) * self.PAGE :]
            link = f'<http://api.github.localhost{url.path}?page={page + 1}>; rel="next"'
            return 200, items[: self.PAGE], {"Link": link} if items[self.PAGE :] else {}
        if (asked := re.fullmatch(r"collaborators/(.+)/permission", path)) and asked[1] in self.permissions:
            return 200, {"permission": self.permissions[asked[1]]}, {}
        return 404, {"message": "Not Found"}, {}

    def _graphql(self, query, variables):
        if "createPullRequest" in query:
            self.pull, self.created = variables["input"], self.created + 1
            return {"createPullRequest": {"pullRequest": {"id": "PR7", "url": self.URL}}}
        if "pullRequests(" in query:
            fork = {"number": 6, "url": self.URL[:-1] + "6", "body": "", "isCrossRepository": True}
            ours = self.pull and {
                "number": 7,
                "url": self.URL,
                "body": self.pull["body"],
                "isDraft": self.pull["draft"],
            }
            nodes = [fork, *filter(None, [ours])]
            return {
                "repository": {"pullRequests": {"nodes": nodes, "totalCount": len(nodes), "pageInfo": {}}}
            }
        repository = {"id": "R1", "name": "shop", "owner": {"login": "acme"}, "viewerPermission": "WRITE"}
        repository["defaultBranchRef"] = {"name": "main"}
        return {"repository": repository} if "repo_000" not in query else {"repo_000": repository}
