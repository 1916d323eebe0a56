"""Ordinal regression of three classes on up to three predictors, by Newton's method with step halving.

P(class <= k) = logistic(a_k + eta). A hybrid's probability factors into 1 - logistic(a_1 + eta), logistic(a_2 + eta)
and 1 - exp(a_1 - a_2). The likelihood is therefore that of a logistic regression, in which each hybrid takes two rows,
times a term in the intercepts alone.
"""

from typing import NamedTuple

import numpy as np

from emtscope.stats.compiled import kernel

UNUSED = -1
"""Fills the places of a model with fewer than three predictors."""
PRIOR_SD = 5.0
"""Of a slope per standard deviation of its predictor, in the fit that stands in for an infinite one."""

_MOST_STEPS = 300
# Below this deviance every sample has over half the probability on its own class.
_ALL_RIGHT = 2 * np.log(2)
_SETTLED, _FLAT, _STILL_MOVING, _ALIASED = 1e-5, 1e-7, 3e-3, 1e-11


class Rows(NamedTuple):
    """The logistic rows of all samples, fold after fold, each multiplied by the sign of its outcome."""

    x: np.ndarray
    """A line for each standardised predictor, then one of zeros for ``UNUSED``."""
    cuts: np.ndarray
    """A line for each intercept."""
    starts: np.ndarray
    """The first row of each fold, then the number of rows."""
    before: np.ndarray
    """The sizes of the classes in the folds before each, then in all."""


class Fit(NamedTuple):
    """Intercepts, then slopes. Where the classes are ``separated`` they are penalised, and have no standard errors."""

    coef: np.ndarray
    se: np.ndarray
    deviance: float
    separated: bool


def as_rows(x: np.ndarray, label: np.ndarray, fold: np.ndarray | None = None) -> Rows:
    """Lay out predictors that vary, a column each, for samples of the classes 0, 1 and 2."""
    fold = np.zeros(len(label), dtype=int) if fold is None else fold
    sample, cut = np.nonzero(np.column_stack([label <= 1, label >= 1]))
    order = np.argsort(fold[sample], kind="stable")
    sample, cut = sample[order], cut[order]
    sign = np.where(label[sample] == cut, 1.0, -1.0)
    signed = np.zeros((x.shape[1] + 1, len(sample)))
    signed[:-1] = ((x - x.mean(axis=0)) / x.std(axis=0))[sample].T * sign
    sizes = np.zeros((fold.max() + 2, 3))
    np.add.at(sizes, (fold + 1, label), 1)
    starts = np.searchsorted(fold[sample], np.arange(len(sizes)))
    return Rows(signed, np.array([sign * (cut == 0), sign * (cut == 1)]), starts, sizes.cumsum(axis=0))


def fit_ordinal(x: np.ndarray, label: np.ndarray) -> Fit:
    """Fit one model on the predictors' own scale. One that does not vary gets a slope of zero."""
    varies = np.flatnonzero(np.ptp(x, axis=0) > 0)
    rows, model = as_rows(x[:, varies], label), np.r_[np.arange(len(varies)), [UNUSED] * (3 - len(varies))].astype(int)
    theta, work = np.empty(5), workspace(rows)
    start(rows, 0, 0, theta)
    deviance, separated = maximise(rows, model, 0, 0, False, theta, work)
    if separated:
        start(rows, 0, 0, theta)
    # A second call takes the last digits of the estimate, which a ranking does not need.
    for _ in range(2):
        maximise(rows, model, 0, 0, separated, theta, work)
    _evaluate(rows, model, 0, 0, False, theta, work)

    unscale = np.zeros((2 + x.shape[1], 5))
    unscale[:2, :2] = np.eye(2)
    for place, column in enumerate(varies, 2):
        unscale[2 + column, place] = 1 / x[:, column].std()
        unscale[:2, place] = -x[:, column].mean() / x[:, column].std()
    covariance = unscale @ np.linalg.pinv(work[:5, :5], hermitian=True) @ unscale.T
    se = np.full(len(unscale), np.nan) if separated else np.sqrt(np.diag(covariance))
    return Fit(unscale @ theta, se, deviance, separated)


@kernel
def workspace(rows: Rows) -> np.ndarray:
    """Make scratch lines: five for the information, the score, the step, and two with a value for each row."""
    return np.zeros((9, max(5, rows.x.shape[1])))


@kernel
def start(rows: Rows, first: int, last: int, theta: np.ndarray) -> bool:
    """Set the estimate of intercepts alone without the folds ``first:last``; tell whether every class is left."""
    sizes = rows.before
    e = sizes[-1, 0] - sizes[last, 0] + sizes[first, 0]
    hybrid = sizes[-1, 1] - sizes[last, 1] + sizes[first, 1]
    m = sizes[-1, 2] - sizes[last, 2] + sizes[first, 2]
    theta[0], theta[1], theta[2], theta[3], theta[4] = np.log(e / (hybrid + m)), np.log((e + hybrid) / m), 0.0, 0.0, 0.0
    return min(e, hybrid, m) > 0


