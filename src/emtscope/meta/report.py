"""A meta-analysis as words and figures."""

import pandas as pd

from emtscope.core.citations import Cited, paragraph
from emtscope.core.wording import all_of, count, estimate, interval, listing
from emtscope.meta.analysis import MetaAnalysis
from emtscope.meta.models import ALONE, BOTH, COVARIATES
from emtscope.outcomes.citations import COX_1972
from emtscope.outcomes.pooled.words import POOLING, agreement, is_clear, robustness, support, verdict
from emtscope.report.parts import SIGNIFICANT, Finding, Report, Section, Table
from emtscope.scores.stroma import STROMA

_MOST_FORESTS, _MOST_ROWS, _MOST_TOLD = 5, 20, 3


def meta_report(result: MetaAnalysis) -> Report:
    """Answer for the lead marker, then for the others."""
    marker, model = result.lead
    one, words = result.pooled.of(marker, model), result.words[marker]
    adjusted = "" if model == ALONE else f", {result.adjustments[model]}"
    question = f"Does {words.spoken} predict outcome{adjusted}?"
    first = Finding(verdict(one, words.when_high, words.per), support(one), question, "forest")
    others = _other_markers(result)
    findings = [first, *_beyond_stroma(result), *agreement(one), *robustness(one)]
    # Of many gene sets the best always looks good, so the count of discoveries comes first.
    findings = [*others, *findings] if result.chosen_by_p else [*findings, *others]
    tables = {**result.pooled.tables, "cohort_summary": result.cohorts}
    record = {"lead": {"marker": marker, "model": model}, "models": dict(result.adjustments)}
    return Report(tables, findings, lambda: _sections(result), _methods(result), record=record)


def _stroma_model(result: MetaAnalysis) -> str | None:
    """Give the model that adds stroma to the lead's, if it could be pooled."""
    (marker, model), summary = result.lead, result.pooled.summary
    wanted = {ALONE: STROMA, COVARIATES: BOTH}.get(model)
    return wanted if ((summary["marker"] == marker) & (summary["model"] == wanted)).any() else None


def _beyond_stroma(result: MetaAnalysis) -> list[Finding]:
    if (model := _stroma_model(result)) is None or f"({STROMA})" in result.lead[0]:
        return []
    before, after = result.pooled.of(*result.lead), result.pooled.of(result.lead[0], model)
    start = {
        (True, True): "No, it holds" if (before.pooled.hr > 1) == (after.pooled.hr > 1) else "Yes, it turns round",
        (True, False): "The interval then includes 1",
        (False, True): "Yes, the interval then excludes 1",
        (False, False): "No",
    }[is_clear(before), is_clear(after)]
    ratio, cohorts = estimate(*after.pooled[["hr", "lower", "upper", "p"]]), after.between.cohorts
    fewer = f", in {cohorts} cohorts" * int(cohorts != before.between.cohorts)
    headline = f"{start}: {result.adjustments[model]}, the pooled ratio is {ratio}{fewer}."
    detail = "Bulk tumours hold fibroblasts, which are mesenchymal by nature and may predict outcome themselves."
    return [Finding(headline, detail, "Does stroma change the answer?", "forest_stroma")]


def _same_model(result: MetaAnalysis) -> pd.DataFrame:
    summary = result.pooled.summary
    own = summary[summary["model"] == result.lead[1]]
    return own.assign(label=own["marker"].map(lambda marker: result.words[marker].label))


def _other_markers(result: MetaAnalysis) -> list[Finding]:
    rows = _same_model(result)
    if len(rows) < 2:
        return []
    if not result.chosen_by_p:
        rows = rows[rows["marker"] != result.lead[0]]
    clear, tested = rows[rows["q"] < SIGNIFICANT].sort_values("p"), count(len(_same_model(result)), "marker")
    shown = (clear if len(clear) else rows.sort_values("p")).head(_MOST_TOLD)
    told = "; ".join(f"{row.label} {interval(row.hr, row.lower, row.upper)}" for row in shown.itertuples())
    rate = f"at a false discovery rate of {SIGNIFICANT:.0%}"
    if len(clear):
        headline = f"{len(clear):,} of {len(rows):,} {rate}: {told}{', and more' * (len(clear) > len(shown))}."
    else:
        headline = f"None is shown to, {rate}{'; the nearest are' if len(rows) > len(shown) else ':'} {told}."
    question = f"Which {'' if result.chosen_by_p else 'other '}markers predict outcome?"
    return [Finding(headline, f"The rate is controlled over the {tested} of this model.", question, "markers")]


