"""A clip in which the camera moves around a photo, or a video, that has depth but no calibration."""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import get_args

from dibr_engine import defaults
from dibr_engine.defaults import CameraPath, DepthKind, Device, Warp
from dibr_engine.errors import require_choice
from dibr_engine.filling import FillerLike
from dibr_engine.film.film import Film
from dibr_engine.film.rig import StereoRig
from dibr_engine.io.looped import Looped
from dibr_engine.io.reading import Frames, Reader, frame_rate
from dibr_engine.jobs.job import Name, Pace
from dibr_engine.jobs.paths import swing
from dibr_engine.jobs.schedule import path_length
from dibr_engine.jobs.stereo import Stereo
from dibr_engine.layout import Arrangement


def parallax(
    photo: Name,
    depth: Name,
    *,
    path: CameraPath = "orbit",
    length: int | None = None,
    strength: float = defaults.STRENGTH,
    depth_kind: DepthKind | None = None,
    invalid: float | None = None,
    yuv: str | None = None,
    filler: FillerLike = defaults.VIDEO_FILLER,
    warp: Warp = "full",
    frames: Frames = None,
    fps: float | str | Fraction | None = None,
    workers: int | None = None,
    segment_frames: int | None = None,
    device: Device = "cpu",
) -> "Parallax":
    """Plan a clip that loops. Iterate the job for a `StereoResult` with one view per frame, or `save` it.

    The subject stays still, while near and far slide past each other by `strength` percent of the width to each side.
    A round takes `length` frames. The depth is taken as `stereo` takes it.

    >>> parallax("photo.jpg", "depth.png", path="sweep").save("clip.mp4")  # doctest: +SKIP
    """
    name, rate = str(path).lower(), None if fps is None else frame_rate(fps)
    require_choice("path for a photo", name, get_args(CameraPath))
    rig = StereoRig(strength, "auto", "left", None, depth_kind or "inverse", invalid)
    film = Film.open(Path(photo), Path(depth), rig, None, rate, kind_is_named=bool(depth_kind), yuv=yuv)
    clips, whole = film.reader.inputs, film.reader.frames
    if (length := path_length(length, len(whole))) > len(whole):
        clips, rate = [Looped(clip, whole, length) for clip in clips], film.reader.playback.rate
    reader = Reader(clips, slice(length) if frames is None else frames, rate)
    return Parallax(replace(film, reader=reader), name, length, filler, warp, Pace(workers, segment_frames, device))


class Parallax(Stereo):
    def __init__(self, film: Film, path: str, length: int, filler: FillerLike, warp: Warp, pace: Pace) -> None:
        super().__init__(film, None, defaults.COMFORT, Arrangement("left"), filler, warp, pace)
        self.targets, self._length = [path], length
        self._settings |= {"command": "render", "layout": None, "keep": None, "path": path}
        self._meaning = {**self._meaning, "length": length}

    def _suffix(self) -> str:
        return f"_{self.targets[0]}"

    def _eyes(self, frame: int) -> Mapping[str, complex]:
        return {self.targets[0]: swing(self.targets[0], frame, self._length)}
