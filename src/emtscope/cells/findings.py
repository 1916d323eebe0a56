"""What the states of some cells say, in sentences."""

import pandas as pd

from emtscope.cells.calls import DOUBLET, LEUKOCYTE, NEITHER, PROBABILITIES, SHALLOW, STATES
from emtscope.cells.states import TAN_SHARE, CellStates
from emtscope.cells.verdicts import FEWEST_CELLS, HYBRID, MIXTURE, SHARES
from emtscope.cohort.molecules import LEAST_DEPTH
from emtscope.core.wording import all_of, count, listing, shorten
from emtscope.report.parts import Finding
from emtscope.stats.ranks import spearman

_SURE = 0.95
_OF_SAMPLES = {
    HYBRID: ("holds hybrid cells", "hold hybrid cells"),
    MIXTURE: ("is a mixture of E and M cells", "are mixtures of E and M cells"),
    "E": ("is epithelial", "are epithelial"),
    "M": ("is mesenchymal", "are mesenchymal"),
}
_SET_ASIDE = {
    DOUBLET: ("doublet", "doublets"),
    LEUKOCYTE: ("leukocyte", "leukocytes"),
    NEITHER: ("that is neither E nor M", "that are neither E nor M"),
    SHALLOW: (f"with under {LEAST_DEPTH} molecules", f"with under {LEAST_DEPTH} molecules"),
}


def findings(states: CellStates) -> list[Finding]:
    """Answer what this kind of data can."""
    if states.kind != "cells":
        return [_of_spots(states) if states.kind == "spots" else _of_panel(states)]
    calls = states.table["call"].value_counts()
    return [_verdicts(states), _calls(states, calls), *([_doublets(states, calls)] if states.doublets_sought else [])]


def percent(share: float) -> str:
    """Give a share in whole percent, without rounding a few to none."""
    return "under 1%" if 0.0005 < share <= 0.005 else f"{share:.0%}"


def _verdicts(states: CellStates) -> Finding:
    question, table = "Are there hybrid cells, or a mixture of E and M cells?", states.verdicts
    judged = table.dropna(subset="verdict")
    if judged.empty:
        return Finding(f"That cannot be told: no sample has {FEWEST_CELLS} cells called E, E/M or M.", "", question)
    said = _of_one(judged.iloc[0], len(table) > 1) if len(judged) == 1 else _of_several(judged)
    if states.whole_tumour:
        said = f"That needs the malignant cells alone. With normal cells among them, {said[0].lower()}{said[1:]}"
    detail = "A sample holds hybrid cells if they are at least 10% of it, or up to 15% where E and M cells could form "
    detail += "doublets. Otherwise it is a mixture if E and M cells are 10% each. The shares allow for counting noise, "
    detail += "and count doublets as hybrids. A verdict is on the cells given: fibroblasts would read as M cells."
    if unjudged := len(table) - len(judged):
        detail += f" No verdict is given on {count(unjudged, 'sample')} with under {FEWEST_CELLS} such cells."
    return Finding(said, detail, question, "shares_by_sample")


def _of_one(sample: pd.Series, named: bool) -> str:
    e, hybrid, m = map(percent, sample[SHARES])
    subject = f"The sample {shorten(sample.name, 30)}" if named else "The sample"
    shares = f"an estimated {e} of its cells are epithelial, {hybrid} hybrid and {m} mesenchymal"
    return f"{subject} {_OF_SAMPLES[sample['verdict']][0]}: {shares}."


def _of_several(judged: pd.DataFrame) -> str:
    parts = []
    for verdict, verbs in _OF_SAMPLES.items():
        samples = judged[judged["verdict"] == verdict].sort_values("f_hybrid", ascending=False, kind="stable")
        if verdict in (HYBRID, MIXTURE):
            shares = [f", {percent(share)}" if verdict == HYBRID else "" for share in samples["f_hybrid"]]
            names = [f"{shorten(name, 20)}{share}" for name, share in zip(samples.index, shares, strict=True)]
            some = "; ".join(names[:3]) + "; …" * (len(names) > 3) if verdict == HYBRID else listing(names, 3)
            parts.append(f"{len(samples):,} {verbs[len(samples) > 1]} ({some})" if names else f"none {verbs[0]}")
        elif len(samples):
            parts.append(f"{len(samples):,} {verbs[len(samples) > 1]}")
    return f"Of {len(judged):,} samples, {all_of(parts)}."


def _calls(states: CellStates, calls: pd.Series) -> Finding:
    question, total = "Which states are the cells in?", len(states.table)
    e, hybrid, m = (percent(calls[state] / total) for state in STATES)
    aside = all_of([count(calls[call], *what) for call, what in _SET_ASIDE.items() if calls[call]])
    said = f"Of {count(total, 'cell')}, {e} are called epithelial, {hybrid} hybrid and {m} mesenchymal"
    detail = ", ".join(f"{call}: {n:,}" for call, n in calls.sort_index().items() if n) + "."
    if states.described.any():
        sure = (states.table.loc[states.described, PROBABILITIES].to_numpy().max(axis=1) > _SURE).mean()
        detail += f" Of the E, E/M and M calls, {percent(sure)} are over {_SURE:.0%} sure, given the noise of counting."
    return Finding(f"{said}, leaving {aside}." if aside else f"{said}.", detail, question, "cell_plane")


def _doublets(states: CellStates, calls: pd.Series) -> Finding:
    flagged, hybrids = calls[DOUBLET], calls[DOUBLET] + calls["E/M"]
    detail = (
        "A doublet is two cells in one droplet. Hybrids were compared with sums of their own sample's E and M cells, "
    )
    detail += "where it has five of each. Doublets of two like cells are not sought."
    if flagged:
        are = "looks like an E plus an M cell and is" if flagged == 1 else "look like an E plus an M cell and are"
        said = f"Of {count(hybrids, 'cell')} in the hybrid range, {flagged:,} {are} flagged; {calls['E/M']:,} remain."
    else:
        said = f"No hybrid cell, of {hybrids:,}, is flagged as an E plus an M cell of its own sample."
    return Finding(said, detail, "Are the hybrids doublets?") if hybrids else Finding("No cell is hybrid.")


def _of_spots(states: CellStates) -> Finding:
    table = states.table.dropna(subset="e_axis")
    e, m = table["e_axis"], table["m_axis"]
    said = f"Epithelial genes outweigh mesenchymal ones in {percent((e > m).mean())} of {count(len(table), 'spot')}. "
    said += "A spot mixes cancer cells with stroma, so this shows no EMT state, and spots get no calls."
    detail = f"The median E axis is {e.median():.1f}, and the median M axis {m.median():.1f}; their Spearman "
    detail += f"correlation is {spearman(e.to_numpy(), m.to_numpy()):.2f}. Fibroblasts alone raise the M axis."
    question = "Where are epithelial and mesenchymal genes expressed?"
    return Finding(said, detail, question, "cell_map" if states.embeddings else "cell_plane")


def _of_panel(states: CellStates) -> Finding:
    lower, median, upper = states.table[TAN_SHARE].quantile([0.25, 0.5, 0.75])
    said = f"The mesenchymal share of Tan's genes has a median of {median:.2f} (quartiles {lower:.2f} to {upper:.2f}). "
    said += "The data hold only selected genes, which hide a cell's depth, so no cell gets a call."
    detail = "The share depends on which genes were measured: compare it only among cells of the same panel."
    return Finding(said, detail, "How mesenchymal are the cells?", "spectrum")
