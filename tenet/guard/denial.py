"""The guard's answer."""


class Denial:
    """Commands that `safer` suggests stand in backticks, and pass the guard."""

    __slots__ = ("authorisable", "loss", "rule", "safer")

    def __init__(self, rule: str, loss: str, safer: str, authorisable: bool = True) -> None:
        self.rule, self.loss, self.safer, self.authorisable = rule, loss, safer, authorisable

    def __repr__(self) -> str:
        return f"Denial({self.rule!r}, {self.loss!r}, {self.safer!r}, {self.authorisable})"


class Stop(Exception):
    """Raised by the model of a program at a loss."""

    def __init__(self, rule: str, loss: str, safer: str, authorisable: bool = True) -> None:
        super().__init__(loss)
        self.denial = Denial(rule, loss, safer, authorisable)


def self_authorisation(how: str) -> Stop:
    return Stop(
        "self-authorise",
        f"The user's say would be lost: {how}, and only the user can authorise.",
        "Tell the user what you need and why, then wait for them to type the code.",
        authorisable=False,
    )


def too_complex(what: str) -> Stop:
    return Stop(
        "too-complex",
        f"The call {what}, so what it would destroy is not known.",
        "Split it into short, plain commands, and write long text with the Write tool.",
    )
