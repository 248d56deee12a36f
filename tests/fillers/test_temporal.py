"""Scenes of flat layers, whose true second view is a shift of each layer by whole pixels."""

from fractions import Fraction

import cv2
import numpy as np
import pytest

from dibr_engine import Camera, Frame, Workers, repair, stereo
from dibr_engine.filling import Chain
from dibr_engine.pipeline import Target, synthesize
from dibr_fillers.temporal.memory import Memory
from dibr_fillers.temporal.motion import fit_motion
from support import psnr, texture, view_of, write_video

SIZE, WALL, MIDDLE, FRONT = (240, 120), 2, 10, 20  # Depth is disparity in pixels.
PAINT, GREEN = texture(400, 900), np.uint8([0, 255, 0])


def wall(left=100, zoom=1.0, paint=PAINT):
    """A layer: for a disparity to undo, its colour and where it is."""

    def layer(shift):
        matrix = np.array([[1 / zoom, 0, left + 120 + (shift - 120) / zoom], [0, 1 / zoom, 160 - 60 / zoom]])
        return cv2.warpAffine(paint, matrix, SIZE, flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP), np.s_[:]

    return WALL, layer


def box(left, depth=FRONT, color=(200, 30, 30), width=40):
    def layer(shift):
        return np.full((120, 240, 3), color, np.uint8), np.s_[
            20:100, max(left - shift, 0) : max(left + width - shift, 0)
        ]

    return depth, layer


def draw(layers, second=False):
    rgb, depth = np.zeros((120, 240, 3), np.uint8), np.zeros((120, 240), np.float32)
    for disparity, layer in layers:
        color, where = layer(disparity * second)
        rgb[where], depth[where] = color[where], disparity
    return rgb, depth


def run(scenes, filler="temporal", light=lambda i: 1, workers=2):
    """For each frame: the second view, the true one, and the holes."""

    def lit(rgb, i):
        return (rgb * light(i)).round().astype(np.uint8)

    target = Target("right", Camera.frontal(SIZE, x=1), ("in",))
    views = (view_of(lit(rgb, i), depth) for i, (rgb, depth) in enumerate(map(draw, scenes)))
    requests = ((Frame(i, Fraction(i, 25), {"in": view}), [target]) for i, view in enumerate(views))
    with Workers(workers) as pool:
        done = list(synthesize(requests, Chain(filler), pool, plain=True))
    return [(each.view.rgb, lit(draw(scenes[i], True)[0], i), each.holes) for i, each in enumerate(done)]


def scores(results, columns=np.s_[:230]):
    return np.array([psnr(*(each[:, columns] for each in result)) for result in results])


def walking(count=14, **changes):
    return [[wall(**{name: value(i) for name, value in changes.items()}), box(40 + 6 * i)] for i in range(count)]


SHOTS = {
    "fixed": (walking(), lambda i: 1),
    "pan": (walking(left=lambda i: 100 + 2.6 * i), lambda i: 1),
    "zoom": (walking(zoom=lambda i: 1.015**i), lambda i: 1),
    "fade": (walking(), lambda i: 1 - i / 20),
}


@pytest.mark.parametrize("shot", SHOTS)
def test_holes_get_what_was_really_there(shot):
    scenes, light = SHOTS[shot]
    ours, guessed = (scores(run(scenes, filler, light)) for filler in ("temporal", "background"))
    assert (ours[4:] > guessed[4:] + 8).all() and (ours > guessed - 1).all()


def test_first_frames_gain_from_later_ones():
    ahead, blind = (scores(run(walking()[::-1], f"temporal:ahead={count}"))[0] for count in (8, 0))
    assert ahead > blind + 10


def test_without_lookahead_the_past_still_serves():
    assert scores(run(walking(), "temporal:ahead=0,memory=1"))[-1] > scores(run(walking(), "background"))[-1] + 1
    assert scores(run(walking(), "temporal:ahead=0"))[-1] > 35


def test_the_strip_outside_the_frame_comes_from_a_pan():
    scenes = [[(12, wall(left=100 + 5 * i)[1])] for i in range(8)]
    ours, guessed = (scores(run(scenes, filler), np.s_[:]) for filler in ("temporal", "background"))
    assert (ours[:5] > guessed[:5] + 15).all()


def test_what_is_behind_someone_who_stops_is_held_for_good():
    scenes = [[wall(), box(40 + 6 * min(i, 10))] for i in range(150)]
    assert scores(run(scenes, "temporal:memory=6"))[-1] > 35


