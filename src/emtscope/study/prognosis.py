"""Relate EMT classes and scores to survival."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from emtscope.clinical.outcome.read import Outcome
from emtscope.core.notes import Note
from emtscope.core.wording import count, shorten
from emtscope.outcomes.curves import Curves, compare_curves
from emtscope.outcomes.per_column import cox_per_column
from emtscope.outcomes.regression import MISSING_VALUES
from emtscope.report.result import Result
from emtscope.scores.method import ScoreMethod
from emtscope.scores.mu.model import CLASSES
from emtscope.study.section import StudyInputs, StudySection

_FEWEST_IN_CLASS = 10
_TERTILES = ("low", "middle", "high")


@dataclass(frozen=True)
class Prognosis(
    Result, command="study", title="EMT and survival", presenter="emtscope.study.prognosis_report:prognosis_report"
):
    """Survival by class, or by tertile, and Cox models of each score.

    Attributes
    ----------
    curves, why_these_curves
        Kaplan-Meier curves of the EMT classes, or else of tertiles; and what led to that choice.
    cox
        A row for each term of each ``model`` of each ``score``. A score's own term bears its name, and its hazard
        ratio is per standard deviation, ``sd``.
    adjustments
        What each ``model`` is adjusted for, in words.
    main
        The scores that the findings are about.
    """

    outcome: Outcome
    curves: Curves | None
    why_these_curves: str
    cox: pd.DataFrame
    adjustments: Mapping[str, str]
    main: Mapping[str, ScoreMethod]

    def ratios(self, score: str) -> pd.DataFrame:
        """Give the score's own row of each model."""
        return self.cox[(self.cox["score"] == score) & (self.cox["term"] == score)].set_index("model")

    @property
    def hazard_ratios(self) -> pd.DataFrame | None:
        """The same of all main scores, as ``plot.forest`` draws them; ``term`` names the score and the model."""
        rows = [
            ratios.assign(term=[f"{method.label}, {self.adjustments[model]}" for model in ratios.index])
            for name, method in self.main.items()
            if len(ratios := self.ratios(name))
        ]
        return pd.concat(rows).reset_index() if rows else None


def _run(inputs: StudyInputs, outcome: Outcome) -> Prognosis:
    # The first is cut into tertiles, for which a score that the other samples cannot move is the better choice.
    methods = sorted(inputs.testable.values(), key=lambda method: (method.name not in inputs.main, method.relative))
    table, (models, adjustments) = inputs.scores.table[outcome.used], _models(inputs, outcome.used)
    group, why = None, "There are no EMT classes to compare."
    if any(method.class_borders for method in methods) and table["call"].count():
        group, why = _classes(table["call"])
    if group is None and methods:
        group = _tertiles(table[methods[0].name], methods[0].label)
        shown = f"Tertiles of {methods[0].label} are shown instead."
        why += f" {'The scores vary too little for tertiles.' if group is None else shown}"

    notes, of_group, curves = list(outcome.notes), list[Note](), None
    cox = [cox_per_column(outcome, table[[method.name for method in methods]], models, notes, diagnostics=True)]
    if group is not None:
        cox.append(cox_per_column(outcome, group.to_frame(), models, of_group, diagnostics=True))
        curves = compare_curves(outcome, group, max_time=inputs.max_time)
        # Patients outside the compared classes are accounted for with the curves.
        notes += [*(note for note in of_group if note.code != MISSING_VALUES), *curves.notes]
    terms = pd.concat([part for part in cox if len(part)] or cox, ignore_index=True).rename(columns={"column": "score"})
    return Prognosis(outcome, curves, why, terms, adjustments, inputs.main, notes=tuple(notes))


def _models(inputs: StudyInputs, used: np.ndarray) -> tuple[dict[str, list[pd.Series]], dict[str, str]]:
    """Give each Cox model's covariates, and the same in words."""
    covariates, names = [column[used] for column in inputs.covariates], [str(c.name) for c in inputs.covariates]
    models, words = {"alone": list[pd.Series]()}, {"alone": "alone"}
    if covariates:
        models["covariates"], words["covariates"] = covariates, f"adjusted for {shorten(', '.join(names), 40)}"
    if (stroma := inputs.stroma) is not None:
        models["stroma"] = [stroma[used]]
        words["stroma"] = f"adjusted for {shorten(stroma.name, 20) if inputs.is_purity else 'stroma'}"
        if covariates and stroma.name not in names:
            models["covariates + stroma"], words["covariates + stroma"] = (
                [*covariates, stroma[used]],
                "adjusted for both",
            )
    return models, words


def _classes(calls: pd.Series) -> tuple[pd.Series | None, str]:
    sizes = calls.value_counts().reindex(CLASSES, fill_value=0)
    large = sizes.index[sizes >= _FEWEST_IN_CLASS]
    if len(large) < 2:
        tally = ", ".join(f"{n:,} {name}" for name, n in sizes.items())
        return None, f"The EMT classes are too small to compare ({tally}; two need {_FEWEST_IN_CLASS} patients each)."
    small = " ".join(
        f"Class {name} is too small to compare ({count(n, 'patient')})." for name, n in sizes.drop(large).items() if n
    )
    return calls.where(calls.isin(large)).astype(pd.CategoricalDtype(large)).rename("EMT class"), small


def _tertiles(values: pd.Series, label: str) -> pd.Series | None:
    """Cut at the tertiles, keeping tied values together."""
    code = np.searchsorted(values.quantile([1 / 3, 2 / 3]).to_numpy(), values.to_numpy())
    group = pd.Series(pd.Categorical.from_codes(np.where(values.isna(), -1, code), _TERTILES), values.index)
    return group.cat.remove_unused_categories().rename(f"{label} tertile") if group.nunique() > 1 else None


SECTION = StudySection("prognosis", ["outcome"], _run, "Survival was not analysed")
