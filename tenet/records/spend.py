"""What agents used."""

from collections.abc import Iterable

from tenet.records.document import Value


class Spend(Value, frozen=True, kw_only=True):
    dollars: float = 0
    tokens: int = 0
    unpriced_tokens: int = 0  # Those of `tokens` for which no agent reported a cost.
    seconds: float = 0
    calls: int = 0

    def __add__(self, other: "Spend") -> "Spend":
        return Spend(
            dollars=round(self.dollars + other.dollars, 6),
            tokens=self.tokens + other.tokens,
            unpriced_tokens=self.unpriced_tokens + other.unpriced_tokens,
            seconds=round(self.seconds + other.seconds, 2),
            calls=self.calls + other.calls,
        )

    @property
    def cost(self) -> str:
        dollars = "under $0.01" if 0 < self.dollars < 0.005 else f"${self.dollars:,.2f}"
        if not self.unpriced_tokens:
            return dollars if self.calls else ""
        return f"{dollars} + unknown" if self.dollars else "unknown"


def total(spends: Iterable[Spend]) -> Spend:
    return sum(spends, Spend())
