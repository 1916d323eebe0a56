"""Many scores at a glance: whether they agree, and which genes each had."""

import numpy as np
import pandas as pd

from emtscope.core.wording import count
from emtscope.report.parts import Finding, Picture, Section, Table, panel
from emtscope.scores.library.agreement import correlations, with_stroma
from emtscope.scores.score import Scores

_FIGURE = "score_correlations"
_ALIKE, _UNLIKE = 0.7, 0.4


def library_findings(scores: Scores, noun: str) -> list[Finding]:
    """Say whether the scores from gene lists order the samples as each other and the main scores do."""
    asked = [name for name in scores.available if scores.methods[name].on_request]
    if not asked:
        return []
    rho = correlations(scores)
    # Partial EMT is not expected to follow the axis from E to M, nor the cancer cells to follow the whole sample.
    apart = {name for name, method in scores.methods.items() if method.programme or method.of_cancer_cells}
    compared = [name for name in rho if name not in apart and name in (*asked, *scores.main)]
    if len(compared) < 2 or not set(asked) & set(compared):
        return []
    pairs = rho.loc[compared, compared].mask(np.eye(len(compared), dtype=bool))
    median, own = np.nanmedian(pairs), pairs.median()
    verdict = "Yes" if median >= _ALIKE else "Only in part" if median >= _UNLIKE else "No"
    spread = f"median Spearman correlation {median:.2f}, range {pairs.min(axis=None):.2f} to {pairs.max(axis=None):.2f}"
    if len(compared) == 2:
        spread = f"Spearman correlation {median:.2f}"
    order = "alike" if median >= _ALIKE else "roughly alike" if median >= _UNLIKE else "differently"
    detail = "Published lists share many genes, so their agreement is not independent confirmation."
    if len(compared) > 2:
        detail = f"Least like the others is {scores.methods[own.idxmin()].label} (median {own.min():.2f}). {detail}"
    headline = f"{verdict}: {count(len(compared), 'EMT score')} rank the {noun}s {order} ({spread})."
    published = with_stroma(scores).filter([name for name in compared if name in asked]).abs()
    if median >= _UNLIKE and len(published) and published.median() >= _ALIKE:
        follow = f"those from gene lists also follow fibroblast genes ({published.median():.2f})"
        headline = f"{headline[:-1]}, but {follow}, which in tumours means stroma."
    return [Finding(headline, detail, "Do the EMT scores agree?", _FIGURE)]


def library_sections(scores: Scores) -> list[Section]:
    """Show the scores from gene lists in one figure and one table, however many they are."""
    asked = {name: method for name, method in scores.methods.items() if method.on_request}
    if not asked:
        return []
    from emtscope.scores.library.figures import score_correlations

    unavailable = scores.unavailable
    rows = [
        (name, method.high, " and ".join(members.share for members in scores.scored[name].genes),
         *scores.table[name].quantile([0, 0.5, 1]), "; ".join(map(str, method.citations)),
         unavailable.get(name, ""))
        for name, method in asked.items()
    ]  # fmt: skip
    columns = ["score", "high in", "genes found", "lowest", "median", "highest", "source", "why it is missing"]
    table = pd.DataFrame(rows, columns=columns).iloc[:, : None if asked.keys() & unavailable else -1]
    if len(stromal := with_stroma(scores)):
        table.insert(6, "Spearman with stroma", stromal.reindex(list(asked)).to_numpy())
    caption = "Spearman correlations of the scores. One that is high in epithelial cells is reversed, and marked (-)."
    size = len(correlations(scores))
    side = max(min(0.4 * size, 3.6), 0.18 * size, 1.6)
    pictures = [Picture(_FIGURE, caption, [panel(score_correlations, scores)], (side, side))] if size > 1 else []
    return [
        Section("Scores from gene lists", [], pictures, [Table("Each score's genes and range.", table, "scores.tsv")])
    ]
