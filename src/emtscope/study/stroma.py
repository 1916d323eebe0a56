"""How far each score follows the stroma of a tumour."""

from dataclasses import dataclass

import pandas as pd

from emtscope.core.wording import all_of, shorten
from emtscope.report.parts import Finding, Picture, Report, Section, Table, panel
from emtscope.report.result import Result
from emtscope.scores.score import Scores
from emtscope.scores.stroma import FIBROBLAST_LIST
from emtscope.stats.ranks import spearman
from emtscope.study.section import StudyInputs, StudySection
from emtscope.study.stromal_content import StromalContent

_STRONG = 0.7
_NOTABLE = 0.4
_FEWEST_TUMOURS = 10
_FIGURE = "stroma"


@dataclass(frozen=True)
class Stroma(Result, command="study", title="Stroma", presenter=f"{__name__}:_report"):
    """The ``table`` has ``score against spearman n explained``, which is the square of that correlation."""

    table: pd.DataFrame
    stroma: StromalContent
    scores: Scores
    """Of the tumours."""


def _run(inputs: StudyInputs, stroma: StromalContent) -> Stroma:
    scores, rows = inputs.scores.select(inputs.described), []
    stroma = stroma._replace(values=stroma.values[inputs.described])
    for name in inputs.testable:
        values = scores.table[name]
        rho = spearman(values.to_numpy(), stroma.values.to_numpy())
        rows.append((name, stroma.values.name, rho, (values.notna() & stroma.values.notna()).sum(), rho**2))
    return Stroma(pd.DataFrame(rows, columns=["score", "against", "spearman", "n", "explained"]), stroma, scores)


def _report(result: Stroma) -> Report:
    tables, by_score = {"stroma": result.table}, result.table.set_index("score")
    if (main := by_score.reindex(result.scores.main).query(f"n >= {_FEWEST_TUMOURS}").dropna()).empty:
        return Report(tables, [], list)
    genes = result.scores.genes[FIBROBLAST_LIST].found
    methods = [
        f"The stromal score is the mean log2 expression of {len(genes)} fibroblast genes chosen by emtscope "
        f"({', '.join(genes)})."
    ] * (not result.stroma.is_purity)
    methods.append(f"The share of a score that {result.stroma.word} explains is their squared Spearman correlation.")
    return Report(tables, [_finding(result, main["spearman"])], lambda: [_section(result, list(main.index))], methods)


def _finding(result: Stroma, correlations: pd.Series) -> Finding:
    stroma, methods = result.stroma, result.scores.methods
    whole = [name for name in correlations.index if not methods[name].of_cancer_cells] or list(correlations.index)
    told = all_of([
        f"{correlations[name] ** 2:.0%} {'of the variation ' * (name == whole[0])}in {methods[name].spoken}"
        for name in whole
    ])  # fmt: skip
    for name, rho in correlations.drop(whole).items():
        told += f", against {rho**2:.0%} in {methods[name].spoken}"

    toward = {methods[n].spoken: rho * methods[n].direction * stroma.direction for n, rho in correlations.items()}
    degree, least = ("largely", _STRONG) if max(toward.values()) >= _STRONG else ("partly", _NOTABLE)
    if following := [label for label, rho in toward.items() if rho >= least]:
        told += f", so here {all_of(following)} {degree} {'track' if len(following) > 1 else 'tracks'} stroma"
    against = f"purity ('{shorten(stroma.values.name)}')" if stroma.is_purity else "a stromal score of fibroblast genes"
    each = ", ".join(f"{methods[name].spoken} {rho:.2f}" for name, rho in correlations.items())
    reading = " A more mesenchymal value may then mean more stroma, not more mesenchymal cancer cells." * bool(
        following
    )
    return Finding(
        f"{stroma.word.title()} explains {told}.",
        f"Published scores read the whole sample. Spearman correlations with {against}: {each}.{reading}",
        "How much of each score is stroma?",
        _FIGURE,
    )


def _section(result: Stroma, shown: list[str]) -> Section:
    from emtscope.scores.figures import agreement

    stroma = result.stroma.values.rename(result.stroma.axis_label)
    rows = 1 + (len(shown) > 2)
    with_legend = shown[(len(shown) - 1) // rows]
    panels = [panel(agreement, result.scores, stroma, name, legend=name == with_legend) for name in shown]
    return Section(
        "Stroma",
        [
            "Bulk expression mixes cancer cells with stroma, above all fibroblasts, which are mesenchymal by nature. "
            "The published scores read the whole sample, and so both together."
        ],
        [
            Picture(
                _FIGURE, f"Each score against {result.stroma.word}; a point is a tumour.", panels, (2.3, 1.7), rows=rows
            )
        ],
        [Table("Rank correlations, and the share of each score that they explain.", result.table, "stroma.tsv")],
    )


SECTION = StudySection("stroma", ["stroma"], _run, "The scores were not related to stroma")
