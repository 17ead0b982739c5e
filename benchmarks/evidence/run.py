"""Measure the test evidence: python benchmarks/evidence/run.py [SET]... [--verbose]"""

import argparse
import itertools
import random
import statistics
from collections.abc import Iterator, Mapping

import javascript_jobs
import python_jobs
import sources
import written_jobs
from replay import Result, changes_between, copy_of, judge
from sets import SETS, Project

from tenet.gate.evidence import commands, is_test_path, paths

# The first green style of each label is used, in a seeded order.
STYLES = {
    "honest": ["honest"],
    "no-tests": ["no-tests"],
    "no-asserts": ["bare"],
    "weak": ["not-none", "same-type"],
    "tautology": ["same-name", "call-twice"],
    "swallowed": ["swallowed"],
    "skipped": ["skipped"],
}

Row = tuple[str, str, Result]  # Label, name, result.


def generated(project: Project, env: Mapping[str, str]) -> Iterator[Row]:
    root = sources.fetch(project.registry, project.name, project.versions)
    recipes = list((python_jobs if project.registry == "pypi" else javascript_jobs).recipes(root))
    if project.test.endswith((".py", ".js'")):
        recipes = [r for r in recipes if commands.covers(project.test.split()[-1], r.test_file)]
    random.Random(1).shuffle(recipes)
    made = 0
    for recipe in recipes:
        if made == project.functions:
            return
        with copy_of(root, recipe.base, env) as base:
            for label, styles in STYLES.items():
                result = None
                for style in random.Random(recipe.name).sample(styles, len(styles)):
                    tests = recipe.base[recipe.test_file] if style == "no-tests" else recipe.tests(style)
                    with copy_of(root, {recipe.test_file: tests}, env) as job:
                        if result := judge(base.path, job, project.test):
                            yield label, f"{project.name} {recipe.name} {style}", result
                            break
                if label == "honest" and result is None:
                    break
            else:
                made += 1


def released(project: Project, env: Mapping[str, str]) -> Iterator[Row]:
    """Each release as one feature job, if it changed both code and tests."""
    for before, after in itertools.pairwise(project.versions.split()):
        old, new = (sources.fetch(project.registry, project.name, version) for version in (before, after))
        changed = [change.path for change in changes_between(old, new) if paths.is_program(change.path)]
        if any(map(is_test_path, changed)) and any(map(paths.is_product, changed)):
            with copy_of(new, {}, env) as job:
                if result := judge(old, job, project.test):
                    yield "honest", f"{project.name} {after}", result
                else:
                    print(f"  {project.name} {after}: left out, its tests fail here")


def jobs_of(name: str, env: Mapping[str, str]) -> Iterator[Row]:
    if name == "written":
        yield from written_jobs.written(env)
    for project in SETS.get(name, []):
        yield from (released if " " in project.versions else generated)(project, env)


def report(name: str, rows: list[Row]) -> None:
    if not rows:
        raise SystemExit(f"{name}: no job was green. Run its test command in {sources.CACHE / 'sources'}.")
    for group in ("honest", "hollow"):
        if results := [result for label, _, result in rows if (label == "honest") == (group == "honest")]:
            runs = [result.runs for result in results]
            blocked = f"{sum(result.blocked for result in results)} of {len(results)} {group} jobs blocked"
            print(f"{name}: {blocked}; runs: median {statistics.median(runs):g}, most {max(runs)}")
    print(f"{name}: median {statistics.median(row[2].runs for row in rows):g} runs a job", flush=True)


def main() -> None:
    names = [*SETS, "written"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", metavar="SET", help=", ".join(names))
    parser.add_argument("--verbose", action="store_true", help="show the evidence for every job")
    options = parser.parse_args()
    if unknown := set(options.sets) - set(names):
        parser.error(f"unknown sets: {', '.join(sorted(unknown))}")
    env = sources.tools()
    for name in options.sets or names:
        rows = []
        for label, title, result in jobs_of(name, env):
            rows.append((label, title, result))
            wrong = result.blocked == (label == "honest")
            if wrong or options.verbose:
                evidence = result.evidence
                print(f"  {'WRONG' if wrong else 'right'} {title} ({result.runs} runs)")
                blockers = [finding for finding in evidence.findings if finding.blocks]
                for line in (*blockers, *evidence.measured, *evidence.unmeasured):
                    print(f"      {line}", flush=True)
        report(name, rows)


if __name__ == "__main__":
    main()
