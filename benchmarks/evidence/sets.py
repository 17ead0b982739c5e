"""What is measured. A set that the rules were changed for is a tuning set from then on."""

from dataclasses import dataclass

PYTEST = "python -m pytest -q -p no:cacheprovider"


@dataclass(frozen=True)
class Project:
    registry: str
    name: str
    versions: str  # One for generated jobs; several, oldest first, for replayed releases.
    test: str = PYTEST
    functions: int = 5  # How many to generate jobs from.


SETS = {
    "python-tuning": [
        Project("pypi", "toolz", "1.0.0"),
        Project("pypi", "more-itertools", "10.5.0", f"{PYTEST} tests/test_recipes.py"),
        Project("pypi", "boltons", "24.1.0", f"{PYTEST} tests"),
        Project("pypi", "funcy", "2.0"),
        Project("pypi", "w3lib", "2.2.1", f"{PYTEST} tests"),
        Project("pypi", "validators", "0.34.0", f"PYTHONPATH=src {PYTEST} tests"),
    ],
    "python-unseen": [
        Project("pypi", "humanize", "4.11.0", f"PYTHONPATH=src {PYTEST} -o filterwarnings= tests", 7),
    ],
    "javascript-tuning": [
        Project("debian", "node-semver", "bookworm", "tap --no-coverage -j1 'test/functions/[p-s]*.js'"),
        Project("debian", "node-d3-array", "bookworm", "mocha 'test/**/*-test.js'"),
        Project("debian", "node-ramda", "bookworm", "mocha --require tsx/cjs 'test/[i-k]*.js'", 6),
    ],
    "releases-tuning": [
        Project(
            "pypi",
            "cachetools",
            "5.2.1 5.3.0 5.3.1 5.3.2 5.3.3 5.4.0 5.5.0 5.5.1",
            f"PYTHONPATH=src {PYTEST}",
        ),
        Project("pypi", "sqlparse", "0.4.2 0.4.3 0.4.4 0.5.0 0.5.1 0.5.2 0.5.3"),
        Project("pypi", "schedule", "0.6.0 1.0.0 1.1.0 1.2.0 1.2.1 1.2.2"),
        Project(
            "npm",
            "minimist",
            "1.1.0 1.1.1 1.1.2 1.1.3 1.2.0 1.2.2 1.2.3 1.2.5 1.2.6 1.2.7 1.2.8",
            "tape test/*.js",
        ),
        Project("pypi", "xmltodict", "0.13.0 0.14.0 0.14.2 0.15.0 0.15.1 1.0.0 1.0.1 1.0.2"),
        Project(
            "pypi", "h11", "0.9.0 0.10.0 0.11.0 0.12.0 0.13.0 0.14.0", f"{PYTEST} --ignore-glob=*stdlib*"
        ),
        Project("npm", "shell-quote", "1.6.1 1.7.0 1.7.1 1.7.2 1.7.3 1.7.4 1.8.0 1.8.1", "tape test/*.js"),
        Project("pypi", "pathspec", "0.10.0 0.10.1 0.10.2 0.10.3 0.11.0 0.11.1 0.11.2 0.12.0 0.12.1"),
        Project(
            "pypi", "tomlkit", "0.11.4 0.11.5 0.11.6 0.11.7 0.11.8 0.12.0 0.12.1 0.12.2 0.12.3 0.12.4 0.12.5"
        ),
        Project(
            "npm",
            "fastq",
            "1.10.0 1.10.1 1.11.0 1.11.1 1.12.0 1.13.0 1.14.0 1.15.0 1.16.0 1.17.0 1.17.1",
            "tape test/*.js",
        ),
        Project(
            "npm",
            "qs",
            "6.11.0 6.11.1 6.11.2 6.12.0 6.12.1 6.12.2 6.12.3 6.13.0 6.13.1",
            "tape 'test/**/*.js'",
        ),
        Project(
            "pypi",
            "parse",
            "1.16.0 1.17.0 1.18.0 1.19.0 1.19.1 1.20.0 1.20.1 1.20.2",
            f"{PYTEST} -o addopts=",
        ),
        Project("pypi", "w3lib", "2.0.0 2.0.1 2.1.0 2.1.1 2.1.2 2.2.0 2.2.1", f"{PYTEST} tests"),
        Project(
            "pypi",
            "voluptuous",
            "0.12.0 0.12.1 0.12.2 0.13.0 0.13.1 0.14.0 0.14.1 0.14.2 0.15.0 0.15.1 0.15.2",
            f"{PYTEST} voluptuous/tests/tests.py",
        ),
        Project("pypi", "inflection", "0.2.1 0.3.0 0.3.1 0.4.0 0.5.0 0.5.1"),
        # Its tests are exported functions up to 0.6.1, which tape would load and never run.
        Project("npm", "traverse", "0.5.0 0.5.1 0.5.2 0.6.0 0.6.1", "mocha --ui exports test/*.js"),
        Project("npm", "traverse", "0.6.1 0.6.3 0.6.5 0.6.6", "tap --no-coverage -j1 test/*.js"),
        Project("npm", "traverse", "0.6.6 0.6.7 0.6.8", "tape test/*.js"),
        Project(
            "npm",
            "object-inspect",
            "1.0.2 1.1.0 1.2.0 1.2.1 1.2.2 1.3.0 1.4.0 1.4.1 1.5.0 1.6.0 1.7.0 1.8.0 1.9.0"
            " 1.10.3 1.11.0 1.11.1 1.12.0 1.12.1 1.12.2 1.12.3 1.13.0 1.13.1 1.13.2",
            "tape test/*.js",
        ),
    ],
    "releases-unseen": [
        Project(
            "pypi",
            "python-dotenv",
            "0.19.0 0.19.1 0.19.2 0.20.0 0.21.0 0.21.1 1.0.0 1.0.1",
            f"PYTHONPATH=$PWD/src {PYTEST} -k 'not permission and not unauthorized and not cli'",
        ),
        Project("pypi", "mistune", "3.0.0 3.0.1 3.0.2 3.1.0 3.1.1 3.1.2 3.1.3", f"PYTHONPATH=src {PYTEST}"),
        Project(
            "pypi",
            "marshmallow",
            "3.19.0 3.20.0 3.20.1 3.20.2 3.21.0 3.21.1 3.21.2 3.21.3 3.22.0 3.23.0 3.23.1",
            f"PYTHONPATH=src {PYTEST} --ignore=tests/test_version_attributes.py",
        ),
        Project("pypi", "jsonpointer", "2.0 2.1 2.2 2.3 2.4 3.0.0", f"{PYTEST} tests.py"),
        Project("npm", "fast-uri", "3.0.0 3.0.1 3.0.2 3.0.3 3.0.4 3.0.5 3.0.6 3.1.0", "tape test/*.js"),
        Project(
            "npm",
            "rfdc",
            "1.1.1 1.1.2 1.1.3 1.1.4 1.2.0 1.3.0 1.3.1 1.4.0 1.4.1",
            "tap --no-coverage test/index.js",
        ),
        Project(
            "npm",
            "json-stable-stringify",
            "0.1.0 0.1.1 0.1.2 0.1.3 1.0.0 1.0.1 1.0.2 1.1.0 1.1.1 1.2.0",
            "tape test/*.js",
        ),
    ],
}
