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
        StatedUnits | None, Help(EXPRESSION, "UNITS", "counts, umi, cpm, tpm, fpkm or array, if not as detected.")
    ]
    scale: Annotated[
        StatedScale | None,
        Help(EXPRESSION, "SCALE", "linear, log2, log10, ln or ct (qPCR cycle thresholds), if not as detected."),
    ]
    species: Annotated[
        Species | None,
        Help(EXPRESSION, "NAME", "human or mouse, if not as detected; of a xenograft, which genes to read."),
    ]
    orientation: Annotated[Orientation | None, Help(EXPRESSION, "SIDE", "genes-in-rows or samples-in-rows.")]
    platform: Annotated[
        str | Path | None,
        Help(EXPRESSION, "FILE", "Table of probes or transcripts and their genes, or a GPL accession."),
    ]
    gene_lengths: Annotated[
        str | Path | None, Help(EXPRESSION, "FILE", "Table, GTF or 'gencode', in place of the built-in gene lengths.")
    ]
    keep_ids: Annotated[bool, Help(EXPRESSION, None, "Match gene names as written, without updating old symbols.")]
    pool: Annotated[bool, Help(EXPRESSION, None, "Analyse samples together although they look like separate batches.")]
    single_cell: Annotated[bool | None, Help(_CELLS, None, "Whether the data are single cells, if not as detected.")]
    spots: Annotated[
        bool | None, Help(_CELLS, None, "Whether the data are spots of a tissue section, if not as detected.")
    ]
    layer: Annotated[
        str | None, Help(_CELLS, "NAME", "What to read of an .h5ad or .rds, such as raw, counts or SCT/data.")
    ]
    cdf: Annotated[str | Path | None, Help(_ARRAYS, "FILE", "The chip's definition, for RMA of CEL files.")]
    quantile: Annotated[bool | None, Help(_ARRAYS, None, "Whether RMA normalises quantiles, as it does by default.")]


class RowOptions(TypedDict, total=False):
    """How clinical rows find their samples, and which to keep."""

    id: Annotated[str | None, Help(CLINICAL, "COLUMN", "The column of identifiers, if it is not found.")]
    patient: Annotated[str | None, Help(CLINICAL, "COLUMN", "The column that links a patient's samples.")]
    where: Annotated[
        Sequence[str], Help(CLINICAL, "'C=V'", "Keep the samples that meet each condition, such as stage=II or age>60.")
    ]


class SampleOptions(InputOptions, RowOptions, total=False):
    """The options of every function that takes expression data."""

    pseudobulk: Annotated[Sequence[str], Help(_CELLS, "LIST", "Sum the cells that agree in these columns.")]


class OutcomeOptions(RowOptions, total=False):
    """The options of every function that takes an outcome."""

    time: Annotated[
        str | Sequence[str] | None,
        Help(SURVIVAL, "COLUMN", "Follow-up time; of several columns, the first that has a value."),
    ]
    event: Annotated[str | None, Help(SURVIVAL, "COLUMN", "Status at that time.")]
    start: Annotated[str | None, Help(SURVIVAL, "COLUMN", "The date from which time is counted, if times are dates.")]
    event_values: Annotated[Sequence[str], Help(SURVIVAL, "LIST", "The status values that are events, if ambiguous.")]
    time_unit: Annotated[str | None, Help(SURVIVAL, "UNIT", "The unit of time, if the table does not say.")]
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
            None, None, "Expression data: files, a folder, a GEO accession, an AnnData, or a DataFrame either way up."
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
        float | str | None, Help(SURVIVAL, "TIME", "Where the figure of the curves ends, such as 60 or 5y.")
    ]
    describe: Annotated[Sequence[str], Help(_MANUSCRIPT, "LIST", "Columns for Table 1, beside the covariates.")]
    rates_at: Annotated[
        Sequence[str], Help(_MANUSCRIPT, "LIST", "Times of the survival rates; by default 1y,3y,5y,10y if followed.")
    ]
    subgroups: Annotated[
        Sequence[str], Help(_MANUSCRIPT, "LIST", "Columns within whose levels the hazard ratio is fitted and compared.")
    ]
    colour_by: Annotated[str | None, Help("Figures", "COLUMN", "A column by which figures colour the samples.")]
    label_by: Annotated[str | None, Help("Figures", "COLUMN", "A column whose values label samples in figures.")]
    drop_shared: Annotated[
        bool, Help(CLINICAL, None, "Keep a patient who is in several cohorts in the first of them, and do not stop.")
    ]
    scores: Annotated[
        Sequence[str], Help("Scores", "LIST", "Further scores by name, or all the published ones; a column each.")
    ]
    sets: Annotated[
        Sequence[str],
        Help("Gene sets", "SETS", "GMT files, hallmark, set-erpr, emt, published, or a published score's name."),
    ]
    h5ad: Annotated[bool, Help("Output", None, "Also write scored.h5ad, a copy of the data with the scores in obs.")]
    seed: Annotated[int | None, Help(None, "N", "Seed of the random numbers; 0 by default.")]
    threads: Annotated[int | None, Help(_WORKERS, "N", "Threads of this machine to use; all its cores by default.")]
    scheduler: Annotated[str | None, Help(_WORKERS, "ADDRESS", "A Dask scheduler to run on instead.")]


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
