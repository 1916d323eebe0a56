"""Write a result into its folder: tables, further files, the record of the run, and the page."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from emtscope._version import __version__
from emtscope.core.notes import Note, cautions
from emtscope.core.origin import Origin
from emtscope.io.output_folder import publish
from emtscope.report.parts import Report
from emtscope.tables.tsv import write_tsv


def write_folder(
    folder: Path, command: str, title: str, report: Report, notes: Sequence[Note], origin: Origin, *, page: bool
) -> list[Note]:
    """Publish all files together, and say if another command's files had to be renamed to make room."""
    record = {
        "version": __version__,
        "command": origin.line,
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "inputs": [{"path": str(path), "sha256": checksum} for path, checksum in origin.checksums.items()],
        "seed": None,
        **report.record,
        "data": report.data,
        "notes": notes,
        "findings": [f"{finding.headline} {finding.detail}".strip() for finding in report.findings],
        "answers": [{"question": answer.question, "answer": answer.headline} for answer in report.answers],
        "cautions": [{"code": note.code, "text": note} for note in cautions(notes)],
    }
    kept = list[Note]()
    with publish(folder, command, record, list(origin.checksums), kept) as scratch:
        for name, table in report.tables.items():
            write_tsv(table, scratch / f"{name}.tsv")
        if report.save is not None:
            report.save(scratch)
        if page:
            from emtscope.report.page import write_page

            write_page(title, report, notes, scratch, command=origin.line_without_folders)
    return kept