def test_memory_is_bounded_and_reaches_far_back():
    memory, view = Memory(12), view_of(*draw([wall()]))
    for number in range(400):
        memory.advance([(number, view)])
    ages = [399 - snapshot.number for snapshot in memory.others]
    assert len(ages) == 12 and ages[-1] == 1 and ages[0] > 50


def test_an_object_that_stops_and_then_leaves_leaves_no_ghost():
    # It stands where the wall is later hidden, and just one frame shows that it has gone.
    scenes = [[wall(), box(124, MIDDLE, GREEN, 14), box(40)]] * 10 + [[wall(), box(40)]] + [[wall(), box(100)]] * 30
    for ours, _, holes in run(scenes)[10:]:
        assert np.abs(ours[holes].astype(int) - GREEN).sum(axis=1).min() > 60


def test_a_post_that_is_wholly_hidden_is_recalled():
    scenes = [[wall(), box(122, MIDDLE, GREEN, 8), box(left)] for left in [30] * 5 + [90] * 3]
    for ours, truth, holes in run(scenes)[5:]:
        post = holes & (truth == GREEN).all(axis=2)
        assert post.sum() > 500 and psnr(ours, truth, post) > 30


def test_a_hole_is_recalled_although_the_other_frames_hide_its_rim():
    # The box at 100 hides the wall from 122 to 140 that the second view shows. Its rim lies just right of that.
    ours, guessed = (
        run([[wall(), box(142)]] * 2 + [[wall(), box(100)]], filler)[2:] for filler in ("temporal", "background")
    )
    assert scores(ours) > scores(guessed) + 8


def test_a_figure_behind_another_is_not_replaced_by_the_wall():
    scenes = [[wall(), box(10 + 14 * i, MIDDLE, GREEN, 60), box(100)] for i in range(14)]
    ours, truth, holes = run(scenes)[7]
    behind = holes & (truth == GREEN).all(axis=2)
    assert behind.sum() > 500 and psnr(ours, truth, behind) > 35


def test_a_change_that_no_cut_announces_is_not_trusted():
    scenes = walking(6) + [[wall(paint=texture(400, 900, 5)), box(76)]] * 3
    ours, guessed = (run(scenes, filler)[6:] for filler in ("temporal", "background"))
    assert all(np.abs(a[0] - 1.0 * b[0]).max() <= 1 for a, b in zip(ours, guessed, strict=True))


def test_noise_is_never_recalled():
    noise = np.random.default_rng(0).integers(0, 256, (8, 400, 500, 3), np.uint8)
    scenes = walking(8, paint=lambda i: noise[i])
    for ours, guessed in zip(run(scenes), run(scenes, "background"), strict=True):
        assert np.mean((ours[0] != guessed[0]).any(axis=2)[ours[2]]) < 0.01


def test_guesses_are_steadied():
    grain = np.random.default_rng(0).normal(0, 4, (10, *PAINT.shape))
    scenes = [[wall(paint=(PAINT + each).clip(0, 255).astype(np.uint8)), box(100)] for each in grain]

    def flicker(filler):
        frames, _, holes = zip(*run(scenes, filler), strict=True)
        return np.abs(np.diff(np.array(frames, float), axis=0)[:, holes[0]]).mean()

    assert flicker("temporal+telea") < 0.7 * flicker("temporal:steady=0+telea")


def test_the_next_filler_gets_the_rest():
    ours, _, holes = run([[wall(), box(100)]] * 3, "temporal+none")[1]
    assert holes.any() and not ours[holes].any()


def test_one_picture_equals_the_spatial_filler():
    assert np.array_equal(*(run(walking(1), filler)[0][0] for filler in ("temporal+hhf", "hhf")))


def test_the_workers_do_not_matter():
    one, four = (run(SHOTS["pan"][0], workers=count) for count in (1, 4))
    assert all(np.array_equal(a[0], b[0]) for a, b in zip(one, four, strict=True))


def test_known_poses_need_no_tracking():
    """The camera jumps further than flow can follow, on a wall that repeats nothing."""
    requests, places = [], [0, 70, 0]
    for i, x in enumerate(places):
        view = view_of(*draw([wall(left=100 + x), box(100)]), Camera.frontal(SIZE, x=x / WALL))
        requests.append(
            (Frame(i, Fraction(i), {"in": view}), [Target("right", Camera.frontal(SIZE, x=x / WALL + 1), ("in",))])
        )
    with Workers(2) as pool:
        first = next(synthesize(requests, Chain("temporal"), pool, plain=True))
    assert psnr(first.view.rgb, draw([wall(), box(100)], True)[0], first.holes) > 35


