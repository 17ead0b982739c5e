"""The pattern language of rules: `docker compose down -v|--volumes !@staging`. See docs/guard.md."""

from collections.abc import Callable

from tenet.guard.paths import wild

CONDITIONS = ("@production", "@staging")


def fault(pattern: str) -> str:
    parts = pattern.split()
    if not parts or parts[0].startswith(("-", "!", "@", "...")):
        return "does not start with a program's name"
    if any(part in ("&&", "||", "|", ";") for part in parts):
        return "is more than one command"
    for part in parts:
        if part.lstrip("!").startswith("@") and "/" not in part and part.lstrip("!") not in CONDITIONS:
            return f"has a condition other than {' or '.join(CONDITIONS)}"
    return ""


def concerns(pattern: str, name: str) -> bool:
    return any(wild(one.rpartition("/")[2], name) for one in pattern.split(None, 1)[0].lower().split("|"))


def matches(pattern: str, name: str, args: list[str], holds: Callable[[str], bool]) -> bool:
    if not concerns(pattern, name):
        return False
    words = []
    for part in pattern.split()[1:]:
        negated, bare = part.startswith("!"), part.removeprefix("!")
        if bare in CONDITIONS:
            found = holds(bare)
        elif bare.startswith("-"):
            found = any(_has_option(option, args) for option in bare.split("|"))
        elif negated:
            found = any(_is(bare, arg) for arg in args)
        else:
            words.append(part)
            continue
        if found == negated:
            return False
    return _leads(words, args)


def _is(choices: str, arg: str) -> bool:
    return any(wild(choice, arg.lower()) for choice in choices.lower().split("|"))


def _has_option(option: str, args: list[str]) -> bool:
    flag, _, value = option.partition("=")
    for arg, following in zip(args, [*args[1:], ""], strict=False):
        name, equals, given = arg.partition("=")
        if value:
            attached = len(flag) == 2 and arg.startswith(flag) and _is(value, arg[2:])
            if attached or (name == flag and _is(value, given if equals else following)):
                return True
            continue
        cluster = arg[1:] if arg[:1] == "-" and arg[1:].isalpha() and len(arg) < 6 else ""
        if (wild(flag, name) and given != "false") or (len(flag) == 2 and flag[1] in cluster):
            return True
    return False


def _leads(words: list[str], args: list[str]) -> bool:
    """Whether the operands start with `words`. One that follows an option may be that option's value."""
    reached, after_option = {0}, False
    for arg in args:
        if len(words) in reached:
            break
        if arg.startswith(("-", "+")):
            after_option = "=" not in arg
            continue
        reached |= {at + 1 for at in reached if words[at] == "..."}
        kept = {at for at in reached if after_option or at == len(words) or words[at] == "..."}
        reached = kept | {at + 1 for at in reached if at < len(words) and _is(words[at], arg)}
        after_option = False
    return len(words) in reached
