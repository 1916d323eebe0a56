"""The simulated files of the demonstration: cohorts, cell lines, single cells, gene sets, a signature and an atlas."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from emtscope.atlas.fitting.fit import fit_atlas
from emtscope.atlas.store import write_files
from emtscope.datasets.cells import simulate_cells
from emtscope.datasets.simulate import marker_genes, simulate_cohort
from emtscope.genes.reference import exon_lengths, typical
from emtscope.io.output_folder import publish
from emtscope.mixtures.curve import constants
from emtscope.mixtures.references import marker_means
from emtscope.tables.tsv import write_tsv

_PATIENTS, _IN_EACH_REFERENCE = 240, 60
_IN_EACH_COHORT = {"north": 90, "south": 80, "west": 80, "new_platform": 50}
_RANDOM_SETS, _PAIRS, _CELLS_A_SAMPLE = 4, 15, 40
MIXED_FRACTIONS = (0.2, 0.4, 0.6, 0.8)


def publish_examples(folder: Path, seed: int) -> tuple[dict[str, Any], dict[str, Any]]:
    """Write the files without replacing a user's, and give the keywords of ``run_study`` for the lines and tumours."""
    with publish(folder, "demo", {"seed": seed}, []) as scratch:
        write_examples(scratch, seed)
    lines = {
        "data": folder / "cell_lines.tsv",
        "clinical": folder / "cell_line_kinds.tsv",
        "group": "kind",
        "sample_type": "cell-line",
    }
    return lines, {
        "data": folder / "counts.tsv",
        "clinical": folder / "clinical.tsv",
        "sets": folder / "sets.gmt",
        "atlas": folder,
        "signature": folder / "signature.tsv",
        "time": "os_months",
        "event": "status",
        "covariates": ["age", "stage"],
        "group": "subtype",
    }


def write_examples(folder: Path, seed: int) -> None:
    """Write the inputs of the demonstration studies. The folder is itself the atlas."""
    rng = np.random.default_rng(seed)
    counts, clinical = simulate_cohort(_PATIENTS + 2 * _IN_EACH_REFERENCE, seed=seed)
    sequenced, arrayed = np.split(counts.columns[_PATIENTS : _PATIENTS + 2 * _IN_EACH_REFERENCE].to_numpy(), 2)
    references = {"sequenced": counts[sequenced], "arrays": _as_array(counts[arrayed], rng)}
    atlas = fit_atlas(references, clinical=dict.fromkeys(references, clinical), labels=["subtype"], seed=seed).atlas
    write_files(atlas, folder)
    clinical = clinical[~clinical["sample"].isin([*sequenced, *arrayed])]
    lines, kinds = simulate_cell_lines(seed)
    tables = {
        "counts": counts[clinical["sample"]].reset_index(),
        "clinical": clinical,
        "signature": _signature(counts[sequenced]),
        "cell_lines": lines.round(2).reset_index(),
        "cell_line_kinds": kinds,
        **_further_cohorts(seed),
    }
    for name, table in tables.items():
        write_tsv(table, folder / f"{name}.tsv")
    simulate_cells(_CELLS_A_SAMPLE, time_course=True, replicates=3, seed=seed).write_h5ad(
        folder / "cells.h5ad", compression="gzip"
    )
    unrelated = counts.index[counts.median(axis=1) > 50].difference(np.concatenate(list(marker_genes().values())))
    sets = marker_genes() | {
        f"random_{i + 1}": rng.choice(unrelated, 40, replace=False).tolist() for i in range(_RANDOM_SETS)
    }
    rows = ["\t".join([name, "simulated", *genes]) + "\n" for name, genes in sets.items()]
    (folder / "sets.gmt").write_text("".join(rows), encoding="utf-8")


