"""Colorectal subtypes as tables, words and figures."""

from emtscope.core.citations import Citation, Cited
from emtscope.core.wording import all_of, count, listing, number, p_value, shorten
from emtscope.report.inputs import GENES
from emtscope.report.parts import SIGNIFICANT, Finding, Picture, Report, Section, Table, panel
from emtscope.subtypes import cms
from emtscope.subtypes.by_group import SubtypesByGroup
from emtscope.subtypes.classify import Subtypes

_GUINNEY = Citation(
    "Guinney et al. 2015",
    "Guinney J, et al. The consensus molecular subtypes of colorectal cancer. Nat Med 2015;21:1350.",
)
_MEANING = (
    "CMS1 is the immune and microsatellite-unstable subtype, CMS2 the canonical, CMS3 the metabolic and CMS4 the "
    "mesenchymal. They are defined for colorectal cancer only."
)
_NOT_THE_ASSAY = "It is a research score, not the commercial Oncotype DX assay, whose scale and cut-offs do not apply."
_QUESTION = "Which consensus molecular subtypes (CMS) are the tumours?"
_LABELS = {"cms": "CMS", "oncotype_like": "The Oncotype DX-like score", "oncotype_like_b": "Form B of the score"}


def subtypes_report(result: Subtypes) -> Report:
    """Present the calls and scores, and their differences between groups."""
    tables, findings, groups = {"subtypes": result.table.reset_index()}, [], result.groups
    if "cms" not in result.unavailable:
        findings.append(_calls(result))
    if (scores := result.table["oncotype_like"]).count():
        spread = f"has a median of {number(scores.median())}, from {number(scores.min())} to {number(scores.max())}"
        spread = spread if scores.nunique() > 1 else f"is {number(scores.median())}"
        told = f"It {spread}, as a research score to which the commercial assay's cut-offs do not apply."
        findings.append(Finding(told, "", "What is the Oncotype DX-like score?", "oncotype_like"))
    for name, why in result.unavailable.items():
        findings.append(Finding(f"{_LABELS[name]} is not available: {why}.", question=_QUESTION * (name == "cms")))
    if groups is not None:
        tables |= {"subtype_groups": groups.counts, "subtype_tests": groups.tests}
        findings += _differences(groups)
    how = {"centring": result.centring, "centred_on": result.centred_on, "genes": result.genes[0]}
    record = {"seed": result.seed, "subtypes": how}
    return Report(tables, findings, lambda: _sections(result), _methods(result), record=record)


def _calls(result: Subtypes) -> Finding:
    calls = result.table.dropna(subset="cms_nearest")["cms"]
    called = all_of([f"{n:,} {name}" for name, n in calls.value_counts(sort=False).items() if n]) or "none called"
    told = f"CMS of {count(len(calls), 'tumour')}: {called}; the predictor abstains on {calls.isna().sum() or 'none'}"
    if len(calls) == 1:
        name, nearest = shorten(calls.index[0]), result.table["cms_nearest"].dropna().iloc[0]
        told = f"{name} is {nearest}" if calls.count() else f"The predictor abstains on {name}; {nearest} is nearest"
    alone = f" Each tumour was classified alone, against the mean of {result.centred_on:,} colon cancers of TCGA."
    unlike = (
        f"; not subtyped, because they do not resemble the reference colon cancers: {count(result.unlike, 'sample')}"
    )
    return Finding(
        f"{told}{unlike * bool(result.unlike)}.",
        "The data hold {:,} of the centroids' {:,} genes.".format(*result.genes)
        + alone * (result.centring == "reference")
        + (f" Normal tissue ({count(result.normal, 'sample')}) is not subtyped." if result.normal else ""),
        _QUESTION,
        "cms",
    )


