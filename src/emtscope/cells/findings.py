"""What the states of some cells say, in sentences."""

import numpy as np
import pandas as pd

from emtscope.cells.calls import DOUBLET, LEUKOCYTE, NEITHER, PROBABILITIES, SHALLOW, STATES
from emtscope.cells.doublets import FEWEST_PARENTS, Doublets
from emtscope.cells.states import TAN_SHARE, CellStates
from emtscope.cells.verdicts import FEWEST_CELLS, HYBRID, MIXTURE, SHARES
from emtscope.cohort.molecules import LEAST_DEPTH
from emtscope.core.wording import all_of, count, listing, shorten
from emtscope.report.parts import Finding
from emtscope.stats.ranks import spearman

_SURE = 0.95
_MOST_NAMED = 3
_PLAINLY_APART = 0.02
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
    doublets = [] if states.doublets is None else [_doublets(states, states.doublets, calls)]
    return [_verdicts(states), _calls(states, calls), *doublets]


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
    judged = f"its {sample['judged']:,} cells" + " in an EMT state" * int(sample["judged"] < sample["cells"])
    shares = f"of {judged}, an estimated {e} are epithelial, {hybrid} hybrid and {m} mesenchymal"
    return f"{subject} {_OF_SAMPLES[sample['verdict']][0]}: {shares}."


def _of_several(judged: pd.DataFrame) -> str:
    parts = []
    for verdict, verbs in _OF_SAMPLES.items():
        samples = judged[judged["verdict"] == verdict]
        if verdict in (HYBRID, MIXTURE) and samples.empty:
            parts.append(f"none {verbs[0]}")
        elif verdict in (HYBRID, MIXTURE):
            some = _hybrid_shares(samples["f_hybrid"]) if verdict == HYBRID else listing(samples.index, _MOST_NAMED)
            parts.append(f"{len(samples):,} {verbs[len(samples) > 1]} ({some})")
        elif len(samples):
            parts.append(f"{len(samples):,} {verbs[len(samples) > 1]}")
    return f"Of {len(judged):,} samples, {all_of(parts)}."


def _hybrid_shares(shares: pd.Series) -> str:
    """Give the share of each of a few samples, and of more the lowest and the highest."""
    told = [f"{percent(share)} in {shorten(name, 20)}" for name, share in shares.sort_values(kind="stable").items()]
    if len(shares) > 1 and percent(shares.min()) == percent(shares.max()):
        return f"an estimated {percent(shares.min())} in each"
    return "an estimated " + (all_of(told) if len(told) <= _MOST_NAMED else f"{told[0]} up to {told[-1]}")


def _calls(states: CellStates, calls: pd.Series) -> Finding:
    question, total = "Which states are the cells in?", len(states.table)
    e, hybrid, m = (percent(calls[state] / total) for state in STATES)
    aside = all_of([count(calls[call], *what) for call, what in _SET_ASIDE.items() if calls[call]])
    cells = "all " * (bool(aside) and total > 1) + count(total, "cell")
    said = f"Of {cells}, {e} are called epithelial, {hybrid} hybrid and {m} mesenchymal"
    detail = ", ".join(f"{call}: {n:,}" for call, n in calls.sort_index().items() if n) + "."
    if states.described.any():
        sure = (states.table.loc[states.described, PROBABILITIES].to_numpy().max(axis=1) > _SURE).mean()
        detail += f" Of the E, E/M and M calls, {percent(sure)} are over {_SURE:.0%} sure, given the noise of counting."
    said += f", leaving {aside}." if aside else "."
    return Finding(said + _unlike_the_estimate(states, calls), detail, question, "cell_plane")


def _unlike_the_estimate(states: CellStates, calls: pd.Series) -> str:
    """Say why the calls of a lone sample give other shares than its verdict."""
    if len(states.verdicts) != 1 or states.verdicts["verdict"].isna().all():
        return ""
    estimated, total = states.verdicts[SHARES].to_numpy()[0], len(states.table)
    called = calls[list(STATES)].to_numpy()
    if abs(called / total - estimated).max() < _PLAINLY_APART:
        return ""
    judged = called + np.array([0, calls[DOUBLET], 0])
    reasons = {
        f"is of the {judged.sum():,} in an EMT state": 1 - judged.sum() / total,
        "counts doublets as hybrid": calls[DOUBLET] / total,
        "shares out each doubtful cell among its possible states": abs(judged / judged.sum() - estimated).max(),
    }
    told = [reason for reason, size in reasons.items() if size >= _PLAINLY_APART / len(reasons)]
    return f" The sample's estimate differs as it {all_of(told)}."


def _doublets(states: CellStates, found: Doublets, calls: pd.Series) -> Finding:
    """Keep the hybrids that passed the search apart from those that it could not judge."""
    hybrid, flagged = states.table["call"].isin(["E/M", DOUBLET]).to_numpy(), calls[DOUBLET]
    if not hybrid.any():
        return Finding("No cell is hybrid.")
    unsearched, kept = ((hybrid & states.samples.isin(names)).sum() for names in (found.unsearched, found.too_many))
    judged = (hybrid & states.samples.notna()).sum() - unsearched - kept
    lacking = set(found.unsearched.values())
    few = f"too few {lacking.pop() if len(lacking) == 1 else 'E or M'} cells"
    told = []
    if judged:
        are = "look like an E plus an M cell and are" if flagged > 1 else "looks like an E plus an M cell and is"
        searched = count(judged, "cell") + " searched" * int(judged < hybrid.sum())
        told.append(f"Of {searched} in the hybrid range, {f'{flagged:,}' if flagged else 'none'} {are} flagged.")
    if kept:
        told.append(
            f"In {listing(found.too_many, _MOST_NAMED)}, too many of {count(kept, 'hybrid')} look like an E plus an M "
            "cell to be doublets, so none is flagged there."
        )
    if unsearched:
        where = f" in {count(len(found.unsearched), 'sample')}" * (len(states.verdicts) > 1)
        told.append(f"Not searched{where}: {few} to compare {count(unsearched, 'hybrid')} with.")
    detail = "A doublet is two cells in one droplet. Hybrids are compared with sums of their own sample's E and M "
    detail += f"cells, where it has {FEWEST_PARENTS} of each. Doublets of two like cells are not sought."
    return Finding(" ".join(told) or "Not searched: no hybrid has a sample.", detail, "Are the hybrids doublets?")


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
