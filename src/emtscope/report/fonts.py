"""A small copy of the figures' font. Embedding the whole one in each PDF took a quarter of a report's time."""

import atexit
import shutil
import tempfile
from functools import cache
from pathlib import Path

from fontTools import subset
from matplotlib import font_manager

_WHOLE, _SMALL = "DejaVu Sans", "DejaVu Sans Latin"
_LETTERS = [*range(0x20, 0x100), *map(ord, "…–−≤≥←→")]  # noqa: RUF001
_NOT_NEEDED = ["GSUB", "GPOS", "GDEF", "MATH", "FFTM"]


@cache
def font_family() -> list[str]:
    """Name the small font, then the whole one for the letters that it lacks."""
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    for weight in ("normal", "bold"):
        options = subset.Options(glyph_names=True, notdef_outline=True, legacy_kern=True, drop_tables=_NOT_NEEDED)
        whole = font_manager.findfont(font_manager.FontProperties(family=[_WHOLE], weight=weight))
        with subset.load_font(whole, options) as font:
            subsetter = subset.Subsetter(options)
            subsetter.populate(unicodes=_LETTERS)
            subsetter.subset(font)
            for name in font["name"].names:
                name.string = name.toUnicode().replace(_WHOLE, _SMALL).replace("DejaVuSans", "DejaVuSansLatin")
            font.save(folder / f"{weight}.ttf")
        font_manager.fontManager.addfont(folder / f"{weight}.ttf")
    return [_SMALL, _WHOLE]
