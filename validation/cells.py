"""The axes, calls, doublets and verdicts of single cells, on real cells of lines whose state is known."""

import os
import warnings
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
from page import table_of
from scipy import sparse, stats

import emtscope

DATA = Path(os.environ.get("EMTSCOPE_REFERENCE_DATA", "../shared/data")) / "cells"
STATES = {"E": "E", "hybrid": "E/M", "M": "M"}
SCORES = {
    "position": "Position",
    "e_axis": "E axis",
    "m_axis": "M axis",
    "ks_tumour": "KS, tumour list",
    "ks_cell_line": "KS, cell-line list",
    "gs76": "76GS",
}
THINNINGS, SPLITS = 5, 10
MIXED, DOUBLETS = [(30, 10), (30, 30), (10, 30)], 0.08
RNG = np.random.default_rng(0)


def cell_lines() -> anndata.AnnData:
    """Join the breast lines and the lung wells that hold one genotype. Each study dropped the genes it never saw."""
    breast, lung = (anndata.read_h5ad(DATA / f"{organ}_lines.h5ad") for organ in ("breast", "lung"))
    cells = anndata.concat([breast, lung[lung.obs["demuxlet"] == "SNG"]], join="outer", index_unique=":")
    cells.obs = cells.obs[["line"]].assign(state=cells.obs["label"].astype(str).map(STATES))
    return cells


def thinned(cells: anndata.AnnData, share: float) -> anndata.AnnData:
    """Keep each molecule with the chance ``share``."""
    kept = cells.copy()
    kept.X.data = RNG.binomial(kept.X.data.astype(int), share).astype(kept.X.dtype)
    return kept


def scored(cells: anndata.AnnData) -> pd.DataFrame:
    return emtscope.score(cells, by="line", scores=["gs76", "ks_tumour", "ks_cell_line"]).table


def depth_effects(obs: pd.DataFrame, full: pd.DataFrame, quarters: list[pd.DataFrame]) -> pd.DataFrame:
    """Give each score's shift at a quarter of the depth, and how often that alone makes a significant difference."""
    whole = full[list(SCORES)]
    gap = (whole[obs["state"] == "M"].mean() - whole[obs["state"] == "E"].mean()).abs()
    shifts, false = [], []
    for quarter in (table[list(SCORES)] for table in quarters):
        shifts.append((quarter - whole).groupby(obs["line"], observed=True).mean().abs().mean() / gap)
        for rows in obs.groupby("line", observed=True).indices.values():
            for _ in range(SPLITS):
                a, b = np.array_split(RNG.permutation(rows), 2)
                halves = whole.iloc[a], quarter.iloc[b]
                moments = [moment.to_numpy() for half in halves for moment in (half.mean(), half.std(), half.count())]
                false.append(stats.ttest_ind_from_stats(*moments, equal_var=False).pvalue < 0.05)
    return pd.DataFrame({"shift": pd.DataFrame(shifts).mean(), "false": np.mean(false, axis=0)})


def recall(obs: pd.DataFrame, table: pd.DataFrame) -> pd.Series:
    return (table["call"].astype(object) == obs["state"]).groupby(obs["state"]).mean()


