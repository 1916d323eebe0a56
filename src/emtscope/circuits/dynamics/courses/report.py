"""What is reported of time courses."""

from emtscope.circuits.dynamics.courses.follow import TOLERANCE
from emtscope.circuits.dynamics.courses.run import AT_REST, Courses
from emtscope.circuits.steady.ensemble import Ensemble
from emtscope.core.wording import all_of, count, shorten
from emtscope.report.parts import Finding, Picture, Report, Section, panel

_WORTH_NAMING = 0.005


def course_report(ensemble: Ensemble, courses: Courses) -> Report:
    """Tell where the courses go, and whether they have arrived."""
    findings = [
        Finding(
            f"{courses.at_rest:,} of {count(courses.count, 'course')} ({courses.at_rest / courses.count:.0%}) are at "
            f"rest by time {courses.time:g}; the end of any other is no steady state.",
            f"At rest means that no level changed by {AT_REST - 1:.0%} in the last tenth of the time, nor at "
            "that pace in its gene's lifetime.",
            "Have the time courses come to rest?",
            "courses",
        )
    ]
    if courses.shares is not None:
        ends = courses.shares.groupby("phenotype", sort=False)["share"].agg(["first", "last"])
        told = [
            f"{shorten(name)} {'stays at' if first == last else f'goes from {first:.0%} to'} {last:.0%}"
            for name, first, last in ends[ends.max(axis=1) >= _WORTH_NAMING].itertuples()
        ]
        detail = "A course takes the phenotype that a stable state with its levels would have."
        headline = f"Between time 0 and {courses.time:g}, {all_of(told)} of the courses."
        findings.insert(0, Finding(headline, detail, "How do the phenotypes change with time?", "course_shares"))
    start = "one log-uniform start a model" if courses.given is None else "the given levels"
    method = (
        f"Time courses were integrated to time {courses.time:g} from {start}, by Dormand-Prince 5(4) steps with a "
        f"relative tolerance of {TOLERANCE:g}."
    )
    tables = {} if courses.shares is None else {"course_shares": courses.shares}
    return Report(tables, findings, lambda: [_section(ensemble, courses)], [method], {"course": courses.time})


def _section(ensemble: Ensemble, courses: Courses) -> Section:
    from emtscope.circuits.dynamics.courses.figures import course_shares, gene_courses, time_course

    pictures = [
        Picture("courses", "One gene in each of the first courses.", [panel(gene_courses, ensemble)], (4, 2.6)),
        Picture("course", "The genes that change most in the first course.", [panel(time_course, ensemble)], (4, 2.6)),
    ]
    if courses.shares is not None:
        caption = "The share of the courses in each phenotype."
        pictures.append(Picture("course_shares", caption, [panel(course_shares, ensemble)], (4, 2.6)))
    return Section("Time courses", (), pictures)
