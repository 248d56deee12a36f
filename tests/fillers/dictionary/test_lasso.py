import numpy as np
import pytest
import skimage.data
from hypothesis import given
from hypothesis import strategies as st

from dibr_engine import fill
from dibr_fillers.dictionary import reference
from dibr_fillers.dictionary.lasso import solve_lasso
from dibr_fillers.dictionary.reference import solve_with_sklearn


def objective(atoms, signal, penalty, coefficients):
    return np.mean((signal - coefficients @ atoms.astype(float)) ** 2) / 2 + penalty * np.abs(coefficients).sum()


def test_orthonormal_atoms_are_soft_thresholded():
    atoms = 2 * np.eye(4, dtype=np.float32)  # Their Gram matrix, over the four rows, is the identity.
    assert solve_lasso(atoms, np.float32([2, -1, 0.2, 0]), 0.25) == pytest.approx([0.75, -0.25, 0, 0], abs=1e-5)


@given(count=st.integers(1, 60), rows=st.integers(1, 40), penalty=st.floats(1e-3, 1), seed=st.integers(0, 999))
def test_the_solution_meets_the_optimality_conditions(count, rows, penalty, seed):
    rng = np.random.default_rng(seed)
    atoms, signal = rng.normal(size=(count, rows)).astype(np.float32), rng.normal(size=rows).astype(np.float32)
    atoms[-1] = atoms[0]
    coefficients = solve_lasso(atoms, signal, penalty)
    pull, active = atoms @ (signal - coefficients @ atoms) / rows, coefficients != 0
    assert np.abs(pull).max() <= 1.02 * penalty
    assert pull[active] == pytest.approx(penalty * np.sign(coefficients[active]), rel=0.02)


@pytest.mark.parametrize("options", ["patch=9", "patch=5,screen=false,reach=12,keep_brightness=false"])
def test_both_solvers_reach_the_same_objective_on_the_loops_own_patches(options, monkeypatch):
    ratios = []

    def both(*problem):
        theirs = solve_with_sklearn(*problem)
        ratios.append(objective(*problem, solve_lasso(*problem)) / objective(*problem, theirs))
        return theirs

    monkeypatch.setattr(reference, "solve_with_sklearn", both)
    holes = np.zeros((80, 80), bool)
    holes[20:60, 36:46] = True
    fill(skimage.data.astronaut()[60:140, 180:260], holes, filler=f"sparse-dictionary:solver=sklearn,{options}")
    assert len(ratios) > 20
    assert max(ratios) < 1.002
    assert np.median(ratios) == pytest.approx(1, abs=1e-3)
