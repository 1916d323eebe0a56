"""Draw the README's figure from TCGA's colon and breast cancers, and the cohort tutorial's from the demo."""

import os
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
from PIL import Image

import emtscope
from emtscope.datasets.examples import write_examples

DATA = Path(os.environ.get("EMTSCOPE_REFERENCE_DATA", "../shared/data"))
IMAGES = Path(__file__).resolve().parents[2] / "docs" / "images"


def keep(figure: Path, name: str) -> None:
    """Save a report's 300 dpi figure at a size for the screen."""
    with Image.open(figure) as drawn:
        small = drawn.convert("RGB").resize((drawn.width * 2 // 5, drawn.height * 2 // 5), Image.Resampling.LANCZOS)
    small.quantize(128, Image.Quantize.FASTOCTREE).save(IMAGES / f"{name}.png", optimize=True)


def readme(scratch: Path) -> None:
    colon, breast = (
        emtscope.run_study(DATA / f"{cohort}_counts.tsv.gz", DATA / f"{cohort}_samples.tsv", group=group)
        for cohort, group in (("colorectal/tcga_coad", None), ("breast/tcga_brca", "pam50"))
    )
    plt.rcParams |= {"font.size": 9, "axes.spines.top": False, "axes.spines.right": False}
    figure, axes = plt.subplots(1, 3, figsize=(10, 3), layout="constrained")
    for ax, score in zip(axes, ("ks_tumour", "cancer_emt"), strict=False):
        emtscope.plot.agreement(colon.described_scores, "stroma", score, legend=False, ax=ax)
    emtscope.plot.by_group(breast, "cancer_emt", ax=axes[2]).set_ylabel("")
    titles = [
        "Colon: a published score follows stroma",
        "The cancer cells' own does not",
        "Breast: it sets basal cancers apart",
    ]
    for ax, title in zip(axes, titles, strict=True):
        ax.set_title(f"{title}\n{ax.get_title('left')}", loc="left", fontsize=9.5)
    figure.savefig(scratch / "readme.png", dpi=300)
    keep(scratch / "readme.png", "stroma_and_cancer_cells")


def tutorial(scratch: Path) -> None:
    write_examples(scratch, 0)
    options = {"time": "os_months", "event": "status", "covariates": ["age", "stage"], "group": "subtype"}
    study = emtscope.run_study(scratch / "counts.tsv", scratch / "clinical.tsv", **options).write(scratch / "study")
    for name in ("cancer_cells", "stroma", "groups", "survival_curves", "lead_and_stroma"):
        keep(study / f"{name}.png", f"cohort_{name}")
    pooled = emtscope.meta_analysis(scratch / "cohorts.tsv", markers=["cancer_emt", "stroma"], covariates=["stage"])
    keep(pooled.write(scratch / "meta") / f"{pooled.report.answers[0].figure}.png", "cohort_meta")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        readme(Path(folder))
        tutorial(Path(folder))
