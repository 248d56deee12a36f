"""Small pictures of one view by each filler: the whole of it, and crops where most was filled."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from dibr_engine.arrays import Array
from dibr_engine.color import ColorSpace
from dibr_engine.false_color import depth_colors, depth_limits, error_colors
from dibr_engine.quality.history import Entry
from dibr_engine.quality.holes import disocclusions
from dibr_engine.quality.metrics import Evidence
from dibr_engine.reports.rows import Row
from dibr_engine.view import Gray, Picture

# Even of noise, one snapshot has to fit a page, so with many fillers there is less of each.
_PIXELS, _FILLERS_IN_FULL = 960 * 540, 6
_CROPS, _FILLERS_WITH_ALL_CROPS = 3, 24
CROP = 112, 84
_STRIP_WEIGHT = 0.1  # A strip at the edge is large, and says little about a filler.
_HOLE_COLOR = 0, 255, 255
Box = tuple[int, int, int, int]  # Left, top, width and height.
Shots = list[Array]  # 8-bit RGB: the whole picture, reduced, and then each crop at full size.


@dataclass(frozen=True, eq=False)
class Snapshot:
    scene: str | None
    view: str
    frame: int
    size: tuple[int, int]
    boxes: list[Box]
    holes: Shots | None
    truth: Shots | None
    pictures: dict[str, Shots]  # By filler, like the errors.
    errors: dict[str, Shots]
    large_error: float

    @classmethod
    def of(cls, entries: Sequence[Entry]) -> "Snapshot":
        """`entries` are one view of one frame."""
        found = {entry.filler or entry.view: entry.evidence for entry in entries if entry.evidence}
        entry, first = entries[0], next(iter(found.values()))
        size, rgb = first.test.size, _painter(first.truth or first.test)
        boxes = _boxes(first, _CROPS if len(found) <= _FILLERS_WITH_ALL_CROPS else 1)
        scale = min(math.sqrt(_PIXELS * min(_FILLERS_IN_FULL / len(found), 1) / math.prod(size)), 1)

        def shots(picture: Array) -> Shots:
            small = cv2.resize(picture, [max(round(side * scale), 1) for side in size], interpolation=cv2.INTER_AREA)
            return [small, *(picture[y : y + height, x : x + width].copy() for x, y, width, height in boxes)]

        holes = None
        if first.holes is not None:
            holes = rgb(first.test)
            holes[first.holes] = _HOLE_COLOR
        errors = {
            name: [error_colors(shot / first.large_error) for shot in shots(np.abs(each.error))]
            for name, each in found.items()
            if each.error is not None
        }
        return cls(
            entry.scene,
            entry.view,
            entry.frame,
            size,
            boxes,
            None if holes is None else shots(holes),
            shots(rgb(first.truth)) if first.truth else None,
            {name: shots(rgb(each.test)) for name, each in found.items()},
            errors,
            first.large_error,
        )

    def panels(self, rows: Sequence[Row]) -> list[tuple[str, Shots, Shots | None]]:
        """Each picture with its caption and its error map: the holes, the truth, and the fillers of `rows`."""
        given = [(name, shots, None) for name, shots in (("Holes", self.holes), ("Truth", self.truth)) if shots]
        marks = {row["filler"]: " (failed)" * bool(row.get("failure")) for row in rows}
        names = [name for name in marks if name in self.pictures] or list(self.pictures)
        return [*given, *((name + marks.get(name, ""), self.pictures[name], self.errors.get(name)) for name in names)]


@dataclass(frozen=True, eq=False)
class Recorded(Entry):
    """An entry that was stored. In place of evidence, it has a snapshot if it was among the worst."""

    had_truth: bool = False
    snapshot: Callable[[], Snapshot] | None = None

    @property
    def scored(self) -> bool:
        return self.had_truth


def _painter(model: Picture | Gray) -> Callable[[Picture | Gray], Array]:
    """A function that gives 8-bit RGB. All depth gets the scale that suits `model`."""
    limits = depth_limits(model.values) if isinstance(model, Gray) else (0, 0)

    def rgb(image: Picture | Gray) -> Array:
        if isinstance(image, Gray):
            return depth_colors(image.values, *limits)
        return cv2.merge(list(image.space.convert(image.color, ColorSpace())))

    return rgb


def _boxes(evidence: Evidence, count: int) -> list[Box]:
    """The windows that hold the most hole, or without holes the most error. They do not overlap."""
    (width, height), holes = evidence.test.size, evidence.holes
    if holes is not None and holes.any():
        interest = np.maximum(disocclusions(holes), np.float32(_STRIP_WEIGHT) * holes)
    elif evidence.error is not None:
        interest = np.square(evidence.error / evidence.large_error)
    else:
        return []
    across, down = min(CROP[0], width), min(CROP[1], height)
    # Blurred twice, so that a window centres on a hole that is smaller than itself.
    half = max(across // 2, 1), max(down // 2, 1)
    weight = cv2.blur(cv2.blur(interest, half, borderType=cv2.BORDER_CONSTANT), half, borderType=cv2.BORDER_CONSTANT)
    boxes: list[Box] = []
    while len(boxes) < count and (peak := cv2.minMaxLoc(weight))[1] > 1e-9:
        x, y = min(max(peak[3][0] - across // 2, 0), width - across), min(max(peak[3][1] - down // 2, 0), height - down)
        boxes.append((x, y, across, down))
        weight[max(y - half[1], 0) : y + down + half[1], max(x - half[0], 0) : x + across + half[0]] = 0
    return boxes
