"""The results of several tests, one of which may be a continuous marker, and their latent-class models as tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from emtscope.core.errors import InputError
from emtscope.core.notes import Note
from emtscope.core.parallel import chunk_rng
from emtscope.core.spelling import option
from emtscope.core.wording import all_of, count, listing, shorten
from emtscope.markers.accuracy.model_checks import highest_likelihood, predicted_counts, prior_conflicts
from emtscope.markers.accuracy.patterns import all_patterns, tally
from emtscope.markers.accuracy.posterior import ModelSpec, Posterior, sample
from emtscope.markers.accuracy.priors import Priors, prior_entries, read_priors, read_structures
from emtscope.markers.marker import Marker
from emtscope.markers.staging import STAGING_TESTS

_TESTS = (2, 10)
_EFFECTIVE_DRAWS = (400, 100_000)
_KEPT_DRAWS = 4000


@dataclass(frozen=True)
class LatentClassInputs:
    """Complete results, a column a test, with the ``counts`` of patients. A ``marker`` is the first test."""

    results: pd.DataFrame
    counts: np.ndarray
    marker: Marker | None
    priors: Priors
    above_chance: tuple[int, ...]
    nested: bool
    """Whether stage gave ``nodes`` and ``imaging``, and the second is never positive without the first."""
    ess: int
    seed: int

    @property
    def tests(self) -> list[str]:
        """The tests' names."""
        return self.results.columns.tolist()

    def structures(self, dependent: Sequence[str]) -> dict[str, np.ndarray]:
        """Read ``dependent``. Nested tests are dependent in every model."""
        asked = read_structures(dependent, self.tests)
        if not self.nested:
            return asked
        linked, structures = np.isin(self.tests, STAGING_TESTS), dict[bytes, tuple[str, np.ndarray]]()
        for name, loaded in asked.items():
            if not loaded[:, linked].all():
                others = [term for term in name.split("+") if term.partition(":")[0] not in STAGING_TESTS]
                name = "+".join([*(others if loaded.any() else []), *STAGING_TESTS])
            structures.setdefault((loaded | linked).tobytes(), (name, loaded | linked))
        return dict(structures.values())

    def spec(self, cut: float | None, loaded: np.ndarray) -> ModelSpec:
        """Define one model; without a ``cut``, a marker is already 1 or 0."""
        results = self.results.to_numpy(float, copy=True)
        if self.marker is not None:
            results[:, 0] = self.marker.is_positive(results[:, 0], 1 if cut is None else cut)
        return ModelSpec(tally(results, self.counts), self.priors, loaded, self.above_chance)


def latent_class_inputs(
    columns: Sequence[pd.Series],
    counts: pd.Series | None,
    marker: Marker | None,
    priors: Sequence[str] | Mapping[str, str],
    *,
    staged: bool,
    ess: int,
    seed: int,
    notes: list[Note],
) -> LatentClassInputs:
    """Keep the patients with every result, read the priors, and settle which class has the condition.

    With ``staged``, the tests ``nodes`` and ``imaging`` were derived from stage.
    """
    names = [str(column.name) for column in columns]
    if len(set(names)) < len(names):
        raise InputError(
            f"A test is named twice among {listing(names, 12)}. {option('stage')} adds 'nodes' and 'imaging' itself."
        )
    if not _TESTS[0] <= len(names) <= _TESTS[1]:
        raise InputError(
            f"The model takes {_TESTS[0]} to {_TESTS[1]} tests, not {len(names)}. Name them with {option('tests')}."
        )
    if not _EFFECTIVE_DRAWS[0] <= ess <= _EFFECTIVE_DRAWS[1]:
        raise InputError(f"{option('ess')} must be from {_EFFECTIVE_DRAWS[0]} to {_EFFECTIVE_DRAWS[1]:,}.")
    results = pd.DataFrame({name: column.to_numpy(float) for name, column in zip(names, columns, strict=True)})
    weight = np.ones(len(results)) if counts is None else counts.to_numpy()
    complete = results.notna().all(axis=1).to_numpy()
    if lacking := int(weight[~complete].sum()):
        notes.append(
            Note("accuracy-missing-values", f"Accuracy leaves out {count(lacking, 'patient')} with a missing result.")
        )
    results, weight = results[complete & (weight > 0)], weight[complete & (weight > 0)]
    if results.empty:
        raise InputError(f"No patient has a result in all of {listing(names, 10)}. Leave out the test with the gaps.")
    if constant := _constant_by_stage(results, marker, staged, notes):
        results, names = results.drop(columns=constant), [name for name in names if name not in constant]
        priors = [f"{test}:{terms}" for test, terms in prior_entries(priors) if test.lower() not in constant]
    nested = staged and not constant and bool((results["nodes"] >= results["imaging"]).all())
    if nested:
        notes.append(
            Note(
                "nested-tests",
                "Every patient positive by imaging is positive by nodes, as both come from stage, so the two cannot be "
                f"independent and are dependent in every model. Only an N0 in stage IV, from {option('n_stage')}, "
                "tells them apart.",
            )
        )
    stated = read_priors(priors, names)
    above_chance = () if stated.anchor_classes else tuple(range(marker is not None, len(names)))
    if above_chance:
        notes.append(
            Note(
                "better-than-chance",
                "No prior tells the two classes apart, so these tests were assumed to be better than chance: "
                f"{listing([names[j] for j in above_chance], 10)}."
                + (
                    f" A candidate named with {option('marker')} is exempt from that assumption."
                    if marker is None
                    else ""
                ),
            )
        )
    return LatentClassInputs(results, weight, marker, stated, above_chance, nested, ess, seed)


