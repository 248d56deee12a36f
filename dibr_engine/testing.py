"""The conformance test for fillers. It needs no test framework."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

import cv2
import numpy as np

from dibr_engine.arrays import Array, Mask
from dibr_engine.camera import Camera
from dibr_engine.color import ColorSpace
from dibr_engine.contract import Context, Filler, FillerOptions, Plane
from dibr_engine.errors import FillerError
from dibr_engine.filling import Chain, FillerLike
from dibr_engine.pipeline import Request, Target, synthesize
from dibr_engine.registry import Choice
from dibr_engine.threads import Workers
from dibr_engine.view import Frame, Picture, View

__all__ = ["check_filler"]

_HEIGHT, _WIDTH = 47, 66
_SPACES = {"16-bit RGB": ColorSpace(bits=16), "10-bit YCbCr": ColorSpace("bt709", 10, False, (2, 2))}
_HOLES = {
    "a hole of one pixel": np.s_[20, 20],
    "a hole in a corner": np.s_[:9, :9],
    "a hole along a side": np.s_[:, -12:],
    "whole rows of hole": np.s_[:14],
    "a hole of nearly everything": np.s_[2:-2, 2:-2],
    "one known pixel": np.arange(_HEIGHT * _WIDTH).reshape(_HEIGHT, _WIDTH) != 1500,
    "a checkerboard of holes": np.indices((_HEIGHT, _WIDTH)).sum(0) % 2 == 1,
    "no known pixel": np.s_[:],
    "no hole": np.s_[:0],
}
_BESIDE_THE_BOX = np.s_[12:34, 36:43]


def check_filler(filler: FillerLike, *, plane: Plane = "color") -> None:
    """Raise an AssertionError that names the case, unless the filler keeps the contract. It does not judge quality.

    `filler` is a name with any options, a `FillerSpec`, or a plain function that fills `plane`. It must

    - return the right shapes, types and finite values for odd holes, tiny pictures, 16 bits and YCbCr;
    - fill something, and with `in_place` leave the known pixels alone;
    - ignore what lies under the holes, and write into no source;
    - give the same pictures in every run and on any number of threads.

    >>> check_filler("hhf:depth_adaptive=true")
    """
    for choice in Chain(filler, plane).choices:
        _Examination(choice).run()


@dataclass
class _Examination:
    choice: Choice
    filled: bool = False

    def run(self) -> None:
        spec = self.choice.spec
        self._require(bool(re.fullmatch(r"[^\s:+,]+", spec.name)), "has a name that cannot be typed after --filler")
        json.dumps(self.choice.options.model_dump(mode="json"))
        for case, view in _cases():
            self._fill(case, view)
        first, second, other = (self._fill("a hole", _holed(_scene(), _BESIDE_THE_BOX, code)) for code in (0, 0, 255))
        self._require(_same(first, second), "differs from run to run; take random numbers from context.rng")
        known = ~first.holes, ~first.depth_holes
        self._require(_same(first, other, *known), "depends on what lies under the holes")
        alone, together = self._film(1), self._film(4)
        self._require(all(map(_same, alone, together)), "gives other pictures on several threads")
        self._require(self.filled or not spec.fills, "never fills a pixel; return view.filled(...)")

    def _require(self, holds: bool, complaint: str) -> None:
        if not holds:
            raise AssertionError(f"filler {self.choice} {complaint}")

    def _chain(self) -> Chain:
        spec, options = self.choice.spec, self.choice.options
        watched = replace(spec, options=FillerOptions, lookahead=self.choice.lookahead)
        return Chain(replace(watched, factory=lambda _: _Watched(spec.factory(options), self)))

    def _fill(self, case: str, view: View) -> View:
        if "color" not in self.choice.spec.fills:
            view.holes[:] = False  # As in depth repair.
            view.color[:] = _scene(view.size[1], view.size[0], view.space).color
        try:
            return self._chain().fill(view, Context(0, "view", (), (), np.random.default_rng(0), 1.0))
        except FillerError as error:
            raise AssertionError(f"with {case}: {error}") from error

    def _film(self, threads: int) -> list[View]:
        requests = list(_stereo_film())
        try:
            with Workers(threads) as workers:
                views = [each.view for each in synthesize(requests, self._chain(), workers, plain=False)]
        except FillerError as error:
            raise AssertionError(f"with a stereo video and {threads} threads: {error}") from error
        pairs = zip(requests, _stereo_film(), strict=True)
        self._require(all(_same(a.sources["in"], b.sources["in"]) for (a, _), (b, _) in pairs), "writes into a source")
        return views


@dataclass
class _Watched:
    filler: Filler
    examination: _Examination

    def fill(self, view: View, context: Context) -> View:
        before, result = view.map_arrays(np.copy), self.filler.fill(view, context)
        if isinstance(result, View):
            self.examination.filled |= _count_holes(result) < _count_holes(before)
            if self.examination.choice.spec.in_place and not _same(before, result, ~before.holes, ~before.depth_holes):
                raise ValueError("works in place, and changed known pixels")
        return result


def _count_holes(view: View) -> int:
    return int(np.count_nonzero(view.holes) + np.count_nonzero(view.depth_holes))


def _same(a: View, b: View, color: Mask | slice = np.s_[:], depth: Mask | slice = np.s_[:]) -> bool:
    same_color = np.array_equal(a.color[:, color], b.color[:, color])
    return same_color and np.array_equal(a.inverse_depth[depth], b.inverse_depth[depth])


def _scene(height: int = _HEIGHT, width: int = _WIDTH, space: ColorSpace | None = None, shift: int = 0) -> View:
    """A box before a patterned wall."""
    coarse = np.random.default_rng(0).integers(30, 225, (9, 12, 3), np.uint8)
    rgb, depth = cv2.resize(coarse, (width, height)), np.full((height, width), 2, np.float32)
    rgb[12:34, 20 + shift : 36 + shift], depth[12:34, 20 + shift : 36 + shift] = (200, 40, 40), 12
    picture, nowhere = Picture.from_rgb(rgb), np.zeros((2, height, width), bool)
    color = picture.space.convert(picture.color, space := space or picture.space)
    return View(color, space, depth, Camera.frontal(picture.size), nowhere[0], nowhere[1])


def _holed(view: View, where: Array | tuple[slice | int, ...] | slice, code: int = 0) -> View:
    view.holes[where] = view.depth_holes[where] = True
    view.color[:, view.holes] = view.inverse_depth[view.holes] = code
    return view


def _cases() -> Iterator[tuple[str, View]]:
    yield "a hole beside a box", _holed(_scene(), _BESIDE_THE_BOX)
    yield from ((case, _holed(_scene(), where)) for case, where in _HOLES.items())
    yield from ((case, _holed(_scene(space=space), _BESIDE_THE_BOX)) for case, space in _SPACES.items())
    for height, width in (1, 2), (2, 1), (3, 5):
        yield f"a picture of {width}x{height}", _holed(_scene(height, width), np.s_[0, 0])


def _stereo_film() -> Iterator[Request]:
    eyes = {"left": -0.5, "right": 0.5}
    targets = [Target(eye, Camera.frontal((_WIDTH, _HEIGHT), x=x), ("in",)) for eye, x in eyes.items()]
    return ((Frame(i, Fraction(i, 25), {"in": _scene(shift=3 * i)}), targets) for i in range(3))
