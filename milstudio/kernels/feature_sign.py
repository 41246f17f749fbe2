"""Feature-sign search (Lee, Battle, Raina and Ng 2006), the sparse solver of HSR-MIL and ConMIL.

It minimises `x'(G + ridge I)x - 2c'x + penalty |x|_1`. G is the Gram matrix of the atoms, the items to
build from, c is a target's products with them, and the solution x is its code. The active block of G is
kept as a Cholesky factor `R'R`, so one coefficient enters or leaves in O(k^2).
"""

import numpy as np

from milstudio.arrays import Bools, Floats, Ints
from milstudio.kernels.jit import inner, kernel
from milstudio.work import checkpoint

RIDGE = 1e-5  # duplicate bags make G singular
_TOLERANCE = 1e-9
_ROUND_OFF = 1e-6  # the error of a slope that is computed in single precision
_BARRED = 1e30  # a penalty that keeps an atom out
_MOST_ACTIVE = 2048
_BATCH = 1 << 16  # coefficients between two checkpoints
_ENTRANTS = 12  # coefficients tried for each pass over all of G, which is the costly step


def sparse_codes(
    gram: Floats,
    targets: Floats,
    penalty: float | Floats,
    *,
    start: Floats | None = None,
    barred: Bools | None = None,
    positive: bool = False,
    nearest: int | None = None,
) -> Floats:
    """Solve one problem for each row of `targets` (m, n) and return the codes (m, n).

    `penalty` is one for all atoms, or one for each. `start` holds codes to begin from. Row i may
    not use atom j where `barred[i, j]`, which gives held-out codes. With `positive`, no
    coefficient is below 0. With `nearest`, a row may use only that many atoms: those of its largest targets.
    """
    codes = np.zeros(targets.shape) if start is None else start.astype(np.float64, order="C")
    barred = np.zeros(targets.shape, bool) if barred is None else np.ascontiguousarray(barred)
    gram, targets = np.ascontiguousarray(gram), np.ascontiguousarray(targets, gram.dtype)
    n = len(gram)
    half, batch = np.full(n, penalty / 2, np.float64), max(_BATCH // max(n, 1), 1)
    for first in range(0, len(codes), batch):
        checkpoint()
        rows = slice(first, first + batch)
        _search_rows(gram, targets[rows], codes[rows], half, barred[rows], positive, min(nearest or n, n))
    return codes


def unsettled_rows(
    gram: Floats, targets: Floats, codes: Floats, penalty: float | Floats, first: int
) -> Bools:
    """Mark the codes, optimal over the atoms before `first`, that a later atom could improve."""
    slopes = targets[:, first:] - codes @ gram[first:].T
    return (np.abs(slopes) > np.full(len(gram), penalty / 2)[first:] - _ROUND_OFF).any(axis=1)


@kernel
def _search_rows(
    gram: Floats, targets: Floats, codes: Floats, half: Floats, barred: Bools, positive: bool, count: int
) -> None:
    """Solve each row's problem in place, over all atoms or over the `count` with the largest targets."""
    n = len(gram)
    factor = np.empty((min(count, _MOST_ACTIVE), min(count, _MOST_ACTIVE)))
    halves, likeness, near, work = np.empty(n), np.empty(n), np.empty(count, np.int64), np.empty(count)
    for row in range(len(targets)):
        target, code = targets[row], codes[row]
        if count == n:
            for j in range(n):
                halves[j] = _BARRED if barred[row, j] else half[j]
            _search(gram, target, code, halves, positive, factor)
            continue
        for j in range(n):
            likeness[j] = 0.0 if barred[row, j] else target[j]
        k = _steepest(likeness, near, work)
        own_gram, own_target, own_code = np.empty((k, k), gram.dtype), np.empty(k, gram.dtype), np.empty(k)
        for a in range(k):
            own_target[a], own_code[a], halves[a] = target[near[a]], code[near[a]], half[near[a]]
            for b in range(k):
                own_gram[a, b] = gram[near[a], near[b]]
        _search(own_gram, own_target, own_code, halves, positive, factor)
        for j in range(n):
            code[j] = 0.0
        for a in range(k):
            code[near[a]] = own_code[a]


@inner
def _search(gram: Floats, target: Floats, code: Floats, half: Floats, positive: bool, factor: Floats) -> None:
    """Improve `code` in place until it is optimal. `half` is half of each atom's penalty."""
    n = len(target)
    active = np.empty(n, np.int64)
    x, sign, slope, work = np.empty(n), np.empty(n), np.empty(n), np.empty(n)
    entrants = np.empty(_ENTRANTS, np.int64)
    k = len(active[:0])  # a literal 0 would have numba compile each callee twice
    for j in range(n):
        if code[j] != 0 and half[j] < _BARRED and _enter(gram, factor, active, k, j, work):
            x[k], sign[k] = code[j], np.sign(code[j])
            k += 1
    k = _settle(factor, target, half, active, x, sign, k, work)

    for _ in range(20 * n + 20):  # a guard against cycling from round-off
        for j in range(n):
            slope[j] = target[j]
        for a in range(k):
            atom, amount = gram[active[a]], x[a]
            for j in range(n):
                slope[j] -= amount * atom[j]
        for j in range(n):
            slope[j] = (slope[j] if positive else abs(slope[j])) - half[j]
        for a in range(k):
            slope[active[a]] = 0.0
        entered = False
        for e in range(_steepest(slope, entrants, work)):
            j = entrants[e]
            current = np.float64(target[j])
            for a in range(k):
                current -= x[a] * gram[j, active[a]]
            violation = current if positive else abs(current)
            if violation > half[j] + _TOLERANCE and _enter(gram, factor, active, k, j, work):
                x[k], sign[k] = 0.0, np.sign(current)
                k = _settle(factor, target, half, active, x, sign, k + 1, work)
                entered = True
        if not entered:
            break

    for j in range(n):
        code[j] = 0.0
    for a in range(k):
        code[active[a]] = x[a]


@inner
def _steepest(slope: Floats, found: Ints, sizes: Floats) -> int:
    """Put the indices of the largest slopes above the tolerance in `found`, steepest first."""
    count, limit = 0, _TOLERANCE
    for j in range(len(slope)):
        size = slope[j]
        if size > limit:
            count = min(count + 1, len(found))
            place = count - 1
            while place > 0 and sizes[place - 1] < size:
                sizes[place], found[place] = sizes[place - 1], found[place - 1]
                place -= 1
            sizes[place], found[place] = size, j
            if count == len(found):
                limit = sizes[count - 1]
    return count


@inner
def _settle(
    factor: Floats, target: Floats, half: Floats, active: Ints, x: Floats, sign: Floats, k: int, goal: Floats
) -> int:
    """Take feature-sign steps until the active coefficients are optimal; return how many remain.

    A step heads for the minimum under the current signs and stops where the first sign changes.
    """
    while k > 0:
        for a in range(k):
            goal[a] = target[active[a]] - half[active[a]] * sign[a]
        _solve_lower(factor, goal, k)
        _solve_upper(factor, goal, k)
        step, leaving = 1.0, k
        for a in range(k):
            if goal[a] * sign[a] <= 0:
                crossing = x[a] / (x[a] - goal[a]) if x[a] * sign[a] > 0 else 0.0
                if crossing <= step:
                    step, leaving = crossing, a
        for a in range(k):
            x[a] += step * (goal[a] - x[a])
        if leaving == k:
            break
        _leave(factor, k, leaving)
        k -= 1
        for a in range(leaving, k):
            active[a], x[a], sign[a] = active[a + 1], x[a + 1], sign[a + 1]
    return k


@inner
def _enter(gram: Floats, factor: Floats, active: Ints, k: int, j: int, column: Floats) -> bool:
    """Extend the factor by atom j, unless the active atoms already span it."""
    if k == len(factor):
        return False
    for a in range(k):
        column[a] = gram[j, active[a]]
    _solve_lower(factor, column, k)
    pivot = gram[j, j] + RIDGE
    for a in range(k):
        factor[a, k] = column[a]
        pivot -= column[a] * column[a]
    if pivot <= 0.01 * RIDGE:
        return False
    factor[k, k] = np.sqrt(pivot)
    active[k] = j
    return True


@inner
def _leave(factor: Floats, k: int, place: int) -> None:
    """Delete a column of the factor and restore its triangle with Givens rotations."""
    for a in range(k):
        row = factor[a, max(place, a - 1) : k]
        for b in range(len(row) - 1):
            row[b] = row[b + 1]
    for a in range(place, k - 1):
        upper, lower = factor[a, a : k - 1], factor[a + 1, a : k - 1]
        length = np.sqrt(upper[0] ** 2 + lower[0] ** 2)
        cosine, sine = upper[0] / length, lower[0] / length
        for b in range(len(upper)):
            upper[b], lower[b] = cosine * upper[b] + sine * lower[b], cosine * lower[b] - sine * upper[b]


@inner
def _solve_lower(factor: Floats, vector: Floats, k: int) -> None:
    """Solve R'z = vector in place. Unsigned indices spare numba's test for negative ones."""
    for a in range(k):
        value = vector[a] / factor[a, a]
        vector[a] = value
        for b in range(np.uint64(a + 1), np.uint64(k)):
            vector[b] -= value * factor[a, b]


@inner
def _solve_upper(factor: Floats, vector: Floats, k: int) -> None:
    """Solve Rz = vector in place."""
    for a in range(k - 1, -1, -1):
        total = 0.0
        for b in range(np.uint64(a + 1), np.uint64(k)):
            total += factor[a, b] * vector[b]
        vector[a] = (vector[a] - total) / factor[a, a]


@kernel
def class_residuals(gram: Floats, targets: Floats, codes: Floats, members: Bools) -> Floats:
    """Compute HSR-MIL Eq. 8: what is left of each bag when only one class's coefficients rebuild it.

    `targets` and `codes` are (m, n), and `members` (n, classes) is true where an atom carries the class.
    Returns (m, classes).
    """
    n, classes = members.shape
    residuals = np.ones((len(codes), classes))
    used, of_class = np.empty(n, np.int64), np.empty(n, np.int64)
    for row in range(len(codes)):
        code, k = codes[row], 0
        for j in range(n):
            if code[j] != 0:
                used[k] = j
                k += 1
        for q in range(classes):
            count = 0
            for a in range(k):
                if members[used[a], q]:
                    of_class[count] = used[a]
                    count += 1
            for i in of_class[:count]:
                rebuilt = 0.0
                for j in of_class[:count]:
                    rebuilt += gram[i, j] * code[j]
                residuals[row, q] += code[i] * (rebuilt - 2 * targets[row, i])
    return residuals


@kernel
def sparse_graph(cosines: Floats, epsilon: float, penalty: float) -> Floats:
    """Build a bag's sparse epsilon-graph W (n, n) by HSR-MIL Algorithm 1.

    `cosines` holds the dot products of its unit-length instances. Each instance solves Eq. 3 exactly over its
    neighbours within epsilon. Eq. 4's approximation is not used, because its thresholded Gram matrix can be
    indefinite.
    """
    n = len(cosines)
    graph = np.zeros((n, n))
    factor = np.empty((min(n, _MOST_ACTIVE), min(n, _MOST_ACTIVE)))
    half = np.empty(n)
    for i in range(n):
        for j in range(n):
            apart = np.sqrt(max(cosines[i, i] + cosines[j, j] - 2 * cosines[i, j], 1e-6))
            half[j] = penalty * apart / 2 if j != i and apart <= epsilon else _BARRED
        _search(cosines, cosines[i], graph[i], half, n < 0, factor)
        total = 1e-300
        for j in range(n):
            total += abs(graph[i, j])
        for j in range(n):
            graph[i, j] = abs(graph[i, j]) / total
        graph[i, i] = 1.0
    return graph
