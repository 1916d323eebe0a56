"""A comparison of two groups as tables and words."""

from emtscope.contrast.compare import Comparison
from emtscope.contrast.design import Design
from emtscope.contrast.dna.alterations import Alterations, alteration_names
from emtscope.contrast.enrichment import LARGEST_SET, LOWEST_P, SMALLEST_SET, Enrichment
from emtscope.contrast.expression.coexpression import Coexpression
from emtscope.contrast.stroma import StromalDifference
from emtscope.core.citations import Citation, Cited
from emtscope.core.wording import all_of, count, listing, number, p_value, shorten
from emtscope.report.inputs import GENES
from emtscope.report.parts import SIGNIFICANT, Finding, Report, Section

_TESTS = {
    "edger": "edgeR's quasi-likelihood F-test",
    "voom": "limma-voom",
    "limma": "limma's moderated t-test",
    "limma-trend": "limma's moderated t-test with a variance trend",
}
_CHEN = Citation("Chen et al. 2016", "Chen Y, Lun ATL, Smyth GK. F1000Research 2016;5:1438.")
_ROBINSON = Citation("Robinson and Oshlack 2010", "Robinson MD, Oshlack A. Genome Biol 2010;11:R25.")
_LAW = Citation("Law et al. 2014", "Law CW, Chen Y, Shi W, Smyth GK. Genome Biol 2014;15:R29.")
_RITCHIE = Citation("Ritchie et al. 2015", "Ritchie ME, et al. Nucleic Acids Res 2015;43:e47.")
_SUBRAMANIAN = Citation("Subramanian et al. 2005", "Subramanian A, et al. Proc Natl Acad Sci USA 2005;102:15545.")
_KOROTKEVICH = Citation(
    "Korotkevich et al. 2021", "Korotkevich G, et al. Fast gene set enrichment analysis. bioRxiv 2021, 060012."
)


def comparison_report(result: Comparison) -> Report:
    """Present everything that was compared."""
    design, together = result.design, result.coexpression
    tables = {"genes": result.genes, "compared_samples": design.samples}
    findings, further = [_genes(result)], [_groups(design)]
    if result.stroma is not None:
        tables["stroma"] = result.stroma.groups.summary
        findings.append(_stroma(result.stroma, design))
    if result.gsea is not None:
        tables["gsea"] = result.gsea.table
        towards = (f"towards {shorten(design.case)}", f"towards {shorten(design.baseline)}")
        findings.append(_sets(result.gsea, towards)._replace(question="Which gene sets differ?", figure="gsea"))
    if result.mutations is not None:
        tables |= {"mutations": result.mutations.table, "mutation_burden": result.mutations.patients}
        answer = _alterations(result.mutations, "mutated gene", "non-silent mutations")
        findings.append(answer._replace(question="Do the groups differ in mutations?", figure="mutation_burden"))
    if result.copy_number is not None:
        tables |= {"copy_number": result.copy_number.table, "copy_number_burden": result.copy_number.patients}
        answer = _alterations(result.copy_number, "copy-number change", "changes in copy number")
        findings.append(answer._replace(question="Do they differ in copy number?", figure="copy_number_burden"))
    if together is not None:
        tables["coexpression"] = together.table
        findings.append(_coexpressed(together))
        if together.gsea is not None:
            tables["coexpression_gsea"] = together.gsea.table
            along = _sets(together.gsea, ("with it", "against it"))
            further.append(along._replace(headline=f"Along {shorten(together.gene)}: {along.headline}"))

    def sections() -> list[Section]:
        from emtscope.contrast.sections import comparison_sections

        return comparison_sections(result)

    compared = {
        "group": design.by,
        "case": design.case,
        "baseline": design.baseline,
        "sizes": design.sizes,
        "covariates": design.covariates,
        "paired": design.paired_by,
        "method": result.method,
    }
    record = {"seed": result.seed, "comparison": compared}
    return Report(tables, [*findings, *further], sections, _methods(result), record)


def _groups(design: Design) -> Finding:
    cases, baselines = design.sizes
    said = f"Compared {shorten(design.case)} (n = {cases:,}) against {shorten(design.baseline)} (n = {baselines:,})"
    return Finding(f"{said} in '{shorten(design.by)}'{_allowing(design)}.")


def _allowing(design: Design) -> str:
    paired = f", paired by {shorten(design.paired_by)}" if design.paired_by else ""
    return paired + (f", adjusted for {all_of(list(map(shorten, design.covariates)))}" if design.covariates else "")


