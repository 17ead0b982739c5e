"""Reading what Codex and OpenCode say. The messages are those that the tested versions print."""

import json
from datetime import datetime

import pytest

from tenet.agents import schemas
from tenet.agents.adapter import Request, Session, Trouble
from tenet.agents.codex import CodexDialect, reset_time
from tenet.agents.opencode import OpenCodeDialect
from tenet.agents.scope import Scope
from tenet.agents.supervisor import Finished
from tenet.agents.workspace import Workspace


@pytest.fixture
def replay(tmp_path):
    def play(kind, *events, code=0, stderr="", **fields):
        dialect = kind(
            ["x"], Request("code-critic", "", Workspace(tmp_path, 0, Scope()), schema={}, **fields)
        )
        for event in events:
            dialect.read(json.dumps(event))
        return dialect.reply(Finished("exited", code, "", stderr, 0))

    return play


@pytest.mark.parametrize(
    ("message", "kind"),
    [
        ("exceeded retry limit, last status: 429 Too Many Requests", "limit"),
        ("Quota exceeded. Check your plan and billing details.", "access"),
        ("Missing environment variable: `SCRIPTED_KEY`.", "access"),
        ("We\u2019re currently experiencing high demand, which may cause temporary errors.", "outage"),
        ("stream disconnected before completion: stream closed before response.completed", "outage"),
        ("Connection failed: error sending request", "outage"),
        ("Codex ran out of room in the model's context window. Start a new thread.", "overflow"),
        ("thread/resume failed: no rollout found for thread id 01a2d73e", "overflow"),
        ("Something new.", "crash"),
    ],
)
def test_codex_failures(replay, message, kind):
    assert (
        replay(CodexDialect, {"type": "turn.failed", "error": {"message": message}}, code=1).trouble.kind
        == kind
    )


def test_codex_resets_are_read_from_its_prose():
    now = datetime(2027, 1, 2, 16, 0)
    assert reset_time("or try again at 6:31 PM.", now) == datetime(2027, 1, 2, 18, 32).timestamp()
    assert reset_time("Try again at Feb 3rd, 2027 9:05 AM.", now) == datetime(2027, 2, 3, 9, 6).timestamp()
    assert reset_time("try again at 31:00 PM", now) is None


def test_codex_succeeds_despite_errors_and_is_not_charged_twice_when_resumed(replay):
    usage = {"input_tokens": 300, "cached_input_tokens": 120, "output_tokens": 60}
    events = [{"type": "error", "message": "Reconnecting... 1/5"}, {"type": "turn.completed", "usage": usage}]
    reply = replay(CodexDialect, *events, session=Session("s", tokens=200))
    assert (reply.trouble, reply.tokens, reply.dollars) == (None, 40, None)
    assert replay(CodexDialect, events[0]).trouble is not None  # Although it exited 0.


def step(reason, cost=0):
    return [
        {"type": "step_start", "sessionID": "s"},
        {"type": "step_finish", "part": {"reason": reason, "cost": cost}},
    ]


def error(name, **data):
    return [{"type": "error", "error": {"name": name, "data": data}}]


@pytest.mark.parametrize(
    ("events", "code", "kind"),
    [
        (error("ContextOverflowError") + step("stop"), 1, None),
        (error("ContextOverflowError"), 1, "overflow"),
        (step("length"), 0, "overflow"),
        (step("tool-calls"), 0, "crash"),
        (step("unknown") * 3, 0, "outage"),
        (step("unknown") * 2 + step("stop"), 0, None),
        (step("tool-calls", cost=0.6) * 2, 0, "share"),
        (error("APIError", message="Slow down", statusCode=429), 1, "limit"),
        (error("APIError", message="ECONNREFUSED", isRetryable=True), 1, "outage"),
        (
            error("UnknownError", message="Unexpected server error. Check server logs for details."),
            1,
            "access",
        ),
    ],
)
def test_opencode_is_judged_by_its_last_step_and_not_its_exit_status(replay, events, code, kind):
    logged = 'level=ERROR error="ProviderModelNotFoundError: Model not found: a/b."' * (kind == "access")
    reply = replay(OpenCodeDialect, {"type": "tenet_ready"}, *events, code=code, stderr=logged, dollars=1)
    assert (reply.trouble and reply.trouble.kind) == kind


def test_opencode_is_not_believed_unless_its_plugin_has_spoken(replay):
    assert replay(OpenCodeDialect, *step("stop")).trouble == Trouble(
        "access", "it did not load Tenet's plugin"
    )


def test_nulls_are_dropped_from_an_answer_but_a_doubled_key_is_left_to_be_refused():
    assert schemas.without_nulls('{"a": [{"b": null}], "c": null}') == '{"a": [{}]}'
    assert schemas.without_nulls(doubled := '{"passed": false, "passed": true}') == doubled
