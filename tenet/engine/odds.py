"""Whether starting a job ahead of its needs is likely to pay."""

from collections import deque

WORTH_SECONDS = 0.6  # Critics that answer sooner leave too little to gain.


class Odds:
    """Look-ahead is worth it while critics are slow, and pass most of what reaches them."""

    def __init__(self) -> None:
        self._recent: deque[tuple[bool, float]] = deque(maxlen=12)

    def add(self, passed: bool, seconds: float) -> None:
        self._recent.append((passed, seconds))

    @property
    def are_good(self) -> bool:
        recent = list(self._recent)
        return sum(not passed for passed, _ in recent) * 5 <= len(recent) * 2 + 2

    def patience(self, wrote: float) -> float:
        """How long to give a job's critics before building on it. None, if they are likely to be slow.

        Until some have answered, the only guide is how many seconds the author took.
        """
        expected = min((seconds for _, seconds in list(self._recent)), default=wrote / 2)
        return 0 if expected > WORTH_SECONDS else WORTH_SECONDS
