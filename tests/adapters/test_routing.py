"""Several agents in one run, and who gets which call."""

import json
import os
import threading

import pytest

from tenet.engine.recasting import Recasting
from tenet.errors import TenetError
from tenet.records.config import Choice, parse_config
from tenet.records.settings import read_settings
from tests.support.inprocess import command
from tests.support.model import DONE, WRITE, bash, steps, verdict
from tests.support.project import document
from tests.support.waiting import until


def test_claude_code_writes_while_codex_and_opencode_judge(world, project, model):
    roles = {"default": "script", "author": "claude", "code-critic": "codex", "test-critic": "opencode"}
    project.configure(roles=roles)
    project.plan(a="")
    model.author = steps(WRITE)
    advice = {"severity": "advisory", "category": None, "file": None, "line": None}
    model.judge = lambda request: {
        "text": json.dumps(
            {"passed": True, "findings": [{**advice, "detail": f"By {request.body['model']}"}]}
        )
    }

    project.run()

    assert project.states() == {"a": ("done", 1)}
    (code,), (test,) = model.seen("code critic"), model.seen("test critic")
    assert "Edit" in model.seen("author")[0].tools and sorted(test.tools) == ["glob", "grep", "read"]
    asked = code.body["text"]["format"]["schema"]
    for shape in (asked, *asked["$defs"].values()):  # Or OpenAI refuses the request.
        assert shape["required"] == list(shape["properties"]) and shape["additionalProperties"] is False
    shown = command(project, "show", "a")
    assert "By gpt-5.5" in shown and "By m" in shown
    spend = project.job("a")["spend"]
    assert spend["code-critic"]["unpriced_tokens"] == 120 and spend["test-critic"]["dollars"] == 0.0006


def test_a_run_is_killed_on_claude_code_and_finishes_on_codex(world, project, model):
    project.plan(a="")
    model.author = steps(bash("echo claude > a.txt"), bash('touch "$STAGE/begun"; sleep 600'))
    run = project.start("run", "plan")
    project.marked("begun")
    run.kill()

    project.configure(roles={"default": "script", "author": "codex"})
    model.author = steps(bash("echo codex >> a.txt"))
    output = project.run()

    assert "by codex" in output and "was interrupted" in model.requests[-1].text
    assert project.file("a.txt") == "claude\ncodex" and project.states() == {"a": ("done", 1)}


def test_codex_without_its_hooks_stops_the_run(world, project):
    world.start_with("codex", "--disable hooks")
    project.configure(roles={"default": "script", "author": "codex"})
    project.plan(a="")
    assert "would work unguarded" in project.run(code=1) and project.landed() == []


def test_a_job_names_its_own_agent_model_and_servers(project):
    script = project.settings["agents"]["script"]
    project.configure(
        agents={"script": script, "other": {"command": ["env", "WHO=other", *script["command"]]}},
        roles={"default": {"agent": "script", "model": "usual"}, "code-critic": {"mcp": "docs"}},
        final_reviews=0,
        mcp={"docs": "true --docs", "db": {"command": "true", "env": "DB_URL"}},
    )
    project.plan(a={}, b={"model": "small", "mcp": "db"}, c={"agent": "othre"})
    project.script("author", 'echo "$WHO|$TENET_MODEL|$TENET_MCP" > $TENET_JOB.txt')
    project.script("code-critic", 'mark servers "$TENET_MCP"; pass')
    refusal = project.run(code=2)
    assert "jobs/c.md" in refusal and "Did you mean `other`?" in refusal
    project.plan(c={"agent": "other"})

    project.run()

    assert [project.file(f"{job}.txt") for job in "abc"] == [
        "|usual|{}",
        '|small|{"db": {"command": "true", "args": [], "env": {"DB_URL": "${DB_URL}"}}}',
        "other||{}",
    ]
    assert json.loads(project.marked("servers")) == {"docs": {"command": "true", "args": ["--docs"]}}


