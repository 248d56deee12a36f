import numpy as np
import pytest

from dibr_engine import Workers
from dibr_fillers import colorization
from support import context, luma, texture


def dense_solution(intensity, values, unknown):
    """Levin et al.'s system, written out whole."""
    matrix = np.eye(intensity.size)
    for y, x in np.argwhere(unknown):
        window = np.s_[max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2]
        numbers, own = np.arange(intensity.size).reshape(intensity.shape)[window].ravel(), y * unknown.shape[1] + x
        gaps = (intensity[window].ravel()[numbers != own] - intensity[y, x]) ** 2
        weights = np.exp(-gaps / max(0.6 * intensity[window].var(), -gaps.min() / np.log(0.01), 2e-6))
        matrix[own, numbers[numbers != own]] = -weights / weights.sum()
    return np.linalg.solve(matrix, np.where(unknown, 0, values).ravel()).reshape(values.shape)


def test_it_solves_the_published_system():
    rng = np.random.default_rng(0)
    intensity, values, unknown = luma(texture(18, 22)) / 255, rng.random((18, 22)), rng.random((18, 22)) < 0.3
    unknown[:9, :12] = True
    ours = colorization.colorize(intensity, values[None], unknown, context().share)
    assert ours[0] == pytest.approx(dense_solution(intensity, values, unknown), abs=1e-4)


def test_tiles_come_close_to_the_whole_solution(monkeypatch):
    rows, columns = np.indices((151, 203))
    intensity, values = luma(texture(151, 203)) / 255, (np.sin(rows / 20) + columns / 100)[None]
    unknown = (rows % 4 > 0) | (columns % 4 > 0)
    whole = colorization.colorize(intensity, values, unknown, context().share)
    monkeypatch.setattr(colorization, "MOST_UNKNOWNS", 2000)
    monkeypatch.setattr(colorization, "TILE", 64)
    with Workers(2) as workers:
        tiled = colorization.colorize(intensity, values, unknown, workers.share)
    assert 0 < np.abs(tiled - whole).max() < 0.01
