"""The figures and tables of a comparison of two groups."""

from emtscope.contrast.compare import Comparison
from emtscope.contrast.dna.alterations import Alterations
from emtscope.contrast.dna.figures import burden, oncoprint, oncoprint_rows
from emtscope.contrast.enrichment import Enrichment
from emtscope.contrast.figures import coexpressed_genes, enriched_sets, enrichment, volcano
from emtscope.core.wording import shorten
from emtscope.outcomes.figures.groups import by_group
from emtscope.report.parts import Picture, Section, Table, panel
from emtscope.scores.stroma import STROMA

_MOST_BARS = 24
_WHY_TWO_TESTS = (
    "GSEA treats genes as independent, but those of a set are correlated, so it finds sets even between random "
    "groups. A set is supported only if its mean expression also differs across the samples (q_samples), in the same "
    "direction."
)


def comparison_sections(result: Comparison) -> list[Section]:
    """Give a section for each part that ran."""
    design, together = result.design, result.coexpression
    caption = "Each tested gene; those in colour have q < 0.05."
    sections = [
        Section(
            "Genes",
            pictures=[Picture("volcano", caption, [panel(volcano, result)], (4.8, 3.6))],
            tables=[
                Table(
                    f"Tests of each gene; log2fc is positive if higher in {shorten(design.case)}. "
                    "Do not rely on a gene that has an outlier.",
                    result.genes.loc[:, :"outlier"],
                    "genes.tsv",
                ),
                Table("The samples, and why any was left out.", design.samples, "compared_samples.tsv"),
            ],
        )
    ]
    if result.stroma is not None:
        caption = (
            "The stromal score, the mean log2 expression of fibroblast genes. Boxes give the median and quartiles."
        )
        picture = Picture("stroma", caption, [panel(by_group, result.stroma.groups, STROMA)], (4.0, 1.3))
        sections.append(
            Section(
                "Stroma",
                pictures=[picture],
                tables=[Table("The stromal score in each group.", result.stroma.groups.summary, "stroma.tsv")],
            )
        )
    if result.gsea is not None:
        sections.append(_sets_section(result.gsea, "Gene sets", "gsea", (design.baseline, design.case)))
    if together is not None:
        gene = shorten(together.gene, 20)
        caption = f"The genes most correlated with {gene}, once the groups, covariates and pairs are allowed for."
        picture = Picture("coexpression", caption, [panel(coexpressed_genes, together)], (3.6, 3.8))
        table = Table("Correlations; p and q test r_within.", together.table, "coexpression.tsv")
        sections.append(Section(f"Co-expression with {gene}", pictures=[picture], tables=[table]))
        if together.gsea is not None:
            sides = (f"low {gene}", f"high {gene}")
            sections.append(_sets_section(together.gsea, f"Gene sets along {gene}", "coexpression_gsea", sides))
    if result.mutations is not None:
        shown = "Up to 50 genes: those with q < 0.05, from the lowest p up, then those most often mutated."
        sections.append(_alterations_section(result, result.mutations, "Mutations", "mutation", "mutations", shown))
    if result.copy_number is not None:
        shown = "The changes in copy number with the lowest p."
        sections.append(
            _alterations_section(result, result.copy_number, "Copy number", "copy_number", "copy_number", shown)
        )
    return sections


def _sets_section(found: Enrichment, title: str, file: str, sides: tuple[str, str]) -> Section:
    table = found.table
    up, down = table["set"][table["es"] > 0], table["set"][table["es"] < 0][::-1]
    extremes = [*up[: 3 - min(len(down), 1)], *down[: 3 - min(len(up), 2)]]
    bars = panel(enriched_sets, found, sides=sides, most=_MOST_BARS)
    pictures = [
        Picture(
            file,
            "The supported sets with the largest enrichment scores, then any others.",
            [bars],
            (3.6, 0.3 + 0.16 * min(len(table), _MOST_BARS)),
        ),
        Picture(
            f"{file}_curves",
            "The sets with the most extreme enrichment scores (ES). Ticks mark their genes.",
            [panel(enrichment, found, name, sides=sides) for name in extremes or table["set"][:1]],
            (2.2, 1.9),
        ),
    ]
    caption = "Each set, from the highest enrichment score down; the file adds the leading-edge genes."
    return Section(
        title, [_WHY_TWO_TESTS], pictures, [Table(caption, table.drop(columns="leading_edge"), f"{file}.tsv")]
    )


def _alterations_section(
    result: Comparison, found: Alterations, title: str, stem: str, file: str, shown: str
) -> Section:
    pictures = [Picture(f"{stem}_burden", "Each assayed patient's burden.", [panel(burden, found)], (4.0, 1.3))]
    if rows := len(oncoprint_rows(found)):
        caption = (
            f"{shown} A column is an assayed patient. Bars give each patient's burden and each row's frequency in the "
            "groups. * p < 0.05 before correction; ** q < 0.05."
        )
        size = (7.0, 0.135 * (rows + 8))
        pictures.insert(0, Picture(f"{stem}_oncoprint", caption, [panel(oncoprint, found)], size))
    case, baseline = shorten(result.design.case), shorten(result.design.baseline)
    tables = [
        Table(f"Altered and assayed patients of {case} (case) and {baseline} (baseline).", found.table, f"{file}.tsv"),
        Table("Each assayed patient's burden.", found.patients, f"{stem}_burden.tsv"),
    ]
    return Section(title, pictures=pictures, tables=tables)
