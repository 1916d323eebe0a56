"""A comparison of two groups as tables and words."""

from emtscope.contrast.compare import Comparison
from emtscope.contrast.design import Design
from emtscope.contrast.dna.alterations import Alterations, alteration_names
from emtscope.contrast.enrichment import LARGEST_SET, LOWEST_P, SMALLEST_SET, Enrichment
from emtscope.contrast.expression.coexpression import Coexpression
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
    findings = [_groups(design), _genes(result)]
    if result.gsea is not None:
        tables["gsea"] = result.gsea.table
        towards = (f"towards {shorten(design.case)}", f"towards {shorten(design.baseline)}")
        findings.append(_sets(result.gsea, "Gene sets", towards))
    if together is not None:
        tables["coexpression"] = together.table
        findings.append(_coexpressed(together))
        if together.gsea is not None:
            tables["coexpression_gsea"] = together.gsea.table
            findings.append(
                _sets(together.gsea, f"Gene sets along {shorten(together.gene)}", ("with it", "against it"))
            )
    if result.mutations is not None:
        tables |= {"mutations": result.mutations.table, "mutation_burden": result.mutations.patients}
        findings += _alterations(result.mutations, "Mutations", "mutated gene", "non-silent mutations")
    if result.copy_number is not None:
        tables |= {"copy_number": result.copy_number.table, "copy_number_burden": result.copy_number.patients}
        findings += _alterations(result.copy_number, "Copy number", "change", "changes in copy number")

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
    return Report(tables, findings, sections, _methods(result), record={"seed": result.seed, "comparison": compared})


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
    if found.empty:
        return Finding(f"No gene differs at q < 0.05 by {_TESTS[result.method]}, of {genes['p'].count():,} tested.")
    sound, carried = found[found["outlier"] == ""], found[found["outlier"] != ""]
    sides = {design.case: sound["gene"][sound["log2fc"] > 0], design.baseline: sound["gene"][sound["log2fc"] < 0]}
    headline = (
        f"Of {tested}, {count(len(found), 'differs', 'differ')} at q < 0.05 by {_TESTS[result.method]}: "
        + " and ".join(f"{len(names):,} higher in {shorten(group)}" for group, names in sides.items())
        + f"; {(sound['log2fc'].abs() >= 1).sum():,} of them twofold or more."
    )
    if len(carried):
        headline += (
            f" Set aside: {count(len(carried), 'gene')} whose difference rests on a few extreme samples (the column "
            "'outlier' of genes.tsv)."
        )
    surest = [f"Surest in {shorten(group)}: {listing(names[:8], 8)}." for group, names in sides.items() if len(names)]
    return Finding(headline, " ".join([*surest, "Genes that were used to define the groups differ by construction."]))


def _sets(found: Enrichment, topic: str, directions: tuple[str, str]) -> Finding:
    table = found.table
    held, by_genes = table[table["supported"]], (table["q"] < SIGNIFICANT).sum()
    headline = f"{topic}: GSEA finds {by_genes or 'none'} of {len(table):,} at q < 0.05"
    headline += f", and a test over the samples supports {len(held) or 'none'} of them." if by_genes else "."
    for rows, direction in zip((held[held["es"] > 0], held[held["es"] < 0][::-1]), directions, strict=True):
        for top in rows.head(1).itertuples():
            headline += f" Strongest {direction}: {shorten(top.set)} (ES {top.es:.2f})."
    detail = []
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
        + (f"; most with {all_of(closest)}." if closest else ".")
    )


def _alterations(found: Alterations, topic: str, noun: str, burden: str) -> list[Finding]:
    table, by_group = found.table, found.patients.groupby("group", observed=True)["burden"]
    nominal, held = table[table["p"] < SIGNIFICANT], table[table["q"] < SIGNIFICANT]
    tested = count(table["p"].count(), noun)
    if len(held):
        verdict = (
            f"of {tested}, {count(len(held), 'differs', 'differ')} at q < 0.05 ({listing(alteration_names(held), 3)})"
        )
    elif len(nominal) == 1:
        verdict = f"the one nominally different {noun} (p < 0.05, of {len(table):,}) does not survive correction"
    elif len(nominal):
        verdict = f"none of the {count(len(nominal), f'nominally different {noun}')} (p < 0.05, of {len(table):,}) "
        verdict += "survives correction"
    else:
        verdict = f"no {noun} differs, even before correction, of {table['p'].count():,} tested"
    sizes = all_of([f"{n:,} {shorten(group)}" for group, n in by_group.size()[::-1].items()])
    medians = all_of([f"{number(n)} in {shorten(group)}" for group, n in by_group.median()[::-1].items()])
    left_out = f"; {found.unassayed:,} not assayed are left out" if found.unassayed else ""
    lowest = [
        f"{shorten(name)}, {row.case} of {row.case_assayed} against {row.baseline} of {row.baseline_assayed} "
        f"({p_value(row.p)}, q = {row.q:.2g})"
        for name, row in zip(alteration_names(nominal.head(3)), nominal.head(3).itertuples(), strict=True)
    ]
    return [
        Finding(
            f"{topic}, in {sizes} patients{left_out}: {verdict}.", f"Lowest p: {'; '.join(lowest)}." if lowest else ""
        ),
        Finding(f"The median number of {burden} is {medians} ({p_value(found.burden_p)})."),
    ]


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
            "They were compared over assayed patients by two-sided Fisher's exact tests, and burdens by Mann-Whitney."
        )
    return used
