"""Fillers as plain functions, and from files."""

import numpy as np
import pytest

from dibr_engine import DibrError, fill, repair_depth
from dibr_engine.filling import Chain
from support import BLUE, box_scene

RGB, DEPTH = box_scene()
HOLES = DEPTH > 5
SOURCE = """
from dataclasses import dataclass
import numpy as np
from dibr_engine import FillerOptions, FillerSpec

def seven(picture, holes):
    return np.full_like(picture, 7)

class Options(FillerOptions):
    level: float = 1

@dataclass
class Paint:
    options: Options

    def fill(self, view, context):
        return view.filled(color=np.full_like(view.color, self.options.level))

paint = FillerSpec("paint", "", Paint, Options)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend("unused")  # So that sys.path is restored.
    (tmp_path / "c++").mkdir()
    for name in "idea.py", "c++/1 idea.py":
        (tmp_path / name).write_text(SOURCE)


@pytest.mark.parametrize(
    ("text", "name", "level"),
    [
        ("idea.py:seven", "seven", 7),
        ("c++/1 idea.py:seven+hhf", "seven+hhf", 7),
        ("temporal+./c++/1 idea.py:seven", "temporal+seven", 7),
        ("idea.py:paint:level=1e+2", "paint:level=100.0", 100),
    ],
)
def test_ways_to_name_one(text, name, level):
    assert Chain(text).name == name
    assert (fill(RGB, HOLES, filler=text)[HOLES] == level).all()


def test_an_edit_counts_at_once_and_neighbours_can_be_imported(tmp_path):
    (tmp_path / "neighbour_of_idea.py").write_text("BASE = 10")
    for level in 1, 2:
        source = f"from neighbour_of_idea import BASE\r\ndef f(a, b):\r\n    return a * 0 + BASE + {level}\r\n"
        (tmp_path / "idea.py").write_bytes(source.encode("utf-8-sig"))
        assert (fill(RGB, HOLES, filler="idea.py:f")[HOLES] == 10 + level).all()


@pytest.mark.parametrize(
    ("source", "text", "message"),
    [
        (SOURCE, "other.py:f", "other.py: No such file"),
        (SOURCE, "idea.py:six", "idea.py: has no function 'six'; it defines seven, paint$"),
        (SOURCE, "idea.py", "as in idea.py:FUNCTION; it defines seven, paint$"),
        (SOURCE, "idea.py:seven:a=1", "has no option 'a'"),
        ("\ndef f(:", "idea.py:f", r"idea.py: failed to load: SyntaxError.*line 2"),
        ("\n\nimport no_such_thing", "idea.py:f", r"no_such_thing' \(idea.py, line 3\)"),
        ("raise SystemExit", "idea.py:f", "failed to load: SystemExit"),
    ],
)
def test_mistakes_name_the_file(tmp_path, source, text, message):
    (tmp_path / "idea.py").write_text(source)
    with pytest.raises(DibrError, match=message):
        Chain(text)


def test_a_function_that_asks_for_depth_gets_it():
    def farthest(rgb, holes, inverse_depth):
        return np.broadcast_to(rgb[~holes][inverse_depth[~holes].argmin()], rgb.shape)

    holes = np.zeros_like(HOLES)
    holes[0] = True
    assert (fill(RGB[10:], holes[:30], inverse_depth=DEPTH[10:], filler=farthest)[0] == BLUE).all()


def test_a_function_repairs_depth():
    def by_color(inverse_depth, holes, rgb):
        return np.where(rgb[..., 0] > 100, inverse_depth[~holes].max(), inverse_depth[~holes].min())

    depth = (1000 * DEPTH[::-1].max() / DEPTH).astype(np.uint16)
    holed = depth.copy()
    holed[5:15, 50:70] = 0
    assert np.array_equal(repair_depth(RGB, holed, filler=by_color, edges="mean"), depth)
    assert (
        repair_depth(RGB, holed, filler="idea.py:seven", edges="mean")[5, 69] == 1000
    )  # Clipped to what was measured.


@pytest.mark.parametrize(
    ("dtype", "convert", "message"),
    [
        (np.uint8, lambda rgb: rgb / 255, "floats from 0 to 1 for a picture whose codes run from 0 to 255"),
        (np.uint16, lambda rgb: rgb / 65535, "floats from 0 to 1 "),
        (np.uint16, lambda rgb: rgb / 257, "floats from 0 to 255 "),
        (np.uint16, lambda rgb: (rgb >> 8).astype(np.uint8), "uint8 for a picture whose codes run from 0 to 65535"),
        (np.uint8, lambda rgb: rgb * np.uint16(257), "values up to 46260 "),
    ],
)
def test_a_result_on_another_scale_is_refused(dtype, convert, message):
    with pytest.raises(DibrError, match=f"returned {message}"):
        fill(RGB * dtype(np.iinfo(dtype).max // 255), HOLES, filler=lambda rgb, holes: convert(rgb * 0 + rgb[0, 0]))


def test_a_dark_result_is_not_taken_for_another_scale():
    assert not fill(RGB, HOLES, filler=lambda rgb, holes: rgb * 0.0)[HOLES].any()
    assert (fill(RGB, HOLES, filler=lambda rgb, holes: np.where(holes[..., None], 1.0, rgb))[HOLES] == 1).all()
    assert (fill(RGB // 100, HOLES, filler=lambda rgb, holes: np.ones(rgb.shape))[HOLES] == 1).all()
