"""Relate EMT scores and stroma to survival."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from emtscope.clinical.outcome.read import Outcome
from emtscope.core.errors import InputError, NotComputableError
from emtscope.core.notes import Note
from emtscope.core.wording import all_of, listing, shorten
from emtscope.outcomes.curves import Curves, compare_curves
from emtscope.outcomes.per_column import cox_per_column
from emtscope.outcomes.regression import MISSING_VALUES
from emtscope.report.result import Result
from emtscope.scores.cancer.spread import Spread
from emtscope.scores.method import ScoreMethod
from emtscope.study.section import StudyInputs, StudySection
from emtscope.study.stromal_content import StromalContent

ALONE, COVARIATES = "alone", "covariates"
FEWEST_EVENTS = 10
"""With fewer, a hazard ratio is in the table but answers no question."""
_MOST_NAMED, _LONGEST_NAME = 3, 24


class Adjustment(NamedTuple):
    """The other columns of a Cox model, and the same in words."""

    columns: Sequence[pd.Series]
    words: Sequence[str]

    def __str__(self) -> str:
        return f"adjusted for {all_of(self.words)}" if self.words else ALONE

    def without(self, score: str) -> "Adjustment":
        """Give it as it is in the models of a score that is itself a covariate."""
        columns = [column for column in self.columns if column.name != score]
        return Adjustment(columns, [word for word in self.words if word != shorten(score, _LONGEST_NAME)])


@dataclass(frozen=True)
class Prognosis(
    Result, command="study", title="EMT and survival", presenter="emtscope.study.prognosis_report:prognosis_report"
):
    """Survival by the groups of the lead score, and Cox models of each score and of stroma.

    Attributes
    ----------
    curves, why_these_curves
        Kaplan-Meier curves of the lead score's classes, or else of its tertiles; and how those were made.
    cox
        A row for each term of each ``model`` of each ``score``. A score's own term bears its name, and its hazard
        ratio is per standard deviation, ``sd``, toward mesenchymal; so 76GS is ``gs76_negated``.
    adjustments
        What each ``model`` is adjusted for.
    main
        The scores that the findings are about; the first leads.
    spread
        How far the patients differ in the lead score beside its uncertainty, if it states one.
    """

    outcome: Outcome
    curves: Curves | None
    why_these_curves: str
    cox: pd.DataFrame
    adjustments: Mapping[str, Adjustment]
    main: Mapping[str, ScoreMethod]
    stroma: StromalContent | None
    spread: Spread | None

    @property
    def lead(self) -> ScoreMethod:
        """The score that the curves and the answer are about."""
        return next(iter(self.main.values()))

    @property
    def own_rows(self) -> dict[str, pd.DataFrame]:
        """What ``ratios`` gives, for each score that has a model."""
        own = self.cox[self.cox["term"] == self.cox["score"]]
        return {str(score): rows.set_index("model") for score, rows in own.groupby("score", sort=False)}

    def ratios(self, score: str) -> pd.DataFrame:
        """Give the own row of a score, or of ``"stroma"``, in each model."""
        if score not in self.own_rows:
            raise InputError(f"There is no hazard ratio of '{shorten(score)}', only of {listing(self.own_rows, 10)}.")
        return self.own_rows[score]

    @property
    def hazard_ratios(self) -> pd.DataFrame | None:
        """The same of all main scores, as ``plot.forest`` draws them; ``term`` names the score and the model."""
        return self.labelled({method.signed_name: method.signed_label for method in self.main.values()})

    def labelled(self, labels: Mapping[str, str]) -> pd.DataFrame | None:
        """Give the own rows of the scores that ``labels`` names, with that label and the model as their ``term``."""
        own = self.own_rows
        rows = [
            own[name].assign(term=[f"{label}, {self.adjustments[model].without(name)}" for model in own[name].index])
            for name, label in labels.items()
            if name in own
        ]
        return pd.concat(rows).reset_index() if rows else None


def _run(inputs: StudyInputs, outcome: Outcome) -> Prognosis:
    if (lead := inputs.lead) is None:
        raise NotComputableError("there is no EMT score to relate to it.")
    table, notes, stroma = inputs.scores.table[outcome.used], list(outcome.notes), inputs.stroma
    signed = pd.concat(
        [method.toward_mesenchymal(table) for method in (inputs.main | inputs.testable).values()], axis=1
    )
    names = [shorten(column.name, _LONGEST_NAME) for column in inputs.covariates]
    given = (stroma.values if stroma and stroma.is_same(column) else column for column in inputs.covariates)
    covariates = Adjustment(
        [column[outcome.used].set_axis(table.index) for column in given],
        names if len(names) <= _MOST_NAMED else [f"{len(names)} covariates"],
    )
    models = adjustments = {ALONE: Adjustment([], [])} | ({COVARIATES: covariates} if names else {})

    def fitted(columns: pd.DataFrame, models: Mapping[str, Adjustment], notes: list[Note]) -> pd.DataFrame:
        others = {name: model.columns for name, model in models.items()}
        # With so few events the answer says that nothing can be judged, which is all that these notes come to.
        heeded = notes if outcome.event.sum() >= FEWEST_EVENTS else []
        return cox_per_column(outcome, columns, others, heeded, diagnostics=True)

    of_stroma = []
    if stroma is not None:
        content = stroma.values[outcome.used].set_axis(table.index)
        # Purity may be among the covariates too.
        others = covariates._replace(columns=[column for column in covariates.columns if column.name != content.name])
        with_lead = _also(
            models | ({COVARIATES: others} if names else {}), lead.signed_name, signed[lead.signed_name], lead.spoken
        )
        of_stroma.append(fitted(stroma.signed[outcome.used].to_frame(), with_lead, notes))
        models = _also(models, "stroma", content, "stroma")
        adjustments = with_lead | models
    cox, curves = [fitted(signed, models, notes), *of_stroma], None
    if (groups := inputs.lead_groups) is not None:
        of_groups = list[Note]()
        cox.append(fitted(groups[outcome.used].to_frame(), models, of_groups))
        curves = compare_curves(outcome, groups[outcome.used], max_time=inputs.max_time)
        # Patients outside the compared classes are accounted for with the curves.
        notes += [*(note for note in of_groups if note.code != MISSING_VALUES), *curves.notes]
    terms = pd.concat([part for part in cox if len(part)] or cox, ignore_index=True).rename(columns={"column": "score"})
    return Prognosis(
        outcome,
        curves,
        inputs.divided.how,
        terms,
        adjustments,
        inputs.main,
        stroma,
        inputs.lead_spread,
        notes=tuple(notes),
    )


def _also(models: Mapping[str, Adjustment], name: str, column: pd.Series, word: str) -> dict[str, Adjustment]:
    """Give the models, and each again with one more column, unless it has that already."""
    return dict(models) | {
        name if key == ALONE else f"{key} + {name}": Adjustment([*model.columns, column], [*model.words, word])
        for key, model in models.items()
        if all(other.name != column.name for other in model.columns)
    }


SECTION = StudySection("prognosis", ["outcome"], _run, "Survival was not analysed")
