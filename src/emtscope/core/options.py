"""The options that several functions share, declared once for their signatures, docstrings and commands."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, NamedTuple, TypedDict, get_args, get_type_hints

from emtscope.core.choices import Orientation, Repeats, Species, StatedScale, StatedUnits

GIVEN = "given"
"""The evidence for a conclusion that the user stated."""
EXPRESSION, CLINICAL, SURVIVAL = "Expression data", "Clinical data", "Survival"
_CELLS, _ARRAYS, _WORKERS, _MANUSCRIPT = "Single cells", "Raw arrays", "Workers", "Tables for a manuscript"


class Help(NamedTuple):
    """What an option means, under which heading a command's help lists it, and what that calls its value."""

    heading: str | None
    metavar: str | None
    text: str


class InputOptions(TypedDict, total=False):
    """What users may state about expression data in place of what would be detected."""

    units: Annotated[
        StatedUnits | None, Help(EXPRESSION, "UNITS", "counts, umi, cpm, tpm, fpkm or array. Detected by default.")
    ]
    scale: Annotated[
        StatedScale | None,
        Help(EXPRESSION, "SCALE", "linear, log2, log10, ln or ct (qPCR cycle thresholds). Detected by default."),
    ]
    species: Annotated[
        Species | None,
        Help(EXPRESSION, "NAME", "human or mouse. Detected by default; for a xenograft, the genes to read."),
    ]
    orientation: Annotated[
        Orientation | None, Help(EXPRESSION, "SIDE", "genes-in-rows or samples-in-rows. Detected by default.")
    ]
    platform: Annotated[
        str | Path | None,
        Help(EXPRESSION, "FILE", "Table of probes or transcripts and their genes, or a GPL accession."),
    ]
    gene_lengths: Annotated[
        str | Path | None,
        Help(EXPRESSION, "FILE", "Gene lengths to use instead of the built-in ones: a table, GTF or 'gencode'."),
    ]
    keep_ids: Annotated[bool, Help(EXPRESSION, None, "Match gene names as written, without updating old symbols.")]
    pool: Annotated[bool, Help(EXPRESSION, None, "Analyse samples together although they look like separate batches.")]
    single_cell: Annotated[
        bool | None, Help(_CELLS, None, "Read the data as single cells, or as bulk. Detected by default.")
    ]
    spots: Annotated[
        bool | None, Help(_CELLS, None, "Read the data as spots of a tissue section. Detected by default.")
    ]
    layer: Annotated[
        str | None, Help(_CELLS, "NAME", "Layer of an .h5ad or .rds to read, such as raw, counts or SCT/data.")
    ]
    cdf: Annotated[
        str | Path | None, Help(_ARRAYS, "FILE", "Chip definition file (CDF), needed to normalise CEL files.")
    ]
    quantile: Annotated[bool | None, Help(_ARRAYS, None, "Use quantile normalisation in RMA (the default).")]


class RowOptions(TypedDict, total=False):
    """How clinical rows find their samples, and which to keep."""

    id: Annotated[str | None, Help(CLINICAL, "COLUMN", "Column that matches rows to samples. Detected by default.")]
    patient: Annotated[
        str | None, Help(CLINICAL, "COLUMN", "Column of patient identifiers, if a patient has several rows.")
    ]
    where: Annotated[
        Sequence[str],
        Help(CLINICAL, "'C=V'", "Keep only the samples that meet a condition, such as 'stage=II' or 'age>60'."),
    ]


class SampleOptions(InputOptions, RowOptions, total=False):
    """The options of every function that takes expression data."""

    pseudobulk: Annotated[
        Sequence[str], Help(_CELLS, "LIST", "Sum cells into one bulk sample for each combination of these columns.")
    ]