def _constant_by_stage(results: pd.DataFrame, marker: Marker | None, staged: bool, notes: list[Note]) -> list[str]:
    """Give the tests from stage that the model must do without; stop if one that was named is constant."""
    constant = [name for name in results if results[name].nunique() < 2]
    if own := [name for name in constant if not (staged and name in STAGING_TESTS)]:
        way_out = (
            f"Choose another {option('marker')}"
            if marker and own[0] == marker.name
            else f"Take it out of {option('tests')}"
        )
        raise InputError(
            f"'{shorten(own[0])}' is constant among the patients, so it cannot distinguish between them. {way_out}."
        )
    if constant:
        said = f"The patients' stages make {all_of(constant)} constant"
        if results.shape[1] - len(constant) < _TESTS[0]:
            raise InputError(
                f"{said}, which leaves too few tests. Widen {option('where')}, or name more with {option('tests')}."
            )
        notes.append(Note("constant-tests", f"{said}, so it is left out of the model."))
    return constant


def _estimates(inputs: LatentClassInputs, posterior: Posterior) -> pd.DataFrame:
    """Give the prevalence, then each test's sensitivity, then each one's specificity."""
    k, size = len(inputs.tests), posterior.probabilities
    table = posterior.summarise(posterior.values[:, :size])
    table.insert(0, "parameter", ["prevalence", *["se"] * k, *["sp"] * k])
    table.insert(1, "test", [None, *inputs.tests * 2])
    table.insert(5, "rhat", posterior.rhat[:size])
    table.insert(6, "ess", posterior.ess[:size])
    return table.assign(mcse=table["sd"] / np.sqrt(table["ess"]), prior=list(map(str, inputs.priors.all)))


def fit_model(inputs: LatentClassInputs, job: tuple[float | None, str, np.ndarray]) -> dict[str, pd.DataFrame]:
    """Sample and check one structure at one cut, and give its rows of each table of ``Accuracy``."""
    cut, name, loaded = job
    spec, tests, rng = inputs.spec(cut, loaded), inputs.tests, chunk_rng(inputs.seed, 1)
    posterior = sample(spec, inputs.ess, inputs.seed)
    values, k, size = posterior.values, len(tests), posterior.probabilities
    prevalence, se, sp = values[:, :1], values[:, 1 : 1 + k], values[:, 1 + k : size]
    true_positive, true_negative = prevalence * se, (1 - prevalence) * sp
    derived = {
        "ppv": true_positive / (true_positive + (1 - prevalence) * (1 - sp)),
        "npv": true_negative / (true_negative + prevalence * (1 - se)),
        "youden": se + sp - 1,
    }
    derived_rows = pd.DataFrame({"parameter": np.repeat(list(derived), k), "test": tests * len(derived)})
    side, test = np.nonzero(loaded)
    loading_rows = pd.DataFrame({"test": np.array(tests)[test], "class": np.array(["without", "with"])[side]})
    patterns, fit = predicted_counts(spec, posterior, rng)
    patterns.insert(0, "pattern", ["".join("np"[result] for result in row).upper() for row in all_patterns(k)])
    if not posterior.converged:
        patterns[patterns.columns[2:]], fit = np.nan, dict.fromkeys(fit, np.nan)
    summary = {
        "converged": "yes" if posterior.converged else "no", "rhat": posterior.rhat.max(), "ess": posterior.ess.min(),
        "draws": len(values), "parameters": values.shape[1], "df": 2**k - 1, **fit,
        "max_loglik": highest_likelihood(spec, posterior),
    }  # fmt: skip
    kept = values[:: -(-len(values) // _KEPT_DRAWS), :size] if posterior.converged else np.empty((0, size))
    tables = {
        "estimates": _estimates(inputs, posterior),
        "predictive_values": derived_rows.join(posterior.summarise(np.hstack(list(derived.values())))),
        "loadings": loading_rows.join(posterior.summarise(values[:, size:])).assign(
            rhat=posterior.rhat[size:], ess=posterior.ess[size:]
        ),
        "models": pd.DataFrame([summary]),
        "patterns": patterns,
        "conflicts": prior_conflicts(spec, posterior, tests, rng),
        "draws": pd.DataFrame(kept, columns=["prevalence", *(f"{kind}:{t}" for kind in ("se", "sp") for t in tests)]),
    }
    for table in tables.values():
        table.insert(0, "model", name)
        table["cut"] = np.nan if cut is None else cut
    return tables