def _genes(result: Comparison) -> Finding:
    genes, design = result.genes, result.design
    found, tested = genes[genes["q"] < SIGNIFICANT], count(genes["p"].count(), "tested gene")
    case, baseline = (
        f"{shorten(group, 30)} (n = {n:,})"
        for group, n in zip((design.case, design.baseline), design.sizes, strict=True)
    )
    question = f"Which genes differ between {case} and {baseline} of {shorten(design.by, 40)}?"
    test = f"The test is {_TESTS[result.method]}{_allowing(design)}."
    if found.empty:
        return Finding(f"No gene differs at q < 0.05, of {genes['p'].count():,} tested.", test, question, "volcano")
    sound, carried = found[found["outlier"] == ""], found[found["outlier"] != ""]
    sides = {design.case: sound["gene"][sound["log2fc"] > 0], design.baseline: sound["gene"][sound["log2fc"] < 0]}
    higher = [f"{len(names):,} higher in the {shorten(group, 30)} group" for group, names in sides.items()]
    headline = (
        f"Of {tested}, {count(len(found), 'differs', 'differ')} at q < 0.05: "
        f"{all_of(higher + [f'{len(carried):,} set aside as doubtful'] * bool(len(carried)))}."
    )
    detail = [f"Surest in {shorten(group)}: {listing(names[:8], 8)}." for group, names in sides.items() if len(names)]
    detail.append(f"{(sound['log2fc'].abs() >= 1).sum():,} differ twofold or more.")
    if len(carried):
        detail.append(
            "The genes that were set aside depend on a few extreme samples (the column 'outlier' of genes.tsv)."
        )
    detail += [test, "Any genes that were used to define the groups differ by construction."]
    return Finding(headline, " ".join(detail), question, "volcano")


def _stroma(found: StromalDifference, design: Design) -> Finding:
    richer = shorten(design.case if found.in_sds > 0 else design.baseline, 30)
    size = f"{abs(found.in_sds):.2f} standard deviations higher in the {richer} group ({p_value(found.p)})"
    if found.adjusted:
        headline = (
            "The comparison is adjusted for the stromal score, so it compares samples with similar amounts of stroma."
        )
    elif not found.differs:
        little = "differ little" if found.p < SIGNIFICANT else "show no clear difference"
        headline = f"The groups {little} in stroma: its score is {size}."
    else:
        halved = f", and adjusting for it would halve the fold change of {found.halved:.0%} of the differing genes"
        headline = f"The stromal score is {size}{halved * (found.halved >= 0)}."
    detail = (
        "The score is based on fibroblast genes. In cell lines it does not measure stroma, because mesenchymal cells "
        "express them too."
    )
    return Finding(headline, detail, "Could stroma explain the difference?", "stroma")


def _sets(found: Enrichment, directions: tuple[str, str]) -> Finding:
    table = found.table
    held, by_genes = table[table["supported"]], (table["q"] < SIGNIFICANT).sum()
    strongest = [
        f"{direction} is {shorten(top.set)} (ES {top.es:.2f})"
        for rows, direction in zip((held[held["es"] > 0], held[held["es"] < 0][::-1]), directions, strict=True)
        for top in rows.head(1).itertuples()
    ]
    headline = f"Of {count(len(table), 'gene set')}, {len(held) or 'none'} {'is' if len(held) < 2 else 'are'} supported"
    headline += f"; the strongest {', and '.join(strongest)}." if strongest else "."
    detail = [
        f"GSEA alone finds {by_genes or 'none'} at q < 0.05; a supported set also differs in its mean expression "
        "across the samples."
    ]
    if found.untested:
        sizes = f"under {SMALLEST_SET} or over {LARGEST_SET}"
        detail.append(f"Not tested, with {sizes} tested genes: {listing(found.untested, 3)}.")
    if len(rare := table["set"][table["nes"].isna()]):
        detail.append(
            f"For {listing(rare, 2)}, too few random sets had a score of the same sign to normalise by: there is no "
            "NES, and p is an upper bound."
        )
    return Finding(headline, " ".join(detail))


def _coexpressed(result: Coexpression) -> Finding:
    found = result.table[result.table["q"] < SIGNIFICANT]
    closest = [
        f"{shorten(row.gene)} (r = {row.r_within:.2f})" for row in found[found["r_within"] > 0].head(3).itertuples()
    ]
    return Finding(
        f"Within the groups, {shorten(result.gene)} correlates with {count(len(found), 'gene')} at q < 0.05"
        + (f"; most with {all_of(closest)}." if closest else "."),
        question=f"Which genes go with {shorten(result.gene)}?",
        figure="coexpression",
    )


