"""The prior's maths, against dense transcriptions of the paper's equations."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import logsumexp
from scipy.stats import norm

from dibr_fillers.foe import banded
from dibr_fillers.foe.blocks import plan_sweep
from dibr_fillers.foe.experts import Experts, all_corners, clique_energies, gather_cliques
from dibr_fillers.foe.gibbs import sample_scales, sweep
from dibr_fillers.foe.gradients import energy_gradients
from dibr_fillers.foe.prior import Prior
from dibr_fillers.foe.starts import PUBLISHED, guided_states, published_states
from support import context

DEVIATIONS = np.sqrt(500 / np.exp([-9, -7, -5, -4, -3, -2, -1, 0, 1, 2, 3, 4, 5, 7, 9]))


def random_prior(rng, count=5):
    return Prior(rng.normal(0, 0.3, (count, 2, 3, 3)), rng.dirichlet(np.ones(15), count))


def responses(filters, image):
    return np.einsum("icab,cyxab->iyx", filters, sliding_window_view(image, (3, 3), (1, 2))).reshape(len(filters), -1)


def energies(filters, weights, image):
    """Equations (1) and (2), for each clique."""
    terms = norm.logpdf(responses(filters, image)[..., None], scale=DEVIATIONS)
    return -logsumexp(terms, axis=2, b=weights[:, None]).sum(axis=0)


def draws(image, unknown, experts, rng, count):
    unknowns = np.flatnonzero(unknown)
    for _ in range(count):
        mean = np.zeros_like(image)
        sweep(image, unknowns, np.array([0, len(unknowns)]), experts, rng, mean, 1.0)
        yield image[unknown], mean[unknown]


def test_the_energy_is_that_of_equation_1():
    rng = np.random.default_rng(0)
    prior, image = random_prior(rng), rng.normal(100, 30, (2, 6, 7)).astype(np.float32)
    ours = clique_energies(prior.experts, gather_cliques(image, all_corners(image.shape)))
    assert ours == pytest.approx(energies(prior.filters, prior.weights, image), abs=1e-3)


def test_the_gradients_match_finite_differences():
    rng = np.random.default_rng(1)
    prior, image = random_prior(rng, 3), rng.normal(0, 10, (2, 6, 6)).astype(np.float32)
    by_filters, by_weights = energy_gradients(prior.experts, gather_cliques(image, all_corners(image.shape)))

    def slopes(function, at):
        steps = 1e-6 * np.eye(at.size).reshape(-1, *at.shape)
        return [(function(at + step).sum() - function(at - step).sum()) / 2e-6 for step in steps]

    expected = slopes(lambda filters: energies(filters, prior.weights, image), prior.filters)
    assert by_filters.ravel() == pytest.approx(expected, rel=1e-2, abs=1e-2)
    expected = slopes(lambda logs: energies(prior.filters, np.exp(logs), image), np.log(prior.weights))
    assert by_weights.ravel() == pytest.approx(expected, abs=1e-3)


def test_scales_are_drawn_from_their_posterior():
    weights = np.random.default_rng(2).dirichlet(np.ones(15))
    experts = Prior(np.eye(1, 9).reshape(1, 1, 3, 3), weights[None]).experts
    precisions, _ = sample_scales(experts, np.full((9, 40_000), 4, np.float32), np.random.default_rng(0))
    shares = np.isclose(precisions[0, :, None] * DEVIATIONS**2, 1, rtol=1e-3).mean(axis=0)
    posterior = weights * norm.pdf(4, scale=DEVIATIONS)
    assert shares == pytest.approx(posterior / posterior.sum(), abs=0.01)


def test_with_one_scale_the_samples_are_the_exact_gaussian():
    rng = np.random.default_rng(3)
    filters, image = rng.normal(0, 1, (6, 2, 3, 3)), rng.normal(0, 20, (2, 6, 7)).astype(np.float32)
    unknown = np.zeros(image.shape, bool)
    unknown[1, 2:4, 2:5] = unknown[0, 3, 3] = unknown[0, 0, 0] = True
    matrix = np.stack([responses(filters, unit.reshape(image.shape)).ravel() for unit in np.eye(image.size)], axis=1)
    precision = (matrix.T @ matrix / DEVIATIONS[0] ** 2 + 1e-8 * np.eye(image.size))[unknown.ravel()]
    covariance = np.linalg.inv(precision[:, unknown.ravel()])
    mean = -covariance @ precision[:, ~unknown.ravel()] @ image[~unknown]  # Equation (7).
    experts = Experts(filters.reshape(6, -1).astype(np.float32), np.eye(15, dtype=np.float32)[[0] * 6])
    samples, means = map(np.array, zip(*draws(image, unknown, experts, rng, 8000), strict=True))
    white = np.linalg.solve(np.linalg.cholesky(covariance), (samples - mean).T)
    assert np.abs(means - mean).max() < 0.01
    assert np.abs(white.mean(axis=1)).max() < 0.05
    assert np.abs(np.cov(white) - np.eye(8)).max() < 0.06


def test_a_chain_has_the_moments_of_the_true_posterior():
    rng = np.random.default_rng(4)
    prior, image = random_prior(rng, 2), rng.normal(0, 8, (2, 5, 5)).astype(np.float32)
    unknown, grid = np.arange(50).reshape(image.shape) == 37, np.linspace(-80, 80, 1601)
    energy = np.array([energies(prior.filters, prior.weights, np.where(unknown, x, image)).sum() for x in grid])
    density = np.exp(-energy - logsumexp(-energy))
    mean = density @ grid
    deviation = np.sqrt(density @ (grid - mean) ** 2)
    samples = np.array([sample for sample, _ in draws(image, unknown, prior.experts, rng, 30_000)])
    assert samples.mean() == pytest.approx(mean, abs=0.1 * deviation)
    assert samples.std() == pytest.approx(deviation, rel=0.1)


@settings(max_examples=40)
@given(size=st.integers(1, 60), bandwidth=st.integers(0, 35))
def test_a_band_is_factorized_as_lapack_does(size, bandwidth):
    rng = np.random.default_rng(size)
    lower = np.triu(np.tril(rng.normal(0, 0.2, (size, size)), -1), -bandwidth) + 2 * np.eye(size)
    matrix, band = lower @ lower.T, banded.empty_band(size, bandwidth)
    for offset in range(min(bandwidth + 1, size)):
        band[: size - offset, offset] = matrix.diagonal(offset)
    banded.factorize(band)
    for offset in range(min(bandwidth + 1, size)):
        assert band[: size - offset, offset] == pytest.approx(np.linalg.cholesky(matrix).diagonal(-offset))


@settings(max_examples=20)
@given(seed=st.integers(0, 999), share=st.floats(0.001, 1), offset=st.sampled_from([0, 14]))
def test_blocks_cover_the_unknowns_and_those_of_a_round_share_no_clique(seed, share, offset):
    rng = np.random.default_rng(seed)
    unknown = (rng.random((2, 19, 23)) < share).repeat(5, 1).repeat(5, 2) & (rng.random((2, 95, 115)) < 0.7)
    visits = np.zeros(unknown.size, int)
    for batches in plan_sweep(unknown, offset):
        blocks = [part for batch in batches for part in np.split(batch.unknowns, batch.starts)[1:-1]]
        labels = np.full(unknown.size, np.nan)
        for number, block in enumerate(blocks):
            labels[block], visits[block] = number, visits[block] + 1
        cliques = sliding_window_view(labels.reshape(unknown.shape), (2, 3, 3)).reshape(-1, 18)
        assert not (np.fmax.reduce(cliques, axis=1) > np.fmin.reduce(cliques, axis=1)).any()
    assert np.array_equal(visits, unknown.ravel())


def test_the_five_initialisations():
    image = np.tile(np.float32([10, 10, 10, 0, 0, 0, 0, 60, 60, 60]), (1, 400, 1))
    images = published_states(image, image == 0, np.random.default_rng(0))
    states = dict(zip(PUBLISHED, images[:, 0, :, 3:7], strict=True))
    assert (states["zero"] == 0).all() and (states["maximum"] == 255).all()
    assert (states["median"] == [10, 10, 60, 60]).all()
    assert (states["linear"] == [20, 30, 40, 50]).all()
    assert (states["noise"].mean(), states["noise"].std()) == pytest.approx((128, 64), abs=5)


def test_guided_chains_start_with_an_unseen_edge_in_each_of_its_likely_places():
    # On even grey, a walk from a column of the hole leaves on the right with a chance that rises linearly.
    image, unknown = np.zeros((2, 6, 60), np.float32), np.zeros((2, 6, 60), bool)
    image[1, :, 30:], unknown[1, :, 10:49] = 200, True
    rows = guided_states(image, unknown, [], context().share)[0][:, 1, 3]
    assert np.minimum(np.abs(rows[:4]), np.abs(rows[:4] - 200)).max() < 1
    assert (rows[:4] > 100).argmax(axis=1) == pytest.approx([14.5, 24.5, 34.5, 44.5], abs=1)
    assert rows[4, 9:50] == pytest.approx(np.linspace(0, 200, 41), abs=0.1)
