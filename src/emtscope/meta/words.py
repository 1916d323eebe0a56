"""What a report calls each marker."""

from typing import NamedTuple

from emtscope.core.wording import shorten
from emtscope.meta.align import PER_SD, Marker
from emtscope.meta.markers import SIGNATURE, score_of
from emtscope.scores.stroma import STROMA


class Words(NamedTuple):
    """A marker in a figure, within a sentence, under an axis, as what its hazard ratio is about, and as its step."""

    label: str
    spoken: str
    axis: str
    when_high: str
    per: str = "per SD"


_KNOWN = {
    STROMA: Words("Stroma", "stroma", "Hazard ratio per SD of the stromal score", "more stroma"),
    SIGNATURE: Words("Signature", "the signature", "Hazard ratio per SD of the votes", "a higher vote count"),
}


def words_of(marker: Marker, term: str) -> Words:
    """Name one of a marker's terms."""
    name = shorten(term, 40)
    if marker.per != PER_SD:
        label = f"{name} {marker.per}" if term != marker.name else f"{name} ({marker.per})"
        return Words(label, label, f"Hazard ratio, {label}", name if term != marker.name else label, f"of {label}")
    if (method := score_of(marker.name)) is not None:
        axis = f"Hazard ratio per SD of {method.spoken}" + ("" if method.programme else ", toward mesenchymal")
        return Words(method.signed_label, method.spoken, axis, method.when_high, f"per SD{method.toward}")
    plain = Words(name, name, f"Hazard ratio per SD of {name}", f"higher {name}")
    return plain if marker.source == "clinical" else _KNOWN.get(term, plain)
