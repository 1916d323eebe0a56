"""How far each score follows the stroma of a tumour."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from emtscope.core.notes import Note, caution
from emtscope.core.wording import all_of, capital, listing, shorten
from emtscope.report.parts import Finding, Picture, Report, Section, Table, panel
from emtscope.report.result import Result
from emtscope.scores.score import Scores
from emtscope.scores.stroma import FIBROBLAST_LIST
from emtscope.stats.ranks import spearman
from emtscope.study.section import StudyInputs, StudySection
from emtscope.study.stromal_content import StromalContent

_STRONG = 0.7
_NOTABLE = 0.4
_LEAK = 0.5
# The chi-squared value of p = 0.01.
_CLEAR = 6.63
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
    table = pd.DataFrame(rows, columns=["score", "against", "spearman", "n", "explained"])
    return Stroma(table, stroma, scores, notes=tuple(_leaks(table, scores, stroma)))


def _leaks(table: pd.DataFrame, scores: Scores, stroma: StromalContent) -> Iterator[Note]:
    for row in table.itertuples():
        method, clear = scores.methods[row.score], row.explained * (row.n - 1) > _CLEAR
        if method.of_cancer_cells and abs(row.spearman) >= _LEAK and clear:
            way = "rises with stroma, so some may be left in it"
            if row.spearman * stroma.direction < 0:
                way = "falls as stroma rises, so it may be over-corrected"
            told = f"Here {method.spoken} {way} (Spearman {row.spearman:.2f} with {stroma.word})."
            yield caution("lead-follows-stroma", f"{told} Rely only on the answers that allow for stroma.")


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
    named = [methods[name].spoken for name in whole if not methods[name].of_cancer_cells]
    kind = "is a published EMT score" if len(named) == 1 else "are published EMT scores"
    published = f"{capital(all_of(named))} {kind} of the whole sample, stroma included. " * bool(named)
    lacking = [methods[name].spoken for name in result.scores.unavailable if methods[name].made_for != "cell-line"]
    absent = f" These data give no {listing(lacking, 3)}; the appendix says why." * bool(lacking)
    return Finding(
        f"{stroma.word.title()} explains {told}.",
        f"{published}Spearman correlations with {against}: {each}.{reading}{absent}",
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
