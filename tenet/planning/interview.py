"""The interview. A fresh judge scores what is known; code decides from the scores whether to ask on."""

from dataclasses import dataclass
from typing import Annotated, Literal, get_args

from msgspec import Meta

from tenet.planning.draft import Depth, Turn
from tenet.planning.research import research
from tenet.planning.studio import Answer, Studio, Task, refuse
from tenet.planning.user import Question
from tenet.text import count, one_line

Topic = Literal[
    "purpose", "scope", "constraints", "experience", "data", "security", "integrations", "edge cases"
]
TOPICS: tuple[str, ...] = get_args(Topic)

JUDGE = Task("judge", "interviewer", "Weighing what is clear")
ASK = Task("question", "interviewer", "Choosing the next question")


@dataclass(frozen=True)
class Bar:
    score: int  # That goal, constraints and success must each reach, out of 10.
    topics: tuple[str, ...]  # That may not stay open.
    questions: int
    lookups: int


BARS: dict[Depth, Bar] = {
    "quick": Bar(6, TOPICS[:2], 4, 1),
    "standard": Bar(8, TOPICS, 12, 3),
    "full": Bar(9, TOPICS, 25, 8),
}


class Score(Answer, frozen=True):
    score: Annotated[int, Meta(ge=0, le=10)]
    gap: str = ""


class Judgement(Answer, frozen=True):
    goal: Score
    constraints: Score
    success: Score
    open_topics: tuple[Topic, ...] = ()
    unknowns: tuple[str, ...] = ()

    @property
    def scores(self) -> dict[str, Score]:
        return {"goal": self.goal, "constraints": self.constraints, "success": self.success}

    def gaps(self, bar: Bar) -> list[str]:
        """The interview is over when there are none."""
        low = [f"{name}: {one_line(s.gap, 400)}" for name, s in self.scores.items() if s.score < bar.score]
        topics = [topic for topic in bar.topics if topic in self.open_topics]
        return low + [f"topics not settled: {', '.join(topics)}"] * bool(topics)

    def __str__(self) -> str:
        return ", ".join(f"{name} {score.score}/10" for name, score in self.scores.items())


class Asked(Answer, frozen=True):
    topic: Topic
    question: str
    recommended: str
    why: str = ""
    alternatives: Annotated[tuple[str, ...], Meta(max_length=5)] = ()


def interview(studio: Studio) -> None:
    draft, bar = studio.draft, BARS[studio.draft.progress.depth]
    while True:
        judgement = _judge(studio, bar)
        for unknown in judgement.unknowns:
            if len(draft.progress.researched) < bar.lookups:
                research(studio, unknown)
        gaps = judgement.gaps(bar)
        page = studio.prompts.render(
            "planning/interview.md", progress=draft.progress, scores=judgement, gaps=gaps
        )
        draft.write({"interview.md": page})
        if not gaps or draft.progress.enough or len(draft.progress.turns) >= bar.questions:
            break
        _ask(studio, bar, gaps, judgement)
    asked = count(len(draft.progress.turns), "question")
    studio.screen.say("interview", f"{'Ended' if gaps else 'Clear'} after {asked}: {judgement}.")
    for gap in gaps:
        studio.screen.say("open", f"{gap} (the spec will state an assumption)")
    draft.finish("interview")


def _judge(studio: Studio, bar: Bar) -> Judgement:
    def check(judgement: Judgement) -> Judgement:
        unexplained = [n for n, s in judgement.scores.items() if s.score < bar.score and not s.gap.strip()]
        refuse([f"`{name}` is not fully clear, but its `gap` is empty." for name in unexplained])
        return judgement

    return studio.ask(JUDGE, f"judge-{len(studio.draft.progress.turns)}", Judgement, check, topics=TOPICS)


def _ask(studio: Studio, bar: Bar, gaps: list[str], judgement: Judgement) -> None:
    turns, user = studio.draft.progress.turns, studio.user
    number = len(turns) + 1

    def check(asked: Asked) -> Asked:
        problems = [
            f"`{name}` is empty." for name in ("question", "recommended") if not getattr(asked, name).strip()
        ]
        if one_line(asked.question, 1000).casefold() in (turn.question.casefold() for turn in turns):
            problems.append("That question has already been answered. Ask about what is still unclear.")
        refuse(problems)
        return asked

    left = bar.questions - len(turns)
    asked = studio.ask(ASK, f"question-{number}", Asked, check, gaps=gaps, topics=TOPICS, left=left)
    options = [one_line(text, 1000) for text in (asked.recommended, *asked.alternatives)]
    question = Question(
        id=f"q{number}",
        label=f"Question {number} · {asked.topic} · clear so far: {judgement}",
        text=one_line(asked.question, 1000),
        why=one_line(asked.why, 1000),
        options=tuple(dict.fromkeys(filter(None, options))),
        recommended=options[0],
        gaps=tuple(gaps),
        how="A letter, or your own words. Enter takes the recommended answer, and /done ends the interview.",
    )
    typed = user.answer(question)
    if typed and typed.lower() == "/done":
        user.took(question, enough=True)
        return
    picked = question.option(typed) if typed else 0
    answer, offered = (
        (typed, question.options) if typed and picked is None else (question.options[picked or 0], ())
    )
    turn = Turn(
        topic=asked.topic, question=question.text, answer=answer, assumed=typed is None, offered=offered
    )
    user.took(question, turns=(*turns, turn))
    if typed is None:
        studio.screen.say("assumed", f"{question.text} {answer}")
