import numpy as np
import pytest

from dibr_engine import Workers
from dibr_fillers import colorization
from support import context, luma, texture


def dense_solution(guide, values, unknown):
    """Levin et al.'s system, written out whole."""
    matrix = np.eye(unknown.size)
    for y, x in np.argwhere(unknown):
        window = np.s_[max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2]
        numbers, own = np.arange(unknown.size).reshape(unknown.shape)[window].ravel(), y * unknown.shape[1] + x
        gaps = sum((plane[window].ravel()[numbers != own] - plane[y, x]) ** 2 for plane in guide)
        variance = sum(plane[window].var() for plane in guide)
        weights = np.exp(-gaps / max(0.6 * variance, -gaps.min() / np.log(0.01), 2e-6))
        matrix[own, numbers[numbers != own]] = -weights / weights.sum()
    return np.linalg.solve(matrix, np.where(unknown, 0, values).ravel()).reshape(values.shape)


@pytest.mark.parametrize("planes", [1, 3])
def test_it_solves_the_published_system(planes):
    rng = np.random.default_rng(0)
    guide = np.stack([luma(texture(18, 22, seed)) / 255 for seed in range(planes)])
    values, unknown = rng.random((18, 22)), rng.random((18, 22)) < 0.3
    unknown[:9, :12] = True
    ours = colorization.colorize(guide, values[None], unknown, context().share)
    assert ours[0] == pytest.approx(dense_solution(guide, values, unknown), abs=1e-4)


def test_tiles_come_close_to_the_whole_solution(monkeypatch):
    rows, columns = np.indices((151, 203))
    intensity, values = luma(texture(151, 203)) / 255, (np.sin(rows / 20) + columns / 100)[None]
    unknown = (rows % 4 > 0) | (columns % 4 > 0)
    whole = colorization.colorize(intensity[None], values, unknown, context().share)
    monkeypatch.setattr(colorization, "MOST_UNKNOWNS", 2000)
    monkeypatch.setattr(colorization, "TILE", 64)
    with Workers(2) as workers:
        tiled = colorization.colorize(intensity[None], values, unknown, workers.share)
    assert 0 < np.abs(tiled - whole).max() < 0.01
