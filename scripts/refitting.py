"""Write what a script fitted into the package, or compare it with what is there."""

import argparse
import os
from collections.abc import Callable, Mapping
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1] / "src" / "emtscope"


def main(fit: Callable[[Path], Mapping[Path, str | bytes]], description: str) -> int:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "data", nargs="?", type=Path, default=os.environ.get("EMTSCOPE_REFERENCE_DATA", "../shared/data")
    )
    parser.add_argument("--check", action="store_true")
    arguments = parser.parse_args()
    stale = False
    for path, content in fit(arguments.data).items():
        written = content.encode() if isinstance(content, str) else content
        same = path.exists() and path.read_bytes() == written
        if not same and not arguments.check:
            path.write_bytes(written)
        print(path.name, "is unchanged" if same else "differs" if arguments.check else "was rewritten")
        stale |= not same and arguments.check
    return int(stale)