def _further_cohorts(seed: int) -> dict[str, pd.DataFrame]:
    """Give three cohorts that differ in platform and columns, their table, and a fourth on yet another platform."""
    rng, tables = np.random.default_rng(seed + 1), dict[str, pd.DataFrame]()
    counts, clinical = simulate_cohort(sum(_IN_EACH_COHORT.values()), 0, seed=seed + 1)
    cohort = np.repeat(list(_IN_EACH_COHORT), list(_IN_EACH_COHORT.values()))
    for name in _IN_EACH_COHORT:
        own = clinical.loc[cohort == name, ["sample", "age", "stage", "os_months", "status"]]
        values = counts[own["sample"]] if name == "north" else _as_array(counts[own["sample"]], rng).round(2)
        tables |= {name: values.reset_index(), f"{name}_clinical": own}
    west = tables["west_clinical"].rename(columns={"stage": "ajcc", "os_months": "days", "status": "dead"})
    tables["west_clinical"] = west.assign(days=(30.4 * west["days"]).round(), dead=1 * (west["dead"] == "Dead"))
    own_columns = {"north": ("os_months", "status", "stage"), "south": ("os_months", "status", "stage")}
    own_columns["west"] = "days", "dead", "ajcc"
    rows = [(name, f"{name}.tsv", f"{name}_clinical.tsv", *columns) for name, columns in own_columns.items()]
    return tables | {
        "cohorts": pd.DataFrame(rows, columns=["cohort", "expression", "clinical", "time", "event", "stage"])
    }


def simulate_cell_lines(seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Give TPM of epithelial, mesenchymal and hybrid lines and of mixtures, and a table of what each truly is."""
    rng, scale, markers, lists = np.random.default_rng(seed), constants()["scale"], marker_means(), marker_genes()
    usual = pd.Series(np.interp(typical()["percentile"], scale["percentile"], scale["log2"]), typical().index)
    ends = pd.concat([
        markers,
        pd.DataFrame({"E": 5.0, "M": 2.0}, lists["epithelial"]),
        pd.DataFrame({"E": 2.0, "M": 5.0}, lists["mesenchymal"]),
        pd.DataFrame({"E": usual, "M": usual}),
    ]).groupby(level=0).first().rename_axis("gene")  # fmt: skip

    def line(mesenchymal: float | np.ndarray) -> pd.Series:
        level = (np.exp2(ends["E"] + (ends["M"] - ends["E"]) * mesenchymal) - 1) * rng.lognormal(0, 0.3, len(ends))
        return level / level.sum() * 1e6

    def hybrid() -> pd.Series:
        # Each gene has gone its own part of the way.
        return line(np.where(ends.index.isin(["CLDN7", "VIM", "CDH1"]), 0.55, rng.beta(0.5, 0.5, len(ends))))

    lines, truth = {}, []
    for i, share in enumerate(MIXED_FRACTIONS, 1):
        mixed = (1 - share) * line(0) + share * line(1)
        for kind, values, fraction in [
            ("epithelial", line(0), 0),
            ("mesenchymal", line(1), 1),
            ("hybrid", hybrid(), np.nan),
            ("mixture", mixed, share),
        ]:
            lines[f"{kind}_{i}"] = values
            truth.append((f"{kind}_{i}", kind, fraction))
    return pd.DataFrame(lines), pd.DataFrame(truth, columns=["sample", "kind", "true_f_m"])


def _as_array(counts: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Give log2 intensities: each probe has its own affinity, over a common background."""
    rates = counts.div(exon_lengths().reindex(counts.index).fillna(exon_lengths().median()), axis=0)
    signal = rates / rates.sum() * 1e7 * rng.lognormal(0, 0.7, (len(counts), 1))
    return np.log2(signal + rng.lognormal(3, 0.2, counts.shape))


def _signature(counts: pd.DataFrame) -> pd.DataFrame:
    """Pair the mesenchymal genes that stroma has least of with epithelial genes of about the same level."""
    level, lists = counts.median(axis=1), marker_genes()
    logged = np.log1p(counts / counts.sum() * 1e7)
    like_stroma = logged.loc[lists["mesenchymal"]].corrwith(logged.loc[lists["fibroblast"]].mean(), axis=1)
    high = like_stroma[level > 50].nsmallest(_PAIRS).index
    return pd.DataFrame(
        {"high": high, "low": [(level[lists["epithelial"]] - level[gene]).abs().idxmin() for gene in high]}
    )
