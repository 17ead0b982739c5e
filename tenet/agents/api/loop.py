"""The API agent's process: `loop ORDER`, with the prompt on standard input and events on standard output."""

import contextlib
import dataclasses
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from tenet.agents import failures, files, hooking
from tenet.agents.adapter import Trouble
from tenet.agents.api import Order, history
from tenet.agents.api.client import Failed, Model, emit
from tenet.agents.api.history import Block, Message, text
from tenet.agents.api.tools import READING, WRITING, Bash, Refused
from tenet.agents.command import json_in
from tenet.places import shipped
from tenet.text import shorten

if TYPE_CHECKING:
    from tenet.agents.api.remote import Remote

ANSWER = "StructuredOutput"
MAX_CUT_OFF = 3  # Replies in a row that end at the limit of output.
_WEB: list[dict[str, Any]] = [  # The API runs these itself.
    {"type": "web_search_20250305", "name": "web_search", "max_uses": 8},
    {"type": "web_fetch_20250910", "name": "web_fetch", "max_uses": 8, "max_content_tokens": 15_000},
]


class Loop:
    def __init__(self, order: Order, remotes: list["Remote"]) -> None:
        self._order, self._author = order, order.schema is None
        own = () if order.web else (*READING, *(WRITING if self._author else ()))
        self._own = {tool.__name__: tool for tool in own}
        self._remote = {tool["name"]: remote for remote in remotes for tool in remote.tools}
        tools = [
            {"name": name, "description": schema.pop("description"), "input_schema": schema}
            for name, schema in msgspec.json.schema_components(list(self._own.values()))[1].items()
        ]
        tools += _WEB if order.web else []
        if order.schema:
            tools.append({"name": ANSWER, "description": "Give your answer.", "input_schema": order.schema})
        tools += [tool for remote in remotes for tool in remote.tools]
        self._model = Model(order.model, order.system or _authors_system(), tools)
        self._messages: list[Message] = []

    def _hook(self, event: str, **payload: object) -> dict[str, Any]:
        session = Path(self._order.transcript).stem
        common = {"session_id": session, "cwd": str(Path.cwd())}
        return hooking.call_hook(event, {**common, **payload}) if self._author else {}

    def _news(self, event: str, **payload: object) -> list[Block]:
        return [text(said)] if (said := hooking.context(self._hook(event, **payload))) else []

    def _say(self, role: str, content: list[Block]) -> None:
        history.add(self._messages, role, content)
        if self._order.transcript:
            files.write_json(Path(self._order.transcript), self._messages)

    def run(self, prompt: str) -> dict[str, str]:
        if self._order.resume:
            try:
                self._messages = history.mended(json.loads(Path(self._order.transcript).read_bytes()))
            except (OSError, ValueError):
                raise Failed(Trouble("overflow", "its conversation could not be resumed")) from None
        news = self._news("SessionStart", source="resume" if self._order.resume else "startup")
        emit(hooked=self._author)
        self._say("user", [*history.opening(prompt), *news])
        cut_off = 0
        while cut_off < MAX_CUT_OFF:
            content, reason = self._reply()
            said = "\n".join(block["text"] for block in content if block["type"] == "text")
            emit(activity=said)
            cut_off = cut_off + 1 if reason == "max_tokens" else 0
            if cut_off:  # Its tool call may be half written, so none is run.
                self._say("user", [text(_words("cut-off"))])
                continue
            self._say("assistant", content or [text("(nothing)")])
            if reason == "pause_turn":  # The API goes on with its own tools when it is sent the same back.
                continue
            calls = [block for block in content if block["type"] == "tool_use"]
            if not self._author and (answers := [call for call in calls if call["name"] == ANSWER]):
                return {"text": said, "answer": json.dumps(answers[-1]["input"])}
            if calls:
                self._say("user", self._perform(calls))
            elif (verdict := self._hook("Stop")).get("decision") == "block":
                self._say("user", [text(verdict["reason"])])
            else:
                return {"text": said, "answer": json_in(said)}
        raise Failed(Trouble("overflow", "kept reaching its model's limit of output"))

    def _reply(self) -> tuple[list[Block], str]:
        try:
            return self._model.reply(self._messages)
        except Failed as failed:
            if failed.trouble.kind != "overflow" or len(self._messages) == 1:
                raise
        emit(activity="the context is full, so older steps are dropped")
        self._messages = history.compacted(self._messages, _words("compacted"))
        self._say("user", self._news("SessionStart", source="compact"))
        return self._model.reply(self._messages)

    def _perform(self, calls: list[Block]) -> list[Block]:
        results, news = [], []
        for call in calls:
            name, given = call["name"], call["input"]
            target = next((given[key] for key in ("command", "file_path", "pattern") if key in given), "")
            emit(activity=f"{name} {target}".strip())
            result = {"type": "tool_result", "tool_use_id": call["id"]}
            try:
                if denial := hooking.denial(self._hook("PreToolUse", tool_name=name, tool_input=given)):
                    raise Refused(denial)
                results.append({**result, "content": self._use(name, given)})
            except (Refused, OSError, ValueError, msgspec.ValidationError) as error:
                results.append({**result, "content": [text(str(error))], "is_error": True})
            news += self._news("PostToolUse", tool_name=name, tool_input=given)
        return [*results, *news]

    def _use(self, name: str, given: dict[str, Any]) -> list[Block]:
        if name in self._remote:
            return self._remote[name].call(name, given)
        if name not in self._own:
            raise Refused(f"There is no tool {name}.")
        call = msgspec.convert(given, self._own[name])
        return [text(call.run(self._order.shell) if isinstance(call, Bash) else call.run())]


def _words(name: str) -> str:
    return shipped(f"templates/prompts/api/{name}.md").read_text()


def _authors_system() -> str:
    notes = next((path for name in ("CLAUDE.md", "AGENTS.md") if (path := Path(name)).is_file()), None)
    if notes is None:
        return _words("author-system")
    return (
        f"{_words('author-system')}\n# {notes}\n\n{shorten(notes.read_text('utf-8-sig', 'replace'), 40_000)}"
    )


def main(order: Order, prompt: str) -> None:
    with contextlib.ExitStack() as stack:
        try:
            remotes = []
            for name, server in order.servers.items():
                from tenet.agents.api.remote import connect

                try:
                    remotes.append(stack.enter_context(connect(name, server.command)))
                except Exception as error:
                    raise Failed(failures.dead_server(name)) from error
            emit(end=True, **Loop(order, remotes).run(prompt))
        except Failed as failed:
            emit(end=True, trouble=dataclasses.asdict(failed.trouble))


if __name__ == "__main__":
    main(msgspec.json.decode(sys.argv[1], type=Order), sys.stdin.buffer.read().decode())
