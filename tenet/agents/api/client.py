"""One streamed reply from the Messages API, or the trouble that prevented it."""

import json
import time
from typing import Any, cast

import anthropic
import httpx2

from tenet.agents import failures
from tenet.agents.adapter import Trouble
from tenet.agents.api import history
from tenet.agents.api.history import Block, Message

MAX_OUTPUT_TOKENS = 32_000
TRIES = 3
MAX_RETRY_SECONDS = 60  # For a longer wait, Tenet rests the agent and turns to its fallback.


class Failed(Exception):
    def __init__(self, trouble: Trouble) -> None:
        self.trouble = trouble


def emit(**event: object) -> None:
    print(json.dumps(event), flush=True)


class Model:
    def __init__(self, name: str, system: str, tools: list[dict[str, Any]]) -> None:
        # The SDK's own retries do not cover a stream that breaks, so all retrying is done here.
        self._client = anthropic.Anthropic(max_retries=0)
        self._fixed: Any = {"model": name, "system": system, "tools": tools, "max_tokens": MAX_OUTPUT_TOKENS}

    def reply(self, messages: list[Message]) -> tuple[list[Block], str]:
        """The reply's blocks, and why it ended. Raises Failed."""
        tried = 0
        while True:
            try:
                return self._stream(messages)
            except Failed as failed:
                trouble, tried = failed.trouble, tried + 1
                wait = trouble.until - time.time() if trouble.until else tried / 2
                if trouble.kind not in ("limit", "outage") or tried == TRIES or wait > MAX_RETRY_SECONDS:
                    raise
                emit(activity=f"retrying after {trouble.detail}")
                time.sleep(max(wait, 0))

    def _stream(self, messages: list[Message]) -> tuple[list[Block], str]:
        try:
            with self._client.messages.stream(
                messages=cast(Any, history.marked(messages)), **self._fixed
            ) as stream:
                whole, heard = False, time.monotonic()
                for event in stream:
                    whole = event.type == "message_stop"
                    if time.monotonic() - heard > 10:  # A long reply is no stall.
                        emit()
                        heard = time.monotonic()
                if not whole:
                    raise Failed(Trouble("outage", "the stream ended early"))
                message = stream.get_final_message()
        except anthropic.APIStatusError as error:
            raise Failed(_sorted(error)) from None
        except (anthropic.APIConnectionError, httpx2.TransportError) as error:
            raise Failed(Trouble("outage", f"the connection failed: {error}")) from None
        except (TypeError, anthropic.CredentialsError) as error:
            if isinstance(error, TypeError) and "authentication" not in str(error):
                raise
            raise Failed(Trouble("access", "it has no key: set ANTHROPIC_API_KEY")) from None
        used = message.usage
        emit(tokens=used.input_tokens + used.output_tokens + (used.cache_creation_input_tokens or 0))
        if message.stop_reason == "model_context_window_exceeded":
            raise Failed(Trouble("overflow", "its context is full"))
        if message.stop_reason == "refusal":
            raise Failed(Trouble("crash", "was refused by its model"))
        blocks: list[Block] = [block.to_dict(mode="json", exclude_none=True) for block in message.content]
        return [b for b in blocks if b["type"] != "text" or b["text"].strip()], message.stop_reason or ""


def _sorted(error: anthropic.APIStatusError) -> Trouble:
    said = error.body.get("error") if isinstance(error.body, dict) else None
    wait = error.response.headers.get("retry-after", "")
    return failures.sort(
        str(said.get("message")) if isinstance(said, dict) else error.message,
        error.status_code,
        time.time() + int(wait) if wait.isdecimal() else None,
        otherwise="outage" if error.status_code == 200 else "crash",  # 200: an error event in the stream.
    )
