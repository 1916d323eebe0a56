"""Published works, and the sentences of a methods section that cite them. Each work is declared beside its method."""

from typing import NamedTuple, Self


class Citation(NamedTuple):
    """A work as the text names it, such as ``Cox 1972``, and as the list of references gives it."""

    name: str
    reference: str

    def __str__(self) -> str:
        return self.name


class Cited(str):
    """Methods text with the works that it cites. Those of a report's methods make its list of references."""

    works: tuple[Citation, ...]

    def __new__(cls, text: str, *works: Citation) -> Self:
        """Attach works to a text."""
        cited = super().__new__(cls, text)
        cited.works = works
        return cited


def paragraph(*sentences: str) -> Cited:
    """Join sentences, and keep the works that any of them cites."""
    works = (work for sentence in sentences if isinstance(sentence, Cited) for work in sentence.works)
    return Cited(" ".join(filter(None, sentences)), *dict.fromkeys(works))
