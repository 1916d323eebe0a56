"""Set findings, figures and tables in one self-contained HTML page."""

import base64
import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2
import matplotlib as mpl
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from emtscope.core.wording import number, shorten
from emtscope.plot.style import SETTINGS
from emtscope.report.methods import REFERENCES, SOFTWARE
from emtscope.report.part import Part

_MOST_ROWS = 60
_MOST_COLUMNS = 14
_DPI = 300


@dataclass(frozen=True)
class Picture:
    """A figure: the name of its files, and a function to draw each of its panels, left to right."""

    name: str
    caption: str
    panels: Sequence[Callable[[Axes], object]]
    panel_size: tuple[float, float] = (4.6, 3.0)
    """In inches, without labels."""
    share_y: bool = False


@dataclass(frozen=True)
class Table:
    """A table, of which the page shows the start; ``file`` holds all of it."""

    caption: str
    frame: pd.DataFrame
    file: str

    @property
    def start(self) -> pd.DataFrame:
        """The part that the page shows."""
        return self.frame.iloc[:_MOST_ROWS, :_MOST_COLUMNS]


@dataclass(frozen=True)
class Section:
    """A heading with its text, figures and tables."""

    title: str
    text: Sequence[str] = ()
    pictures: Sequence[Picture] = ()
    tables: Sequence[Table] = ()


def write_report(title: str, part: Part, folder: Path, *, command: str) -> None:
    """Write ``report.html``, and each figure as PNG and PDF."""
    sections = part.sections()
    images = {picture.name: _save(picture, folder) for section in sections for picture in section.pictures}
    methods = " ".join([*part.methods, SOFTWARE])
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.filters |= {"cell": _cell, "is_numeric": pd.api.types.is_numeric_dtype}
    html = environment.get_template("report.html.jinja").render(
        title=title,
        part=part,
        sections=sections,
        images=images,
        methods=methods,
        references=dict.fromkeys([*(work for key, work in REFERENCES.items() if key in methods), *part.references]),
        command=command,
    )
    (folder / "report.html").write_text(html, encoding="utf-8", errors="replace")


def _save(picture: Picture, folder: Path) -> tuple[str, int]:
    """Give the PNG as a data address, and its width on the page."""
    n, (width, height) = len(picture.panels), picture.panel_size
    gap = 0.3 if picture.share_y else 0.8
    with mpl.rc_context(SETTINGS), warnings.catch_warnings():
        # A script that the font lacks is drawn as boxes; the tables still spell it.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=(n * width + (n - 1) * gap, height))
        spacing = {"left": 0, "right": 1, "bottom": 0, "top": 1, "wspace": gap / width}
        for draw, ax in zip(picture.panels, figure.subplots(1, n, squeeze=False, gridspec_kw=spacing)[0], strict=True):
            draw(ax)
            if picture.share_y and ax is not figure.axes[0]:
                ax.set(yticklabels=[], ylabel="")
        box = figure.get_tightbbox().padded(0.08)
        figure.savefig(folder / f"{picture.name}.png", dpi=_DPI, bbox_inches=box)
        figure.savefig(folder / f"{picture.name}.pdf", dpi=_DPI, bbox_inches=box, metadata={"CreationDate": None})
    encoded = base64.b64encode((folder / f"{picture.name}.png").read_bytes()).decode()
    return f"data:image/png;base64,{encoded}", round(box.width * 105)


def _cell(value: object) -> str:
    if pd.isna(value):
        return "NA"
    # What a ratio says is how far it is from 1, which three digits would round away.
    if isinstance(value, float) and 0 < abs(value - 1) < 0.1:
        return f"{round(value, min(6, 1 - math.floor(math.log10(abs(value - 1))))):.7g}"
    return (
        number(value) if isinstance(value, float) else f"{value:,}" if isinstance(value, int) else shorten(value, 160)
    )