class OutcomeOptions(RowOptions, total=False):
    """The options of every function that takes an outcome."""

    time: Annotated[
        str | Sequence[str] | None,
        Help(SURVIVAL, "COLUMN", "Column of follow-up time. If you list several, the first with a value is used."),
    ]
    event: Annotated[
        str | None, Help(SURVIVAL, "COLUMN", "Column that says whether the patient had the event or was censored.")
    ]
    start: Annotated[
        str | None, Help(SURVIVAL, "COLUMN", "Column with the start of follow-up, if the times are dates or ages.")
    ]
    event_values: Annotated[
        Sequence[str], Help(SURVIVAL, "LIST", "Status values that mean an event; all others count as censored.")
    ]
    time_unit: Annotated[
        str | None, Help(SURVIVAL, "UNIT", "Unit of time, such as days or months, if the table does not say.")
    ]
    repeats: Annotated[
        Repeats,
        Help(SURVIVAL, None, "If a patient has several tumours: stop (the default), or keep the first by name."),
    ]


class SampleOutcomeOptions(SampleOptions, OutcomeOptions, total=False):
    """Both sets, for functions that take expression data and an outcome."""


class _NamedOptions(TypedDict):
    """Options that a function names in its own signature, but need not describe."""

    data: Annotated[
        object,
        Help(
            None,
            None,
            "Expression data: files, a folder, a GEO accession, an AnnData, or a DataFrame with genes in rows or "
            "columns.",
        ),
    ]
    clinical: Annotated[
        Sequence[Path],
        Help(CLINICAL, "FILE", "One or more tables of clinical data, joined to the samples by identifier."),
    ]
    covariates: Annotated[
        Sequence[str], Help(SURVIVAL, "LIST", "Columns to adjust for; also factor(C), log(C), sd(C), median(C), A:B.")
    ]
    max_time: Annotated[
        float | str | None, Help(SURVIVAL, "TIME", "Time at which the survival figure ends, such as 60 or 5y.")
    ]
    describe: Annotated[
        Sequence[str], Help(_MANUSCRIPT, "LIST", "Columns to describe in Table 1, in addition to the covariates.")
    ]
    rates_at: Annotated[
        Sequence[str], Help(_MANUSCRIPT, "LIST", "Times at which to give survival rates; 1y,3y,5y,10y by default.")
    ]
    subgroups: Annotated[
        Sequence[str], Help(_MANUSCRIPT, "LIST", "Columns that define subgroups, whose hazard ratios are compared.")
    ]
    colour_by: Annotated[str | None, Help("Figures", "COLUMN", "Column by which to colour the samples in figures.")]
    label_by: Annotated[str | None, Help("Figures", "COLUMN", "Column with which to label the samples in figures.")]
    drop_shared: Annotated[
        bool, Help(CLINICAL, None, "If a patient is in several cohorts, use only the first instead of stopping.")
    ]
    scores: Annotated[
        Sequence[str], Help("Scores", "LIST", "More scores to compute, by name, or 'all' the published ones.")
    ]
    sets: Annotated[
        Sequence[str],
        Help("Gene sets", "SETS", "Gene sets: GMT files, hallmark, set-erpr, emt, published, or a score's name."),
    ]
    h5ad: Annotated[bool, Help("Output", None, "Also write scored.h5ad, a copy of the data with the scores in obs.")]
    seed: Annotated[int | None, Help(None, "N", "Seed of the random numbers; 0 by default.")]
    threads: Annotated[int | None, Help(_WORKERS, "N", "Number of threads to use; all cores by default.")]
    scheduler: Annotated[str | None, Help(_WORKERS, "ADDRESS", "Address of a Dask scheduler, to run on a cluster.")]


SHARED: Mapping[str, tuple[object, Help]] = {
    name: get_args(hint)
    for group in (SampleOutcomeOptions, _NamedOptions)
    for name, hint in get_type_hints(group, include_extras=True).items()
}
"""The type and help of every shared option."""


def stated_in(options: InputOptions) -> dict[str, str | bool]:
    """Give the options that say something about the values or the genes, in a form that can be stored."""
    names = ("units", "scale", "species", "platform", "keep_ids", "gene_lengths", "pool")
    stated = {name: value for name in names if (value := options.get(name))}
    stated |= {name: bool(value) for name in ("single_cell", "spots") if (value := options.get(name)) is not None}
    return {name: value if isinstance(value, bool) else str(value) for name, value in stated.items()}
