"""Prior distributions of sensitivity, specificity and prevalence, and the structures of dependence."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import betainc, betaincinv, betaln

from emtscope.core.errors import InputError
from emtscope.core.notes import Note
from emtscope.core.spelling import option
from emtscope.core.wording import listing, shorten
from emtscope.tables.cell_text import name_key

_NUMBER = r"(\d+\.?\d*|\.\d+)"
_RANGE = re.compile(rf"(uniform)?\(?{_NUMBER}(%?)[-\N{{EN DASH}}]{_NUMBER}(%?)\)?")
_BETA = re.compile(rf"beta\(?{_NUMBER}[/,]{_NUMBER}\)?")
_SHAPES = (0.1, 1e7)
_ANCHORED = 0.95


@dataclass(frozen=True)
class Prior:
    """A Beta distribution, or with both shapes 1 a uniform one from ``low`` to ``high``."""

    a: float = 1.0
    b: float = 1.0
    low: float = 0.0
    high: float = 1.0

    def __str__(self) -> str:
        return f"Uniform({self.low:g}, {self.high:g})" if self.a == self.b == 1 else f"Beta({self.a:.5g}, {self.b:.5g})"

    @property
    def informative(self) -> bool:
        """Whether it says more than the flat default."""
        return self != Prior()

    def quantile(self, share: np.ndarray) -> np.ndarray:
        """Give the values below which these shares lie."""
        return self.low + (self.high - self.low) * betaincinv(self.a, self.b, share)

    def below(self, value: np.ndarray) -> np.ndarray:
        """Give the shares that lie below these values."""
        return betainc(self.a, self.b, np.clip((value - self.low) / (self.high - self.low), 0, 1))

    def density(self, value: np.ndarray) -> np.ndarray:
        """Give the density at values strictly between 0 and 1."""
        beta = np.exp((self.a - 1) * np.log(value) + (self.b - 1) * np.log1p(-value) - betaln(self.a, self.b))
        return np.where((self.low <= value) & (value <= self.high), beta / (self.high - self.low), 0)

    def draw(self, rng: np.random.Generator, size: int) -> np.ndarray:
        """Give random values."""
        return self.low + (self.high - self.low) * rng.beta(self.a, self.b, size)


@dataclass(frozen=True)
class Priors:
    """The prior of the prevalence, and of each test's sensitivity and specificity."""

    prevalence: Prior
    se: tuple[Prior, ...]
    sp: tuple[Prior, ...]

    @property
    def all(self) -> tuple[Prior, ...]:
        """In the order of the model's parameters."""
        return (self.prevalence, *self.se, *self.sp)

    def in_words(self, tests: Sequence[str]) -> list[Note]:
        """Spell out each informative prior."""
        notes = []
        for name, prior in zip(parameter_names(tests), self.all, strict=True):
            if prior.informative:
                low, high = prior.quantile(np.array([0.025, 0.975]))
                said = f"The prior of the {name} is {prior}, with 95% from {low:.1%} to {high:.1%}."
                notes.append(Note("prior", said))
        return notes

    @property
    def anchor_classes(self) -> bool:
        """Whether some test is all but known to be better, or worse, than chance; that tells the classes apart."""
        grid = (np.arange(200) + 0.5) / 200
        worse = (sp.below(1 - se.quantile(grid)).mean() for se, sp in zip(self.se, self.sp, strict=True))
        return any(max(chance, 1 - chance) >= _ANCHORED for chance in worse)


def parameter_names(tests: Sequence[str]) -> list[str]:
    """Name the model's parameters, in their order."""
    return ["prevalence", *(f"{kind} of {shorten(test)}" for kind in ("sensitivity", "specificity") for test in tests)]


def prior_entries(given: Sequence[str] | Mapping[str, str]) -> list[tuple[str, str]]:
    """Split 'TEST:se=...' into the test and the rest; the test is empty for the prevalence."""
    if isinstance(given, Mapping):
        given = [f"{name}{'=' if name == 'prevalence' else ':'}{terms}" for name, terms in given.items()]
    elif isinstance(given, str):
        given = [given]
    return [(name.strip(), terms) for name, _, terms in (entry.rpartition(":") for entry in given)]


