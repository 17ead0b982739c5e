"""Recognises a typed authorisation. The guard uses the same test to stop an agent from typing one."""


def codes(prompt: str) -> list[str]:
    """Only lines at the very start count, so that a pasted denial or "do not authorize X" allows nothing."""
    found = []
    for line in prompt[:2000].strip().lower().splitlines():
        words = [word.strip("`'\".!") for word in line.split()]
        words = words[words[:1] == ["tenet"] :]
        if len(words) != 2 or words[0] not in ("authorize", "authorise") or not words[1].isalnum():
            break
        found.append(words[1].upper())
    return found
