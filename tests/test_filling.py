from dataclasses import replace

import numpy as np
import pytest

from dibr_engine import ColorSpace, FillerError, FillerSpec, fill
from dibr_engine.filling import Chain
from dibr_engine.registry import choose
from support import BLUE, box_scene, context, texture, view_of


def spec_of(method, **fields):
    return FillerSpec("trial", "", lambda _: type("Trial", (), {"fill": staticmethod(method)}), **fields)


@pytest.fixture
def view():
    holes = np.zeros((40, 100), bool)
    holes[10:30, 60:68] = True
    rgb, depth = box_scene()
    rgb[holes] = depth[holes] = 0
    return view_of(rgb, depth, holes=holes)


def test_known_pixels_are_kept_whatever_the_filler_returns():
    rgb, holes = texture(20, 30), np.eye(20, 30, dtype=bool)
    filled = fill(rgb, holes, filler=lambda color, holes: np.full(color.shape, 7.2))
    assert (filled[holes] == 7).all()
    assert np.array_equal(filled[~holes], rgb[~holes])


def test_a_function_sees_rgb_and_only_its_pixels_are_converted(view):
    space = ColorSpace("bt709", 10, False)
    view = replace(view, color=view.space.convert(view.color, space), space=space)
    before, holes, seen = view.color.copy(), view.holes.copy(), []

    def white(color, holes):
        seen.append(color[0, 0] / 257)
        return np.full_like(color, 65535)

    filled = Chain(white).fill(view, context())
    assert seen[0] == pytest.approx(BLUE, abs=0.5)
    assert (filled.color[:, holes].T == (940, 512, 512)).all()
    assert np.array_equal(filled.color[:, ~holes], before[:, ~holes])


def test_what_a_filler_leaves_goes_to_the_next_and_last_to_background(view):
    def top_rows(stop, code):
        def method(view, context):
            left = view.holes.copy()
            left[:stop] = False
            return replace(view, color=np.full_like(view.color, code), holes=left, extras={f"map{code}": left})

        return choose(spec_of(method))

    chain = Chain("none")
    chain.choices = [top_rows(12, 1), top_rows(14, 2)]
    filled = chain.fill(view, context())
    assert filled.color[0, 10:14, 62].tolist() == [1, 1, 2, 2]
    assert tuple(filled.color[:, 25, 62]) == BLUE
    assert (filled.inverse_depth[10:30, 60:68] == pytest.approx(2)) and not filled.depth_holes.any()
    assert set(filled.extras) == {"map1", "map2"}


def test_a_filler_that_needs_depth_gets_it_whole(view):
    seen = []

    def method(view, context):
        seen.append((view.depth_holes.any(), view.holes.sum(), view.inverse_depth[20, 62]))
        return view

    Chain(spec_of(method, needs={"depth"})).fill(view, context())
    assert seen == [(False, 160, pytest.approx(2))]


def scribble(view, context):
    view.color[0, 0, 0] = 1


@pytest.mark.parametrize(
    ("method", "cause"),
    [
        (lambda view, _: 1 / 0, "ZeroDivisionError"),
        (lambda view, _: None, "not a View"),
        (lambda view, _: view.filled(color=view.color[:, 1:]), r"shape \(3, 39, 100\)"),
        (lambda view, _: view.filled(color=view.color * 1.0), "float64 colour"),
        (lambda view, _: view.filled(inverse_depth=view.inverse_depth * np.nan), "not finite"),
        (scribble, "read-only"),
    ],
)
def test_a_bad_result_names_the_filler_and_the_frame(view, method, cause):
    with pytest.raises(FillerError, match=f"filler trial failed on frame 7: .*{cause}"):
        Chain(spec_of(method, fills={"color", "depth"})).fill(view, context(frame=7))


@pytest.mark.parametrize("in_place", [False, True])
def test_a_filler_can_rework_what_the_rest_of_the_chain_makes(in_place):
    def halve(view, context):
        holes, filled = view.holes.copy(), context.rest(view)
        filled.color[:, holes] //= 2
        return filled

    rgb, holes = np.full((9, 9, 3), 200, np.uint8), np.eye(9, dtype=bool)
    spec = spec_of(halve, in_place=in_place)
    view = Chain(spec).fill(view_of(rgb * ~holes[..., None], 1, holes=holes), context())
    assert (view.rgb[holes] == 100).all() and (view.rgb[~holes] == 200).all()
    assert (view.inverse_depth == 1).all() and not view.depth_holes.any()
