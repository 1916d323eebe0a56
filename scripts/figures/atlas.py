"""Draw the atlas tutorial's figures, from a breast tumour of TCGA and the colon tumours of GSE24549."""

import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
from cohort import DATA, keep

import emtscope
from emtscope.report.style import SETTINGS

TUMOUR = "TCGA-A8-A0A7"


def page(scratch: Path) -> None:
    counts = pd.read_csv(DATA / "breast" / "tcga_brca_counts.tsv.gz", sep="\t", index_col=0, usecols=["gene", TUMOUR])
    placement = emtscope.place_in_atlas(counts, "breast", sets=DATA / "gene-sets" / "h.all.v7.0.symbols.gmt")
    keep(placement.write(scratch / "tumour") / "sample_profile_1.png", "atlas_page")


def limits(scratch: Path) -> None:
    colon = emtscope.place_in_atlas(DATA / "colorectal" / "gse24549_log2.tsv.gz", "breast")
    plt.rcParams |= SETTINGS
    for name, draw in (
        ("atlas_accuracy", lambda ax: emtscope.plot.label_accuracy(colon.atlas, ax=ax)),
        ("atlas_colon", lambda ax: emtscope.plot.atlas_map(colon, "pam50", ax=ax)),
    ):
        figure, ax = plt.subplots(figsize=(5.2, 3.3), layout="constrained")
        draw(ax)
        figure.savefig(scratch / f"{name}.png", dpi=300)
        keep(scratch / f"{name}.png", name)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        page(Path(folder))
        limits(Path(folder))
