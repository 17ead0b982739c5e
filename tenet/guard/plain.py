"""Splits the plainest shell lines into commands, and declines everything else."""

GLOB = "\0"  # Stands for an unquoted wildcard.
MAX_COMMANDS = 50
_HARMLESS_REDIRECTS = ("2>&1", "2>/dev/null", ">/dev/null", "> /dev/null", "2> /dev/null")
_MESSAGE = "\"$(cat <<'EOF'\n"


def split(text: str) -> list[list[str]] | None:
    """The words of each command, if the line has only words, quotes, `&&`, `||`, `|` and `;`."""
    if text.count("<<") > 1 or not text.replace("\n", "").replace("\t", "").isprintable():
        return None
    commands: list[list[str]] = [[]]
    word: str | None = None
    text, at = text.strip(" \n") + " ", 0
    while at < len(text):
        char, end = text[at], at + 1
        if word is None and char in "2>" and commands[-1] and (length := _redirect(text, at)):
            end = at + length
        elif char in " \t\n;|&":
            if word is not None:
                commands[-1].append(word)
            word = None
            if char not in " \t":
                if text.startswith(("&&", "||"), at):
                    end += 1
                elif char == "&":
                    return None
                if not commands[-1] or len(commands) == MAX_COMMANDS:
                    return None
                commands.append([])
        elif text.startswith(_MESSAGE, at) and commands[-1][:2] == ["git", "commit"]:
            # How Claude Code writes a commit message.
            end = text.find("\nEOF", at + len(_MESSAGE) - 1)
            if end < 0 or not text.startswith('\nEOF\n)"', end):
                return None
            word, end = (word or "") + "message", end + 7
        elif char in "'\"":
            end = text.find(char, end) + 1
            inner = text[at + 1 : end - 1]
            if not end or (char == '"' and ("$" in inner or "`" in inner or inner.endswith("\\"))):
                return None
            word = (word or "") + inner
        elif char.isalnum() or char in "-_./:=,@%+~^*?":
            word = (word or "") + (GLOB if char in "*?" else char)
        else:
            return None
        at = end
    return commands if commands[-1] else None


def _redirect(text: str, at: int) -> int:
    for redirect in _HARMLESS_REDIRECTS:
        if text.startswith(redirect, at) and text[at + len(redirect)] in " \n;|":
            return len(redirect)
    return 0
