"""A scenario: what a user does with the product, and what they must, or must never, see."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal

import msgspec
import yaml
from msgspec.structs import replace

from tenet.errors import TenetError, suggest
from tenet.records import document
from tenet.records.document import Names, Record, Value
from tenet.records.header import canonical
from tenet.text import one_line

MAX_STEPS = 500
METHODS = {"get", "post", "put", "patch", "delete", "head", "options"}
_AIMED = {"click", "double_click", "hover", "fill", "select", "check", "uncheck", "upload"}
PAGE_ACTIONS = _AIMED | {"open", "press", "type", "reload", "back", "viewport", "dialogs"}
PAGE_CHECKS = {"see", "url", "title", "value", "checked", "enabled"}
CHECKS = PAGE_CHECKS | {"output", "exit", "status", "json", "header"}
VERBS = PAGE_ACTIONS | CHECKS | METHODS | {"run", "restart", "remember"}
_PAIRED = {"fill", "select", "upload", "value", "header", "remember"}
_BARE = {"reload", "back", "restart"}
_OPTIONS = {
    "in": _AIMED | {"see", "value", "checked", "enabled"},
    "nth": _AIMED | {"value", "checked", "enabled"},
    "with": _PAIRED,
    "direct": {"open"},
    "stdin": {"run"},
    "timeout": VERBS,
    **dict.fromkeys(("body", "form", "headers"), METHODS),
}
_SCREENS = {"phone": "375x667", "tablet": "768x1024", "desktop": "1280x800"}
_SHAPES = {
    "viewport": (r"[1-9]\d{1,3}x[1-9]\d{1,3}", "a size such as `375x667`, or phone, tablet or desktop"),
    "dialogs": (r"accept|dismiss", "`accept` or `dismiss`"),
    "status": (r"[1-5](\d\d|xx)", "an HTTP status such as `404` or `4xx`"),
    "exit": (r"\d{1,3}|nonzero", "an exit status such as `2`, or `nonzero`"),
    "nth": (r"[1-9]\d{0,3}", "a position, counted from 1"),
    "timeout": (r"(?=.*[1-9])\d{1,4}(\.\d+)?", "a number of seconds"),
    "direct": (r"yes|true|on|no|false|off", "`yes` or `no`"),
}


class Step(Value, frozen=True, kw_only=True):
    """One action or check. An entry in the file can give several, which share its number."""

    place: str  # "step 3", or "never 1"
    words: str  # As written.
    verb: str
    target: str = ""
    value: str = ""  # What is typed, sent or compared.
    negated: bool = False
    never: bool = False
    within: str = ""
    nth: int = 0
    direct: bool = False
    timeout: float = 0
    headers: tuple[tuple[str, str], ...] = ()
    form: tuple[tuple[str, str], ...] = ()
    expects: str = ""  # The status that a later check asks of this action; "refusal" if it only bans one.

    @property
    def in_browser(self) -> bool:
        return self.verb in PAGE_ACTIONS or self.verb in PAGE_CHECKS


class Scenario(Record, frozen=True, kw_only=True):
    title: str = ""
    jobs: Names = ()
    covers: Names = ()
    steps: tuple[Any, ...] = ()  # As written; `script` is what they mean.
    never: tuple[Any, ...] = ()
    allow: tuple[Literal["page errors", "server errors"], ...] = ()
    timeout: Annotated[float, msgspec.Meta(gt=0, le=9999)] = 10

    @property
    def script(self) -> tuple[Step, ...]:
        return compile_steps(self.steps, self.never, "The scenario")

    @property
    def needs_browser(self) -> bool:
        return any(step.in_browser for step in self.script)

    @property
    def needs_server(self) -> bool:
        return any(step.in_browser or step.verb in {*METHODS, "restart"} for step in self.script)


def parse_scenario(data: bytes, source: str) -> Scenario:
    scenario = _with_json(document.parse(Scenario, data, source), document.decode(data, source))
    if not scenario.steps:
        raise TenetError(f"{source} has no steps.", hint="List them under `steps:`, such as `- open: /`.")
    for step in compile_steps(scenario.steps, scenario.never, source):
        error_page = step.verb == "status" and step.target[0] == "5" and not step.negated
        if error_page and "server errors" not in scenario.allow:
            raise TenetError(
                f"{source}: {step.place} expects a server error.",
                hint="If the product should answer so, add `allow: server errors`.",
            )
    return scenario


def _with_json(scenario: Scenario, text: str) -> Scenario:
    """Turn a nested `body` or `json` into JSON text. Only the YAML nodes still tell `2` from `"2"`."""
    if not scenario.steps:
        return scenario
    root = yaml.compose(re.split(r"(?m)^-{3,}[ \t]*$", text.lstrip())[1], yaml.CBaseLoader)
    lists = {canonical(key.value): node for key, node in (root.value if root else ())}
    for name, entries in ("steps", scenario.steps), ("never", scenario.never):
        nodes = [] if not entries else lists[name].value if lists[name].id == "sequence" else [lists[name]]
        mappings = [node for node in nodes if node.id == "mapping"]
        for entry, node in zip([e for e in entries if isinstance(e, dict)], mappings, strict=True):
            for key, value in node.value:
                if canonical(key.value) in ("body", "json", "not_json") and value.id != "scalar":
                    entry[key.value] = json.dumps(_typed(value), ensure_ascii=False)
    return scenario


def _typed(node: yaml.Node) -> Any:
    if isinstance(node, yaml.MappingNode):
        return {key.value: _typed(value) for key, value in node.value}
    if isinstance(node, yaml.SequenceNode):
        return [_typed(item) for item in node.value]
    literal = r"true|false|null|-?(0|[1-9]\d{0,30})(\.\d+)?"
    plain = isinstance(node, yaml.ScalarNode) and not node.style
    return json.loads(node.value) if plain and re.fullmatch(literal, node.value) else node.value


def compile_steps(
    entries: Sequence[Any], never: Sequence[Any], source: str, earlier: Sequence[Step] = ()
) -> tuple[Step, ...]:
    """`earlier` are steps already performed, which the new ones may look back at."""
    if len(entries) + len(never) > MAX_STEPS:
        raise TenetError(f"{source} has more than {MAX_STEPS} steps.", hint="Split it.")
    script = list(earlier)
    for label, listed in ("step", entries), ("never", never):
        for number, entry in enumerate(listed, 1):
            try:
                for step in _read(entry, f"{label} {number}"):
                    _append(script, _banned(step) if label == "never" else step)
            except TenetError as error:
                raise TenetError(f"{source}: {label} {number}: {error}", hint=error.hint) from None
    return tuple(script[len(earlier) :])


def _banned(step: Step) -> Step:
    if step.verb not in CHECKS:
        raise TenetError(f"`{step.verb}` is not a check.", hint="Actions go under `steps:`.")
    return replace(step, negated=not step.negated, never=True)


def _append(script: list[Step], step: Step) -> None:
    """Add a step, tying a check to the action that it is about."""
    on_page = any(done.verb == "open" for done in script)
    replied = any(done.verb == "run" or done.verb in METHODS for done in script)
    if step.verb == "see" and replied and not on_page and not step.within:
        step = replace(step, verb="output")
    if step.in_browser and not on_page and step.verb not in ("open", "viewport", "dialogs"):
        script.append(Step(place=step.place, words="open: /", verb="open", target="/"))
    if step.verb in ("output", "json", "header", "remember") and not replied:
        raise TenetError(f"`{step.verb}` has nothing to read.", hint="Put it after `run` or a request.")
    if step.verb in ("exit", "status"):
        last = max((i for i, done in enumerate(script) if done.verb not in {*CHECKS, "remember"}), default=-1)
        if last < 0 or script[last].verb not in ({"run"} if step.verb == "exit" else METHODS | PAGE_ACTIONS):
            hint = "`exit` follows `run`, and `status` follows a request or a browser action."
            raise TenetError(f"`{step.verb}` has nothing to read.", hint=hint)
        expects = (script[last].expects or "refusal") if step.negated else step.target
        script[last] = replace(script[last], expects=expects)
    script.append(step)


def _read(entry: Any, place: str) -> Iterator[Step]:
    entry = {entry: None} if isinstance(entry, str) else entry
    if not isinstance(entry, dict) or not entry:
        raise TenetError("this is not a step.", hint="Write it like `- click: Add to cart`.")
    given = {canonical(key): value for key, value in entry.items()}
    if len(given) < len(entry):
        raise TenetError("a key is set twice.", hint="Start each step with its own `- `.")
    names = [name for name in given if name not in _OPTIONS]
    known = VERBS | {f"not_{check}" for check in CHECKS}
    if unknown := [name for name in names if name not in known]:
        hint = suggest(unknown[0], [*known, *_OPTIONS]).replace("_", " ")
        if unknown[0].split("_")[0].rstrip(":") in VERBS - {unknown[0]}:
            hint = "Put a colon and a space after the step's name, like `- click: Add to cart`."
        raise TenetError(f"unknown step `{one_line(unknown[0].replace('_', ' '), 60)}`.", hint=hint)
    actions = [name for name in names if name in VERBS - CHECKS - {"remember"}]
    if not names or len(actions) > 1:
        raise TenetError(f"a step needs one action, not {len(actions)}.", hint="Start each with `- `.")
    names.sort(key=lambda name: name not in actions)
    verb = names[0].removeprefix("not_")
    options = {name: value for name, value in given.items() if name in _OPTIONS}
    for option in options:
        if verb not in _OPTIONS[option]:
            hint = f"It goes with: {', '.join(sorted(_OPTIONS[option]))}."
            raise TenetError(f"`{option}` does not go with `{verb}`.", hint=hint)
    if verb in ("post", "put", "patch") and "json" in given and not {"body", "form"} & set(options):
        raise TenetError("`json` checks the answer.", hint="Send with `body`, or give `json` its own step.")
    for name in names:
        yield from _steps(name, given[name], options if name == names[0] else {}, place)


def _steps(name: str, argument: Any, options: dict[str, Any], place: str) -> Iterator[Step]:
    verb = name.removeprefix("not_")
    if verb in _PAIRED:
        pairs = _pairs(verb, {_text(verb, argument): options["with"]} if "with" in options else argument)
    else:
        several = isinstance(argument, list) and argument and verb in ("see", "output", "check", "uncheck")
        sent = _text("body", options.get("body", options.get("stdin")))
        pairs = tuple((_target(verb, item), sent) for item in (argument if several else [argument]))
    aim = "".join(f", {key}: {options[key]}" for key in ("in", "nth") if key in options)
    for target, value in pairs:
        said = f"{{{target}: {value}}}" if verb in _PAIRED else target
        yield Step(
            place=place,
            words=one_line(f"{name.replace('_', ' ')}: {said}{aim}" if said else name),
            verb=verb,
            target=target,
            value=value,
            negated=name != verb,
            within=_text("in", options.get("in")).strip(),
            nth=int(_shaped("nth", options["nth"])) if "nth" in options else 0,
            timeout=float(_shaped("timeout", options["timeout"])) if "timeout" in options else 0,
            direct=_shaped("direct", options.get("direct", "no")) in ("yes", "true", "on"),
            headers=_pairs("headers", options["headers"]) if "headers" in options else (),
            form=_pairs("form", options["form"]) if "form" in options else (),
        )


def _target(verb: str, argument: Any) -> str:
    text = _text(verb, argument).strip()
    if verb in _BARE:
        if text.lower() not in ("", "yes", "true", "page"):
            raise TenetError(f"`{verb}` takes no value.", hint=f"Write `- {verb}`.")
        return ""
    if not text:
        raise TenetError(f"`{verb}` needs a value.", hint="Put it in quotes if it starts with `#`.")
    if verb in _SHAPES:
        return _shaped(verb, text)
    if verb in METHODS or verb in ("open", "url"):
        if re.match(r"(?i)[a-z][a-z0-9+.-]*:|[/\\]{2}", text):
            raise TenetError(f"`{one_line(text)}` is not a path in the product.", hint="Write `/cart`, say.")
        return "/" + text.removeprefix("./").removeprefix("/")
    if verb == "json":
        try:
            json.loads(text)
        except (ValueError, RecursionError):
            raise TenetError("`json` is not JSON.", hint="Write it like `json: {count: 2}`.") from None
    return text


def _shaped(name: str, value: Any) -> str:
    text = _text(name, value).lower().replace(" ", "").replace("\N{MULTIPLICATION SIGN}", "x")
    text = {**_SCREENS, "mobile": _SCREENS["phone"], "non-zero": "nonzero"}.get(text, text)
    if not re.fullmatch(_SHAPES[name][0], text):
        raise TenetError(f"`{name}` cannot be `{one_line(str(value))}`.", hint=f"Give {_SHAPES[name][1]}.")
    return text


def _pairs(name: str, value: Any) -> tuple[tuple[str, str], ...]:
    if not isinstance(value, dict) or not value or not all(key.strip() for key in value):
        raise TenetError(f"`{name}` needs names and values.", hint=f"Write `{name}: {{Name: value}}`.")
    return tuple((key.strip(), _text(name, item)) for key, item in value.items())


def _text(name: str, value: Any) -> str:
    if isinstance(value, dict | list) and name not in ("body", "json"):
        raise TenetError(f"`{name}` takes one piece of text here.", hint="Put quotes around it.")
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)
