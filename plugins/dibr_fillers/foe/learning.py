"""One-step contrastive divergence: lower the energy of the data, and raise that of samples one sweep away from it."""

from dataclasses import dataclass

import numpy as np

from dibr_engine import Array, Workers
from dibr_fillers.foe.experts import PRECISIONS, SIDE, Experts, all_corners, gather_cliques
from dibr_fillers.foe.gibbs import sweep
from dibr_fillers.foe.gradients import energy_gradients
from dibr_fillers.foe.prior import Prior
from dibr_fillers.foe.settings import Training

FILTERS = 17
PAIRS = 4  # Of experts that see the intensity. More leave too few distinct filters for the depth.
FREE_TAPS = SIDE * SIDE - 1  # In each channel, where a filter's mean is 0.
# Adam's step sizes, for the filters' coordinates and for the weights' logarithms, and its two decays.
FILTER_RATE, WEIGHT_RATE, MOMENTUM, MEMORY = 0.02, 0.05, 0.9, 0.99
# Stored depth is quantised. Without this much noise on the disparity, the experts would learn its flat terraces.
DITHER = 2.0


@dataclass
class State:
    """All that a checkpoint holds. Each row is an expert: its filter's coordinates, and then its log weights."""

    step: int
    parameters: Array
    velocity: Array
    power: Array


class Learner:
    def __init__(self, patches: Array, settings: Training) -> None:
        self._patches, self._settings, self._corners = patches, settings, all_corners(patches.shape)
        self._basis = self._whitened_basis()
        self._free = len(self._basis)

    def _whitened_basis(self) -> Array:
        """Zero-mean filters of one channel each, whose responses to the data are uncorrelated and of like size."""
        rng, channels = np.random.default_rng(self._settings.seed), self._patches.shape[1]
        cliques = np.hstack([gather_cliques(self._draw(rng), self._corners) for _ in range(100)])
        basis = np.zeros((channels, FREE_TAPS, channels, SIDE * SIDE))
        for channel, values in enumerate(cliques.reshape(channels, SIDE * SIDE, -1).astype(float)):
            values -= values.mean(axis=0)
            # Subtracting 1 puts the constant filter first, whatever the data.
            axes = np.linalg.eigh(np.cov(values) - 1)[1][:, 1:].T
            basis[channel, :, channel] = axes / np.maximum(
                np.abs(axes @ values).mean(axis=1, keepdims=True), DITHER / 2
            )
        return basis.reshape(channels * FREE_TAPS, -1)

    def _draw(self, rng: np.random.Generator) -> Array:
        patch = self._patches[rng.integers(len(self._patches)), :, :, :: rng.choice([1, -1])].copy()
        patch[-1] += rng.normal(0, DITHER, patch.shape[1:])
        return patch

    def start(self) -> State:
        """Random filters, and equal weights."""
        filters = np.random.default_rng(self._settings.seed).normal(0, self._free**-0.5, (FILTERS, self._free))
        parameters = self._mirrored(np.hstack([filters, np.zeros((FILTERS, len(PRECISIONS)))]))
        return State(0, parameters, np.zeros_like(parameters), np.zeros_like(parameters))

    def _mirrored(self, rows: Array) -> Array:
        """The closest model that finds a picture as likely as its negative: the near side of an edge is as often the
        darker one as the brighter. Its first experts come in pairs (h, g) and (-h, g), and the rest have no h.
        """
        if self._settings.channels == "depth":
            return rows
        twins = np.vstack([np.roll(rows[: 2 * PAIRS], PAIRS, axis=0), rows[2 * PAIRS :]])
        twins[:, :FREE_TAPS] *= -1
        return (rows + twins) / 2

    def prior(self, state: State) -> Prior:
        coordinates, logits = np.hsplit(state.parameters, [self._free])
        weights = np.exp(logits - logits.max(axis=1, keepdims=True))
        filters = (coordinates @ self._basis).reshape(FILTERS, -1, SIDE, SIDE)
        return Prior(filters, weights / weights.sum(axis=1, keepdims=True))

    def advance(self, state: State, workers: Workers) -> None:
        """One mini-batch. Its randomness comes from the seed and the step alone, so a resumed run ends the same."""
        experts, state.step = self.prior(state).experts, state.step + 1
        generators = np.random.default_rng([self._settings.seed, state.step]).spawn(self._settings.batch)
        contrasts = np.empty((len(generators), FILTERS, experts.filters.shape[1] + len(PRECISIONS)))

        def contrast(i: int) -> None:
            patch = self._draw(generators[i])
            contrasts[i] = self._gradients(experts, patch)
            resample_interior(patch, experts, generators[i])
            contrasts[i] -= self._gradients(experts, patch)

        workers.share(contrast, range(len(generators)))
        # The softmax adds the same to the gradient of data and of samples, so the log weights' own serves.
        by_filters, by_weights = np.hsplit(contrasts.sum(axis=0), [-len(PRECISIONS)])
        self._descend(state, self._mirrored(np.hstack([by_filters @ self._basis.T, by_weights])))

    def _gradients(self, experts: Experts, patch: Array) -> Array:
        return np.hstack(energy_gradients(experts, gather_cliques(patch, self._corners)))

    def _descend(self, state: State, gradient: Array) -> None:
        """Adam, with a rate that falls to nearly 0 over the second half."""
        state.velocity += (1 - MOMENTUM) * (gradient - state.velocity)
        state.power += (1 - MEMORY) * (gradient**2 - state.power)
        rates = np.repeat([FILTER_RATE, WEIGHT_RATE], [self._free, len(PRECISIONS)])
        rates *= min(2.02 - 2 * state.step / self._settings.steps, 1) / (1 - MOMENTUM**state.step)
        state.parameters -= rates * state.velocity / (np.sqrt(state.power / (1 - MEMORY**state.step)) + 1e-3)


def resample_interior(patch: Array, experts: Experts, rng: np.random.Generator) -> None:
    """One Gibbs sweep, in place. The border is held fixed, since too few cliques constrain it."""
    inner = np.arange(patch.size).reshape(patch.shape)[:, SIDE - 1 : 1 - SIDE, SIDE - 1 : 1 - SIDE]
    unknowns = inner.transpose(1, 2, 0).ravel()
    sweep(patch, unknowns, np.array([0, len(unknowns)]), experts, rng, np.zeros_like(patch), 1.0)
