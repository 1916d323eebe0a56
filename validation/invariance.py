"""What must not move a result: every method under its defaults, on real cohorts that are changed as users change them.

A new method is one more entry of METHODS. tests/test_invariance.py holds a part of one cohort to the same bounds.
"""

import os
import warnings
from collections.abc import Callable, Iterator
from functools import cache, cached_property, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from page import table_of

import emtscope

FILES = {
    "colon": "colorectal/tcga_coad_counts.tsv.gz",
    "breast": "breast/tcga_brca_counts.tsv.gz",
    "lines": "calibration/breast_lines_counts.tsv.gz",
}
OUTCOME = {"time": "pfi_days", "event": "pfi_event"}
SIZE = 100
Values = pd.Series | pd.DataFrame


class Cohort:
    """The first ``size`` samples of a data set. Models are fitted to the colon tumours that are left."""

    def __init__(self, folder: Path, name: str, size: int) -> None:
        def read(file: str) -> pd.DataFrame:
            return pd.read_csv(folder / file, sep="\t", index_col=0)

        self.name, self.folder, self.sets = name, folder, folder / "gene-sets/h.all.v7.0.symbols.gmt"
        counts, lengths = read(FILES[name]), read("colorectal/tcga_coad_genes.tsv.gz")["length"]
        counts, self.clinical = counts[counts.index.isin(lengths.index)], read("colorectal/tcga_coad_samples.tsv")
        normal = counts.columns.isin(self.clinical.query("tissue == 'normal'").index)
        self.normal, self.counts, self.rest = counts.loc[:, normal], *split(counts.loc[:, ~normal], size)
        self.lengths = lengths[counts.index]

    @cached_property
    def atlas(self) -> object:
        tumours = self.rest.iloc[:, : 2 * SIZE]
        return emtscope.fit_atlas(tumours, clinical=self.clinical, labels=["cms_consortium"])

    @cached_property
    def model(self) -> object:
        state = pd.qcut(emtscope.score(self.rest).table["ks_tumour"], 3, ["E", "E/M", "M"]).rename("state")
        candidates = ["CDH1", "CLDN7", "EPCAM", "FN1", "SNAI2", "VIM", "ZEB1", "VIM/CDH1"]
        return emtscope.train_model(self.rest, state, label="state", candidates=candidates, nested=False).model

    @cached_property
    def signature(self) -> object:
        return emtscope.fit_pairs(
            self.rest, self.clinical, stage="stage", **OUTCOME, genes=self.folder / "colorectal/emt_genes.tsv",
            adjust="none", screen_p=1e-4, cv_repeats=0, shuffles=0,
        ).signature  # fmt: skip


