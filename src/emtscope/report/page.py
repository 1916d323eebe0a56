"""Set a report in one self-contained HTML page: answers, cautions, sections, methods and an appendix."""

import base64
import hashlib
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from emtscope._version import __version__
from emtscope.core.citations import paragraph
from emtscope.core.notes import Note, cautions
from emtscope.report.parts import Report
from emtscope.report.pictures import save_picture
from emtscope.report.templates import render


def write_page(title: str, report: Report, notes: Sequence[Note], folder: Path, *, command: str) -> None:
    """Write ``report.html``, and each figure as PNG and PDF."""
    sections = report.sections()
    pictures = {picture.name: picture for section in sections for picture in section.pictures}
    methods = paragraph(*report.methods, f"The analysis used emtscope {__version__}.")
    script, style = ((files(__package__) / "html" / name).read_text("utf-8") for name in ("page.js", "page.css"))
    html = render(
        "page.html.jinja",
        title=title,
        report=report,
        cautions=cautions(notes),
        other_notes=[note for note in notes if note.level != "caution"],
        sections=sections,
        pictures=pictures,
        drawn={name: save_picture(picture, folder) for name, picture in pictures.items()},
        methods=methods,
        command=command,
        style=style,
        script=script,
        # The page runs this one script, so that no text of a user's can become another.
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    (folder / "report.html").write_text(html, encoding="utf-8", errors="replace")