def read_priors(given: Sequence[str] | Mapping[str, str], tests: Sequence[str]) -> Priors:
    """Read entries such as 'nodes:se=60-70,sp=beta281/9'; whatever they leave out is uniform."""
    stated: dict[tuple[str, int | None], Prior] = {}
    for name, terms in prior_entries(given):
        test = _position(name, tests, "priors") if name else None
        for term in re.split(r"[,;](?=[a-z])", "".join(terms.lower().split())):
            parameter, _, value = term.partition("=")
            if parameter not in (("se", "sp") if name else ("prevalence",)):
                raise _unreadable(terms)
            if (parameter, test) in stated:
                raise InputError(
                    f"{option('priors')} gives {parameter} twice{f' for {shorten(name)}' * bool(name)}. Keep one."
                )
            stated[parameter, test] = _prior(value)
    se, sp = (tuple(stated.get((kind, test), Prior()) for test in range(len(tests))) for kind in ("se", "sp"))
    return Priors(stated.get(("prevalence", None), Prior()), se, sp)


def read_structures(dependent: Sequence[str], tests: Sequence[str]) -> dict[str, np.ndarray]:
    """Give, by the model's name, which tests have a loading: a row without the condition, and a row with it."""
    names = [name.strip() for entry in dependent for name in entry.split(",") if name.strip()] or ["none"]
    k = len(tests)
    usual = {"independent": np.zeros((2, k), dtype=bool), "full": np.ones((2, k), dtype=bool)}
    word = names[0].lower() if len(names) == 1 else ""
    if word == "each":
        # The paper's order: its first partial model leaves the first test out.
        pairs = list(combinations(range(k), 2))[:: -1 if k == 3 else 1] if k > 2 else []
        return usual | {f"{tests[i]}+{tests[j]}": np.isin([range(k)] * 2, (i, j)) for i, j in pairs}
    if word in ("none", "all"):
        name = "full" if word == "all" else "independent"
        return {name: usual[name]}
    loaded = usual["independent"]
    for name in names:
        test, _, side = name.rpartition(":") if name.lower().endswith((":se", ":sp")) else (name, "", "")
        loaded[{"sp": [0], "se": [1], "": [0, 1]}[side.lower()], _position(test, tests, "dependent")] = True
    return {"+".join(names): loaded}


def _position(name: str, tests: Sequence[str], keyword: str) -> int:
    """Find a test, whatever the letter case of its name."""
    found = [i for i, test in enumerate(tests) if test == name]
    found = found or [i for i, test in enumerate(tests) if name_key(test) == name_key(name)]
    if len(found) != 1:
        raise InputError(f"{option(keyword)} names '{shorten(name)}', but the tests are {listing(tests, 10)}.")
    return found[0]


def _unreadable(written: str) -> InputError:
    test, prevalence = option("priors", "nodes:se=60-70,sp=beta281/9"), option("priors", "prevalence=uniform10-30")
    return InputError(f"{option('priors')} cannot read '{shorten(written)}'. Write it as in {test} or {prevalence}.")


def _prior(written: str) -> Prior:
    if beta := _BETA.fullmatch(written):
        prior = Prior(float(beta[1]), float(beta[2]))
    elif span := _RANGE.fullmatch(written):
        low, high = float(span[2]), float(span[4])
        if 0 < low < 1 < high and not (span[3] or span[5]):
            raise InputError(f"The prior '{shorten(written)}' mixes a proportion and a percentage. Add % if both are.")
        if span[3] or span[5] or high > 1:
            low, high = low / 100, high / 100
        if not low < high <= 1:
            raise InputError(f"The prior '{shorten(written)}' must run from a lower to a higher value within 0-100%.")
        mean, sd = (low + high) / 2, (high - low) / 4
        size = mean * (1 - mean) / sd**2 - 1
        prior = Prior(low=low, high=high) if span[1] else Prior(mean * size, (1 - mean) * size)
    else:
        raise _unreadable(written)
    if not _SHAPES[0] <= min(prior.a, prior.b) <= max(prior.a, prior.b) <= _SHAPES[1]:
        raise InputError(f"The prior '{shorten(written)}' is {prior}; shapes must be from 0.1 to {_SHAPES[1]:,.0f}.")
    return prior
