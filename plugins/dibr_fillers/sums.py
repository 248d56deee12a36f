"""Sums that kernels of several fillers need."""

import numpy as np

from dibr_engine import Array, Real, reduction


@reduction
def dot(first: Array, second: Array) -> Real:
    total = np.float32(0)
    for i in range(len(first)):
        total += first[i] * second[i]
    return total
