"""The LASSO on scikit-learn's solver, against which the kernel is tested and timed."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LassoLars

from dibr_engine import Array

# Neighbouring patches are nearly dependent, and the solver says so for each one that it drops.
warnings.filterwarnings("ignore", category=ConvergenceWarning, module="sklearn.linear_model._least_angle")


def solve_with_sklearn(atoms: Array, signal: Array, penalty: float) -> Array:
    """What `solve_lasso` returns."""
    model = LassoLars(penalty, fit_intercept=False, precompute=False, copy_X=False, fit_path=False)
    return model.fit(atoms.T.astype(np.float64), signal.astype(np.float64)).coef_.reshape(-1)
