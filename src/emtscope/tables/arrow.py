"""Arrow's CSV parser, used so that it cannot abort the process."""

import pyarrow as pa
import pyarrow.csv


def parse_csv(
    data: bytes | memoryview,
    columns: dict[str, pa.DataType],
    separator: str,
    *,
    missing: list[str],
    decimal: str = ".",
    block_bytes: int = 2**22,
) -> pa.Table:
    """Parse rows without a header, on several threads.

    Those threads may outlive the call. One that then lets go of a Python object while the interpreter is exiting
    aborts the process, so they get a copy of the data, and no callback or file object.
    """
    copy = pa.allocate_buffer(len(data))
    memoryview(copy).cast("B")[:] = data
    return pyarrow.csv.read_csv(
        pa.BufferReader(copy),
        pyarrow.csv.ReadOptions(column_names=list(columns), block_size=block_bytes),
        pyarrow.csv.ParseOptions(delimiter=separator),
        pyarrow.csv.ConvertOptions(column_types=columns, null_values=missing, decimal_point=decimal),
    )
