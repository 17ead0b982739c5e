"""`tenet notify`."""

import os

import click

from tenet.delivery.notify import INSTALL, is_installed, send
from tenet.errors import RunStopped, TenetError
from tenet.places import notify_file
from tenet.records.redact import NOTIFY, notification_urls
from tenet.text import count


@click.command()
def notify() -> None:
    """Send a test notification to each of your URLs."""
    if not (urls := notification_urls(os.environ)):
        raise TenetError(
            "No notification URL is set.",
            hint=f"Put apprise URLs in {notify_file()}, one a line, or in ${NOTIFY}.",
        )
    if not is_installed():
        raise TenetError("Notifications need apprise.", hint=INSTALL)
    if problems := send(urls, "Tenet: a test", "Notifications reach you here."):
        raise RunStopped(" ".join(problems), hint=f"Check it in {notify_file()} or ${NOTIFY}.")
    click.echo(f"Sent to {count(len(urls), 'URL')}.")
