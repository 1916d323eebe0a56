"""What a report says of ``cancer_emt``."""

import pandas as pd

from emtscope.core.wording import count, listing
from emtscope.genes.published import TAN_2014
from emtscope.report.parts import Finding, Picture, Section, panel
from emtscope.scores.cancer.spread import CANCER_EMT, CANCER_EMT_SD, CANCER_SHARE, INTERVAL_90, Spread, cancer_spread
from emtscope.scores.method import Scored

QUESTION = "What are the cancer cells like?"
FIGURE = "cancer_cells"
_READING = "The score ranks tumours of one tissue and platform, and gives no epithelial, hybrid or mesenchymal call."
_ORIENTATION = (
    "Colon cancers typically read -4, basal breast cancers -1.5 and mesenchymal cell lines +3, but tissue and platform "
    "move the level, so it gives no call."
)
_LIMITS = (
    "It was fitted and tested on sums of separately measured cancer and stromal profiles, not on patients' sorted "
    "cells, and its lead over regressing a published score on stroma is not established."
)


def findings(table: pd.DataFrame, scored: Scored, noun: str) -> list[Finding]:
    """Say whether the tumours' cancer cells differ measurably, and which lie at either end."""
    scored_of, table = len(table), table[table[CANCER_EMT].notna()]
    if table.empty:
        return []
    normal = table.index.isin(scored.details["normal"])
    tumours = table if normal.all() else table[~normal]
    state, spread = tumours[CANCER_EMT], cancer_spread(tumours)
    share = f"{tumours[CANCER_SHARE].median():.0%}"
    if len(tumours) == 1:
        reach = INTERVAL_90 * tumours[CANCER_EMT_SD].item()
        headline = (
            f"Cancer-cell EMT is {state.item():.2f} (90% interval ± {reach:.2f}), which can be read only beside other "
            f"tumours of its tissue and platform; cancer cells make about {share} of the RNA."
        )
        details = []
    else:
        headline = _verdict(tumours, spread, noun)
        details = [
            "Cancer-cell EMT is emtscope's estimate for the cancer cells apart from stroma, in log2 units.",
            f"Its median is {state.median():.2f}, its standard deviation {spread.sd:.2f} and its uncertainty "
            f"{spread.uncertainty:.2f}.",
            f"Clearly apart from the median: {listing(spread.standing_out)}."
            * (bool(spread.standing_out) and not spread.measurable),
            f"Cancer cells make a median of {share} of the RNA.",
        ]
    if normal.all():
        headline = f"All these {noun}s are normal tissue, so the score describes normal epithelium, not cancer cells."
    elif normal.any():
        details.append(f"These figures leave out {count(normal.sum(), noun)} of normal tissue.")
    if withheld := scored_of - len(table):
        details.append(f"It is withheld for {count(withheld, f'further {noun}')}.")
    details.append(_ORIENTATION)
    if scored.details["species"] == "mouse":
        details.append("These are mouse genes, but it was fitted and tested on human cancer cells only.")
    return [Finding(headline, " ".join(filter(None, details)), QUESTION, FIGURE)]


def _verdict(tumours: pd.DataFrame, spread: Spread, noun: str) -> str:
    cells = f"cancer cells of the {count(spread.tumours, noun)}"
    if spread.measurable:
        lead = (tumours[CANCER_EMT] - tumours[CANCER_EMT].median()) / tumours[CANCER_EMT_SD]
        above, below = (lead > INTERVAL_90).sum(), (lead < -INTERVAL_90).sum()
        ends = f": they are clearly more mesenchymal than the median in {above}, and more epithelial in {below}"
        return f"The {cells} differ measurably in EMT{ends if above + below else ''}."
    alike = f"{cells} do not differ measurably in EMT: their scores vary less than one tumour's score is uncertain"
    if apart := len(spread.standing_out):
        return f"Apart from {apart} that stand{'s' * (apart == 1)} out, the {alike}."
    return f"The {alike}."


def methods_text(scored: Scored) -> list[str]:
    """Say what the score estimates, whose it is, and what is not known of it."""
    genes, _ = scored.genes
    return [
        "Cancer-cell EMT is emtscope's own estimate of what the cancer cells of a sample would read if measured alone: "
        f"the mean log2 expression of the mesenchymal genes of the cell-line list of {TAN_2014}, less that of its "
        "epithelial genes.",
        f"A neural network computes it from the ranks of EMT genes and stromal markers ({genes.share} were found) "
        f"among {scored.details['reference_genes']:,} genes of the same sample.",
        f"{_READING} {_LIMITS}",
    ]


def section(table: pd.DataFrame) -> Section:
    """Explain the score and its uncertainty, and rank the samples."""
    from emtscope.scores.cancer.figures import ranked_samples

    text = (
        "Cancer-cell EMT estimates the state of the cancer cells apart from the stroma around them. Its uncertainty "
        f"is that of a tumour against others of its tissue and platform. {_LIMITS}"
    )
    caption = (
        "Samples in order of cancer-cell EMT, with 90% intervals. An interval that crosses the dashed line does not "
        "set its sample apart from the median."
    )
    return Section("Cancer cells", [text], [Picture(FIGURE, caption, [panel(ranked_samples, table)], (5.2, 2.8))])
