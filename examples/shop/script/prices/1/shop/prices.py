"""Showing prices."""


def dollars(cents):
    return f"${cents // 100}.{cents % 100:02}"
