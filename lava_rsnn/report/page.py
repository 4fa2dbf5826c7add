"""Fill a template from `templates/`, which numbers its figures and tables as it places them.

Everything passed in is escaped. What a page shows also becomes a file, for a paper.
"""

import base64
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

import jinja2
import pandas as pd
from markupsafe import Markup
from matplotlib.figure import Figure

from . import representation_figures, tables
from .canvas import saved

PAGE = "report.html"

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
)


@dataclass
class _Exhibits:
    """What a template may `call`: `figure` and `table` with a caption, and `fold` with tables."""

    with_files: bool
    files: dict[str, bytes] = field(default_factory=dict)
    counts: Counter = field(default_factory=Counter)

    def figure(
        self, name: str, drawn: Figure | None, narrow: Figure | None = None, *, caller: Callable
    ) -> str:
        """`narrow` takes its place on a phone. Browsers run nothing inside an image."""
        if drawn is None:
            return ""
        image, narrow_image = (each and _data_uri(each) for each in (drawn, narrow))
        files = {f"figures/{name}.pdf": saved(drawn, "pdf")} if self.with_files else {}
        return self._placed("figure", files, caller(), drawn.get_figwidth(), image, narrow_image)

    def table(
        self, name: str, title: str, frame: pd.DataFrame, *, caller: Callable = Markup
    ) -> str:
        if frame.empty:
            return ""
        note, files = caller(), {}
        if self.with_files:
            latex = tables.latex_text(frame, name, f"{title}. {note.striptags()}")
            texts = {"csv": tables.csv_text(frame), "tex": latex}
            files = {
                f"tables/{name}.{k}": text.encode(errors="replace") for k, text in texts.items()
            }
        return self._placed("table", files, note, title, frame, tables.numeric_columns(frame))

    def fold(self, summary: str, is_open: bool = False, *, caller: Callable) -> str:
        """Tables that open on a click. Their numbers show, so that none seems to be skipped."""
        first, content = self.counts["table"] + 1, caller()
        last = self.counts["table"]
        if is_open or last < first:
            return content
        return _parts().fold(first, last, summary, content)

    def _placed(self, kind: str, files: dict[str, bytes], *content: Any) -> str:
        self.files |= files
        self.counts[kind] += 1
        return getattr(_parts(), kind)(self.counts[kind], list(files), *content)

    def page(self, template: str, context: dict[str, object]) -> str:
        shared = {"figure": self.figure, "table": self.table, "fold": self.fold}
        context = context | {"draw": representation_figures}
        return _templates.get_template(template).render(
            shared | context, version=version("lava-rsnn")
        )


def render_page(template: str, **context: object) -> str:
    """One HTML page that needs no other file. Templates extend `base.html`."""
    return _Exhibits(with_files=False).page(template, context)


def render_files(template: str, **context: object) -> dict[str, bytes]:
    """Such a page as `report.html`, with each figure as PDF and each table as CSV and LaTeX."""
    exhibits = _Exhibits(with_files=True)
    page = exhibits.page(template, context)
    return exhibits.files | {PAGE: page.encode(errors="replace")}


def linked_files(page: bytes) -> list[str]:
    """The figures and tables that were written with a page."""
    found = re.findall(
        rb'<a href="((?:figures|tables)/[\w-]+\.(?:pdf|csv|tex))" class="file"', page
    )
    return [name.decode() for name in found]


def _parts() -> Any:
    return _templates.get_template("parts.html").module


def _data_uri(figure: Figure) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(saved(figure, "svg")).decode()
