"""A trained EMT model as tables, words and figures."""

import numpy as np

from emtscope.cohort.model import LENGTH_BIASED
from emtscope.core.citations import Cited
from emtscope.core.wording import count, p_value, shorten
from emtscope.report.inputs import GENES
from emtscope.report.parts import SIGNIFICANT, Finding, Picture, Report, Section, Table, panel
from emtscope.scores.citations import GEORGE_2017
from emtscope.scores.mu.model import CLASSES
from emtscope.scores.mu.store import write_model
from emtscope.training.ordinal import PRIOR_SD
from emtscope.training.train import Training


def training_report(training: Training) -> Report:
    """Give the best model, its accuracy on held-out samples, and where it can be used."""
    found, model = training.search, training.model
    tables = {
        "ranking": training.ranking,
        "single_predictors": training.singles,
        "coefficients": training.coefficients,
        "validation": training.validation,
        "training_samples": training.samples.rename_axis("sample").reset_index(),
        "normalizers": training.normalizers,
    }
    summary = {
        "models": found.fitted,
        "separated": found.all_separated,
        "mean_deviance": found.mean,
        "sd_deviance": found.sd if found.fitted > 1 else None,
        "null_deviance": found.null_deviance,
        "p": training.p,
    }
    return Report(
        tables,
        [_best(training), *_accuracy(training), _calibration(training)],
        lambda: _sections(training),
        [GENES] * (not training.inputs[0].facts.keep_ids) + [Cited(_method(training), GEORGE_2017)],
        record={"seed": training.seed, "model": model.name, "calibrations": model.calibrations, "search": summary},
        save=lambda folder: write_model(model, folder / "model.json"),
    )


def _scheme(training: Training) -> str:
    folds = training.samples["fold"].max()
    if folds < training.patients:
        return f"cross-validation in {folds:,} folds"
    return f"leave-one-{'' if folds == len(training.samples) else 'patient-'}out cross-validation"


def _accuracy(training: Training) -> list[Finding]:
    findings, sizes = list[Finding](), training.model.class_sizes
    for name, rows in training.validation.groupby("validation", sort=False):
        overall = rows.iloc[0]
        told = f"{overall.estimate:.0%} ({overall.correct:,} of {overall.n:,}) by {_scheme(training)}"
        detail = " ".join(
            f"{statistic.title()}: {', '.join(f'{c} {e:.0%}' for c, e in zip(CLASSES, part.estimate, strict=True))}."
            for statistic, part in rows.iloc[1:].groupby("statistic")
        )
        if name == "nested":
            share = max(sizes) / sum(sizes)
            headline = (
                f"With the search repeated in each fold, accuracy is {told}, where always calling "
                f"{CLASSES[int(np.argmax(sizes))]} would give {share:.0%}."
            )
            again = (training.samples["nested_predictors"] == training.model.name).mean()
            detail += f" The same predictors won for {again:.0%} of the held-out samples."
            detail += " The lower that share, the less certain the estimate."
        else:
            bias = ", which is optimistic since all samples helped to choose them" * (training.search.fitted > 1)
            headline = f"With the predictors fixed, as in the paper, accuracy is {told}{bias}."
        findings.insert(0 if name == "nested" else len(findings), Finding(headline, detail))
    asked = {"question": "How well does it classify held-out samples?", "figure": "held_out_calls"}
    return [first._replace(**asked) for first in findings[:1]] + findings[1:]


def _best(training: Training) -> Finding:
    found, ranking = training.search, training.ranking
    headline = f"The best of {count(found.fitted, 'model')} is {shorten(training.model.name)}"
    verdict = "better than chance" if training.p < SIGNIFICANT else "no better than chance"
    headline += f", which is {verdict} ({p_value(training.p)}, allowing for the search)."
    detail = f"Its deviance, a measure of misfit, is {found.deviance[0]:.2f}"
    if found.fitted > 1:
        detail += f"; randomly chosen candidates give {found.mean:.2f} ± {found.sd:.2f} (mean ± SD)"
    detail += f". Without predictors it is {found.null_deviance:.2f}."
    if len(ranking) > 1:
        detail += f" Next is {shorten(ranking['predictors'][1])}, with {found.deviance[1]:.2f}."
    return Finding(headline, detail, "Which genes tell the classes apart best?", "class_probabilities")


def _calibration(training: Training) -> Finding:
    model, kept = training.model, training.rank_calls_kept
    offset = f"an offset from {count(len(model.normalizers), 'normalizer')}"
    if "rank" in model.calibrations:
        told = f"rank calibration, which keeps {kept:.0%} of the training calls"
        told += f", and {offset}" if model.normalizers else ""
    else:
        why = "the data have too few genes" if np.isnan(kept) else f"it would keep only {kept:.0%} of the calls"
        told = f"{offset}, but no rank calibration: {why}"
        if not model.normalizers:
            told = f"no calibration, as {why}; it suits only values on the training scale"
    only = "; it scores only counts of such a panel, as they were not corrected for length" * (
        model.units in LENGTH_BIASED
    )
    return Finding(
        f"The saved model carries {told}{only}.",
        "No accuracy on another platform has been measured.",
        "Can it score other data?",
    )


def _method(training: Training) -> str:
    model = training.model
    return (
        f"Following {GEORGE_2017}, the classes E < E/M < M of {count(len(training.samples), 'sample')} were "
        f"regressed on every {('one', 'pair', 'triple')[len(model.terms) - 1]} of {len(training.singles):,} log2 "
        "expression values and their quotients by proportional-odds logistic regression, and the models were ranked by "
        f"deviance. Accuracy was estimated by {_scheme(training)}, and the best model was "
        "tested by its likelihood ratio with Bonferroni's correction."
        + f" As the classes were separated, slopes had a normal prior of SD {PRIOR_SD:g} per SD of their predictor."
        * model.penalised
    )


def _sections(training: Training) -> list[Section]:
    from emtscope.training import figures as plot

    checks = [panel(plot.confusion, training, validation=name) for name in training.validation["validation"].unique()]
    held_out = Picture(
        "held_out_calls",
        "Confusion matrix of held-out samples, shaded by the share of each true class.",
        checks,
        (2.2, 2.2),
    )
    caption = (
        "The deviance of every model. The best of many always lies in the tail, so this is not evidence of a real "
        "effect."
    )
    spread = Picture("deviances", caption, [panel(plot.deviances, training)], (4.6, 2.6))
    caption = "The model's probabilities. Ticks are the training samples, coloured by their label."
    curves = Picture("class_probabilities", caption, [panel(plot.class_probabilities, training)])
    normalizers = Table("Normalizers: genes least related to the classes.", training.normalizers, "normalizers.tsv")
    return [
        Section(
            "Held-out accuracy",
            (),
            [held_out],
            [Table("With Wilson's 95% limits, where the predictors are fixed.", training.validation, "validation.tsv")],
        ),
        Section(
            "The search",
            pictures=[spread] if training.search.fitted > 1 else [],
            tables=[
                Table("The best models.", training.ranking, "ranking.tsv"),
                Table("Each candidate alone.", training.singles, "single_predictors.tsv"),
            ],
        ),
        Section(
            "The model",
            ["A positive slope points towards E."],
            [curves],
            [Table("Intercepts and slopes.", training.coefficients, "coefficients.tsv")]
            + [normalizers] * bool(len(training.normalizers)),
        ),
    ]
