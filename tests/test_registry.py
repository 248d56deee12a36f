import os

import cv2
import pytest

from dibr_engine import DibrError
from dibr_engine.registry import Registry
from support import box_scene, read_rgb, run_dibr

PLUGIN = '''
from dibr_engine import FillerSpec, hookimpl

def green(color, holes):
    """Paints holes green."""
    color[holes] = (0, 255, 0)
    return color

@hookimpl
def dibr_fillers():
    return [FillerSpec.from_function(green), FillerSpec.from_function(green, "telea")]
'''


def test_options_and_chains_are_parsed():
    first, second = Registry.installed().parse("HHF:depth-adaptive=true + fmm:radius=+4")
    assert (first.options.depth_adaptive, second.options.radius) == (True, 4)
    assert str(second) == "fmm:radius=4"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("nope", "unknown filler 'nope'.*background, .*hhf"),
        ("fmm:size=3", "no option 'size'.*radius"),
        ("fmm:radius", "needs a value"),
        ("fmm:radius=big", "radius: .*integer"),
        ("fmm:radius=0", "radius: .*greater"),
    ],
)
def test_mistakes_are_named(text, cause):
    with pytest.raises(DibrError, match=cause):
        Registry.installed().parse(text)


def test_an_outside_plugin_beside_a_broken_one(tmp_path):
    (tmp_path / "outside.py").write_text(PLUGIN)
    (info := tmp_path / "outside-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: outside\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[dibr]\naaa = no_such_module\noutside = outside\n")
    options = {"env": os.environ | {"PYTHONPATH": str(tmp_path)}, "text": True, "cwd": tmp_path}
    listing = run_dibr("fillers", **options).stdout
    for expected in (
        "Paints holes green.",
        "from outside 1.0",
        "BROKEN",
        "no_such_module",
        "registered twice",
        "radius=3",
    ):
        assert expected in listing

    rgb, depth = box_scene()
    cv2.imwrite(str(tmp_path / "c.png"), rgb)
    cv2.imwrite(str(tmp_path / "d.png"), depth.astype("u1"))
    job = (
        "stereo",
        "c.png",
        "d.png",
        "--disparity-scale",
        1,
        "--keep",
        "left",
        "--layout",
        "right",
        "-o",
        "out.png",
        "--filler",
    )
    assert "registered by both" in run_dibr(*job, "telea", **options).stderr
    assert run_dibr(*job, "green", **options).returncode == 0
    assert tuple(read_rgb(tmp_path / "out.png")[20, 55]) == (0, 255, 0)
