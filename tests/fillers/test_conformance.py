"""What every installed filler must do."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dibr_engine import fill
from dibr_engine.filling import Chain
from dibr_engine.registry import Registry
from dibr_engine.testing import check_filler
from support import context, texture, view_of

NAMES = [spec.name for spec, _ in Registry.installed().fillers if not spec.final] + ["hhf:depth_adaptive=true"]
HOLES = {
    "none": np.s_[:0],
    "one pixel": np.s_[20, 20],
    "corner": np.s_[:9, :9],
    "side": np.s_[:, -12:],
    "whole rows": np.s_[:20],
    "larger than any window": np.s_[2:-2, 2:-2],
    "all but a pixel": np.arange(70 * 90).reshape(70, 90) != 3000,
    "checkerboard": np.indices((70, 90)).sum(0) % 2 == 1,
}
pytestmark = pytest.mark.parametrize("name", NAMES)


@pytest.mark.parametrize("where", HOLES)
@pytest.mark.parametrize("color", [np.uint8([200, 90, 40]), np.uint16([65535, 30001, 300])], ids=["8", "16"])
def test_a_flat_picture_is_restored(name, where, color):
    holes = np.zeros((70, 90), bool)
    holes[HOLES[where]] = True
    rgb = np.where(holes[..., None], 0, color).astype(color.dtype)
    filled = fill(rgb, holes, inverse_depth=np.ones((70, 90)), filler=name)
    assert filled.dtype == color.dtype
    # OpenCV's Telea drifts by a few codes.
    assert np.abs(filled.astype(int) - color).max() <= (16 if name in ("telea", "fmm") else 0)


def test_a_frame_that_is_all_hole_ends_black_and_whole(name):
    view = Chain(name).fill(view_of(np.zeros((20, 30, 3), np.uint8), 0, holes=np.ones((20, 30), bool)), context())
    assert not (view.holes.any() or view.depth_holes.any() or view.color.any())
    assert np.isfinite(view.inverse_depth).all()


@settings(max_examples=25)
@given(
    height=st.integers(1, 24),
    width=st.integers(1, 24),
    seed=st.integers(0, 99),
    share=st.floats(0, 1),
    vertical=st.booleans(),
)
def test_any_mask_is_filled_and_known_pixels_stay(name, height, width, seed, share, vertical):
    rng = np.random.default_rng(seed)
    rgb, depth, holes = (
        texture(height, width, seed),
        rng.random((height, width), np.float32) * 20,
        rng.random((height, width)) < share,
    )
    view = Chain(name).fill(view_of(rgb, depth, holes=holes), context(vertical=vertical))
    assert not (view.holes.any() or view.depth_holes.any())
    assert np.array_equal(view.rgb[~holes], rgb[~holes])
    assert np.array_equal(view.inverse_depth[~holes], depth[~holes])


def test_the_public_conformance_test(name):
    check_filler(name)
