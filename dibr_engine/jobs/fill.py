"""A filler alone, on frames that another renderer warped."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path

import numpy as np

from dibr_engine.arrays import Mask
from dibr_engine.camera import Camera
from dibr_engine.defaults import FILLER, DepthKind
from dibr_engine.depth import DepthCoding
from dibr_engine.errors import about
from dibr_engine.filling import FillerLike
from dibr_engine.film.rig import StereoRig
from dibr_engine.io.clip import Clip, sized_color, stretch
from dibr_engine.io.masks import open_mask, read_mask
from dibr_engine.io.raw_format import given
from dibr_engine.io.reading import Frames, Instant, Reader, first_frame, frame_rate, open_clip
from dibr_engine.jobs.job import Name, Pace, name_of
from dibr_engine.jobs.result import Result
from dibr_engine.jobs.views import ViewJob
from dibr_engine.pipeline import Request, Target, assumed_depth_step, in_shots
from dibr_engine.threads import Workers
from dibr_engine.view import Frame, Picture, View
from dibr_engine.warp.unknown import complete_depth

NAME = "picture"  # Of the one view.


def fill_frames(
    color: Name,
    holes: Name,
    *,
    depth: Name | None = None,
    depth_kind: DepthKind = "inverse",
    invalid: float | None = None,
    truth: Name | None = None,
    yuv: str | None = None,
    filler: FillerLike = FILLER,
    frames: Frames = None,
    fps: float | str | Fraction | None = None,
    workers: int | None = None,
    segment_frames: int | None = None,
) -> "Fill":
    """Plan the filling of files. Iterate the job for a `Result` per frame, or `save` it.

    `color`, `holes`, `depth` and `truth` are each a video, a picture, a folder of pictures or a pattern. Holes are
    white. `depth` is that of the warped view, and is not read inside the holes; `stereo_pair` describes its settings.
    `yuv` gives raw files their format, as in `open_scene`.

    >>> fill_frames("warped/%03d.png", "masks/%03d.png", filler="hhf").save("filled/%03d.png")  # doctest: +SKIP
    """
    raw, raw_depth = given(yuv)
    clips = [open_clip(Path(color), raw), open_mask(Path(holes), raw_depth)]
    clips += [] if depth is None else [open_clip(Path(depth), raw_depth)]
    reader = Reader(clips, frames, None if fps is None else frame_rate(fps))
    reader.require_all_used(clips[1])
    rig = StereoRig(depth_kind=depth_kind, invalid=invalid)
    return Fill(
        reader, None if truth is None else open_clip(Path(truth), raw), rig, filler, Pace(workers, segment_frames)
    )


def fill_request(
    number: int, time: Fraction, view: View, holes: Mask, truth: Callable[[], Picture] | None = None
) -> Request:
    """`view` with nothing left of what lay under `holes`, as the warp would have left it."""
    view = complete_depth(replace(view, depth_holes=view.depth_holes | holes))
    color, depth = np.where(holes, view.space.black[:, None, None], view.color), view.inverse_depth * ~holes
    view = replace(view, color=color, inverse_depth=depth, holes=holes, depth_holes=holes.copy())
    return Frame(number, time, {NAME: view}), [Target(NAME, view.camera, (), truth, assumed_depth_step(depth[~holes]))]


class Fill(ViewJob[Result]):
    """Of the `rig`, it uses only what depth values mean."""

    def __init__(self, reader: Reader, truth: Clip | None, rig: StereoRig, filler: FillerLike, pace: Pace) -> None:
        super().__init__(filler, "plain", pace)
        self.reader, self.targets, self._rig = reader, [NAME], rig
        self._truth, self._size = truth, first_frame(reader.inputs[0]).color().size
        paths, real = [clip.path for clip in reader.inputs], truth.path if truth else None
        self._made_from(*paths, real)
        self._settings = {
            "command": "fill",
            "name": name_of(paths[0]),
            **dict(zip(("color", "holes", "depth"), paths, strict=False)),
            "truth": real,
            "depth_kind": rig.depth_kind,
            "invalid": rig.invalid,
        }

    def _coding(self) -> DepthCoding:
        depths = self.reader.inputs[2:]
        return self._rig.coding(first_frame(depths[0]).gray()) if depths else DepthCoding(bits=8)

    def _truths(self, *, asked: bool) -> Sequence[Clip | None]:
        return [self._truth]  # Whoever names a truth asks for scores.

    def requests(self, workers: Workers, frames: range, *, truth: bool) -> Iterator[Request]:
        return in_shots(workers.map(self._load, self.reader.read([self._truth], frames)))

    def _load(self, instant: Instant) -> Request:
        (color, mask, *depths), stored = self.reader.inputs, instant.inputs
        picture, camera = sized_color(color, stored[0], self._size), Camera.frontal(self._size)
        holes = read_mask(mask, stored[1], self._size)
        if depths:
            gray = stored[2].gray()
            with about(depths[0].path):
                view = self._rig.coding(gray).view(picture, gray.values, camera, stretch=stretch(color, depths[0]))
        else:
            view = DepthCoding().view(picture, np.zeros(holes.shape, np.uint8), camera)
        clip, truth = self._truth, instant.truths[0]
        real = partial(sized_color, clip, truth, self._size) if clip and truth else None
        frame, targets = fill_request(instant.number, instant.time, view, holes, real)
        return replace(frame, metric=bool(depths) and self._rig.depth_kind == "metric"), targets

    def _present(self, group: Sequence[Result]) -> Result:
        return group[0]
