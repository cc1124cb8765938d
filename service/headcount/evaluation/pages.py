"""Fills in the HTML pages of this folder."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from headcount.results import elapsed


def render_page(template: str, **values: object) -> str:
    environment = Environment(
        loader=PackageLoader("headcount.evaluation", "."),
        autoescape=True,
        undefined=StrictUndefined,
    )
    environment.filters["elapsed"] = elapsed
    return environment.get_template(template).render(**values)