def split(table: pd.DataFrame, size: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    return table.iloc[:, :size], table.iloc[:, size:]


class Input(NamedTuple):
    """What a user hands to a method."""

    values: pd.DataFrame
    clinical: pd.DataFrame


# ---- The changes. Each gives the inputs to set against the plain counts.


def thinned(c: Cohort) -> Iterator[Input]:
    """Half the reads are dropped from half the samples; in the colon, from one of the groups that are compared."""
    half = c.clinical["side"][c.counts.columns] == "right" if c.name == "colon" else np.arange(c.counts.shape[1]) % 2
    kept = np.random.default_rng(0).binomial(c.counts, np.where(half, 0.5, 1))
    yield Input(pd.DataFrame(kept, c.counts.index, c.counts.columns), c.clinical)


def per_million(values: pd.DataFrame) -> pd.DataFrame:
    return values / values.sum() * 1e6


def other_units(c: Cohort) -> Iterator[Input]:
    """The counts are given as CPM or TPM, and all three as log2(x + 1)."""
    cpm, tpm = per_million(c.counts), per_million(c.counts.div(c.lengths, axis=0))
    for values in (np.log2(tpm + 1), cpm, tpm, np.log2(cpm + 1), np.log2(c.counts + 1)):
        yield Input(values.round(5), c.clinical)


def expressed_genes(c: Cohort) -> Iterator[Input]:
    """Only the genes over 1 CPM in half the samples are kept."""
    yield Input(c.counts[(per_million(c.counts) > 1).mean(axis=1) >= 0.5], c.clinical)


def top_genes(c: Cohort) -> Iterator[Input]:
    """Only the 10,000 or 6,000 most expressed genes are kept, or the 5,000 most variable."""
    mean, variance = c.counts.mean(axis=1), np.log2(per_million(c.counts) + 1).var(axis=1)
    for genes in (mean.nlargest(10_000), mean.nlargest(6000), variance.nlargest(5000)):
        yield Input(c.counts[c.counts.index.isin(genes.index)], c.clinical)


def alone(c: Cohort) -> Iterator[Input]:
    """Eight samples are each given by themselves."""
    for sample in c.counts.columns[:: c.counts.shape[1] // 8][:8]:
        yield Input(c.counts[[sample]], c.clinical)


def with_normal_tissue(c: Cohort) -> Iterator[Input]:
    """41 samples of normal colon are added."""
    if c.name == "colon":
        yield Input(c.counts.join(c.normal), c.clinical)


def repeated_rows(c: Cohort) -> Iterator[Input]:
    """Rows of the clinical table are repeated up to three times."""
    if c.name == "colon":
        yield Input(c.counts, pd.concat([c.clinical, c.clinical[::2], c.clinical[::3]]))


class Change(NamedTuple):
    """A way to change the input, and how far that may move a number, or what share of calls it may change."""

    title: str
    inputs: Callable[[Cohort], Iterator[Input]]
    most_moved: float
    """In standard deviations. 0.3 leaves a correlation of 0.95."""
    most_changed: float
    may_withhold: bool = False
    rescales: bool = False


DEPTH = Change("Half the depth", thinned, 0.2, 0.05)
UNITS = Change("Other units", other_units, 0.02, 0.01)
EXPRESSED = Change("Expressed genes only", expressed_genes, 0.3, 0.1, may_withhold=True, rescales=True)
TOP = Change("Top genes only", top_genes, 0.3, 0.1, may_withhold=True, rescales=True)
ALONE = Change("One sample alone", alone, 0.001, 0, may_withhold=True)
NORMAL = Change("Normal tissue added", with_normal_tissue, 0.001, 0)
ROWS = Change("Repeated rows", repeated_rows, 0.001, 0)
CHANGES = (DEPTH, UNITS, EXPRESSED, TOP, ALONE, NORMAL, ROWS)


# ---- How far a result moved.


def moved(before: Values, after: Values, change: Change, quantile: float = 1) -> float:
    """The root mean square of the change, in standard deviations of the cohort; of several columns, a quantile."""
    return pd.Series(np.sqrt(((after - before) ** 2).mean()) / before.std()).quantile(quantile).item()


def relative(before: Values, after: Values, change: Change, quantile: float = 1) -> float:
    """The same for a score whose origin and unit depend on the genes, and mean nothing by themselves."""
    if change.rescales:
        before, after = ((values - values.mean()) / values.std() for values in (before, after))
    return moved(before, after, change, quantile)


def in_errors(before: Values, after: Values, change: Change) -> float:
    """The largest change of estimates that are in units of their standard errors."""
    return float((after - before).abs().max())


def changed(before: Values, after: Values, change: Change) -> float:
    """The share of calls that became another call."""
    both = pd.concat([before, after], axis=1, join="inner").dropna().astype(str)
    return float((both.iloc[:, 0] != both.iloc[:, 1]).mean())


# ---- The methods. Each gives a table or a mapping, of which ``results`` names the entries to measure.


class Method(NamedTuple):
    """A method under its defaults; the changes that apply to it, and the cohorts that suit it."""

    name: str
    run: Callable[[Cohort, Input], object]
    results: dict[str, Callable[[Values, Values, Change], float]]
    changes: tuple[Change, ...] = (DEPTH, UNITS, EXPRESSED, TOP, ALONE, NORMAL)
    cohorts: tuple[str, ...] = ("colon",)


OF_SETS = {"median set": partial(relative, quantile=0.5), "worst set": relative}


def pathways(method: str) -> Callable[[Cohort, Input], object]:
    return lambda c, x: dict.fromkeys(OF_SETS, emtscope.score_pathways(x.values, c.sets, method=method).table)


def subtype(c: Cohort, x: Input) -> pd.DataFrame:
    return emtscope.subtype(x.values, centroids=c.folder / "colorectal/cms_ssp_centroids.tsv.gz").table


def atlas(c: Cohort, x: Input) -> dict[str, Values]:
    placed = emtscope.place_in_atlas(x.values, c.atlas, sets=c.sets)
    # The other verdicts decline to judge the sample.
    verdict = placed.status["verdict"].where(lambda verdict: verdict.isin(["familiar", "foreign"]))
    label = placed.calls.set_index("sample")["value"]
    found = {"place": placed.coordinates[["x", "y"]], "verdict": verdict, "label": label}
    return found | dict.fromkeys(OF_SETS, placed.pathways.asis)


def compare(c: Cohort, x: Input) -> pd.DataFrame:
    genes = emtscope.compare(x.values, x.clinical, group="side").genes.set_index("feature")
    return genes.reindex(c.counts.index[per_million(c.counts).median(axis=1) > 10])


def study(c: Cohort, x: Input) -> dict[str, Values]:
    found = emtscope.run_study(x.values, x.clinical, **OUTCOME)
    if found.prognosis is None:
        raise emtscope.NotComputableError(str(found.skipped))
    cox = found.prognosis.cox.query("term == score and model == 'alone'").set_index("score")
    return {"hazard ratios": cox["coef"] / cox["se"]}


def survival(c: Cohort, x: Input) -> dict[str, Values]:
    rows = x.clinical[x.clinical.index.isin(x.values.columns)].drop(columns="aliquot").reset_index(drop=True)
    rows = rows.rename(columns={"patient": "record"})
    terms = emtscope.survival(rows, **OUTCOME, covariates=["age", "side"]).cox.terms
    return {"hazard ratios": terms["coef"] / terms["se"]}


METHODS = (
    Method(
        "score", lambda c, x: emtscope.score(x.values).table,
        {"mu": moved, "call": changed, "gs76": relative, "ks_tumour": moved, "ks_cell_line": moved}
        | {"cancer_emt": moved, "cancer_share": moved},
        cohorts=(*FILES,),
    ),
    Method("score --model", lambda c, x: emtscope.score(x.values, model=c.model).table, {"mu": moved, "call": changed}),
    *(
        Method(f"pathways --method {name}", pathways(name), OF_SETS, cohorts=("colon", "breast"))
        for name in ("gsva", "ssgsea", "singscore")
    ),
    Method(
        "mixture", lambda c, x: emtscope.mixture(x.values).table, {"f_m": moved, "verdict": changed}, cohorts=(*FILES,)
    ),
    Method("subtype", subtype, {"cms": changed, "oncotype_like": relative}),
    Method("atlas place", atlas, {"place": moved, "verdict": changed, "label": changed, **OF_SETS}),
    Method(
        "pairs predict", lambda c, x: emtscope.predict_risk(x.values, c.signature).table,
        {"votes": relative, "risk": changed},
    ),
    Method("compare", compare, {"log2fc": moved}, (DEPTH, UNITS, EXPRESSED, TOP, NORMAL, ROWS)),
    Method("study", study, {"hazard ratios": in_errors}, (DEPTH, UNITS, EXPRESSED, TOP, NORMAL, ROWS)),
    Method("survival", survival, {"hazard ratios": in_errors}, (NORMAL, ROWS)),
)  # fmt: skip


class Limit(NamedTuple):
    """A bound that is known to be passed. The page says so, and the ``ceiling`` keeps it from getting worse."""

    methods: tuple[str, ...]
    result: str
    changes: tuple[Change, ...]
    ceiling: float
    why: str

    def covers(self, method: Method, result: str, change: Change) -> bool:
        return method.name.startswith(self.methods) and result == self.result and change in self.changes


LIMITS = (
    Limit(
        ("score --model",), "call", (TOP,), 0.15,
        "This model rests on weak genes, which rank too low after a filter, so calls near a border change.",
    ),
    Limit(
        ("pathways",), "median set", (TOP,), 0.45,
        "A gene set is scored against all other genes, so dropping most of those moves even a complete set.",
    ),
    Limit(
        ("pathways", "atlas"), "worst set", (DEPTH, EXPRESSED, TOP), 0.7,
        "The worst of the 50 Hallmark sets has weakly expressed genes, which low depth and filters affect first.",
    ),
    Limit(
        ("compare",), "log2fc", (UNITS,), 0.3,
        "`compare` weights read counts by their precision, which it cannot do for other units.",
    ),
)  # fmt: skip


class Measured(NamedTuple):
    """One result under one changed input."""

    result: str
    size: float
    """NaN if the result was withheld altogether."""
    bound: float
    allowed: float
    """The bound, or the ceiling of a known limit."""
    withheld: float
    """The share of the values that the change cost."""


@cache
def unchanged(cohort: Cohort, name: str) -> object:
    return next(method for method in METHODS if method.name == name).run(cohort, Input(cohort.counts, cohort.clinical))


def measure(cohort: Cohort, method: Method, change: Change, most: int | None = None) -> Iterator[Measured]:
    """Measure each result of the method under each input of the change, or under the first ``most``."""
    for changed_input in list(change.inputs(cohort))[:most]:
        try:
            found = method.run(cohort, changed_input)
        except emtscope.NotComputableError:
            found = None
        for result, distance in method.results.items():
            before = unchanged(cohort, method.name)[result]
            after = before.iloc[:0] if found is None else found[result]
            kept = before.reindex(changed_input.values.columns) if change is ALONE else before
            held = after.reindex_like(kept).notna().to_numpy()[kept.notna().to_numpy()]
            size = distance(before, after.reindex_like(before), change) if held.any() else np.nan
            bound = change.most_changed if distance is changed else change.most_moved
            ceilings = [limit.ceiling for limit in LIMITS if limit.covers(method, result, change)]
            yield Measured(result, size, bound, max([bound, *ceilings]), 1 - held.mean() if held.size else 0)


def by_change(cells: dict[tuple[str, str, str], str]) -> str:
    titles = [change.title for change in CHANGES if any(change.title in key for key in cells)]
    rows = [
        [f"`{method.name}`", result, *(cells.get((method.name, result, title), "") for title in titles)]
        for method in METHODS
        for result in method.results
    ]
    return table_of(" | ".join(["Command", "Result", *titles]), (row for row in rows if any(row[2:])))


def cell(rows: pd.DataFrame) -> str:
    if rows["size"].isna().all():
        return "withheld"
    size, bound = rows["size"].max(), rows["bound"].max()
    text = f"{size:.0%}" if rows["calls"].any() else f"{size:.2f}"
    return f"**{text}**" if size > bound else text


def claims(found: pd.DataFrame) -> Iterator[tuple[str, str]]:
    past = (found["size"] > found["bound"]).groupby([found["change"], found["method"], found["result"]]).any()
    for change in CHANGES:
        held = ~past[change.title]
        yield (
            f"{change.title}: results within their bound, or withheld",
            f"{held.sum()} of {len(held)}",
        )


def page(found: pd.DataFrame) -> str:
    changes = [(one.title, one.inputs.__doc__, f"{one.most_moved:g}", f"{one.most_changed:.0%}") for one in CHANGES]
    cells = found.groupby(["method", "result", "change"])
    withheld = cells["withheld"].mean().loc[lambda share: share > 0.01].map("{:.0%}".format)
    limits = "".join(f"- {limit.why}\n" for limit in LIMITS)
    return f"""# Invariance

{table_of("Claim | Result", claims(found))}
A result should not depend on how deeply the samples were sequenced, on their units, or on what else is in the table. So
each method is run with its defaults on read counts, and again after each of the changes below. The data are {SIZE}
TCGA colon tumours. `score`, `pathways` and `mixture` are also run on {SIZE} TCGA breast tumours, and `score` and
`mixture` on 18 breast cell lines. The atlas, the trained model and the signature are fitted to other colon tumours.
The atlas's label is the consensus molecular subtype.

{table_of("Change | What is done | Bound for numbers | Bound for calls", changes)}
The bounds are emtscope's own, and its tests enforce them. A number's movement is the root mean square of its change,
in standard deviations of the cohort: a movement of 0.3 leaves a correlation of 0.95 with the original. Scores whose
origin and unit depend on the genes (76GS, gene sets and a signature's votes) are standardised first where genes are
filtered. Hazard ratios move in standard errors. For calls, the figure is the share that became another call.

## How far each result moves

Each cell is the worst over the cohorts and over the variants of the change. It is bold where it exceeds its bound.

{by_change({key: cell(rows) for key, rows in cells})}
The bold cells have these causes.

{limits}
## What is withheld

This is the mean share of values that emtscope withheld because of a change, wherever that is over 1%.

{by_change(withheld.to_dict())}"""


if __name__ == "__main__":
    warnings.simplefilter("ignore", emtscope.EmtscopeWarning)
    folder = Path(os.environ.get("EMTSCOPE_REFERENCE_DATA", "../shared/data"))
    cohorts = {name: Cohort(folder, name, SIZE) for name in FILES}
    rows = [
        (method.name, change.title, method.results[one.result] is changed, *one)
        for method in METHODS
        for name in method.cohorts
        for change in method.changes
        for one in measure(cohorts[name], method, change)
    ]
    found = pd.DataFrame(rows, columns=["method", "change", "calls", *Measured._fields])
    if len(unexplained := found[found["size"] > found["allowed"]]):
        raise SystemExit(f"Past their bounds, and no known limit:\n{unexplained}")
    print(page(found))
