"""`check_filler` passes what is sound and catches each fault that it names."""

import threading
import time
from types import SimpleNamespace

import numpy as np
import pytest

from dibr_engine import FillerSpec
from dibr_engine.testing import check_filler


def mean(picture, holes):
    return np.broadcast_to(picture[~holes].mean(axis=0), picture.shape)


def spec(fill, name="mine", **fields):
    return FillerSpec(name, "", lambda _: SimpleNamespace(fill=fill), **fields)


def paints_everything(view, context):
    view.color[:], view.holes[:] = 9, False
    return view


def scribbles(view, context):
    for source in context.sources:
        source.color[0, 0, 0] = 0
    return view.filled(color=view.color * 0)


def shares_a_scratch_value(view, context, scratch={}):  # noqa: B006
    scratch["frame"] = context.frame
    if context.sources and threading.active_count() > 2:
        time.sleep(0.05)
    return view.filled(color=np.full_like(view.color, scratch["frame"]))


def test_sound_functions_pass():
    check_filler(mean)
    check_filler(mean, plane="depth")


@pytest.mark.parametrize(
    ("filler", "complaint"),
    [
        (lambda rgb, holes: mean(rgb, holes) + 0 * rgb[5, 5], "with a picture of 2x1.*IndexError"),
        (lambda rgb, holes: mean(rgb, holes) + 0 * np.arange(256)[rgb], "with 16-bit RGB"),
        (lambda rgb, holes: rgb, "depends on what lies under the holes"),
        (lambda rgb, holes: np.random.default_rng().integers(0, 255, rgb.shape), "differs from run to run"),
        (spec(lambda view, context: view), "never fills"),
        (spec(paints_everything, in_place=True), "changed known pixels"),
        (spec(scribbles), "writes into a source"),
        (spec(shares_a_scratch_value), "on several threads"),
        (spec(scribbles, "my idea"), "cannot be typed"),
    ],
)
def test_faults_are_named(filler, complaint):
    with pytest.raises(AssertionError, match=complaint):
        check_filler(filler)
