"""Fill the HTML templates. Users' text is escaped wherever it stands."""

import math

import jinja2
import pandas as pd

from emtscope.core.wording import number, shorten


def render(template: str, **values: object) -> str:
    """Fill a template of this package."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "html"), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.filters |= {"cell": _cell, "is_numeric": pd.api.types.is_numeric_dtype}
    return environment.get_template(template).render(**values)


def _cell(value: object) -> str:
    if pd.isna(value):
        return "NA"
    # What a ratio says is how far it is from 1, which three digits would round away.
    if isinstance(value, float) and 0 < abs(value - 1) < 0.1:
        return f"{round(value, min(6, 1 - math.floor(math.log10(abs(value - 1))))):.7g}"
    return (
        number(value) if isinstance(value, float) else f"{value:,}" if isinstance(value, int) else shorten(value, 160)
    )
