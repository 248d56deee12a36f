from dataclasses import replace

import numpy as np
import pytest
import skimage.data

from dibr_engine import DibrError, fill, render, stereo_pair
from dibr_engine.filling import Chain
from support import BLUE, RED, box_scene, context, psnr, texture, view_of

PUBLISHED = "sources=false,overlap=0,keep_brightness=false,reach=frame"
BOTH = ["sparse-dictionary", "depth-dictionary"]


def wallpaper():
    """A box before a pattern of period 12, with the hole that it leaves when it moves."""
    rgb, depth = np.tile(texture(12, 12), (10, 12, 1)), np.full((120, 144), 2, np.float32)
    rgb[45:75, 10:40], depth[45:75, 10:40] = RED, 12
    holes = np.zeros(depth.shape, bool)
    holes[45:75, 40:50] = True
    return rgb, depth, holes


@pytest.mark.parametrize(
    ("patch", "options"), [*((n, PUBLISHED) for n in (3, 7, 9, 13, 17, 41, 43)), (7, ""), (13, ""), (43, "")]
)
def test_every_patch_size_of_the_paper_continues_a_pattern(patch, options):
    rgb, depth, holes = wallpaper()
    filler = f"depth-dictionary:patch={patch},depth_patch={patch},threshold=1,{options}"
    assert psnr(fill(rgb, holes, inverse_depth=depth, filler=filler), rgb, holes) > 35


@pytest.mark.parametrize("vertical", [False, True])
def test_depth_keeps_the_foreground_out_of_both_planes(vertical):
    rgb, depth = box_scene()
    holes = np.zeros(depth.shape, bool)
    holes[10:30, 60:68] = True
    view = view_of(rgb, depth, holes=holes)
    guided, blind = (
        Chain(name).fill(view.transposed() if vertical else view.map_arrays(np.copy), context(vertical=vertical))
        for name in BOTH[::-1]
    )
    holes = holes.T if vertical else holes
    assert (guided.rgb[holes] == BLUE).all()
    assert guided.inverse_depth[holes] == pytest.approx(2, abs=1e-3)
    assert blind.rgb[holes][:, 0].max() > 100


def test_the_depth_pass_continues_a_slope():
    depth = np.tile(np.linspace(2, 6, 80, dtype=np.float32), (60, 1))
    holes = np.zeros(depth.shape, bool)
    holes[20:40, 36:48] = True
    view = Chain("depth-dictionary:keep_brightness=false").fill(view_of(texture(60, 80), depth, holes=holes), context())
    assert view.inverse_depth[holes] == pytest.approx(depth[holes], abs=0.05)  # The far side alone is off by 0.6.


def test_holes_in_only_one_plane_leave_the_other_alone():
    rgb, depth, holes = wallpaper()
    no_depth = replace(view_of(rgb, depth * ~holes, holes=holes), holes=np.zeros_like(holes))
    no_color = replace(view_of(rgb * ~holes[..., None], depth, holes=holes), depth_holes=np.zeros_like(holes))
    for view in (no_depth, no_color):
        view = Chain("depth-dictionary").fill(view, context())
        assert psnr(view.rgb, rgb, holes) > 35
        assert view.inverse_depth == pytest.approx(depth, abs=1e-3)


def test_kept_brightness_fills_a_shade_that_no_atom_has():
    rgb = np.full((60, 60, 3), 40, np.uint8)
    rgb[27:33, 27:33] = 200
    holes = np.zeros((60, 60), bool)
    holes[29:31, 29:31] = True
    kept, free = (
        fill(rgb, holes, filler=f"sparse-dictionary:patch=3,lambda=0.5,keep_brightness={keep}") for keep in (1, 0)
    )
    assert (kept[holes] == 200).all()
    assert free[holes].max() < 190


def test_background_far_from_the_hole_is_found():
    rgb, depth = np.full((40, 200, 3), RED, np.uint8), np.full((40, 200), 10, np.float32)
    rgb[:, 170:], depth[:, 170:] = BLUE, 2
    rgb[:, 30:32], depth[:, 30:32] = BLUE, 2  # Too narrow for an atom.
    holes = np.zeros(depth.shape, bool)
    holes[:, 20:30] = True
    view = view_of(rgb, depth, holes=holes)
    (choice,) = Chain("depth-dictionary:reach=4,patch=9").choices
    filled = choice.spec.factory(choice.options).fill(view, context())
    assert not filled.holes.any()
    assert (filled.rgb[holes] == BLUE).all()


@pytest.mark.parametrize("name", BOTH)
def test_a_picture_smaller_than_a_patch_is_filled(name):
    rgb, holes = np.full((8, 12, 3), BLUE, np.uint8), np.zeros((8, 12), bool)
    holes[:, 5:8] = True
    assert (fill(rgb, holes, filler=f"{name}:patch=43") == BLUE).all()


@pytest.mark.parametrize("name", BOTH)
def test_the_result_does_not_depend_on_the_workers(name):
    left, _, disparity = (array[::3, ::3] for array in skimage.data.stereo_motorcycle())
    one, many = (stereo_pair(left, disparity, strength=5, filler=name, workers=n) for n in (1, 7))
    assert np.array_equal(one, many)


def test_the_reference_solver_runs_the_same_loop():
    rgb, depth, holes = wallpaper()
    rgb = rgb // 2 + texture(120, 144, 1) // 8
    ours, theirs = (
        fill(rgb, holes, inverse_depth=depth, filler=f"depth-dictionary:solver={name}")
        for name in ("kernel", "sklearn")
    )
    assert psnr(ours, theirs, holes) > 45


def test_depth_pays_against_a_real_camera(data):
    jobs = (render(data / "middlebury/Art", "view5", "view4", filler=name) for name in BOTH)
    blind, guided = (next(job).metrics["psnr_holes"] for job in jobs)
    assert guided > blind + 1


def test_sources_supply_atoms_that_the_target_does_not_show():
    rgb, depth, holes = wallpaper()
    source = view_of(rgb, depth)
    rgb = np.where(np.arange(144)[:, None] < 56, rgb, BLUE).astype(np.uint8)  # Six columns of the pattern are left.
    rgb[:45], rgb[75:] = BLUE, BLUE
    rgb[45:75, :10] = BLUE
    filled = [
        Chain(f"depth-dictionary:patch=9,sources={use}").fill(
            view_of(rgb, depth, holes=holes), context(sources=[source])
        )
        for use in (True, False)
    ]
    with_sources, without = (psnr(view.rgb, source.rgb, np.s_[52:68, 40:50]) for view in filled)
    assert with_sources > without + 3


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("patch=8", "patch: .*odd: try 7 or 9"),
        ("lambda=0", "lambda: "),
        ("reach=far", "reach: "),
        ("penalty=1", "lambda"),
    ],
)
def test_a_bad_option_is_named(options, cause):
    with pytest.raises(DibrError, match=cause):
        Chain(f"depth-dictionary:{options}")


def test_changed_options_are_reported_as_typed():
    assert Chain("depth-dictionary:lambda=0.5,reach=frame").name == "depth-dictionary:lambda=0.5,reach=frame"
