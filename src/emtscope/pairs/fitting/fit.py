"""Derive a gene-pair risk signature, by stage or by outcome."""

from collections.abc import Sequence
from inspect import signature
from typing import Any, Unpack

from emtscope.cohort.named_genes import GeneList
from emtscope.cohort.several import Cohorts, SeveralClinical, SeveralCohorts, as_cohorts
from emtscope.core.choices import Ties
from emtscope.core.errors import InputError
from emtscope.core.options import SampleOutcomeOptions
from emtscope.core.public import public
from emtscope.core.spelling import option
from emtscope.core.wording import all_of
from emtscope.pairs.choices import Adjustment, Screen
from emtscope.pairs.fitting.by_stage import fit_by_stage
from emtscope.pairs.fitting.result import PairFit
from emtscope.pairs.outcome.fit import fit_by_outcome

_MOST_RESAMPLES = 10_000
_SHUFFLES = {"stage": 100, "outcome": 20}


@public
def fit_pairs(
    data: SeveralCohorts,
    clinical: SeveralClinical = None,
    *,
    screen: Screen | None = None,
    stage: str | None = None,
    genes: GeneList | None = None,
    restrict_genes: GeneList | None = None,
    train_where: Sequence[str] = (),
    covariates: Sequence[str] = (),
    late: Sequence[str] = ("III", "IV"),
    early: Sequence[str] = ("I",),
    max_cv: float = 0.3,
    screen_p: float = 0.05,
    adjust: Adjustment = "bh",
    cox_p: float = 0.05,
    ties: Ties = "efron",
    folds: int = 5,
    cv_repeats: int = 10,
    shuffles: int | None = None,
    max_pairs: int = 100,
    drop_shared: bool = False,
    seed: int = 0,
    threads: int | None = None,
    scheduler: str | None = None,
    **options: Unpack[SampleOutcomeOptions],
) -> PairFit:
    """Find pairs of genes whose order within a tumour goes with outcome, and test them on patients left out.

    Parameters
    ----------
    data
        The result of ``read_cohorts``. Or a path, an AnnData or a DataFrame; or one for each cohort, in a list or in a
        dict by name.
    clinical
        Clinical tables: one for all cohorts, or one for each, in a list or in a dict by the cohorts' names. In any
        other list, a table goes to every cohort whose samples it describes.
    screen
        ``"outcome"`` chooses among all genes by the outcomes of all cohorts, and leaves out each cohort in turn.
        ``"stage"`` follows Wang et al. 2020: all cohorts are screened by stage, and the first is trained on. That is
        the default if ``stage`` is given, and only it has the options from ``stage`` to ``ties``.
    max_pairs
        How many pairs the screen by outcome takes.
    stage, late, early
        The column of stages, and the two groups that the screen compares.
    genes
        The EMT genes, by default the built-in lists.
    train_where
        Conditions for the training group, in place of stage II. Those of ``where`` apply to every cohort.
    max_cv
        A reference gene's highest coefficient of variation.
    screen_p, adjust
        The level of the screen's Fisher tests, and their correction: Benjamini and Hochberg's, or none.
    cox_p, ties
        The level of the Cox filter's Wald test, and its method for tied times.
    restrict_genes
        The only genes to use, such as another platform's.
    folds, cv_repeats
        The cross-validation; 0 repeats leave it out. By outcome, only a single cohort is cut into folds, and once.
    shuffles
        How often the fit is repeated with shuffled outcomes: by default 100 times by stage, and 20 by outcome.

    Returns
    -------
    PairFit
        The signature, what each step left, and its cross-validated and shuffled performance.

    Examples
    --------
    >>> counts, clinical = emtscope.simulate_cohort(200, 0, seed=1)
    >>> clinical["stage"] = 1 + (clinical["true_emt"] > 0.1) + 1 * (clinical["true_emt"] > 0.85)
    >>> columns = {"stage": "stage", "time": "os_months", "event": "status"}
    >>> fit = emtscope.fit_pairs(counts, clinical, **columns, genes=["CDH1"], cv_repeats=1, shuffles=0)
    >>> pairs = fit.pairs
    """
    screen = screen or ("outcome" if stage is None else "stage")
    by_stage: dict[str, Any] = {
        "late": list(late), "early": list(early), "max_cv": max_cv, "screen_p": screen_p, "adjust": adjust,
        "train_where": list(train_where), "cox_p": cox_p, "ties": ties, "cv_repeats": cv_repeats,
    }  # fmt: skip
    shuffles = _SHUFFLES[screen] if shuffles is None else shuffles
    settings: dict[str, Any] = {"screen": screen, "covariates": list(covariates), "folds": folds, "shuffles": shuffles}
    _check_settings(settings | by_stage)
    sources = as_cohorts(data, clinical, options, all_need_clinical=True)
    work: dict[str, Any] = {"seed": seed, "threads": threads, "scheduler": scheduler}
    if screen == "stage":
        _refuse_unused({"max_pairs": max_pairs, "drop_shared": drop_shared}, "outcome")
        return fit_by_stage(
            sources, settings | by_stage, stage or "stage", genes, restrict_genes,
            independent=isinstance(data, Cohorts), **work,
        )  # fmt: skip
    _refuse_unused(
        {name: value for name, value in by_stage.items() if name != "cv_repeats"} | {"genes": genes}, "stage"
    )
    if max_pairs < 1:
        raise InputError(f"{option('max_pairs')} must be 1 or more.")
    return fit_by_outcome(sources, settings | {"max_pairs": max_pairs}, restrict_genes, drop_shared=drop_shared, **work)


def _refuse_unused(given: dict[str, Any], screen: Screen) -> None:
    defaults = {name: parameter.default for name, parameter in signature(fit_pairs).parameters.items()}
    defaults = {name: list(value) if isinstance(value, tuple) else value for name, value in defaults.items()}
    changed = [
        name for name, value in given.items() if value is not None and (name == "genes" or value != defaults[name])
    ]
    if changed:
        instead = f" By outcome, choose genes with {option('restrict_genes')} and patients with {option('where')}."
        raise InputError(
            f"Only {option('screen', screen)} takes {all_of([option(name) for name in changed])}."
            + instead * (screen == "stage")
        )


def _check_settings(settings: dict[str, Any]) -> None:
    if not (0 < settings["screen_p"] < 1 and 1e-300 < settings["cox_p"] < 1 and settings["max_cv"] > 0):
        raise InputError(
            f"{option('screen_p')} and {option('cox_p')} must lie between 0 and 1, and {option('max_cv')} above 0."
        )
    resamples = settings["folds"] * settings["cv_repeats"], settings["shuffles"]
    if settings["folds"] < 2 or not all(0 <= n <= _MOST_RESAMPLES for n in resamples):
        raise InputError(
            f"{option('folds')} must be 2 or more; {option('shuffles')}, and {option('folds')} times "
            f"{option('cv_repeats')}, from 0 to {_MOST_RESAMPLES:,}."
        )
