"""Work on cohorts side by side. Each is read where it is worked on, and only what the work returns is kept."""

from collections.abc import Callable, Iterable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Generic, TypeVar

from emtscope.cohort.compendium.shared_patients import Fingerprint, refuse_shared, shared_patients
from emtscope.cohort.several import Cohorts, CohortSource
from emtscope.core.errors import InputError
from emtscope.core.file_names import numbering_namesakes
from emtscope.core.notes import Note
from emtscope.core.origin import note_input
from emtscope.core.parallel import map_chunks
from emtscope.core.progress import advance, watching
from emtscope.core.spelling import either, on_command_line, option
from emtscope.core.wording import all_of, count, listing

_Request = TypeVar("_Request")
_Found = TypeVar("_Found")


@dataclass(frozen=True)
class _Job(Generic[_Request, _Found]):
    work: Callable[[_Request, CohortSource, list[Note]], tuple[_Found, Fingerprint]]
    request: _Request
    spells_flags: bool
    """A cluster's worker does not know which front end asks."""

    def run(self, source: CohortSource) -> tuple[_Found, Fingerprint, list[Note]]:
        notes = list[Note]()
        with (
            on_command_line() if self.spells_flags else nullcontext(),
            numbering_namesakes(afresh=True),
            watching(lambda *_: None),
            source.under_its_name(notes) as own,
        ):
            found, fingerprint = self.work(self.request, source, own)
        return found, fingerprint, notes


def with_outcomes(cohorts: Cohorts) -> Cohorts:
    """Stop, before any is read, if a cohort's outcome is not named."""
    for source in cohorts:
        if not (source.options.get("time") and source.options.get("event")):
            raise InputError(
                f"{source.name} has no outcome. Name its columns under 'time' and 'event' in the table of cohorts, or "
                f"those of all cohorts with {option('time')} and {option('event')}."
            )
    return cohorts


def each_cohort(
    work: Callable[[_Request, CohortSource, list[Note]], tuple[_Found, Fingerprint]],
    request: _Request,
    cohorts: Iterable[CohortSource],
    notes: list[Note],
    *,
    drop_shared: bool = False,
    threads: int | None = None,
    scheduler: str | None = None,
) -> dict[str, _Found]:
    """Give what ``work(request, source, its notes)`` finds in each cohort, by name; notes and errors get that name.

    ``work`` also gives the fingerprint of the patients that it used. If two cohorts share one, this stops; or with
    ``drop_shared`` the later cohort is worked on again without them.
    """
    job, sources = _Job(work, request, bool(either("flags", ""))), {source.name: source for source in cohorts}

    def run(some: list[CohortSource]) -> dict[str, Any]:
        done = {}
        advance("Analysing cohorts", 0, len(some))
        for source, result in zip(
            some, map_chunks(_Job.run, job, some, threads=threads, scheduler=scheduler), strict=True
        ):
            done[source.name] = result
            advance("Analysing cohorts", len(done), len(some))
        return done

    results = run(list(sources.values()))
    shared = shared_patients({name: fingerprint for name, (_, fingerprint, _) in results.items()})
    if not drop_shared:
        refuse_shared(shared, can_drop=True)
    elif len(shared):
        by_cohort = list(shared.groupby("cohort", sort=False))
        results |= run([replace(sources[name], without=tuple(rows["sample"])) for name, rows in by_cohort])
        for name, rows in by_cohort:
            told = f"Left out {count(len(rows), 'patient')} also in {all_of(rows['first_cohort'].unique().tolist())}"
            notes.append(Note("shared-patients", f"{told}: {listing(rows['sample'], 3)}.").about(name))
    for name, source in sources.items():
        notes += results[name][2]
        _note_files([source.data, source.clinical])
    return {name: found for name, (found, *_) in results.items()}


def _note_files(given: object) -> None:
    """A cluster's workers keep no record of what they read."""
    if isinstance(given, str | Path):
        note_input(Path(given))
    for one in given if isinstance(given, list | tuple) else ():
        _note_files(one)