@kernel
def maximise(
    rows: Rows, model: np.ndarray, first: int, last: int, penalised: bool, theta: np.ndarray, work: np.ndarray
) -> tuple[float, bool]:
    """Improve ``theta`` without the folds ``first:last``; give the least deviance, and whether it lies at infinity."""
    least, rank, was_flat = np.inf, -1, False
    for _ in range(_MOST_STEPS):
        deviance = _evaluate(rows, model, first, last, penalised, theta, work)
        if not deviance <= least + _FLAT:
            for a in range(5):
                work[6, a] /= 2
                theta[a] -= work[6, a]
            continue
        if deviance < _ALL_RIGHT and not penalised:
            return 0.0, True
        least, earlier_rank = deviance, rank
        gain, rank = _solve(work)
        longest = 0.0
        for a in range(5):
            theta[a] += work[6, a]
            longest = max(longest, abs(work[6, a]))
        if gain < _SETTLED and longest < _STILL_MOVING:
            return deviance - gain, rank < earlier_rank
        # Long steps that gain nothing, twice over, are on their way to infinity.
        if gain < _FLAT and was_flat:
            break
        was_flat = gain < _FLAT
    return least, True


@kernel
def _evaluate(
    rows: Rows, model: np.ndarray, first: int, last: int, penalised: bool, theta: np.ndarray, work: np.ndarray
) -> float:
    """Give the deviance, and leave the score and information in ``work``."""
    a1, a2, b1, b2, b3 = theta[0], theta[1], theta[2], theta[3], theta[4]
    if not a1 < a2:
        return np.inf
    x1, x2, x3, c1, c2 = rows.x[model[0]], rows.x[model[1]], rows.x[model[2]], rows.cuts[0], rows.cuts[1]
    misses, weights, loss, product = work[7], work[8], 0.0, 1.0
    spans = (np.uint64(0), np.uint64(rows.starts[first])), (np.uint64(rows.starts[last]), np.uint64(rows.starts[-1]))
    # Calls to exp get a loop of their own, since each would move the sums out of their registers.
    for begin, end in spans:
        for i in range(begin, end):
            misses[i] = a1 * c1[i] + a2 * c2[i] + b1 * x1[i] + b2 * x2[i] + b3 * x3[i]
        for i in range(begin, end):
            weights[i] = np.exp(-abs(misses[i]))
        for i in range(begin, end):
            margin, odds = misses[i], weights[i]
            likelier = 1 / (1 + odds)
            misses[i], weights[i] = likelier * (odds if margin > 0 else 1.0), odds * likelier * likelier
            loss, product = loss - min(margin, 0.0), product * likelier
            if product < 1e-300:
                loss, product = loss - np.log(product), 1.0
    g0 = g1 = g2 = g3 = g4 = h00 = h02 = h03 = h04 = h11 = h12 = h13 = h14 = h22 = h23 = h24 = h33 = h34 = h44 = 0.0
    for begin, end in spans:
        for i in range(begin, end):
            s, t, u, v, z, miss, w = c1[i], c2[i], x1[i], x2[i], x3[i], misses[i], weights[i]
            g0, g1, g2, g3, g4 = g0 + miss * s, g1 + miss * t, g2 + miss * u, g3 + miss * v, g4 + miss * z
            ws, wt, wu, wv = w * s, w * t, w * u, w * v
            h00, h02, h03, h04 = h00 + ws * s, h02 + ws * u, h03 + ws * v, h04 + ws * z
            h11, h12, h13, h14 = h11 + wt * t, h12 + wt * u, h13 + wt * v, h14 + wt * z
            h22, h23, h24 = h22 + wu * u, h23 + wu * v, h24 + wu * z
            h33, h34, h44 = h33 + wv * v, h34 + wv * z, h44 + w * z * z
    hybrids = rows.before[-1, 1] - rows.before[last, 1] + rows.before[first, 1]
    gap = 1 / np.expm1(a2 - a1)
    pull, bend, ridge = hybrids * gap, hybrids * gap * (1 + gap), penalised / PRIOR_SD**2
    lines = (
        (h00 + bend, -bend, h02, h03, h04),
        (-bend, h11 + bend, h12, h13, h14),
        (h02, h12, h22 + ridge, h23, h24),
        (h03, h13, h23, h33 + ridge, h34),
        (h04, h14, h24, h34, h44 + ridge),
        (g0 - pull, g1 + pull, g2 - ridge * b1, g3 - ridge * b2, g4 - ridge * b3),
    )
    for a in range(6):
        for b in range(5):
            work[a, b] = lines[a][b]
    return 2 * (loss - np.log(product) + hybrids * np.log1p(gap)) + ridge * (b1 * b1 + b2 * b2 + b3 * b3)


@kernel
def _solve(work: np.ndarray) -> tuple[float, int]:
    """Find Newton's step by elimination, holding aliased terms still; give the deviance to gain, and the rank."""
    gain, rank, floor = 0.0, 0, _ALIASED * (work[0, 0] + work[1, 1])
    for a in range(5):
        inverse = 1 / work[a, a] if work[a, a] > floor else 0.0
        rank += inverse > 0
        gain += work[5, a] ** 2 * inverse
        work[6, a] = work[5, a] * inverse
        for b in range(a + 1, 5):
            work[a, b] = work[b, a] * inverse
            for c in range(b, 6):
                work[c, b] -= work[c, a] * work[a, b]
    for a in range(3, -1, -1):
        for b in range(a + 1, 5):
            work[6, a] -= work[a, b] * work[6, b]
    return gain, rank
