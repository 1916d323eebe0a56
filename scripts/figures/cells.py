"""Draw the figures of docs/experiments.md and docs/tutorials/cells.md from the reference data and simulated cells."""

import os
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.figure import Figure
from PIL import Image

import emtscope

DATA = Path(os.environ.get("EMTSCOPE_REFERENCE_DATA", "../shared/data")) / "emt-metric"
IMAGES = Path(__file__).resolve().parents[2] / "docs" / "images"


def save(figure: Figure, name: str) -> None:
    figure.savefig(IMAGES / name, dpi=130)
    Image.open(IMAGES / name).convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE).save(
        IMAGES / name, optimize=True
    )


plt.rcParams |= {"font.size": 9, "axes.spines.top": False, "axes.spines.right": False}

arrays = emtscope.run_study(DATA / "gse17708_log10.tsv.gz", DATA / "gse17708_hours.tsv", along="hours")
figure, panels = plt.subplots(1, 3, figsize=(9, 2.7), layout="constrained")
for score, ax in zip(arrays.main_scores, panels, strict=True):
    emtscope.plot.trend(arrays, score, ax=ax)
save(figure, "course_gse17708.png")

figure, ax = plt.subplots(figsize=(5.6, 3.2), layout="constrained")
emtscope.plot.trend(emtscope.run_study(DATA / "A549_TGFB1_em_expr.csv.gz", along="Time"), ax=ax)
save(figure, "course_a549.png")

cells = emtscope.simulate_cells(40, time_course=True, replicates=3)
study = emtscope.run_study(cells, along="time", replicate="replicate")
figure, (left, middle, right) = plt.subplots(1, 3, figsize=(9.5, 2.9), layout="constrained")
emtscope.plot.trend(study, ax=left)
emtscope.plot.shares_along(study, ax=middle)
emtscope.plot.cell_plane(study, ax=right)
save(figure, "course_simulated.png")
