"""News of a run for a user who is away, through apprise. Nothing here can fail or hold up a run."""

import importlib.util
import os
import queue
import threading
from collections.abc import Callable, Sequence

from tenet.engine.run import Report
from tenet.engine.status import RunStatus
from tenet.errors import TenetError
from tenet.records.redact import notification_urls
from tenet.text import count, one_line, unaddressed

PATIENCE_SECONDS = 15  # How long a run that has ended waits for its last message to leave.
MAX_TOGETHER = 10
INSTALL = "Install Tenet with its `notify` extra, or add the package `apprise` to Tenet's environment."

# By the word of a run's event: the headline and the next step.
_EVENTS = {
    "blocked": ("{job} is blocked", "See `tenet show {job}`, then `tenet retry {job}`."),
    "asks": ("{job} has a question", 'Answer with `tenet steer --job {job} "..."`.'),
}
_AUTHORISATION = ("{job} needs your authorisation", "Read the whole request with `tenet status`.")


def is_installed() -> bool:
    return importlib.util.find_spec("apprise") is not None


def send(urls: Sequence[str], title: str, body: str) -> list[str]:
    """What went wrong, in words that hold no URL."""
    import apprise

    problems = []
    for number, url in enumerate(urls, 1):
        service = apprise.Apprise()
        try:
            if not service.add(url):
                problems.append(f"Notification URL {number} is not one that apprise knows.")
            elif not service.notify(unaddressed(body), title, body_format=apprise.NotifyFormat.TEXT):
                problems.append(f"The service at notification URL {number} did not take the message.")
        except Exception as error:  # Each service is a plugin, and its error could quote the URL.
            problems.append(f"Notification URL {number} failed with {type(error).__name__}.")
    return problems


class Notifier:
    """Sends from a thread of its own. News that gathers meanwhile leaves as one message."""

    def __init__(self, run: str, redact: Callable[[str], str], show: Report) -> None:
        self._run, self._redact, self._show = run, redact, show
        self._urls = notification_urls(os.environ)
        self._news: queue.SimpleQueue[tuple[str, str] | None] = queue.SimpleQueue()
        self._sender = threading.Thread(target=self._deliver, daemon=True)
        if self._urls and not is_installed():
            show("", "warning", f"No notifications will be sent. {INSTALL}")
            self._urls = []

    def __enter__(self) -> "Notifier":
        self._sender.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._news.put(None)
        self._sender.join(PATIENCE_SECONDS)

    def report(self, job: str, word: str, detail: str) -> None:
        """Passes each event on, and sends those that wait for the user."""
        self._show(job, word, self._redact(detail) if word in _EVENTS else detail)
        if word in _EVENTS:
            wording = _AUTHORISATION if word == "asks" and "tenet authorize" in detail else _EVENTS[word]
            headline, step = (text.format(job=job) for text in wording)
            self._tell(headline, detail, step)

    def ended(self, status: RunStatus, summary: str, error: BaseException | None) -> None:
        if isinstance(error, TenetError):
            self._tell("stopped", str(error), error.hint, summary)
        elif error:
            self._tell("stopped", f"It ended with {type(error).__name__}.", summary)
        elif status.state == "finished" and status.final_review != "failed":
            self._tell("finished", summary, "Read it with `tenet report`.")
        else:
            self._tell("needs you", summary, "See `tenet status`.")

    def _tell(self, headline: str, *lines: str) -> None:
        if self._urls:
            self._news.put((headline, "\n".join(one_line(self._redact(line), 600) for line in lines)))

    def _deliver(self) -> None:
        warned, going = set[str](), True
        while going:
            waiting = [self._news.get()]
            while not self._news.empty():
                waiting.append(self._news.get())
            going = None not in waiting
            if not (news := [item for item in waiting if item][::-1]):
                continue
            (headline, body), earlier = news[0], news[1:MAX_TOGETHER]
            parts = [body, *(f"{title}: {text}" for title, text in earlier)]
            parts += [f"And {count(len(news) - MAX_TOGETHER, 'more event')}."] * (len(news) > MAX_TOGETHER)
            for problem in send(self._urls, f"Tenet {self._run}: {headline}", "\n\n".join(parts)):
                if problem not in warned:
                    warned.add(problem)
                    self._show("", "warning", problem)