def test_the_fit_finds_parallax_and_drifting_depth_among_outliers():
    rng = np.random.default_rng(0)
    before = np.column_stack([rng.uniform(0, 400, (300, 2)), np.ones(300), rng.uniform(5, 50, 300)])
    matrix = np.array([[1.004, 0.002, 1, 0.04], [-0.002, 1.004, -2, 0], [0, 0, 1, 0], [0, 0, 3, 1.1]])
    after = before @ matrix.T
    after[:60, :2] += rng.uniform(3, 9, (60, 2))
    fitted, fitting = fit_motion(before, after, 1)
    moved = before @ fitted.T
    assert moved / moved[:, 2:3] == pytest.approx(before @ matrix.T, abs=0.15)
    assert np.array_equal(fitting, np.arange(300) >= 60)


def film(folder, frames):
    colors, depths = zip(*frames, strict=True)
    color = write_video(folder / "color.mkv", colors, stored="bgr0")
    return color, write_video(folder / "depth.mkv", [d.astype(np.uint16) for d in depths], "gray16le", "gray16le")


def test_stereo_copes_with_an_estimators_depth(tmp_path):
    scenes = walking()
    frames = [
        (rgb, cv2.blur(depth, (3, 3)) * (900 + 12 * i) + 50 * i) for i, (rgb, depth) in enumerate(map(draw, scenes))
    ]

    def errors(filler):
        job = stereo(*film(tmp_path, frames), keep="left", strength=7.5, convergence=0, filler=filler)
        eyes = [result.eyes["right"] for result in job]
        return np.mean(
            [psnr(eye.rgb, draw([wall()])[0], cv2.erode(eye.holes * 1.0, np.ones((5, 5))) > 0) for eye in eyes[6:]]
        )

    assert errors("temporal") > errors("background") + 5


def test_a_cut_is_forgotten(tmp_path):
    """The rim of the hole is the same on both sides of the cut, so only the engine's detection can tell."""
    other = texture(400, 900, 5)
    other[:, 210:255] = PAINT[:, 210:255]
    paths = film(tmp_path, [draw([wall(paint=other), box(20)])] * 3 + [draw([wall(), box(100)])] * 3)
    whole, tail = (
        [result.rgb for result in stereo(*paths, keep="left", disparity_scale=1, frames=slice(first, None))]
        for first in (0, 3)
    )
    assert np.array_equal(whole[3:], tail)


def test_both_eyes_show_the_same_guess(tmp_path):
    # The box hides columns 100 to 111 of the wall. Each eye sees 8 of them, and both see 104 to 107.
    paths = film(tmp_path, [draw([wall(), box(100, 18, width=12)])] * 3)

    def difference(filler):
        left, right = list(stereo(*paths, disparity_scale=1, warp="plain", filler=filler))[1].eyes.values()
        return np.abs(left.rgb[25:95, 105:109] - 1.0 * right.rgb[25:95, 103:107]).mean()

    assert difference("telea") > 10 and difference("temporal+telea") < 0.5


def test_repair_recalls_the_wall_and_leaves_no_trail(tmp_path):
    relief = 3000 + cv2.resize(np.random.default_rng(0).normal(0, 30, (30, 60)), SIZE).round()
    frames, truths = [], []
    for i in range(10):  # The figure has the wall's own paint, so colour alone would not tell them apart.
        rgb, near = PAINT[:120, :240], draw([box(40 + 6 * i)])[1] > 0
        truths.append(np.where(near, 1000, relief))
        frames.append((rgb, np.where(np.roll(near, -8, axis=1) & ~near, 0, truths[-1])))
    job = repair(*film(tmp_path, frames), filler="temporal+colorization", edges="mean")
    for result, truth in zip(list(job)[:8], truths, strict=False):  # Later holes are uncovered only after the end.
        assert np.median(np.abs(result.depth - truth)[result.holes]) <= 2
        assert np.mean(result.depth[result.holes] < 2800) < 0.02


def test_a_frame_whose_depth_misses_the_occluder_leaves_no_ghost(tmp_path):
    rgb, depth = draw([wall(), box(100, color=GREEN)])
    paths = film(tmp_path, [(rgb, depth if i != 2 else depth * 0 + WALL) for i in range(5)])
    for result in list(stereo(*paths, keep="left", disparity_scale=1, warp="plain"))[3:]:
        eye = result.eyes["right"]
        assert np.abs(eye.rgb[eye.holes].astype(int) - GREEN).sum(axis=1).min() > 60


def test_nothing_is_recalled_into_a_black_frame():
    stars = np.where(np.random.default_rng(0).random((400, 900, 1)) < 0.002, np.uint8([255] * 3), np.uint8(4))
    results = run(walking(6, paint=lambda i: stars), light=lambda i: float(i < 3))
    assert not any(ours.any() for ours, _, _ in results[3:])