def _methods(result: MetaAnalysis) -> list[str]:
    cohorts = result.cohorts[result.cohorts["events"] > 0]
    models = [words for model, words in result.adjustments.items() if model in set(result.table["model"])]
    cox = Cited(
        f"Each of {count(len(cohorts), 'cohort')} ({listing(cohorts['cohort'], 40)}) was read and scored by itself, "
        "and searched for patients of the others by accession and by expression profile. In each, a Cox model "
        f"({COX_1972}; Efron's ties) was fitted to one tumour a patient, {'; '.join(models)}. The hazard ratio of a "
        "number is per standard deviation among the patients in that model, and EMT scores are signed so that high is "
        "mesenchymal.",
        COX_1972,
    )
    scores = [
        f"{label} ({'; '.join(map(str, works))})" if works else label for label, works in result.citations.items()
    ]
    works = (work for own in result.citations.values() for work in own)
    further = [
        Cited(f"EMT was scored by emtscope's default settings for {all_of(scores)}.", *works) if scores else "",
        "Gene sets were scored by GSVA." * result.of_sets,
        "The stromal score is the mean log2 expression of the fibroblast genes that a cohort has."
        * (result.adjustments.get(STROMA) == f"adjusted for {STROMA}" and STROMA in set(result.table["model"])),
        "The false discovery rate, q, is Benjamini and Hochberg's, over the markers of a model."
        * (len(result.words) > 1),
    ]
    return [paragraph(cox, *further), POOLING]


def _sections(result: MetaAnalysis) -> list[Section]:
    from emtscope.outcomes.pooled import figures

    (lead, model), pooled, rows = result.lead, result.pooled, _same_model(result)

    def words(marker: str, model: str) -> tuple[str, str]:
        return f"{result.words[marker].label}, {result.adjustments[model]}", result.words[marker].axis

    one = pooled.of(lead, model)
    pictures = [figures.by_cohort_picture(one, *words(lead, model))]
    if (with_stroma := _stroma_model(result)) is not None:
        adjusted = pooled.of(lead, with_stroma)
        pictures.append(figures.by_cohort_picture(adjusted, *words(lead, with_stroma), "forest_stroma"))
    if len(one.without) > 2:
        pictures.append(figures.leave_one_out_picture(one, *words(lead, model)))
    further = []
    if len(rows) > 1:
        shown = rows.nsmallest(_MOST_ROWS, "p").sort_index()
        which = f"The {len(shown)} markers with the smallest p" if len(shown) < len(rows) else "Each marker"
        caption = (
            f"{which}, {result.adjustments[model]}, pooled over the cohorts that have it. Ratios of numbers are per "
            "SD, and those of EMT scores point toward mesenchymal."
        )
        further.append(figures.markers_picture(shown, caption, "Pooled hazard ratio"))
        others = rows[rows["marker"] != lead].nsmallest(_MOST_FORESTS - 1, "p").sort_index()["marker"]
        for number, marker in enumerate(others, 2):
            further.append(
                figures.by_cohort_picture(pooled.of(marker, model), *words(marker, model), f"forest_{number}")
            )
    endpoints = all_of(result.cohorts["time"].dropna().unique().tolist()[:8])
    about = f"Pooling supposes that the cohorts' outcomes mean much the same. Their times are {endpoints}."
    return [
        Section("Hazard ratios", pictures=[*pictures, *further], tables=figures.pooled_tables(pooled)),
        Section(
            "The cohorts", [about], tables=[Table("Patients with an outcome.", result.cohorts, "cohort_summary.tsv")]
        ),
    ]
