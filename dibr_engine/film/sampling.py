"""A few frames from across a clip."""

import math
from collections.abc import Sequence
from contextlib import closing

import numpy as np

from dibr_engine.errors import DibrError
from dibr_engine.io.clip import Clip, Stored

MOST_SAMPLES = 6


def spread(frames: range, count: int) -> list[int]:
    """The middle frames of equal stretches, which spares the titles at both ends."""
    return sorted({frames[math.floor(each)] for each in (np.arange(count) + 0.5) * len(frames) / count})


def fetch(clip: Clip, numbers: Sequence[int]) -> list[Stored]:
    with closing(clip.read(numbers)) as frames:
        if not (found := list(frames)):
            raise DibrError(f"{clip.path}: frame {numbers[0]} cannot be decoded")
        return found