def test_a_cap_holds_across_roles_and_an_author_awaiting_its_verdict_does_not_count(world, project, model):
    roles = {"default": "script", "author": "claude", "code-critic": "command"}
    project.settings["agents"]["command"]["provider"] = "anthropic"
    project.configure(roles=roles, providers={"anthropic": 1})
    project.plan(a="", b="")
    alone, overlaps = threading.Lock(), []
    logs = project.root / ".tenet/local"

    def exclusive(script):
        def answer(request):
            if not alone.acquire(blocking=False):
                overlaps.append(request)
                return DONE
            until(
                lambda: (
                    overlaps or any("for a turn at anthropic" in p.read_text() for p in logs.rglob("*.log"))
                )
            )
            alone.release()
            return script(request)

        return answer

    model.author, model.judge = exclusive(steps(WRITE)), exclusive(lambda request: verdict())

    project.run()

    assert sorted(project.landed()) == ["a", "b"] and not overlaps


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"providers": {"claude": 2}}, "Did you mean `anthropic`?"),
        ({"providers": {"openai": 0}}, ">= 1"),
        ({"roles": {"author": {"mcp": "db"}}}, "no MCP server `db`"),
        ({"mcp": {"a b": "true"}}, "cannot be called"),
        ({"mcp": {"db": {"command": []}}}, "has no command"),
        ({"mcp": {"db": {"command": "true", "env": "KEY=secret"}}}, "more than names"),
    ],
)
def test_mistakes_in_routing_are_named(settings, said):
    with pytest.raises(TenetError) as raised:
        parse_config(document(settings).encode())
    assert said in f"{raised.value} {raised.value.hint}"


def test_opencode_counts_against_the_provider_of_its_model():
    choice = {"agent": "opencode", "model": "openrouter/some/model"}
    config = parse_config(document({"roles": {"author": choice}, "providers": {"openrouter": 2}}).encode())
    assert config.provider(Choice(**choice)) == "openrouter"


def test_init_uses_what_is_installed_and_doctor_warns_of_an_untested_major_version(project, tmp_path):
    (project.root / ".tenet/config.md").unlink()
    for name, version in {"codex": "codex-cli 1.0.0", "opencode": "1.20.0"}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\necho {version}\n")
        (tmp_path / name).chmod(0o755)
    folders = [f for f in os.environ["PATH"].split(os.pathsep) if not os.access(f"{f}/claude", os.X_OK)]
    project.env["PATH"] = os.pathsep.join([str(tmp_path), *folders])

    assert "add `code-critic: opencode`" in command(project, "init")

    assert read_settings(project.root).config.role("author").agent == "codex"
    made = (".codex/config.toml", ".codex/hooks.json", ".agents/skills/tenet/SKILL.md", "AGENTS.md")
    assert all((project.root / name).exists() for name in made) and not list(project.root.glob("*opencode*"))
    assert "Nothing was changed" in command(project, "init")
    project.configure(roles={"default": "codex", "code-critic": "opencode", "test-critic": "api"})
    lines = {line.partition(":")[0].split()[-1]: line for line in command(project, "doctor").splitlines()}
    assert lines["codex"].startswith("warning") and "1.0.0 is a major version" in lines["codex"]
    assert lines["opencode"].startswith("ok") and "ANTHROPIC_API_KEY is not set" in lines["api"]


def test_one_line_of_config_changes_the_agent_and_model_of_a_live_run(project):
    script = project.settings["agents"]["script"]
    agents = {"script": script, "other": {"command": ["env", "WHO=other", *script["command"]]}}
    roles = {"default": "script", "author": {"model": "large"}}
    project.configure(agents=agents, roles=roles, final_reviews=0, limits={"backoff_seconds": 600})
    project.plan(a="")
    project.script("author", '[ "$WHO" ] || exit 75; echo "$WHO $TENET_MODEL" > a.txt')
    run = project.start("run", "plan")
    run.says("hit a limit")

    project.configure(roles={"default": "script", "author": {"agent": "other", "model": "small"}})

    assert "author: other (small)" in run.finish()
    assert project.file("a.txt") == "other small" and project.states() == {"a": ("done", 1)}


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        ("", ""),
        ("---\nroles: {author: codx}\n---\n", "Did you mean `codex`?"),
        ("---\nroles: {author: api}\n---\n", "Not installed."),
        (
            "---\nagents: {codex: {command: ./x}}\nroles: {author: codex}\n---\n",
            "defined after",
        ),
    ],
)
def test_an_edit_that_cannot_work_leaves_the_roles_and_is_reported_once(project, edit, said):
    def check(config):
        raise TenetError("Not installed.", hint="")

    config, heard = read_settings(project.root).config, []
    recasting = Recasting(project.root, config, check, lambda _, text: heard.append(text))
    project.write({".tenet/config.md": edit})
    assert recasting.latest() == recasting.latest() == config
    assert [said in text for text in heard] == [True] * bool(said)
