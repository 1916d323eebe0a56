"""Set findings, figures and tables in one self-contained HTML page."""

import base64
import warnings
from collections.abc import Sequence
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure

from emtscope._version import __version__
from emtscope.core.citations import paragraph
from emtscope.report.parts import Picture, Report
from emtscope.report.style import SETTINGS
from emtscope.report.templates import render

_DPI = 300


def write_page(title: str, report: Report, notes: Sequence[str], folder: Path, *, command: str) -> None:
    """Write ``report.html``, and each figure as PNG and PDF."""
    sections = report.sections()
    images = {picture.name: _save(picture, folder) for section in sections for picture in section.pictures}
    methods = paragraph(*report.methods, f"The analysis used emtscope {__version__}.")
    html = render(
        "report.html.jinja",
        title=title,
        report=report,
        notes=notes,
        sections=sections,
        images=images,
        methods=methods,
        references=[work.reference for work in methods.works],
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
