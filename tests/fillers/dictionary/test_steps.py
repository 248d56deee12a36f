"""The paper's equations and the choice of atoms, on cases that are worked out by hand."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dibr_engine import Camera, kernel
from dibr_fillers.dictionary import priority
from dibr_fillers.dictionary.atoms import UNUSABLE, Sheet, build_dictionary, sample_atoms
from dibr_fillers.dictionary.canvas import Canvas
from dibr_fillers.dictionary.front import independent_groups
from dibr_fillers.dictionary.layers import split_layers
from dibr_fillers.dictionary.priority import patch_priority
from dibr_fillers.dictionary.problem import input_signal
from dibr_fillers.dictionary.screening import NEARNESS, PROBES, screen_atoms
from dibr_fillers.dictionary.units import DepthUnits
from support import box_scene, context, texture, view_of

ROWS, COLUMNS = np.indices((9, 9), np.float32)
FLAT = np.zeros((9, 9), np.float32)


@kernel
def priority_at_center(canvas):
    return patch_priority(canvas, 4, 4)


def canvas(values=FLAT, depth=FLAT, complete=False, far_over_near=1.0):
    """Columns 4 and up are a hole, so the 5x5 patch at (4, 4) has ten known pixels. Foreground begins at 0.5."""
    one, limit = np.ones(1, np.float32), FLAT + 0.5
    return Canvas(values[None].copy(), one, COLUMNS < 4, depth.copy(), complete, far_over_near, FLAT, limit, 2)


def test_confidence_is_the_share_of_known_background():
    assert priority_at_center(canvas()) == pytest.approx(10 / 25 * priority.FLOOR)


def test_only_an_isophote_that_runs_into_the_hole_counts():
    assert priority_at_center(canvas(values=ROWS / 10)) == pytest.approx(10 / 25 * 0.1)
    assert priority_at_center(canvas(values=ROWS / 10 + COLUMNS / 50)) == pytest.approx(10 / 25 * 0.1)
    assert priority_at_center(canvas(values=COLUMNS / 10)) == pytest.approx(10 / 25 * priority.FLOOR)


def test_foreground_lowers_the_confidence_and_the_z_distance_term():
    depth = np.float32(0.75) * (ROWS == 2)
    assert priority_at_center(canvas(ROWS / 10, depth)) == pytest.approx(8 / 25 * 0.1 * 0.25)


def test_the_z_distance_term_is_in_distances_where_those_are_known():
    # Ballet's range. The grey values 51 and 102 lie at the distances of equation (6).
    far, near = (1 / (value / 255 * (1 / 42 - 1 / 130) + 1 / 130) for value in (51, 102))
    depth = np.where(ROWS == 2, 0.4, 0.2).astype(np.float32)
    expected = 10 / 25 * 0.1 * (1 - (far - near) / (130 - 42))
    assert priority_at_center(canvas(ROWS / 10, depth, far_over_near=130 / 42)) == pytest.approx(expected, rel=1e-5)
    assert DepthUnits(1 / 130, 1 / 42 - 1 / 130).far_over_near(metric=True) == pytest.approx(130 / 42)


def test_only_the_colour_pass_reads_depth_inside_the_hole():
    depth = np.float32(0.25) * (COLUMNS == 6)
    assert priority_at_center(canvas(ROWS / 10, depth, complete=False)) == pytest.approx(10 / 25 * 0.1)
    assert priority_at_center(canvas(ROWS / 10, depth, complete=True)) == pytest.approx(10 / 25 * 0.1 * 0.75)


@pytest.mark.parametrize(("threshold", "rows"), [(4, [5, 6]), (5, [2, 3, 4])])
def test_the_signal_is_the_foreground_below_the_threshold(threshold, rows):
    places, signal = input_signal(canvas(ROWS, np.float32(ROWS < 5)), 4, 4, threshold)
    assert signal[0].tolist() == np.repeat(rows, 2).tolist()
    assert places.tolist() == [[row - 2, column] for row in rows for column in (0, 1)]


def test_each_hole_has_its_own_background():
    depth = np.tile(np.float32([50, 0, 0, 30, 30, 0, 10, 0]), (3, 1))
    holes = depth == 0
    holes[0] = True
    level, margin = split_layers(view_of(texture(3, 8), depth, holes=holes), context())
    assert level.tolist() == [[50, 30, 30, 30, 30, 10, 10, 10]] * 3
    assert margin.tolist() == [[3, 10, 10, 3, 3, 10, 3, 3]] * 3


def test_atoms_are_wholly_known_and_wholly_background():
    depth = np.zeros((5, 12), np.float32)
    depth[2, 4], depth[0, 9] = 0.9, UNUSABLE
    dictionary = build_dictionary([Sheet(depth[None], depth, np.eye(3, 4))], 1)
    atoms = sample_atoms(dictionary, 2, 5, np.float32(0), np.float32(0.5), 20, 100)
    expected = [(y, x) for y in (1, 2, 3) for x in (1, 2, 6, 7, 8, 9, 10) if y > 1 or x < 8]
    assert [divmod(atom, 12) for atom in atoms] == expected


@given(seed=st.integers(0, 99), reach=st.integers(1, 160), y=st.integers(0, 149), x=st.integers(0, 199))
def test_screening_finds_what_trying_every_atom_finds(seed, reach, y, x):
    rng = np.random.default_rng(seed)
    values = texture(150, 200, seed)[None, ..., 0] / np.float32(255)
    depth = np.float32(rng.random((150, 200)) < 0.02)
    places = np.argwhere(np.ones((5, 5)))[:PROBES].copy()
    signal = values[:, 70 + places[:, 0], 90 + places[:, 1]].copy()
    found = screen_atoms(
        build_dictionary([Sheet(values, depth, np.eye(3, 4))], 2), y, x, *np.float32([0, 0.5]), reach, 8, places, signal
    )
    patches, depths = (np.lib.stride_tricks.sliding_window_view(plane, (5, 5)) for plane in (values[0], depth))
    dy, dx = np.indices(patches.shape[:2]) + 2 - np.array([y, x])[:, None, None]
    scores = ((patches[..., places[:, 0], places[:, 1]] - signal[0]) ** 2).mean(axis=2)
    scores += NEARNESS * (dy**2 + dx**2) / reach**2
    usable = ~depths.any(axis=(2, 3)) & (np.maximum(abs(dy), abs(dx)) <= reach)
    assert scores[found // 200 - 2, found % 200 - 2] == pytest.approx(np.sort(scores[usable])[:8], rel=1e-4)


def test_holes_are_independent_once_no_patch_spans_them():
    holes = np.zeros((9, 30), bool)
    holes[4, [3, 8, 14]] = True
    pixels, starts = independent_groups(holes, radius=5)
    assert [(group % 30).tolist() for group in np.split(pixels, starts[1:-1])] == [[3, 8], [14]]


def test_a_source_sheet_leads_from_the_target_to_the_same_point():
    rgb, depth = box_scene(near=10, far=2)
    target = view_of(rgb, depth, Camera.frontal((100, 40), x=1))
    sheet = DepthUnits(2, 8).source_sheet(view_of(rgb, depth), target)
    assert sheet.depth == pytest.approx((depth - 2) / 8, abs=1e-5)
    assert sheet.from_canvas @ (30, 20, 1, 1) == pytest.approx([40, 20, 1])
