"""The methods paragraph of a report, and the works that it cites."""

from typing import TYPE_CHECKING

from emtscope._version import __version__
from emtscope.cohort.model import LENGTH_BIASED, RAW_COUNTS
from emtscope.core.wording import count
from emtscope.emt.ks import LISTS
from emtscope.emt.scores import Scores
from emtscope.genes.tables import TABLES_DATE

if TYPE_CHECKING:
    import pandas as pd

    from emtscope.markers.curves import Curves
    from emtscope.markers.groups import GroupComparison

# A work is listed in a report whose methods hold its key.
REFERENCES = {
    "George et al. 2017": "George JT, Jolly MK, Xu S, Somarelli JA, Levine H. Survival outcomes in cancer patients "
    "predicted by a partial EMT gene expression scoring metric. Cancer Res 2017;77:6415.",
    "Byers et al. 2013": "Byers LA, et al. Clin Cancer Res 2013;19:279.",
    "Guo et al. 2019": "Guo CC, et al. Dysregulation of EMT drives the progression to clinically aggressive "
    "sarcomatoid bladder cancer. Cell Rep 2019. doi:10.1016/j.celrep.2019.04.048.",
    "Tan et al. 2014": "Tan TZ, et al. EMBO Mol Med 2014;6:1279.",
    "Dunnett 1955": "Dunnett CW. J Am Stat Assoc 1955;50:1096.",
    "Kaplan and Meier 1958": "Kaplan EL, Meier P. J Am Stat Assoc 1958;53:457.",
    "Cox 1972": "Cox DR. J R Stat Soc B 1972;34:187.",
    "Grambsch and Therneau 1994": "Grambsch PM, Therneau TM. Biometrika 1994;81:515.",
    "DeLong et al. 1988": "DeLong ER, DeLong DM, Clarke-Pearson DL. Biometrics 1988;44:837.",
    "Uno et al. 2007": "Uno H, Cai T, Tian L, Wei LJ. J Am Stat Assoc 2007;102:527.",
    "Blanche et al. 2013": "Blanche P, Dartigues JF, Jacqmin-Gadda H. Stat Med 2013;32:5381.",
}
SOFTWARE = f"The analysis used emtscope {__version__}."
GENES = f"Genes were matched to HGNC symbols as of {TABLES_DATE}."
ROC = (
    "Areas under the ROC curve have intervals and paired tests by the method of DeLong et al. 1988; higher marker "
    "values were taken to predict the event."
)
ROC_AT_HORIZON = (
    "Time-dependent ROC curves weight events by the inverse probability of remaining uncensored (Uno et al. 2007), "
    "with intervals and paired tests by the method of Blanche et al. 2013; higher marker values were taken to predict "
    "the event."
)


def scoring(scores: Scores) -> str:
    """Describe the scores that were computed."""
    details = scores.calibration
    calibration = {
        "rank": "after rank calibration, an extension by emtscope that maps each gene's rank among "
        f"{details.get('reference_genes', 0):,} reference genes of the same sample onto the training range",
        "offset": f"after subtracting one offset ({details.get('offset', 0):.3f}) estimated from "
        f"{', '.join(details.get('normalizers', []))} against {details.get('reference')}, withholding samples over "
        "five-fold outside the training range",
        "none": "on log2 values without calibration",
    }[details["name"]]
    source = "CLDN7 and VIM/CDH1"
    if scores.model is not None:
        source = f"a model of {scores.model.name}, trained on {sum(scores.model.class_sizes):,} samples,"
    found = scores.coverage.set_index("list")
    used = {name: f"{row.found} of {row.genes}" for name, row in found.iterrows()}
    cohort = count(scores.table["gs76"][scores.baseline].count(), scores.facts.observation)
    cohort += "" if scores.baseline.all() else " that are not normal tissue"
    sentences = {
        "mu": f"The EMT metric mu (George et al. 2017) was computed from {source} {calibration}; the call is "
        "the most probable class.",
        "gs76": f"The 76GS score (Byers et al. 2013; Guo et al. 2019) sums the log2 expression of {used['76GS']} "
        f"genes, weighted by their correlation with CDH1. Its weights and its centre come from the {cohort}.",
    }
    said = [words for name, words in sentences.items() if name in scores.available]
    if lists := [label for name, (label, *_) in LISTS.items() if name in scores.available]:
        genes = "; ".join(
            f"{label.removeprefix('KS ')} list, {used[f'{label} epithelial']} and {used[f'{label} mesenchymal']}"
            for label in lists
        )
        said.append(
            "The KS score (Tan et al. 2014) compares the distributions of epithelial and mesenchymal genes within each "
            f"sample (genes found: {genes})."
        )
    return " ".join([*_conversion(scores), *said])


def _conversion(scores: Scores) -> list[str]:
    if scores.units == scores.facts.units:
        return ["Counts were scaled for depth."] * (scores.units in RAW_COUNTS and "gs76" in scores.available)
    older = scores.calibration.get("units") in LENGTH_BIASED
    return [scores.facts.notes[-1], *["The trained model took them unconverted, as in its training."] * older]


def group_tests(comparison: "GroupComparison") -> str:
    """Name the tests that were made."""
    tests = comparison.tests
    overall, against_control = tests["comparison"] == "all", tests["test"] == "Dunnett"
    text = f"Scores were compared across groups by {_named(tests['test'][overall])}."
    if against_control.any():
        text += f" Each group was compared with {comparison.control} by the test of Dunnett 1955."
    if len(pairs := tests["test"][~overall & ~against_control]):
        other = "Other pairs" if against_control.any() else "Pairs"
        text += f" {other} of groups were compared by {_named(pairs)}, with Holm's correction."
    return f"{text} P-values are two-sided."


def _named(tests: "pd.Series") -> str:
    return " or ".join(f"the {test}" + " test" * ("ANOVA" not in test) for test in tests.unique())


def kaplan_meier(curves: "Curves") -> str:
    """Describe the curves and their tests."""
    tests = " and compared by log-rank tests" if len(curves.logrank) else ""
    return (
        f"Survival curves (Kaplan and Meier 1958) were estimated with 95% Greenwood intervals on the {curves.interval} "
        f"scale{tests}."
    )


def cox(ties: str) -> str:
    """Describe the regression."""
    return (
        f"Hazard ratios come from Cox regression (Cox 1972) on complete cases, with {ties.title()}'s method for "
        "ties and Wald intervals; proportional hazards were checked by the score test of Grambsch and Therneau 1994."
    )
