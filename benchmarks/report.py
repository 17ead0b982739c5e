"""How long the report of a large run takes to write and to open, and how big it is.

    python -m benchmarks.report [JOBS [FOLDER]]

The run is real, with a shell script for every model. Some jobs are sent back, one blocks and one asks.
"""

import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.scratch import PASS, TENET, Scratch
from tenet.gate.e2e import find_browser

AREAS = ("accounts", "billing", "catalog", "export", "orders", "search", "shipping", "admin")
AGENT = f"""
cat > /dev/null
no() {{ echo '{{"passed": false, "findings": [{{"severity": "blocker", "detail": "'"$1"'"}}]}}'; }}
case $TENET_ROLE.$TENET_JOB.$TENET_ATTEMPT in
  author.orders-180.*) printf -- '---\\nquestion: May a refund exceed the price?\\n---\\n' > $TENET_OUTBOX ;;
  author.*) mkdir -p src; seq -f "$TENET_JOB, attempt $TENET_ATTEMPT, line %g" 150 > src/$TENET_JOB.txt ;;
  code-critic.billing-161.*) no "Attempt $TENET_ATTEMPT still rounds half a cent down." ;;
  code-critic.*[37].1) no "An empty list raises an error." ;;
  *) {PASS} ;;
esac
"""


def build(folder: Path, jobs: int) -> Scratch:
    chance, scratch = random.Random(1), Scratch(folder, AGENT)
    names = [f"{AREAS[number % len(AREAS)]}-{number}" for number in range(jobs)]
    needs = {
        name: chance.sample(names[max(n - 40, 0) : n], min(n // 10, chance.randint(1, 2)))
        for n, name in enumerate(names)
    }
    scratch.plan("large", needs)
    spec = "".join(f"- R{number + 1}: The {area} pages work.\n" for number, area in enumerate(AREAS))
    (scratch.root / "large/spec.md").write_text(
        f"# A back office\n\n{spec}\n## Assumptions\n\n- One currency.\n"
    )
    for number, name in enumerate(names):
        path = scratch.root / "large/jobs" / f"{name}.md"
        path.write_text(path.read_text().replace("kind:", f"covers: R{number % len(AREAS) + 1}\nkind:"))
    scratch.start("run", "large").wait()
    return scratch


def main(jobs: int, folder: Path) -> None:
    scratch, page = build(folder, jobs), folder / "report.html"
    began = time.monotonic()
    subprocess.run([TENET, "report", "--out", page], cwd=scratch.root, env=scratch.env, check=True)
    written = time.monotonic() - began
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=find_browser("")).new_page()
        tab.goto(page.as_uri())
        opened = tab.evaluate("performance.getEntriesByType('navigation')[0].duration") / 1000
    landed, size = len(scratch.landed("large")), page.stat().st_size / 1e6
    print(
        f"{landed} of {jobs} jobs landed: {size:.1f} MB, written in {written:.1f} s, opened in {opened:.1f} s"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(int(sys.argv[1]) if sys.argv[1:] else 200, Path(*sys.argv[2:3] or [temporary]).resolve())
