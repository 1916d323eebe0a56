"""How far each score follows the stroma of a tumour."""

from dataclasses import dataclass

import pandas as pd

from emtscope.core.wording import all_of, shorten
from emtscope.report.parts import Finding, Picture, Report, Section, Table, panel
from emtscope.report.result import Result
from emtscope.scores.score import Scores
from emtscope.scores.stroma import FIBROBLAST_LIST, STROMA
from emtscope.stats.ranks import spearman
from emtscope.study.section import StudyInputs, StudySection

_STRONG = 0.7
_NOTABLE = 0.4


@dataclass(frozen=True)
class Stroma(Result, command="study", title="Stroma", presenter=f"{__name__}:_report"):
    """The ``table`` has ``score against spearman n``: each score's correlation with the stromal score or the purity."""

    table: pd.DataFrame
    is_purity: bool
    scores: Scores
    """Of the tumours."""


def _run(inputs: StudyInputs, stroma: pd.Series) -> Stroma:
    scores, stroma, rows = inputs.scores.select(inputs.described), stroma[inputs.described], []
    for name in inputs.testable:
        values = scores.table[name]
        n = (values.notna() & stroma.notna()).sum()
        rows.append((name, stroma.name, spearman(values.to_numpy(), stroma.to_numpy()), n))
    return Stroma(pd.DataFrame(rows, columns=["score", "against", "spearman", "n"]), inputs.is_purity, scores)


def _report(result: Stroma) -> Report:
    tables = {"stroma": result.table}
    if (main := result.table[result.table["score"].isin(result.scores.main)].dropna()).empty:
        return Report(tables, [], list)
    genes = result.scores.genes[FIBROBLAST_LIST].found
    method = (
        f"The stromal score is the mean log2 expression of {len(genes)} fibroblast genes chosen by emtscope "
        f"({', '.join(genes)})."
    )
    return Report(tables, [_finding(result, main)], lambda: [_section(result)], [] if result.is_purity else [method])


def _finding(result: Stroma, correlations: pd.DataFrame) -> Finding:
    rows = [(result.scores.methods[row.score], row.spearman) for row in correlations.itertuples()]
    # High purity is little stroma.
    toward_stroma = {method.label: rho * method.direction * (-1 if result.is_purity else 1) for method, rho in rows}
    purity = f"purity ('{shorten(correlations['against'].iloc[0])}')"
    told = f"Spearman with {purity if result.is_purity else 'a stromal score of fibroblast genes'}: "
    told += ", ".join(f"{method.label} {rho:.2f}" for method, rho in rows)
    if (strongest := max(toward_stroma.values())) < _NOTABLE:
        return Finding(f"The scores do not clearly follow stroma. {told}.")
    degree, least = ("largely", _STRONG) if strongest >= _STRONG else ("partly", _NOTABLE)
    following = [label for label, rho in toward_stroma.items() if rho >= least]
    subjects = "The scores" if len(following) == len(rows) > 1 else all_of(following)
    return Finding(
        f"{subjects} {degree} {'track' if len(following) > 1 else 'tracks'} stroma. {told}.",
        "A more mesenchymal score may mean more stroma, not more mesenchymal cancer cells.",
    )


def _section(result: Stroma) -> Section:
    from emtscope.scores.figures import agreement

    panels = [panel(agreement, result.scores, STROMA, name) for name in result.scores.main]
    return Section(
        "Stroma",
        ["Bulk expression mixes cancer cells with fibroblasts, which are mesenchymal by nature."],
        [] if result.is_purity else [Picture("stroma", "Each score against the stromal score.", panels, (2.2, 2.2))],
        [Table("Rank correlations.", result.table, "stroma.tsv")],
    )


SECTION = StudySection("stroma", ["stroma"], _run, "The scores were not related to stroma")