def repeated(cells: anndata.AnnData, quarters: list[anndata.AnnData], tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Set the calls from a quarter of the molecules against those from the other three quarters."""
    rows = []
    for quarter, table in zip(quarters, tables, strict=True):
        rest = emtscope.score(anndata.AnnData(cells.X - quarter.X, cells.obs, cells.var), by="line").table
        sure, same = table[["p_e", "p_hybrid", "p_m"]].max(axis=1), table["call"] == rest["call"]
        rows.append(pd.DataFrame({"sure": sure, "same": same})[table["call"].isin(STATES.values())])
    calls = pd.concat(rows)
    bands = pd.cut(calls["sure"], [0, 0.6, 0.8, 0.95, 1], labels=["Under 60%", "60 to 80%", "80 to 95%", "Over 95%"])
    return calls.groupby(bands, observed=True).agg(n=("same", "size"), sure=("sure", "mean"), same=("same", "mean"))


def made_samples(cells: anndata.AnnData) -> anndata.AnnData:
    """Give each line alone, each E line mixed with each M line, and those pairs again with the hybrid line."""
    lines = {
        state: {line: rows for line, rows in cells.obs.groupby("line", observed=True).indices.items()
                if cells.obs["state"].iloc[rows[0]] == state}
        for state in STATES.values()
    }  # fmt: skip
    blocks, tables = [], []

    def add(name: str, truth: str, parts: dict[str, np.ndarray]) -> None:
        droplets = {state: cells.X[rows] for state, rows in parts.items()}
        if {"E", "M"} <= parts.keys():
            n = round(DOUBLETS * sum(map(len, parts.values())))
            droplets["doublet"] = cells.X[RNG.choice(parts["E"], n)] + cells.X[RNG.choice(parts["M"], n)]
        blocks.extend(droplets.values())
        states = np.repeat(list(droplets), [block.shape[0] for block in droplets.values()])
        tables.append(pd.DataFrame({"sample": name, "truth": truth, "state": states}))

    for state, of_state in lines.items():
        for line, rows in of_state.items():
            add(line, "hybrid cells" if state == "E/M" else state, {state: rows})
    (hybrids,) = lines["E/M"].values()
    for e_line, e in lines["E"].items():
        for m_line, m in lines["M"].items():
            for n_e, n_m in MIXED:
                parts = {"E": RNG.permutation(e)[:n_e], "M": RNG.permutation(m)[:n_m]}
                add(f"{e_line} {m_line} {n_e}:{n_m}", "mixture", parts)
            add(f"{e_line} {m_line} hybrid", "hybrid cells", {"E": e, "M": m, "E/M": hybrids})
    obs = pd.concat(tables, ignore_index=True).rename(index=str)
    return anndata.AnnData(sparse.vstack(blocks, format="csr"), obs, cells.var)


def judged(samples: anndata.AnnData) -> dict[str, str]:
    result, obs = emtscope.mixture(samples, by="sample"), samples.obs
    table, call = result.table, result.cells.table["call"].to_numpy()
    truth = obs.groupby("sample")["truth"].first()[table.index]
    true_m = (obs["state"] == "M").groupby(obs["sample"]).mean()[table.index]
    error = (table["f_m"] - true_m)[truth == "mixture"].abs().mean()
    in_range = np.isin(call, ["E/M", "doublet"])
    summed, hybrid = (obs["state"] == "doublet") & (obs["truth"] == "mixture"), (obs["state"] == "E/M") & in_range
    return {
        "Samples": f"{len(table)}",
        "Verdicts right": f"{(table['verdict'] == truth).mean():.1%}",
        "Mean error of a mixture's share of M cells, points": f"{100 * error:.1f}",
        "Summed doublets in the mixtures": f"{summed.sum()}",
        "Of these, in the hybrid range": f"{in_range[summed].mean():.1%}",
        "Of these, still called hybrid": f"{(call[summed] == 'E/M').mean():.1%}",
        "H1975's hybrids that are flagged as doublets": f"{(call[hybrid] == 'doublet').mean():.1%}",
    }  # fmt: skip


def identical_cells(cells: anndata.AnnData) -> pd.DataFrame:
    """Draw cells from one line's summed molecules at several depths."""
    profile = np.asarray(cells[cells.obs["line"] == "H1975"].X.sum(axis=0), float).ravel()
    depths = np.repeat([1500, 5000, 20_000, 80_000], 100)
    counts = sparse.csr_matrix(RNG.multinomial(depths, profile / profile.sum()), dtype="float32")
    obs = pd.DataFrame({"line": depths}).rename(index=str)
    return scored(anndata.AnnData(counts, obs, cells.var))[list(SCORES)].groupby(depths).mean()


def markdown(table: pd.DataFrame, corner: str) -> str:
    return table_of([corner, *table.columns], table.reset_index().to_numpy()).rstrip()


def main() -> None:
    warnings.simplefilter("ignore", emtscope.EmtscopeWarning)
    cells = cell_lines()
    obs, quarters = cells.obs, [thinned(cells, 0.25) for _ in range(THINNINGS)]
    full, tables = scored(cells), [scored(quarter) for quarter in quarters]
    depth, again = depth_effects(obs, full, tables), repeated(cells, quarters, tables)
    right = pd.DataFrame({"Full": recall(obs, full), "A quarter": sum(recall(obs, one) for one in tables) / THINNINGS})
    right.loc["Balanced accuracy"] = right.mean()
    samples = made_samples(cells)
    verdicts = pd.DataFrame({"Full depth": judged(samples), "A quarter": judged(thinned(samples, 0.25))})
    percent, (full_depth, quarter_depth) = "{:.1%}".format, (verdicts[name].tolist() for name in verdicts)
    told = depth.map(percent)
    claims = {
        "Shift of the position at a quarter of the depth, as a share of the gap from E to M": told["shift"]["position"],
        "The same for the E axis": told["shift"]["e_axis"],
        "The same for the M axis": told["shift"]["m_axis"],
        "The same for KS (tumour list)": told["shift"]["ks_tumour"],
        "Like cells of unlike depth differ in position at p < 0.05": told["false"]["position"],
        "Balanced accuracy of the calls": percent(right.at["Balanced accuracy", "Full"]),
        "The same at a quarter of the depth": percent(right.at["Balanced accuracy", "A quarter"]),
        "Calls over 95% sure that the cell's other molecules repeat": percent(again.at["Over 95%", "same"]),
        f"Verdicts right, of {full_depth[0]} samples of known make-up": full_depth[1],
        "Verdicts right at a quarter of the depth": quarter_depth[1],
        "Summed doublets that stay hybrid": full_depth[5],
        "True hybrids that are flagged as doublets": full_depth[6],
    }  # fmt: skip
    counted = obs["state"].value_counts()
    depth = told.rename(index=SCORES, columns={"shift": "Shift", "false": "False differences"})
    again = again.assign(sure=again["sure"].map(percent), same=again["same"].map(percent))
    print(f"""# States of single cells

{markdown(pd.DataFrame({"Result": claims}), "Claim")}

The cells are {len(obs)} of {obs["line"].nunique()} cancer lines: breast lines by Drop-seq (Gambardella et al. 2022) and
lung lines by CEL-seq2 (Tian et al. 2019). The lines' states are model-labelled from their published types:
{counted["E"]} cells of luminal lines as E, {counted["M"]} of HS578T and H838 as M, and {counted["E/M"]} of H1975 as
hybrid. A label describes a line, and not each of its cells. **The method was chosen with these cells in view, so the
figures on calls and verdicts may be optimistic.** No tumour has a known truth.

## Depth

Each molecule was kept with a chance of one in four, {THINNINGS} times over. The shift is the mean over lines of the
absolute change in a line's mean, over the gap between the E and the M lines; it includes the noise of about 30 cells a
line. A false difference is a p under 0.05 by Welch's test between half of a line's cells and its other half thinned.

{markdown(depth, "Score")}

Cells drawn from one and the same profile, H1975's, have these means (100 cells a row):

{markdown(identical_cells(cells).rename(columns=SCORES, index="{:,}".format).map("{:.2f}".format), "Molecules")}

## Calls

The share of each state's cells that get their line's label, by depth:

{markdown(right.map(percent), "Label")}

How sure a call from a quarter of the molecules says it is, and how often the other three quarters give the same call:

{markdown(again.set_axis(["Calls", "Mean stated", "Repeated"], axis=1), "Stated")}

## Verdicts and doublets

The samples are each labelled line alone; each E line mixed with each M line at 3:1, 1:1 and 1:3; and each such pair
with H1975 added. Every sample with E and M cells also has {DOUBLETS:.0%} doublets, made by adding the counts of two of
them. The true share of M cells counts no doublet as one. Most of its error comes from the doublets of HS578T, whose M
genes are so high that a third of them are called M.

{markdown(verdicts, "Quantity")}""")


if __name__ == "__main__":
    main()
