"""Cox's partial likelihood and its derivatives, for patients ordered by stratum and falling time."""

import numpy as np

from emtscope.stats.compiled import kernel, subroutine


@kernel
def workspace(columns: np.ndarray) -> np.ndarray:
    """Make the scratch array that ``partial_likelihood`` needs, so that a fit allocates it once."""
    return np.empty((len(columns) + 5, columns.shape[1]))


@kernel
def partial_likelihood(
    time: np.ndarray,
    event: np.ndarray,
    strata: np.ndarray,
    columns: np.ndarray,
    beta: np.ndarray,
    weight: np.ndarray,
    efron: bool,
    score: np.ndarray,
    information: np.ndarray,
    work: np.ndarray,
) -> float:
    """Give the log likelihood, and fill ``score`` and ``information`` with each event time's part times ``weight``.

    ``columns`` has a row a covariate. Second moments are summed once a patient, weighted by the expected number of
    events, rather than once a risk set.
    """
    p, n = columns.shape
    risk, shrink, hazard, expected = work[p], work[p + 1], work[p + 2], work[p + 3]
    death_weight = work[p + 4]
    for i in range(n):
        risk[i], shrink[i], hazard[i], expected[i] = 0.0, 1.0, 0.0, 0.0
    for a in range(p):
        for i in range(n):
            risk[i] += beta[a] * columns[a, i]

    # Sums of risk times each covariate: over the risk set, and over the events at one time.
    at_risk, dying = score, information[0]
    for a in range(p):
        at_risk[a] = 0.0
    # Risks are relative to the highest in the risk set, so that diverging coefficients cannot overflow.
    loglik, product, top, total, first, seen = 0.0, 1.0, -np.inf, 0.0, 0, 0
    while first < n:
        if first and strata[first] != strata[first - 1]:
            top = -np.inf
        stop, highest = first + 1, max(top, risk[first])
        while stop < n and time[stop] == time[first] and strata[stop] == strata[first]:
            highest = max(highest, risk[stop])
            stop += 1
        if highest > top:
            factor, top = np.exp(top - highest), highest
            shrink[first], total = factor, total * factor
            for a in range(p):
                at_risk[a] *= factor
        deaths, total_dying, tied = 0, 0.0, efron and stop > first + 1
        if tied:
            for a in range(p):
                dying[a] = 0.0
        # Unsigned indices spare the test for counting from the end.
        for i in range(np.uint64(first), np.uint64(stop)):
            relative = risk[i] - top
            risk[i] = own = np.exp(relative)
            total += own
            for a in range(p):
                at_risk[a] += own * columns[a, i]
            if event[i]:
                deaths += 1
                loglik += relative
                if tied:
                    total_dying += own
                    for a in range(p):
                        dying[a] += own * columns[a, i]
        rise, spared = 0.0, 0.0
        for death in range(deaths):
            gone = death / deaths if tied else 0.0
            remaining = total - gone * total_dying
            product *= remaining
            if not 1e-200 < product < 1e200:
                loglik, product = loglik - np.log(product), 1.0
            share = 1 / remaining
            rise, spared = rise + weight[first] * share, spared + weight[first] * gone * share
            for a in range(p):
                work[a, seen] = (at_risk[a] - gone * dying[a] if tied else at_risk[a]) * share
            death_weight[seen] = weight[first]
            seen += 1
        if tied:
            for i in range(first, stop):
                expected[i] = -spared * event[i]
        hazard[stop - 1], first = rise, stop

    cumulative = 0.0
    for i in range(n - 1, -1, -1):
        cumulative += hazard[i]
        expected[i] = risk[i] * (cumulative + expected[i])
        cumulative *= shrink[i]
    for a in range(p):
        residual = 0.0
        for i in range(n):
            residual += (weight[i] * event[i] - expected[i]) * columns[a, i]
        score[a] = residual
        for b in range(a + 1):
            second = _weighted_product(expected, columns, a, b, n)
            information[a, b] = information[b, a] = second - _weighted_product(death_weight, work, a, b, seen)
    return loglik - np.log(product)


@subroutine
def _weighted_product(weight: np.ndarray, rows: np.ndarray, a: int, b: int, n: int) -> float:
    # Two running sums, because each addition waits for the one before.
    even, odd = weight[n - 1] * rows[a, n - 1] * rows[b, n - 1] if n % 2 else 0.0, 0.0
    for half in range(n // 2):
        i = np.uint64(2 * half)
        j = i + np.uint64(1)
        even += weight[i] * rows[a, i] * rows[b, i]
        odd += weight[j] * rows[a, j] * rows[b, j]
    return even + odd
