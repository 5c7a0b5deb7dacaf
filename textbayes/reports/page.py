"""Self-contained HTML pages, in which users' text stays text."""

import base64
import hashlib
import re
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from textbayes.files import PathLike, atomic_write

if TYPE_CHECKING:
    import jinja2

_WEB_ADDRESS = re.compile(r"https?://[^\s\x00-\x1f][^\x00-\x1f]*", re.IGNORECASE)


def render(name: str, *, looks_like: str = "", **values: Any) -> str:
    """The page that templates/`name`.html makes of `values`.

    That template extends base.html. `name`.css and `name`.js, where they exist, are copied in unchanged, and the
    page's content security policy admits only them: no other script, no `style` attribute and no request.
    `looks_like` names another page, whose style this one builds on.
    """
    style, script = "".join(_asset(f"{page}.css") for page in ("base", looks_like, name)), _asset(f"{name}.js")
    policy = (
        f"default-src 'none'; style-src '{_digest(style)}'; script-src '{_digest(script)}'; "
        "base-uri 'none'; form-action 'none'"
    )
    return _environment().get_template(f"{name}.html").render(style=style, script=script, policy=policy, **values)


def write_page(page: str, path: PathLike) -> None:
    """As UTF-8. A lone surrogate in a user's text becomes "?"."""
    with atomic_write(path, "report") as file:
        file.write(page.encode(errors="replace"))


@cache
def _environment() -> "jinja2.Environment":
    """Jinja is imported only when a page is drawn, so that other commands start sooner."""
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("textbayes.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests["web_address"] = lambda address: bool(_WEB_ADDRESS.fullmatch(address))
    return environment


def _asset(name: str) -> str:
    path = files("textbayes.reports") / "templates" / name
    return path.read_text(encoding="utf-8") if path.is_file() else ""


def _digest(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
