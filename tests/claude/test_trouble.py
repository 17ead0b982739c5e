"""The real Claude Code meeting a provider's failures, and budgets."""

import itertools
import time

import pytest

from tests.support.model import DONE, WRITE, bash, failure, steps
from tests.support.waiting import until

WORK = steps(WRITE)


def failing(times, step):
    count = itertools.count()
    return lambda request: step if next(count) < times else WORK(request)


def test_a_rate_limit_rests_the_provider_and_costs_no_attempt(project, model):
    project.configure(max_attempts=1, limits={"backoff_seconds": 1})
    project.plan(a="")
    moments = []
    limited = failing(2, failure(429, "rate_limit_error", retry_after=3600))
    model.author = lambda request: moments.append(time.monotonic()) or limited(request)

    output = project.run()

    assert "rests for 1s" in output and "rests for 2s" in output
    assert moments[2] - moments[1] >= 2 and len(moments) == 4
    assert project.states() == {"a": ("done", 1)}


def test_a_usage_limit_moves_to_the_fallback_until_its_reset(project, model):
    project.configure(
        max_attempts=1, roles={"default": "script", "author": {"agent": "claude", "fallback": "script"}}
    )
    project.plan(a="", b="a")
    said = (
        "You have reached your specified API usage limits. You will regain access on 2099-02-01 at 00:00 UTC."
    )
    model.author = lambda request: failure(400, "invalid_request_error", said)

    output = project.run()

    assert output.count("claude hit a limit") == 1 and model.seen("author", "b") == []
    assert set(project.states().values()) == {("done", 1)}


@pytest.mark.parametrize(
    "refusal",
    [
        failure(401, "authentication_error", "invalid x-api-key"),
        failure(400, "invalid_request_error", "Your credit balance is too low to access the Anthropic API."),
    ],
    ids=["bad key", "no credit"],
)
def test_a_bad_key_or_no_credit_is_one_clear_stop(project, model, refusal):
    project.configure(parallel=2)
    project.plan(a="", b="", c="")
    model.author = lambda request: refusal

    output = project.run(code=1)

    assert output.count("The agent claude cannot work") == 1 and "rejected" not in output
    assert {state for state, _ in project.states().values()} == {"waiting"}
    assert model.seen("author", "c") == []


def test_a_dropped_stream_is_an_outage(project, model):
    project.env["CLAUDE_CODE_MAX_RETRIES"] = "0"
    project.configure(max_attempts=1, limits={"backoff_seconds": 0.2})
    project.plan(a="")
    run = project.start("run", "plan")
    model.author = lambda request: WORK(request) if "is unavailable" in run.output else {**DONE, "drop": True}

    run.finish()

    assert project.states() == {"a": ("done", 1)}


def test_a_silent_provider_is_ended_by_tenets_own_limit(project, model):
    project.configure(max_attempts=1, limits={"silence_minutes": 0.12})
    project.plan(a="")

    def author(request):
        if len(model.requests) == 1:
            until(lambda: len(model.requests) > 1)
        return WORK(request)

    model.author = author

    assert "went silent" in project.run()
    assert project.states() == {"a": ("done", 1)}


def test_a_jobs_money_budget_stops_it_with_its_work_kept_and_raising_it_goes_on(project, model):
    project.configure(budget={"job": {"dollars": 0.5}})
    project.plan(a="")
    model.author = lambda request: {**bash("echo x >> a.txt"), "usage": {"input_tokens": 50_000}}

    assert "reached its budget of $0.50" in project.run(code=1)

    spent = project.job("a")["spend"]["author"]["dollars"]
    assert 0.5 <= spent < 1 and project.git("show", "tenet-job/plan/a:a.txt").startswith("x")
    project.configure(budget={"job": {"dollars": 5}})
    model.author = WORK
    project.run()
    assert project.job("a")["spend"]["author"]["dollars"] > spent
    assert project.states() == {"a": ("done", 1)}


def test_an_author_goes_on_when_only_its_share_of_the_runs_budget_is_used(project, model):
    project.configure(budget={"run": {"dollars": 4}}, parallel=8, max_attempts=1)
    project.plan(a="")
    dear = {**WRITE, "usage": {"input_tokens": 100_000}}
    model.author = lambda request: dear if len(model.requests) <= 3 else DONE

    project.run()

    spend = project.job("a")["spend"]["author"]
    assert spend["calls"] == 2 and spend["tokens"] == 3 * 100_020 + 120


def test_the_runs_token_budget_ends_a_live_author_and_spend_survives_a_crash(project, model):
    project.configure(budget={"run": {"tokens": 5000}})
    project.plan(a="")
    model.author = lambda request: {**bash("sleep 600"), "usage": {"input_tokens": 3000}}
    run = project.start("run", "plan")
    until(
        lambda: (
            "tokens: 3020"
            in project.git("show", "tenet-job/plan/a:.tenet/runs/plan/checkpoint.md", check=False)
        )
    )
    run.kill()
    assert (project.status()["tokens"], project.status()["cost"]) == (3020, "unknown")

    assert "reached its budget of 5,000 tokens" in project.run(code=1)
    assert project.states() == {"a": ("waiting", 1)}
