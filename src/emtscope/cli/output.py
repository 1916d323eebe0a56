"""Write a command's results and tell the user."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from emtscope._version import __version__
from emtscope.cli.line import current_line
from emtscope.cli.options import Output
from emtscope.cli.terminal import say, working
from emtscope.core.origin import checksum
from emtscope.io.output_folder import check_free, publish, restore, scratch_in, writing_to
from emtscope.report.inputs import InputSummary, concluded, input_checks, renamed_genes, what_was_read
from emtscope.report.parts import Finding, Report
from emtscope.tables.excel import split_sheet
from emtscope.tables.tsv import write_tsv

if TYPE_CHECKING:
    from emtscope.cohort.model import Dataset


class Run:
    """One run of a command. It is made first, so that the inputs' checksums are computed beside the work."""

    def __init__(self, name: str, output: Output, inputs: Sequence[Path]) -> None:
        self._folder, self._report, self._line = output.folder(name), not output.no_report, current_line.get()
        self._streamed: Path | None = None
        self._checksums: dict[Path, Future[str]] = {}
        restore(self._folder)
        self.reads(inputs)

    def reads(self, inputs: Iterable[Path]) -> None:
        """Note files, folders and accessions as inputs."""
        worker = ThreadPoolExecutor(1)
        for path in (split_sheet(path)[0] for path in inputs):
            if path.is_file() and path not in self._checksums:
                self._checksums[path] = worker.submit(checksum, path)
        worker.shutdown(wait=False)

    @contextmanager
    def streaming(self, names: Iterable[str]) -> Iterator[Path]:
        """Yield a folder for files too large to hold in memory, which ``present`` must publish before this ends.

        A long run would be wasted on an output folder that cannot take these ``names``, so that is tried first.
        """
        folder = self._folder
        with writing_to(folder), scratch_in(folder) as scratch:
            check_free(folder, names, list(self._checksums))
            self._streamed = Path(scratch)
            yield self._streamed

    def present(
        self, part: Report, title: str, cohort: "Dataset | None" = None, save: Callable[[Path], None] | None = None
    ) -> None:
        """Write the tables, ``run.json`` and the report, then print the findings and notes.

        What was read of a ``cohort`` comes first. ``save`` writes further files into the folder that it is given.
        """
        if cohort is not None:
            summary = InputSummary.of(cohort)
            part = replace(
                part,
                tables={"genes": renamed_genes(summary), **part.tables},
                findings=[Finding(what_was_read(summary)), *part.findings],
                notes=[*cohort.facts.notes, *part.notes],
                record={"input": concluded(summary), **part.record},
                checks=input_checks(summary),
            )
        part = replace(part, notes=list(dict.fromkeys(part.notes)))
        folder, line, kept = self._folder, self._line, list[Any]()
        about = {
            "version": __version__,
            "command": line.typed,
            "finished": datetime.now(UTC).isoformat(timespec="seconds"),
            "inputs": [
                {"path": str(path), "sha256": done.result()}
                for path, done in self._checksums.items()
                if not done.exception()
            ],
            "seed": None,
            **part.record,
            "notes": part.notes,
            "findings": [" ".join(finding).strip() for finding in part.findings],
        }
        with working("Writing"), publish(folder, line.name, about, list(self._checksums), kept) as scratch:
            for name, table in part.tables.items():
                write_tsv(table, scratch / f"{name}.tsv")
            for file in list(self._streamed.iterdir()) if self._streamed else []:
                file.replace(scratch / file.name)
            if save is not None:
                save(scratch)
            if self._report:
                from emtscope.report.page import write_page

                write_page(title, part, part.notes, scratch, command=line.without_folders)
        for finding in part.findings:
            say(finding.headline, bullet=True)
        for note in [*part.notes, *kept]:
            if not any(note in finding.headline for finding in part.findings):
                say(f"Note: {note}")
        say(f"Report: {folder / 'report.html'}" if self._report else f"Tables: {folder}")
