"""Prompts come from `templates/`. A file of the same name in `.tenet/templates/` takes its place."""

import re
import threading
from collections.abc import Iterable, Mapping

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from tenet.errors import TenetError
from tenet.places import shipped
from tenet.text import one_line, shorten


class Prompts:
    def __init__(self, overrides: Mapping[str, str]) -> None:
        loaders = [jinja2.DictLoader(overrides), jinja2.FileSystemLoader(shipped("templates"))]
        self._jinja = SandboxedEnvironment(
            loader=jinja2.ChoiceLoader(loaders),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
            auto_reload=False,
        )
        self._jinja.filters.update(shorten=shorten, one_line=one_line, fenced=_fenced)
        self._lock = threading.Lock()
        self.load(overrides)

    def load(self, names: Iterable[str]) -> None:
        for name in names:
            self._template(name)

    def _template(self, name: str) -> jinja2.Template:
        try:
            return self._jinja.get_template(name)
        except jinja2.TemplateSyntaxError as error:
            raise _broken(f"{name}:{error.lineno}", error) from None

    def render(self, name: str, /, **values: object) -> str:
        try:
            with self._lock:  # Or jobs that start together would each compile the same templates.
                return self._template(name).render(values).strip() + "\n"
        except jinja2.TemplateError as error:
            raise _broken(name, error) from None


def _broken(name: str, error: jinja2.TemplateError) -> TenetError:
    return TenetError(
        f".tenet/templates/{name}: {error.message}.", hint="Mend it, or delete it to use Tenet's own."
    )


def _fenced(text: str, language: str = "") -> str:
    """A code block that nothing inside it can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`{3,}", text))])
    return f"{fence}{language}\n{text}\n{fence}"
