"""How sure a difference between two fillers is, when both saw the same frames."""

from dataclasses import dataclass

import numpy as np

from dibr_engine.arrays import Array

CONFIDENCE = 0.95
_FEWEST_BATCHES = 4  # With fewer, Student's interval is too wide to tell anything.


@dataclass(frozen=True)
class Difference:
    """A mean with its confidence interval. One pair alone gives no interval."""

    mean: float
    low: float | None = None
    high: float | None = None


def paired_difference(differences: Array, *, consecutive: bool) -> Difference:
    """Student's interval for the mean of `differences`.

    `consecutive` frames are not independent. They count by batch means: n frames as the cube root of n stretches.
    """
    from scipy.special import stdtrit

    count, mean = len(differences), float(differences.mean())
    if count < 2:
        return Difference(mean)
    if consecutive:
        count = min(max(round(count ** (1 / 3)), _FEWEST_BATCHES), count)
        differences = np.array([batch.mean() for batch in np.array_split(differences, count)])
    margin = float(stdtrit(count - 1, (1 + CONFIDENCE) / 2) * differences.std(ddof=1) / np.sqrt(count))
    return Difference(mean, mean - margin, mean + margin)
