"""The kernels of the majority rule: a gene is restless, and may flip, when most of its inputs oppose its value.

A state is a row of 64-bit words with a bit for each gene, 1 being on. ``held`` is 1 or -1 for a gene that is kept on
or off, and 0 for a free one. The links from gene i are those from ``first[i]`` to ``first[i + 1]``.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from emtscope.stats.compiled import kernel


@intrinsic  # type: ignore[untyped-decorator]
def _bits_set(typing: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, args: builder.ctpop(args[0])


@kernel
def follow(
    first: np.ndarray,
    target: np.ndarray,
    sign: np.ndarray,
    held: np.ndarray,
    most: int,
    rng: np.random.Generator,
    states: np.ndarray,
    flips: np.ndarray,
) -> None:
    """Flip restless genes of each state at random, in place. Count the ``flips``: ``most`` + 1 if it never settled."""
    n, words = np.uintp(len(held)), states.shape[1]
    value, field, restless = np.empty(n, np.int64), np.empty(n, np.int64), np.empty(words, np.int64)
    six, last = np.uintp(6), np.uintp(63)
    for start in range(len(states)):
        for i in range(n):
            value[i], field[i] = 2 * (states[start, i >> six] >> np.int64(i & last) & 1) - 1, 0
        for i in range(n):
            # No sum of inputs outweighs this.
            field[i] += held[i] << 32
            for link in range(first[i], first[i + np.uintp(1)]):
                field[target[link]] += sign[link] * value[i]
        for word in range(words):
            restless[word] = 0
        for i in range(n):
            restless[i >> six] |= np.int64(field[i] * value[i] < 0) << np.int64(i & last)
        flips[start] = most + 1
        for done in range(most + 1):
            choices = 0
            for word in range(words):
                choices += _bits_set(restless[word])
            if choices == 0:
                flips[start] = done
                break
            skip, word = int(rng.random() * choices), 0
            while skip >= _bits_set(restless[word]):
                skip, word = skip - _bits_set(restless[word]), word + 1
            bits = restless[word]
            for _ in range(skip):
                bits &= bits - 1
            bit = bits & -bits
            gene = np.uintp(64 * word + _bits_set(bit - 1))
            value[gene] = -value[gene]
            states[start, word] ^= bit
            restless[word] ^= bit
            change = 2 * value[gene]
            for link in range(first[gene], first[gene + np.uintp(1)]):
                j = target[link]
                was = field[j] * value[j] < 0
                field[j] += sign[link] * change
                restless[j >> six] ^= np.int64(was != (field[j] * value[j] < 0)) << np.int64(j & last)


@kernel
def search(
    first: np.ndarray,
    target: np.ndarray,
    sign: np.ndarray,
    held: np.ndarray,
    inputs: np.ndarray,
    order: np.ndarray,
    most_steps: int,
    found: np.ndarray,
) -> int:
    """Count the steady states, and fill ``found`` with the first of them; -1 if that takes too many steps.

    Genes get their values in ``order``, and a branch ends as soon as most inputs of any such gene oppose it.
    """
    n, depth, count = len(held), 0, 0
    value, toward = np.empty(n, np.int64), np.empty((n, 2), np.int64)
    for i in range(n):
        value[i] = toward[i, 0] = toward[i, 1] = 0
    for _ in range(most_steps):
        i = order[depth]
        if value[i]:
            for link in range(first[i], first[i + 1]):
                toward[target[link], int(sign[link] == value[i])] -= 1
        if value[i] == 1 or (value[i] and held[i]):
            value[i], depth = 0, depth - 1
            if depth < 0:
                return count
            continue
        value[i], opposed = held[i] if held[i] else 2 * int(value[i] < 0) - 1, False
        for link in range(first[i], first[i + 1]):
            j = target[link]
            toward[j, int(sign[link] == value[i])] += 1
            opposed |= value[j] != 0 and held[j] == 0 and 2 * toward[j, int(value[j] < 0)] > inputs[j]
        if opposed or (held[i] == 0 and 2 * toward[i, int(value[i] < 0)] > inputs[i]):
            continue
        if depth < n - 1:
            depth += 1
            continue
        for i in range(n if count < len(found) else 0):
            found[count, i >> 6] |= np.int64(value[i] > 0) << (i & 63)
        count += 1
    return -1


@kernel
def mark_restless(gene: int, inputs: int, activators: int, restless: np.ndarray) -> None:
    """Set a gene's bit for each of all the states in which it is restless; its regulators are given as bits."""
    for state in range(len(restless)):
        toward_on = _bits_set(inputs) - 2 * _bits_set((state ^ activators) & inputs)
        restless[state] |= np.int32(toward_on * (2 * (state >> gene & 1) - 1) < 0) << gene


@kernel
def mark_settling(restless: np.ndarray, backward: bool, settles: np.ndarray) -> int:
    """Mark, in one sweep, the states that can flip to one that is marked. Give how many were added."""
    added = 0
    for place in range(len(restless)):
        state = len(restless) - 1 - place if backward else place
        bits = np.int64(restless[state])
        while bits and not settles[state]:
            settles[state] = settles[state ^ (bits & -bits)]
            added, bits = added + settles[state], bits & (bits - 1)
    return added


@kernel
def pass_on(restless: np.ndarray, settles: np.ndarray, backward: bool, chance: np.ndarray) -> float:
    """Share each passing state's chance among those that it can flip to, in one sweep. Give how much was moved."""
    moved = 0.0
    for place in range(len(restless)):
        state = len(restless) - 1 - place if backward else place
        bits = np.int64(restless[state])
        if chance[state] > 0 and bits and settles[state]:
            moved, part, chance[state] = moved + chance[state], chance[state] / _bits_set(bits), 0.0
            while bits:
                chance[np.uintp(state ^ (bits & -bits))] += part
                bits &= bits - 1
    return moved
