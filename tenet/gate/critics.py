"""What the model critics are given about one change."""

import contextlib
import dataclasses
import re
from collections.abc import Sequence

from msgspec.structs import replace

from tenet.agents.calls import Errand
from tenet.agents.workspace import Workspace
from tenet.gate import diff
from tenet.gate.change import Change
from tenet.gate.checks import Checks
from tenet.gate.verdicts import Panel, bounded
from tenet.git.repo import Repo
from tenet.records.settings import Settings
from tenet.records.squad import Squad, owners
from tenet.records.verdict import Opinion, blocker


def squads_of(settings: Settings, repo: Repo, change: Change) -> list[Squad]:
    """Whose rules apply: the job's squad or, if it has none, the owners of what it changed."""
    if squad := settings.squads.get(change.job.squad):
        return [squad]
    if not settings.squads:
        return []
    differences = repo.objects.differences(repo.objects.code(change.base), change.code)
    return owners(settings.squads, (path for path, _, _ in differences))


class Critics:
    def __init__(
        self, settings: Settings, panel: Panel | None, repo: Repo, change: Change, errand: Errand
    ) -> None:
        self._settings, self._panel, self._change, self._errand = settings, panel, change, errand
        before = repo.objects.code(change.base)
        self.parts = diff.split(repo.patch(before, change.code), settings.config.limits.prompt_characters)
        self._facts = {
            "job": change.job,
            "spec": change.spec,
            "design": change.design,
            "squads": squads_of(settings, repo, change),
            "steers": change.directives,
            "files": diff.listing(repo, before, change.code),
            "earlier": change.earlier,
            "overruled": change.overruled,
            "evidence": None,
            "url": "",
        }

    def ask(
        self, role: str, workspace: Workspace, template: str = "", tools: Sequence[str] = (), **facts: object
    ) -> Opinion:
        """One call for each part of the diff."""
        assert self._panel
        facts = {**self._facts, **facts, "role": role}
        if custom := self._settings.critics.get(role):
            facts |= {"instructions": custom.body, "spec": self._change.spec if custom.spec else None}
        name = f"prompts/{template or ('custom-critic' if custom else role)}.md"
        before = next((opinion for opinion in self._change.reviewed if opinion.source == role), None)
        limit = self._settings.config.limits.prompt_characters
        parts, answers = diff.split(self._change.fix, limit) if before else self.parts, []
        facts |= {"parts": len(parts), "only_fix": bool(before)}
        for number, part in enumerate(parts, 1):
            prompt = self._panel.prompts.render(name, **facts, part=number, diff=part)
            answers.append(self._panel.opinion(role, prompt, workspace, self._errand, tools))
        criteria = tuple(dict.fromkeys(criterion for answer in answers for criterion in answer.criteria))
        again = {criterion.criterion for criterion in criteria}
        criteria += tuple(
            c for c in (before.criteria if before else ()) if c.met and c.criterion not in again
        )
        answered = re.findall(r"\w+(?:[.-]\w+)*", " ".join(c.criterion for c in criteria).upper())
        skipped = [r for r in self._change.job.covers if role == "code-critic" and r.upper() not in answered]
        return Opinion(
            source=role,
            findings=bounded([finding for answer in answers for finding in answer.findings]),
            criteria=criteria,
            unmeasured=(f"The critic did not answer for {', '.join(skipped)}.",) if skipped else (),
            scenarios=answers[0].scenarios,
        )

    def explore(self, workspace: Workspace, scenarios: Opinion, checks: Checks) -> Opinion:
        """The e2e critic, with the product running and a browser to use it with."""
        from tenet.gate.e2e import ProductDown, browser_tools, serving

        url, tools, unmeasured = "", [], []
        with contextlib.ExitStack() as stack:
            if serve := self._settings.config.serve:
                try:
                    elsewhere = stack.enter_context(workspace.on_new_port())  # The critic's $PORT stays free.
                    url = stack.enter_context(serving(elsewhere, serve)).url
                except ProductDown as down:
                    if checks.starts(self._change.base, self._errand):
                        broken = blocker(f"The product started before this change, and now does not. {down}")
                        return Opinion(source="e2e-critic", findings=bounded([broken]))
                    # Early jobs come before there is a product.
                    unmeasured.append(f"The product did not start, so nobody used it. {down}")
            if url and checks.browser:
                tools = browser_tools(url, checks.browser, self._errand.artifacts)
            elif url:
                unmeasured.append("No browser is installed, so the e2e critic could not look at pages.")
            opinion = self.ask(
                "e2e-critic",
                dataclasses.replace(workspace, env={**workspace.env, "TENET_URL": url}),
                tools=tools,
                evidence=replace(scenarios, unmeasured=(*scenarios.unmeasured, *unmeasured)),
                url=url,
                browser=bool(tools),
            )
        return replace(opinion, unmeasured=tuple(unmeasured))
