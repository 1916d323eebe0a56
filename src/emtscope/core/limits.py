"""Limits on input size, far above real cohorts. The manual's input page states them."""

from emtscope.core.errors import InputError

FILE_BYTES = 4 * 2**30
"""Of a file that is read whole, after decompression."""
EXPANSION = 300
"""How many times its own size a compressed file may unpack to, once past ``FREE_EXPANSION_BYTES``."""
FREE_EXPANSION_BYTES = 2**28
COLUMNS = 200_000
ROWS = 10_000_000
FEATURES = 2_000_000
DENSE_VALUES = 1_000_000_000
SPARSE_VALUES_IN_MEMORY = 1_500_000_000
"""Of a 10x matrix. An .h5ad is read in parts, and has no such limit."""
CELL_VALUES_AS_TABLE = 100_000_000
SHEET_CELLS = 100_000_000


def most_unpacked(size: int) -> int:
    """Give how many bytes a compressed file of this size may unpack to."""
    return min(FILE_BYTES, max(FREE_EXPANSION_BYTES, EXPANSION * size))


def check_size(name: str, found: int, limit: int, what: str) -> None:
    """Refuse an input that has more of something than its limit."""
    if found > limit:
        raise InputError(f"{name} has {found:,} {what}, past the limit of {limit:,}. Split it or filter it first.")
