"""A trained model, and its file."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from dibr_engine import Array, DibrError, about
from dibr_fillers.foe.archive import read_archive, write_archive
from dibr_fillers.foe.experts import PRECISIONS, SIDE, Experts
from dibr_fillers.foe.settings import Channels

MOST_FILTERS, LARGEST_TAP = 256, 1e3
LEAST_WEIGHT = 1e-9  # Keeps an expert above 0 for any response.


@dataclass(frozen=True, eq=False)
class Prior:
    """(N, channels, 3, 3) `filters`, with depth as the last channel, and the (N, 15) `weights` of their mixtures."""

    filters: Array
    weights: Array
    training: Mapping[str, Any] = field(default_factory=dict)  # The settings that made it.

    @classmethod
    def built_in(cls, channels: Channels = "joint") -> "Prior":
        return cls.load(Path(__file__).with_name(f"{channels}.npz"))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Prior":
        arrays = read_archive(Path(path), "prior", ("filters", "weights", "training"))
        with about(path, ValueError):
            filters, weights = arrays["filters"].astype(float), arrays["weights"].astype(float)
            if filters.shape[1:] not in ((1, SIDE, SIDE), (2, SIDE, SIDE)) or not 0 < len(filters) <= MOST_FILTERS:
                raise DibrError(f"its filters are {filters.shape}, not (1 to {MOST_FILTERS}, 1 or 2, {SIDE}, {SIDE})")
            if weights.shape != (len(filters), len(PRECISIONS)):
                raise DibrError(f"its weights are {weights.shape}, not {(len(filters), len(PRECISIONS))}")
            if not ((np.abs(filters) <= LARGEST_TAP).all() and (weights >= 0).all() and np.allclose(weights.sum(1), 1)):
                raise DibrError(f"its filters must lie within {LARGEST_TAP:g} of 0, and each one's weights sum to 1")
            return cls(filters, weights, json.loads(str(arrays["training"])))

    def save(self, path: str | PathLike[str]) -> None:
        write_archive(
            Path(path), "prior", filters=self.filters, weights=self.weights, training=json.dumps(self.training)
        )

    @property
    def channels(self) -> Channels:
        return "joint" if self.filters.shape[1] == 2 else "depth"

    @property
    def experts(self) -> Experts:
        peaks = np.maximum(self.weights, LEAST_WEIGHT) * np.sqrt(PRECISIONS / (2 * np.pi))
        return Experts(self.filters.reshape(len(self.filters), -1).astype(np.float32), peaks.astype(np.float32))
