"""What a reader of a result should know beside its numbers."""

import warnings
from collections.abc import Iterable
from typing import Literal, Self

Level = Literal["information", "caution"]


class Note(str):
    """A sentence that comes with a result. It is text, so it prints and joins as any string does.

    Attributes
    ----------
    code
        A stable name for the kind of note, such as ``"training-patients"``. Test this, as the wording may change.
    level
        ``"caution"`` if it could change a conclusion, and otherwise ``"information"``.
    """

    code: str
    level: Level

    def __new__(cls, code: str, text: str, level: Level = "information") -> Self:
        """Make a note."""
        note = super().__new__(cls, text)
        note.code, note.level = code, level
        return note

    def __getnewargs__(self) -> tuple[str, str, Level]:  # type: ignore[override]
        return self.code, self.text, self.level

    @property
    def text(self) -> str:
        """The sentence as a plain string."""
        return str(self)

    def about(self, subject: str) -> "Note":
        """Give the same note under the name of what it concerns, such as one of several cohorts."""
        return Note(self.code, f"{subject}: {self}", self.level)


class EmtscopeWarning(UserWarning):
    """A caution that could change a conclusion. ``note`` is the ``Note``, which the result holds too."""

    def __init__(self, note: Note) -> None:
        """Wrap a note."""
        super().__init__(note)
        self.note = note


def caution(code: str, text: str) -> Note:
    """Make a note that could change a conclusion."""
    return Note(code, text, "caution")


def cautions(notes: Iterable[Note]) -> list[Note]:
    """Keep the notes that could change a conclusion."""
    return [note for note in notes if note.level == "caution"]


def warn_of(notes: Iterable[Note], stacklevel: int) -> None:
    """Raise the cautions as warnings, at the line that is ``stacklevel`` calls above the caller."""
    for note in cautions(notes):
        warnings.warn(EmtscopeWarning(note), stacklevel=stacklevel + 2)
