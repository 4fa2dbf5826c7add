"""Fill a template from `templates/`. Everything passed in is escaped."""

from importlib.metadata import version

import jinja2

from .canvas import data_uri

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters["data_uri"] = data_uri


def render_page(template: str, **context: object) -> str:
    """One HTML page that needs no other file. Templates extend `base.html`."""
    return _templates.get_template(template).render(version=version("lava-rsnn"), **context)
