"""Gene sets in single cells against R, and the library of published scores on cells and samples of known state."""

import warnings

import anndata
import numpy as np
import pandas as pd
from cells import DATA, cell_lines, markdown, thinned

import emtscope

THINNINGS = 3
DAYS = {"0d": 0, "8h": 1 / 3, "1d": 1, "3d": 3, "7d": 7}
METHODS = {"seen": "Genes seen", "ucell": "UCell", "aucell": "AUCell", "nnpca": "nnPCA"}
PEERS = {
    "ucell_r": ("ucell", "UCell 2.17.0 in R"),
    "ucell_py": ("ucell", "pyucell 0.8.0"),
    "aucell_r_mean": ("aucell", "AUCell 1.25.2 in R, the mean of 100 runs"),
    "aucell_decoupler": ("aucell", "decoupler 2.2.0, which breaks ties in one fixed way"),
    "nnpca_r": ("nnpca", "nsprcomp 0.5.1-2 in R"),
}
percent = "{:.1%}".format


def against_peers() -> pd.Series:
    cells = anndata.read_h5ad(DATA / "breast_lines.h5ad")[::10].copy()
    theirs = pd.read_csv(DATA / "expected" / "set_scores.tsv", sep="\t", index_col=["cell", "set"])
    gaps = {}
    for column, (method, peer) in PEERS.items():
        ours = emtscope.score_pathways(cells, DATA / "expected" / "sets.gmt", method=method).table.stack()
        gaps[f"Largest difference of {METHODS[method]} from {peer}"] = (ours[theirs.index] - theirs[column]).abs().max()
    return pd.Series(gaps).map("{:.0e}".format)


def shift(obs: pd.DataFrame, full: pd.DataFrame, quarters: list[pd.DataFrame]) -> pd.Series:
    """Give the mean change of a line's mean, as a share of the gap between the E and the M cells."""
    gap = (full[obs["state"] == "M"].mean() - full[obs["state"] == "E"].mean()).abs()
    change = sum(quarter - full for quarter in quarters) / len(quarters)
    return change.groupby(obs["line"], observed=True).mean().abs().mean() / gap


def methods_by_depth(cells: anndata.AnnData, quarters: list[anndata.AnnData]) -> pd.DataFrame:
    """Each cell is scored in a cohort that holds all depths, as it would be in a study of deep and shallow samples."""
    together, rows = anndata.concat([cells, *quarters], index_unique="-"), {}
    for method, name in METHODS.items():
        table = emtscope.score_pathways(together, "tan2014_tumour", method=method).table
        full, *thin = (pd.DataFrame(part, cells.obs_names) for part in np.split(table.to_numpy(), 1 + len(quarters)))
        rows[name] = shift(cells.obs, full, thin).to_numpy()
    return pd.DataFrame(rows, ["Shift, E list", "Shift, M list"]).T


def library(cells: anndata.AnnData, quarters: list[anndata.AnnData]) -> pd.DataFrame:
    listed = emtscope.list_scores()
    course = emtscope.score(DATA.parent / "emt-metric" / "gse17708_log10.tsv.gz", scores="all")
    names = [name for name, method in course.methods.items() if method.on_request and not method.programme]
    hours = pd.read_csv(DATA.parent / "emt-metric" / "gse17708_hours.tsv", sep="\t", index_col=0)["hours"]
    full, *thin = (emtscope.score(one, scores=names, doublets=False).table[names] for one in (cells, *quarters))
    e, m = (full[cells.obs["state"] == state].to_numpy() for state in "EM")
    return pd.DataFrame({
        "Spearman with time": course.table[names].corrwith(hours, method="spearman"),
        "AUC in cells": (m[:, None] > e[None]).mean(axis=(0, 1)) + (m[:, None] == e[None]).mean(axis=(0, 1)) / 2,
        "Shift": shift(cells.obs, full, thin),
    }).set_axis(listed["label"][names])  # fmt: skip


def panel() -> tuple[float, float]:
    cells = emtscope.read_expression(DATA.parent / "emt-metric" / "A549_TGFB1_em_expr.csv.gz")
    cells.uns, days = {}, cells.obs["Time"].astype(str).map(DAYS)
    full, quarter = (emtscope.score(one).table["tan2014_tumour"] for one in (cells, thinned(cells, 0.25)))
    response = full[days == 7].mean() - full[days == 0].mean()
    return full.corr(days, method="spearman"), abs((quarter - full).mean() / response)


def main() -> None:
    warnings.simplefilter("ignore", emtscope.EmtscopeWarning)
    cells = cell_lines()
    quarters = [thinned(cells, 0.25) for _ in range(THINNINGS)]
    methods, scores, (with_time, panel_shift) = methods_by_depth(cells, quarters), library(cells, quarters), panel()
    rising = (scores["Spearman with time"] > 0.5).sum()
    claims = {
        **against_peers(),
        "Shift of the genes seen at a quarter of the depth, as a share of the gap from E to M": percent(
            methods.loc["Genes seen"].mean()
        ),
        "The same for UCell": percent(methods.loc["UCell"].mean()),
        "The same for the published EMT scores, median": percent(scores["Shift"].median()),
        "Published EMT scores that rise under TGF-β (Spearman over 0.5)": f"{rising} of {len(scores)}",
        "Spearman of `tan2014_tumour` with time under TGF-β, on a panel of 295 genes": f"{with_time:.2f}",
        "Its shift at a quarter of the depth, as a share of the response in seven days": percent(panel_shift),
    }
    scores = scores.map("{:.2f}".format).assign(Shift=scores["Shift"].map(percent))
    print(f"""# Gene sets in cells, and published scores

{markdown(pd.DataFrame({"Result": claims}), "Claim")}

The other programs scored seven sets in 48 cells of breast cancer lines (Gambardella et al. 2022). AUCell in R breaks
ties at random, so even the mean of its runs differs a little from the exact mean that emtscope gives.

## Depth

Each molecule of {len(cells)} [cells of cancer lines](cells.md) was kept with a chance of one in four, {THINNINGS} times
over. The shift is the mean absolute change of a line's mean score, as a share of the gap between the cells of
epithelial (E) and of mesenchymal (M) lines, whose states are model-labelled. Chance alone gives a small shift. The sets
are the tumour lists of Tan et al. 2014.

{markdown(methods.map(percent), "Method")}

## Published scores

Time is that of A549 cells under TGF-β, in 26 bulk arrays (GSE17708). The AUC is the chance that a cell of an M line
scores higher than one of an E line. Lists that were derived from such experiments have an advantage here. The lists
of partial EMT and of senescence do not run from E to M, and are left out.

{markdown(scores, "Score")}

The panel holds 3,568 A549 cells of Cook and Vanderhyden 2020; those from which TGF-β was withdrawn are left out of the
correlation.""")


if __name__ == "__main__":
    main()
