"""The public cohorts with outcomes, as rows of a table of cohorts."""

import os
from pathlib import Path
from typing import Any

DATA = Path(os.environ.get("EMTSCOPE_REFERENCE_DATA", Path(__file__).parents[2] / "shared" / "data"))


def _row(name: str, stem: str, values: str, outcome: str, unit: str) -> dict[str, Any]:
    files = {"expression": DATA / f"{stem}_{values}.tsv.gz", "clinical": DATA / f"{stem}_samples.tsv"}
    return {"cohort": name, **files, "time": f"{outcome}_{unit}", "event": f"{outcome}_event"}


COLON = [
    _row("TCGA-COAD", "colorectal/tcga_coad", "counts", "pfi", "days"),
    _row("GSE24549", "colorectal/gse24549", "log2", "dfs", "days"),
    _row("GSE33113", "colorectal/gse33113_centred", "log2", "rfs", "days"),
    _row("GSE17538", "colorectal/gse17538", "log2", "dfs", "months"),
]
BREAST = [
    _row("SCAN-B", "breast/scanb", "log2fpkm", "os", "days"),
    _row("GSE3143", "breast/gse3143", "log2", "os", "months"),
    _row("TCGA-BRCA", "breast/tcga_brca", "counts", "pfs", "months"),
]
