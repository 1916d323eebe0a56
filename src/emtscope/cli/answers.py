"""Choose what of a result the terminal shows, so that it fits on a screen."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from emtscope.cli.terminal import lines_of, say
from emtscope.core.notes import cautions
from emtscope.core.wording import count

if TYPE_CHECKING:
    from emtscope.report.result import Result

MOST_LINES = 15
_LINE = 120


def say_answers(result: "Result", of_writing: Sequence[str], *, ending: str, most_lines: int = MOST_LINES) -> None:
    """Print the answers and the cautions, then other notes while there is room. What is left out is counted."""
    report = result.whole_report
    answers = [f"{answer.question} {answer.headline}".strip() for answer in report.answers or report.findings[:5]]
    warned = [f"Caution: {note}" for note in (*of_writing, *cautions(result.notes))]
    noted = [f"Note: {note}" for note in result.notes if note.level != "caution"]
    room = most_lines - len(lines_of(f"{_left_out(len(warned), len(noted))} {ending}"))
    shown = set[str]()
    # An answer is not to be read without its cautions, so on a narrow screen the later answers give way first.
    for paragraph in filter(None, (*answers[:1], *warned[:3], *answers[1:], *warned[3:], report.data)):
        if (height := len(lines_of(paragraph))) <= room:
            shown.add(paragraph)
            room -= height
    # A log has a line for each paragraph, which its reader's screen will wrap.
    room -= sum(max(len(paragraph) // _LINE + 1 - len(lines_of(paragraph)), 0) for paragraph in shown)
    for paragraph in noted:
        room -= max(len(lines_of(paragraph)), len(paragraph) // _LINE + 1)
        if room >= 0:
            shown.add(paragraph)
    for paragraph in (report.data, *answers, *warned, *noted):
        if paragraph in shown:
            say(paragraph)
    say(f"{_left_out(len(set(warned) - shown), len(set(noted) - shown))} {ending}".strip())


def _left_out(n_cautions: int, n_notes: int) -> str:
    kinds = [count(n, f"more {kind}") for n, kind in ((n_cautions, "caution"), (n_notes, "note")) if n]
    return f"The results hold {' and '.join(kinds)}." if kinds else ""
