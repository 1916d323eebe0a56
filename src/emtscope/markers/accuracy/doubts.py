"""What could undermine the estimates of latent-class models."""

from collections.abc import Iterator

import pandas as pd

from emtscope.core.notes import Note, caution
from emtscope.core.spelling import option
from emtscope.core.wording import count, listing, p_value
from emtscope.markers.accuracy.priors import Priors
from emtscope.report.parts import SIGNIFICANT


def doubts(models: pd.DataFrame, conflicts: pd.DataFrame, priors: Priors) -> Iterator[Note]:
    """Say where sampling failed, the priors are contradicted or must fill a gap, or a model does not fit."""

    def named(rows: pd.Series) -> str:
        at_every_cut = rows.groupby(models["model"]).all()
        names = (r.model if at_every_cut[r.model] else f"{r.model} at {r.cut:.6g}" for r in models[rows].itertuples())
        return listing(dict.fromkeys(names))

    if (failed := models["converged"] == "no").any():
        yield caution("sampler-failed", f"The sampler failed, and estimates are withheld, for: {named(failed)}.")
    if len(conflicts := conflicts[conflicts["p_holm"] < SIGNIFICANT]):
        worst = conflicts.sort_values("p", kind="stable").iloc[0]
        # A check is of a number of patients, or of a share.
        shown = ".1%" if worst["observed"] % 1 else ",.0f"
        seen, lower, upper = (format(worst[column], shown) for column in ("observed", "lower", "upper"))
        yield caution(
            "priors-conflict",
            f"The priors conflict with the data, so the estimates are doubtful. The priors expect {lower} to {upper} "
            f"for the {worst['check']}; the data give {seen}. After Holm's correction, {p_value(worst['p_holm'])}. "
            "Revise the priors, or check how the tests are coded.",
        )
    if (misfits := models["fit_p"] < SIGNIFICANT).any():
        yield caution(
            "poor-fit",
            f"Observed counts differ from the predicted ones (posterior predictive p < 0.05) under: {named(misfits)}. "
            "Either the priors or the assumed dependence between the tests is wrong.",
        )
    if (loose := models["parameters"] > models["df"]).any():
        parameters, informed = models["parameters"][loose], any(prior.informative for prior in priors.all)
        filled = (
            "The priors fill the gap" if informed else f"With no {option('priors')}, the defaults decide the estimates"
        )
        yield caution(
            "not-identified",
            f"The data alone cannot identify {'this model' if len(models) == 1 else 'these models: ' + named(loose)} "
            f"({count(int(models['df'].iloc[0]), 'degree')} of freedom for {'up to ' * (parameters.nunique() > 1)}"
            f"{parameters.max()} parameters). {filled}. More patients would not resolve this.",
        )
