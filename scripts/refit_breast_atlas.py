"""Refit the built-in atlas of breast tumours from four public cohorts.

    python scripts/refit_breast_atlas.py [--check] [REFERENCE_DATA]

Writes atlas/data/breast, or with --check only compares it with a new fit. The fit is seeded, but another processor may
round differently. The atlas keeps no sample's name, expression profile or outcome. It holds quantiles of the EMT
scores, so refit it whenever one of those changes.
"""

import json
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from refitting import PACKAGE, main

import emtscope
from emtscope.atlas.store import DESCRIPTION, NUMBERS, write_files
from emtscope.cohort.load import load_cohort
from emtscope.cohort.model import Cohort

CREDIT = (
    "Its tumours are from SCAN-B (GSE96058; Brueffer et al. 2018), TCGA-BRCA (The Cancer Genome Atlas), GSE3143 (Bild "
    "et al. 2006, by gene from Yasrebi et al. 2009) and GSE31448 (Sabatier et al. 2011). Its labels are those studies' "
    "own, except that ER in GSE3143 is model-labelled: positive at any level above 0."
)
FILES = {
    "SCAN-B": ("scanb_log2fpkm", "scanb_samples"),
    "TCGA-BRCA": ("tcga_brca_counts", "tcga_brca_samples"),
    "GSE3143": ("gse3143_log2", "gse3143_samples"),
    "GSE31448": ("gse31448_log2", "gse31448_samples"),
}
LABELS = ("pam50", "er", "pgr", "her2")
GENES = ("ESR1", "PGR", "ERBB2", "MKI67")
# Those that need no download.
SETS = ("set-erpr", "emt")


def read(data: Path, name: str) -> Cohort:
    values, samples = FILES[name]
    return load_cohort(data / "breast" / f"{values}.tsv.gz", data / "breast" / f"{samples}.tsv", {})


def breast_atlas(cohorts: Mapping[str, Cohort]) -> emtscope.Atlas:
    labels = [name for name in LABELS if any(name in cohort.samples for cohort in cohorts.values())]
    atlas = emtscope.fit_atlas(cohorts, labels=labels, genes=GENES, seed=0).atlas
    return replace(atlas, name="emtscope's breast atlas", credit=CREDIT, default_sets=SETS)


def fit(data: Path) -> dict[Path, str | bytes]:
    with TemporaryDirectory() as scratch:
        write_files(breast_atlas({name: read(data, name) for name in FILES}), Path(scratch), compact=True)
        about, numbers = json.loads(Path(scratch, DESCRIPTION).read_bytes()), Path(scratch, NUMBERS).read_bytes()
    # A new release is no reason for a new atlas.
    del about["written_by"]
    folder = PACKAGE / "atlas" / "data" / "breast"
    return {folder / DESCRIPTION: json.dumps(about, indent=1) + "\n", folder / NUMBERS: numbers}


if __name__ == "__main__":
    sys.exit(main(fit, __doc__))