def _differences(groups: SubtypesByGroup) -> list[Finding]:
    findings, by = [], shorten(groups.by)
    for column, tests in groups.tests.dropna(subset="p").groupby("column", sort=False):
        overall = tests.iloc[0]
        verdict = "differ" if overall["p"] < SIGNIFICANT else "do not clearly differ"
        test = f"{overall['test']}, {p_value(overall['p'])}"
        if column == "oncotype_like":
            medians = groups.values.groupby("group", observed=True)[column].median()
            told = listing((f"{number(median)} in {shorten(name, 30)}" for name, median in medians.items()), 6)
            told = f"Oncotype DX-like scores {verdict} by '{by}' ({test}); medians are {told}."
            findings.append(Finding(told, question=f"Does that score differ by {by}?"))
            continue
        headline = f"{'Called' if column == 'cms' else 'Nearest'} subtypes {verdict} by '{by}' ({test})"
        for row in tests[tests["p_holm"] < SIGNIFICANT].nsmallest(1, "p").itertuples():
            cells = groups.counts[(groups.counts["column"] == column) & (groups.counts["subtype"] == row.subtype)]
            most, least = (
                f"{cell['n']:,} of {cell['total']:,} in {shorten(cell['group'], 30)}"
                for cell in (cells.loc[cells["share"].idxmax()], cells.loc[cells["share"].idxmin()])
            )
            headline += f", most clearly {row.subtype}: {most} against {least} ({p_value(row.p)})"
        findings.append(Finding(f"{headline}.", question=f"Do the subtypes differ by {by}?" * (column == "cms")))
    return findings


def _sections(result: Subtypes) -> list[Section]:
    from emtscope.subtypes.figures import oncotype_scores, subtype_shares

    groups, sections = result.groups, []
    rows = 1 if groups is None else groups.values["group"].nunique()
    tables = [Table("Each sample.", result.table.loc[:, :"note"].reset_index(), "subtypes.tsv")]
    if groups is not None:
        tables += [
            Table("Subtypes in each group.", groups.counts, "subtype_groups.tsv"),
            Table("Tests of all subtypes, and of each against the rest.", groups.tests, "subtype_tests.tsv"),
        ]
    shown = {"cms": "Called subtypes.", "cms_nearest": "Nearest subtypes, also where the predictor abstains."}
    pictures = [
        Picture(column, caption, [panel(subtype_shares, result, column=column)], (4.8, 0.1 + 0.38 * rows))
        for column, caption in shown.items()
        if result.table["cms_nearest"].count()
    ]
    sections.append(Section("Consensus molecular subtypes", [_MEANING], pictures, tables))
    if result.table["oncotype_like"].count():
        caption = "Form A of the score. Boxes give the median and quartiles."
        size = (4.0, 0.5 + 0.36 * (4 if groups is None else rows))
        picture = Picture("oncotype_like", caption, [panel(oncotype_scores, result)], size)
        sections.append(Section("Oncotype DX-like score", [_NOT_THE_ASSAY], [picture]))
    return sections


def _methods(result: Subtypes) -> list[str]:
    centring = {
        "reference": ", after scaling each sample to the mean expression of the TCGA Research Network's "
        f"{result.centred_on} colon cancers (TCGA-COAD), with a trend in gene length, and subtracting that mean",
        "cohort": f", after centring each gene on {count(result.centred_on, 'tumour')}",
    }.get(result.centring, "")
    calls = (
        f"Consensus molecular subtypes were called by the single-sample predictor of {_GUINNEY}, from Pearson "
        f"correlations of log2 expression with the centroids over {result.genes[0]:,} genes{centring}; a call needs a "
        f"correlation of {cms.LEAST_CORRELATION} and a lead of {cms.LEAST_LEAD}."
    )
    used = [
        GENES,
        *[Cited(calls, _GUINNEY)] * ("cms" not in result.unavailable),
        "The Oncotype DX-like score is 0.15 S - 0.30 C + 0.15 G, where S is the mean log2 expression of BGN, FAP and "
        "INHBA, C that of MKI67, MYC and MYBL2, and G that of GADD45B; the weights are from secondary sources.",
    ]
    if result.groups is not None and len(result.groups.tests):
        used.append(
            "Subtypes were compared across groups by Fisher's exact test for 2 x 2 tables, and otherwise by Pearson's "
            f"statistic against random tables with the same margins (seed {result.seed}), with Holm's correction over "
            "the four subtypes; tumours without a call stay in the totals. Scores were compared by rank tests."
        )
    return used
