"""The API agent's list of messages: what is cached, and what is kept when it no longer fits."""

import json
from typing import Any

from tenet.text import shorten

Block = dict[str, Any]
Message = dict[str, Any]

MAX_RECAP = 40_000
_ROLE_HEADING = "\n# Your role: "  # What comes before it is the same for all critics of a change.
_CACHED = {"cache_control": {"type": "ephemeral"}}


def text(words: str) -> Block:
    """The API refuses a block with nothing in it."""
    return {"type": "text", "text": words if words.strip() else "(nothing)"}


def opening(prompt: str) -> list[Block]:
    shared, heading, own = prompt.rpartition(_ROLE_HEADING)
    return [text(shared), text(heading + own)] if shared.strip() else [text(prompt)]


def add(messages: list[Message], role: str, content: list[Block]) -> None:
    if messages and messages[-1]["role"] == role:
        messages[-1]["content"] += content
    else:
        messages.append({"role": role, "content": content})


def marked(messages: list[Message]) -> list[Message]:
    """A copy that asks to cache the shared part of the prompt, and the conversation so far."""
    copy = [{**message, "content": list(message["content"])} for message in messages]
    for blocks, index in ((copy[0]["content"], 0), (copy[-1]["content"], -1)):
        blocks[index] = blocks[index] | _CACHED
    return copy


def mended(messages: list[Message]) -> list[Message]:
    """A process that was killed in a tool call leaves it without the result that the API insists on."""
    unknown = {
        "type": "tool_result",
        "is_error": True,
        "content": [text("Interrupted: the outcome is unknown.")],
    }
    if calls := [block for block in messages[-1]["content"] if block["type"] == "tool_use"]:
        add(messages, "user", [{**unknown, "tool_use_id": call["id"]} for call in calls])
    return messages


def compacted(messages: list[Message], notice: str) -> list[Message]:
    """One message: the task, whatever the agent has been told since, and the latest steps in short."""
    told, steps = [], []
    for message in messages:
        for block in message["content"]:
            if block["type"] == "text" and message["role"] == "user":
                told += [] if block["text"].startswith(notice) else [block]
            elif block["type"] == "text":
                steps.append(f"You said: {shorten(block['text'], 1000)}")
            elif block["type"] == "tool_use":
                steps.append(f"You called {block['name']} {shorten(json.dumps(block['input']), 400)}")
            elif block["type"] == "tool_result":
                steps.append(f"Result: {shorten(block['content'][0]['text'], 400)}")
    recap = "\n".join(steps)[-MAX_RECAP:]
    return [{"role": "user", "content": [*told, text(f"{notice}\n{recap}")]}]
