"""Choose the genes of the axes of single cells again, from the reference data, and compare them with those that ship.

The lines behind the shipped lists were not recorded, so this takes all that mu calls E or M, and may differ in a few
genes. It rewrites nothing.
"""

import os
from pathlib import Path

import numpy as np
import pandas as pd

import emtscope
from emtscope.cells import panel
from emtscope.cohort.molecules import MOLECULES, counts_to_depth
from emtscope.genes.published import PUBLISHED

DATA = Path(os.environ.get("EMTSCOPE_REFERENCE_DATA", "../shared/data")) / "calibration"
# A model-labelled choice of the Human Protein Atlas's blood lines, and the prefix of NCI-60's.
BLOOD = "Daudi|HDLM|HEL$|HL-60|HMC-1|K-562|Karpas|MOLT|NB-4|REH|RPMI-8226|THP-1|U-266|U-698|U-937|LE[:._]"
FEWEST_STUDIES, FOLD = 3, 5


def chances_of_being_seen() -> pd.DataFrame:
    """Give each gene's mean over the E, the M and the blood lines."""
    seen, kinds = [], []
    for file, logged in (("hpa_cell_lines_tpm.tsv.gz", False), ("nci60_rnaseq_log2fpkm.tsv.gz", True)):
        levels = emtscope.convert(DATA / file).expression
        levels = (np.exp2(levels) - 1 if logged else levels)[counts_to_depth(levels.index)]
        seen.append(-np.expm1(-MOLECULES * levels / levels.sum()))
        kinds.append(emtscope.score(DATA / file).table["call"].mask(levels.columns.str.match(BLOOD), "blood"))
    return pd.concat(seen, axis=1).T.groupby(np.concatenate(kinds)).mean().T


def main() -> None:
    listed = [
        (one.citation, side, gene.symbol)
        for one in PUBLISHED
        if not one.name.startswith(("panchy", "khalil"))
        for side, genes in one.lists.items()
        for gene in genes
    ]
    listed = pd.DataFrame(listed, columns=["study", "side", "gene"]).drop_duplicates()
    studies, seen = pd.crosstab(listed["gene"], listed["side"]), chances_of_being_seen()
    for side, other, shipped in (("E", "M", panel.EPITHELIAL), ("M", "E", panel.MESENCHYMAL)):
        own = seen.reindex(studies.index[(studies[side] >= FEWEST_STUDIES) & (studies[other] == 0)])
        rival = own[[other, "blood"] if side == "E" else [other]].max(axis=1)
        chosen = set((own[side] - own[other])[own[side] > FOLD * rival].nlargest(len(shipped)).index)
        names = {gene.symbol for gene in shipped}
        print(f"{side}: {len(chosen & names)} of {len(names)} again")
        print("  new:", *sorted(chosen - names), "\n  lost:", *sorted(names - chosen))


if __name__ == "__main__":
    main()
