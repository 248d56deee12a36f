"""The LASSO of equations (7) and (10), by an active-set method.

It minimises |signal - atoms' a|² / 2n + penalty |a|₁ over n rows. The atom that most violates optimality joins the
active set. The coefficients then move toward the optimum for their signs, and one that reaches zero on the way leaves.
Only the active atoms' columns of the Gram matrix are ever computed.
"""

from typing import NamedTuple

import numpy as np

from dibr_engine import Array, helper, kernel
from dibr_fillers.sums import dot

MOST_ACTIVE = 256
# Patches are often linearly dependent. This share of the Gram matrix's diagonal, a little above float32's rounding,
# keeps it positive definite.
RIDGE = 1e-6
SLACK = 1e-3  # Optimality is tested to within this share of the penalty.


class ActiveSet(NamedTuple):
    """The first entries of each array describe the active atoms."""

    atoms: Array
    values: Array  # Their coefficients.
    signs: Array
    goals: Array  # The optimum for those signs.
    gram: Array  # For each, its products with all atoms.
    factor: Array  # The lower Cholesky factor of their Gram matrix.


@helper
def _products(atoms: Array, vector: Array, out: Array) -> None:
    for k in range(len(atoms)):
        out[k] = dot(atoms[k], vector) / len(vector)


@helper
def _factor_row(active: ActiveSet, i: int) -> None:
    factor, gram = active.factor, active.gram[i]
    for j in range(i + 1):
        whole = rest = gram[active.atoms[j]]
        for k in range(j):
            rest -= factor[i, k] * factor[j, k]
        factor[i, j] = rest / factor[j, j] if j < i else np.sqrt(max(rest, 0) + RIDGE * whole)


@helper
def _find_goals(active: ActiveSet, size: int, fit: Array, penalty: float) -> None:
    factor, goals = active.factor, active.goals
    for i in range(size):
        rest = fit[active.atoms[i]] - penalty * active.signs[i]
        for k in range(i):
            rest -= factor[i, k] * goals[k]
        goals[i] = rest / factor[i, i]
    for i in range(size - 1, -1, -1):
        goals[i] /= factor[i, i]
        for k in range(i):
            goals[k] -= factor[i, k] * goals[i]


@helper
def _step(active: ActiveSet, size: int) -> int:
    """Move toward the goals. Returns the place of the coefficient that reached zero first, or -1 if none did."""
    values, goals, share, blocking = active.values, active.goals, 1.0, -1
    for i in range(size):
        if goals[i] * active.signs[i] < 0 and values[i] / (values[i] - goals[i]) < share:
            share, blocking = values[i] / (values[i] - goals[i]), i
    for i in range(size):
        values[i] += share * (goals[i] - values[i])
    return blocking


@helper
def _remove(active: ActiveSet, size: int, place: int) -> None:
    for i in range(place, size - 1):
        active.atoms[i], active.values[i], active.signs[i] = (
            active.atoms[i + 1],
            active.values[i + 1],
            active.signs[i + 1],
        )
        for k in range(active.gram.shape[1]):
            active.gram[i, k] = active.gram[i + 1, k]
        _factor_row(active, i)


@helper
def _worst_violator(active: ActiveSet, size: int, fit: Array, pull: Array) -> int:
    """The idle atom that correlates most with the residual. `pull` gets the correlations."""
    for k in range(len(fit)):
        pull[k] = fit[k]
    for i in range(size):
        value, gram = active.values[i], active.gram[i]
        for k in range(len(fit)):
            pull[k] -= value * gram[k]
    for i in range(size):
        pull[active.atoms[i]] = 0
    worst = 0
    for k in range(len(fit)):
        worst = k if abs(pull[k]) > abs(pull[worst]) else worst
    return worst


@kernel
def solve_lasso(atoms: Array, signal: Array, penalty: float) -> Array:
    """The (K,) coefficients of (K, n) float32 `atoms` for an (n,) `signal`."""
    count = len(atoms)
    most = min(count, len(signal) + 1, MOST_ACTIVE)
    vectors, fit, pull = np.empty((3, most)), np.empty(count), np.empty(count)
    active = ActiveSet(
        np.empty(most, np.int64), vectors[0], vectors[1], vectors[2], np.empty((most, count)), np.empty((most, most))
    )
    _products(atoms, signal, fit)
    size = 0
    for _ in range(8 * most):  # Each round lowers the objective; the bound only guards against rounding.
        new = _worst_violator(active, size, fit, pull)
        if abs(pull[new]) <= penalty * (1 + SLACK) or size == most:
            break
        active.atoms[size], active.values[size], active.signs[size] = new, 0, np.sign(pull[new])
        _products(atoms, atoms[new], active.gram[size])
        _factor_row(active, size)
        size += 1
        while True:
            _find_goals(active, size, fit, penalty)
            blocking = _step(active, size)
            if blocking < 0:
                break
            _remove(active, size, blocking)
            size -= 1
    coefficients = np.zeros(count)
    for i in range(size):
        coefficients[active.atoms[i]] = active.values[i]
    return coefficients