def _alterations(found: Alterations, noun: str, burden: str) -> Finding:
    table, by_group = found.table, found.patients.groupby("group", observed=True)["burden"]
    nominal, held = table[table["p"] < SIGNIFICANT], table[table["q"] < SIGNIFICANT]
    tested, rare = table["tested"].sum(), (~table["tested"]).sum()
    if len(held):
        differ = count(len(held), "differs", "differ")
        verdict = f"Of {count(tested, noun)} tested, {differ} at q < 0.05 ({listing(alteration_names(held), 3)})"
    elif not tested:
        verdict = f"No {noun} is common enough to reach p < 0.05 in groups of this size"
    elif len(nominal):
        verdict = f"Of {count(tested, noun)} tested, {len(nominal):,} had p < 0.05, but none survives correction"
    else:
        verdict = f"No {noun} differs, even before correction, of {tested:,} tested"
    sizes = all_of([f"{n:,} {shorten(group)}" for group, n in by_group.size()[::-1].items()])
    medians = all_of([f"{number(n)} in {shorten(group)}" for group, n in by_group.median()[::-1].items()])
    left_out = f"; {found.unassayed:,} not assayed are left out" if found.unassayed else ""
    lowest = [
        f"{shorten(name)}, {row.case} of {row.case_assayed} against {row.baseline} of {row.baseline_assayed} "
        f"({p_value(row.p)}, q = {row.q:.2g})"
        for name, row in zip(alteration_names(nominal.head(3)), nominal.head(3).itertuples(), strict=True)
    ]
    detail = [f"The patients are {sizes}{left_out}."]
    detail += [f"Lowest p: {'; '.join(lowest)}."] * bool(lowest)
    detail += [f"Not tested, as too rare to reach p < 0.05: {count(rare, noun)}."] * bool(rare)
    return Finding(
        f"{verdict}; the median number of {burden} is {medians} ({p_value(found.burden_p)}).", " ".join(detail)
    )


def _test_of_genes(result: Comparison) -> Cited:
    test, ending = _TESTS[result.method], f"{_allowing(result.design)}. Q-values are Benjamini and Hochberg's."
    if result.method not in ("edger", "voom"):
        scaled = ", with each sample scaled by its median ratio to the others," * result.rescaled
        return Cited(f"Log2 expression{scaled} was compared by {test} ({_RITCHIE}){ending}", _RITCHIE)
    counts = (
        f"Genes with too few reads were dropped ({_CHEN}), depths were scaled by TMM ({_ROBINSON}), and counts were "
        f"compared by {test}"
    )
    if result.method == "edger":
        return Cited(f"{counts} (as implemented in edgepython){ending}", _CHEN, _ROBINSON)
    return Cited(f"{counts} ({_LAW}){ending}", _CHEN, _ROBINSON, _LAW)


def _methods(result: Comparison) -> list[str]:
    used = [GENES, _test_of_genes(result)]
    if (result.genes["outlier"] != "").any():
        used.append(
            "A gene was set aside if it lost over half of its log2 fold change without the most extreme 2.5% of each "
            "group's samples, and at least one."
        )
    if result.stroma is not None and not result.stroma.adjusted:
        used.append(
            "The mean log2 expression of fibroblast genes was compared by a t-test with the terms of that model."
        )
    if result.gsea is not None:
        gsea = (
            f"Sets of {SMALLEST_SET} to {LARGEST_SET} tested genes were scored by GSEA "
            f"({_SUBRAMANIAN}) along the log2 fold changes, in GSEApy, with p-values down to "
            f"{LOWEST_P:g} from random sets by the multilevel method ({_KOROTKEVICH}; seed "
            f"{result.seed}). A set was called supported if its mean log2 expression, less that of all genes, also "
            "differed in the same direction by a moderated t-test over the samples."
        )
        used.append(Cited(gsea, _SUBRAMANIAN, _KOROTKEVICH))
    if result.coexpression is not None:
        used.append("Co-expression is the partial Pearson correlation of log2 values, given the terms of that model.")
    if result.mutations is not None or result.copy_number is not None:
        used.append(
            "Non-silent mutations of each gene, and shallow or deep changes in copy number, count once for a patient. "
            "They were compared over assayed patients by two-sided Fisher's exact tests, and burdens by Mann-Whitney. "
            "Alterations too rare to reach p < 0.05 in any division of the patients were left out of the correction "
            "for multiple testing."
        )
    return used
