"""A scratch repository with a plan, driven through the installed `tenet` command by shell-script agents."""

import contextlib
import json
import os
import signal
import subprocess

import yaml

from tests.support.waiting import until

PASS = """echo '{"passed": true, "findings": []}'"""

# Records its prompt, then runs the most specific script that the test gave for its role and job.
AGENT = f"""#!/bin/sh
n=1; while [ -e "$STAGE/calls/$TENET_ROLE.$TENET_JOB.$n" ]; do n=$((n + 1)); done
cat > "$STAGE/calls/$TENET_ROLE.$TENET_JOB.$n"
CALL=$n
mark() {{ echo "${{2:-x}}" > "$STAGE/.$1"; mv "$STAGE/.$1" "$STAGE/$1"; }}
await() {{ until [ -e "$STAGE/$1" ]; do sleep 0.02; done; }}
prompt_has() {{ grep -q "$1" "$STAGE/calls/$TENET_ROLE.$TENET_JOB.$CALL"; }}
work() {{ echo "$TENET_JOB $TENET_ATTEMPT" > "$TENET_JOB.txt"; }}
pass() {{ {PASS}; }}
reject() {{ echo '{{"passed": false, "findings": [{{"severity": "blocker", "detail": "'"$1"'"}}]}}'; }}
for script in "$TENET_ROLE.$TENET_JOB" "$TENET_ROLE"; do
  if [ -e "$STAGE/scripts/$script" ]; then . "$STAGE/scripts/$script"; exit; fi
done
case $TENET_ROLE in author) work ;; planner) echo '{{}}' ;; *) pass ;; esac
"""


def document(fields, body=""):
    return f"---\n{yaml.safe_dump(fields)}---\n{body}\n"


class Project:
    def __init__(self, folder, name="repo"):
        self.root, self.stage = folder / name, folder / "stage"
        self.env = {"STAGE": str(self.stage)}
        self._started = []
        for path in (self.root, self.stage / "calls", self.stage / "scripts"):
            path.mkdir(parents=True, exist_ok=True)
        (self.stage / "agent").write_text(AGENT)
        (self.stage / "agent").chmod(0o755)
        self.settings = {
            "agents": {"script": {"kind": "command", "command": [str(self.stage / "agent")]}},
            "roles": {"default": {"agent": "script"}},
            "look_ahead": False,  # It depends on timing, so only tests that control the timing use it.
        }

    def create(self, branch="main"):
        self.git("init", "-q", "-b", branch)
        self.git("config", "user.name", "Tester")
        self.git("config", "user.email", "tester@example.invalid")
        self.configure()
        return self.commit({"README.md": "A project.\n"})

    def git(self, *args, check=True):
        done = subprocess.run(["git", *args], cwd=self.root, capture_output=True, text=True)
        assert not (check and done.returncode), done.stderr
        return done.stdout.strip()

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(text if isinstance(text, bytes) else text.encode())

    def commit(self, files, message="Change"):
        self.write(files)
        self.git("add", "--", *files)
        self.git("commit", "-q", "-m", message)
        return self

    def configure(self, **settings):
        self.settings |= settings
        self.write({".tenet/config.md": document(self.settings)})

    def plan(self, name="plan", spec="Build it.", **jobs):
        """Each job is its needs as a string, or its frontmatter as a dict."""
        self.write({f"{name}/spec.md": spec})
        for job, given in jobs.items():
            fields = dict(given) if isinstance(given, dict) else {"needs": given.split()}
            body = fields.pop("body", f"Do the task called {job}.")
            self.write({f"{name}/jobs/{job}.md": document({"title": f"Job {job}", **fields}, body)})

    def script(self, who, text):
        """`who` is ROLE or ROLE.JOB."""
        (self.stage / "scripts" / who).write_text(text + "\n")

    def prompts(self, role, job=""):
        calls = sorted((self.stage / "calls").glob(f"{role}.{job}.*"), key=lambda path: int(path.suffix[1:]))
        return [path.read_text() for path in calls]

    def mark(self, name):
        (self.stage / name).touch()

    def marked(self, name):
        until((self.stage / name).exists)
        return (self.stage / name).read_text().strip()

    def start(self, *args):
        output = self.stage / f"output-{len(self._started)}"
        with output.open("w") as file:
            process = subprocess.Popen(
                ["tenet", *args],
                cwd=self.root,
                env={**os.environ, **self.env},
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                start_new_session=True,
            )
        self._started.append(process)
        return Started(process, output)

    def tenet(self, *args, code=0):
        return self.start(*args).finish(code)

    def run(self, plan="plan", code=0):
        return self.tenet("run", plan, code=code)

    def status(self, *run):
        return json.loads(self.tenet("status", *run, "--json"))

    def job(self, name):
        return next(job for job in self.status()["jobs"] if job["id"] == name)

    def states(self, *run):
        return {job["id"]: (job["state"], job["attempts"]) for job in self.status(*run)["jobs"]}

    def landed(self, run="plan"):
        """Job ids, in the order in which they landed."""
        return self.git(
            "log", "--reverse", "--format=%(trailers:key=Tenet-Job,valueonly)", f"tenet/{run}"
        ).split()

    def file(self, path, run="plan"):
        return self.git("show", f"tenet/{run}:{path}")

    def files(self, run="plan"):
        return self.git("ls-tree", "-r", "--name-only", f"tenet/{run}").split("\n")

    def close(self):
        for process in self._started:
            if process.poll() is None:
                with contextlib.suppress(ProcessLookupError):
                    process.kill()
                process.wait()


class Started:
    def __init__(self, process, output):
        self.process, self._output = process, output

    @property
    def output(self):
        return self._output.read_text()

    def says(self, words):
        until(lambda: words in self.output or self.process.poll() is not None)
        assert words in self.output

    def finish(self, code=0):
        try:
            self.process.wait(120)
        finally:
            print(self.output)
        assert self.process.returncode == code, f"exit status {self.process.returncode}"
        assert "Traceback" not in self.output
        return self.output

    def kill(self):
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
