"""The one Jinja environment. It escapes everything that is not marked as markup."""

import re
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape


def points(score: float) -> str:
    return f"{round(score, 2) + 0.0:g}"  # adding zero turns -0 into 0


def counted(count: float, noun: str) -> str:
    return f"{points(count)} {noun}{'' if count == 1 else 's'}"


def prose(text: str) -> Markup:
    """Plain text, with `names in backticks` set as code."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(text))))


_LOADER = PackageLoader("graders.pages")
_ENVIRONMENT = Environment(
    loader=_LOADER,
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)


@cache
def stylesheet(name: str) -> Markup:
    """A <style> element, without comments or line breaks: notebooks keep a copy per output."""
    css = _LOADER.get_source(_ENVIRONMENT, name)[0]
    return Markup("<style>" + re.sub(r"/\*.*?\*/|\n *", "", css, flags=re.DOTALL) + "</style>")


_ENVIRONMENT.filters.update(points=points, counted=counted, prose=prose)
_ENVIRONMENT.globals.update(stylesheet=stylesheet)


def render(template: str, **values: Any) -> str:
    html = _ENVIRONMENT.get_template(template).render(values)
    # A notebook's JSON can hold a lone surrogate, which could not be written to a file.
    return html.encode(errors="replace").decode()


def styled(html: str) -> str:
    """Panels and statements with their stylesheet, for a page that is not one of ours."""
    return f"{stylesheet('panel.css')}{html}"


def load_templates() -> None:
    """Compile every template now, so that processes forked later need not."""
    for name in _ENVIRONMENT.list_templates():
        if name.endswith(".css"):
            stylesheet(name)
        else:
            _ENVIRONMENT.get_template(name)
