"""How often genes are mutated, or regions gained or lost, in each group."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from emtscope.contrast.design import FEWEST_IN_GROUP, Design
from emtscope.contrast.dna.calls import Calls
from emtscope.core.errors import InputError
from emtscope.core.notes import Note, caution
from emtscope.core.spelling import option
from emtscope.core.wording import count, shorten
from emtscope.report.parts import SIGNIFICANT
from emtscope.stats.fisher import fisher_exact
from emtscope.stats.multiple import benjamini_hochberg


@dataclass(frozen=True)
class Alterations:
    """Mutations or copy-number changes of the assayed patients.

    Attributes
    ----------
    table
        What was altered, then ``case case_assayed baseline baseline_assayed p q``: how many patients of each group
        have it, of how many, and Fisher's test. From the lowest p up. What is too rare to reach p < 0.05 in any split
        of its patients is not ``tested``: it has no q, and does not count in the correction.
    calls
        The rows of ``table`` by the patients: 0 where unaltered, -1 where unknown, else a position in ``kinds`` from 1.
    patients
        ``patient sample group burden``; the burden is the number of non-silent mutations or of altered regions.
    burden_p
        Of the Mann-Whitney test between the groups.
    unassayed
        How many compared patients are left out for want of an assay.
    """

    table: pd.DataFrame
    calls: np.ndarray
    kinds: tuple[str, ...]
    patients: pd.DataFrame
    burden_p: float
    unassayed: int


def alteration_names(table: pd.DataFrame) -> pd.Series:
    """Call a mutated gene by its name, and a change in copy number by its peak's band or its gene, and its type."""
    if "gene" in table:
        return table["gene"]
    peak = table["feature"].str.contains(r"(?i)peak|^[ad]p_") & (table["cytoband"] != "")
    return table["feature"].mask(peak, table["cytoband"]) + " " + table["type"]


def independent_patients(design: Design, notes: list[Note]) -> np.ndarray:
    """Find the compared samples whose patient stands in one group only."""
    shared = pd.Series(design.patients).duplicated(keep=False).to_numpy()
    for side, level in ((design.in_case, design.case), (~design.in_case, design.baseline)):
        if (side & ~shared).sum() < FEWEST_IN_GROUP:
            raise InputError(
                f"Mutations and copy number are compared between different patients, but those of '{shorten(level)}' "
                f"are in both groups. Leave out {option('mutations')} and {option('copy_number')}."
            )
    if shared.any():
        notes.append(
            Note(
                "patients-in-both-groups",
                f"Mutations and copy number leave out the {count(shared.sum() // 2, 'patient')} in both groups.",
            )
        )
    if design.covariates or design.paired_by:
        notes.append(
            caution("dna-unadjusted", "The tests of mutations and copy number do not allow for covariates or pairs.")
        )
    return ~shared


def burden_cautions(mutations: Alterations) -> list[Note]:
    """Warn where genes differ between groups that also differ in their number of mutations."""
    told = "The groups differ in mutation burden. A higher burden alone makes many genes more often mutated."
    confounded = mutations.burden_p < SIGNIFICANT and (mutations.table["p"] < SIGNIFICANT).any()
    return [caution("mutation-burden", told)] if confounded else []


def compare_alterations(calls: Calls, design: Design, eligible: np.ndarray) -> Alterations:
    """Test each gene or region over the assayed ones among the ``eligible`` samples, for which ``calls`` were made."""
    from scipy.stats import mannwhitneyu

    chosen = np.flatnonzero(eligible)[calls.assayed]
    in_case, counts = design.in_case[chosen], {}
    for side, name, level in ((in_case, "case", design.case), (~in_case, "baseline", design.baseline)):
        if side.sum() < FEWEST_IN_GROUP:
            raise InputError(
                f"{calls.source} covers {count(side.sum(), 'patient')} of the group '{shorten(level)}', and at least "
                f"{FEWEST_IN_GROUP} are needed. Check that it names them as the samples or the clinical table do; "
                "a patient's alterations are never assigned to normal tissue."
            )
        counts[name] = (calls.codes[:, side] > 0).sum(axis=1)
        counts[f"{name}_assayed"] = (calls.codes[:, side] >= 0).sum(axis=1)
    case, cases, baseline, baselines = counts.values()
    p = np.where(
        (cases > 0) & (baselines > 0), fisher_exact(case, cases - case, baseline, baselines - baseline), np.nan
    )
    order = np.lexsort((-(case + baseline), p))
    tested = _lowest_possible_p(case + baseline, cases, baselines) < SIGNIFICANT
    q = benjamini_hochberg(np.where(tested, p, np.nan))
    table = calls.features.assign(**counts, p=p, q=q, tested=tested).iloc[order].reset_index(drop=True)
    patients = design.samples.loc[design.used, ["sample", "group"]].iloc[chosen].reset_index(drop=True)
    patients.insert(0, "patient", design.patients[chosen])
    burden_p = mannwhitneyu(calls.burden[in_case], calls.burden[~in_case]).pvalue if np.ptp(calls.burden) else np.nan
    return Alterations(
        table,
        calls.codes[order],
        calls.kinds,
        patients.assign(burden=calls.burden),
        float(burden_p),
        int((~calls.assayed).sum()),
    )


def _lowest_possible_p(altered: np.ndarray, cases: np.ndarray, baselines: np.ndarray) -> np.ndarray:
    """Give the p of the most lopsided split. It ignores who is in which group, so it may choose what is tested."""
    extremes = np.array([np.minimum(altered, cases), np.maximum(0, altered - baselines)])
    return fisher_exact(extremes, cases - extremes, altered - extremes, baselines - altered + extremes).min(axis=0)
