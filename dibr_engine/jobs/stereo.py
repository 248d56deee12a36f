"""Stereo pairs from a video and its depth."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import get_args

from dibr_engine.defaults import COMFORT, CONVERGENCE, STRENGTH, VIDEO_FILLER, DepthKind, Eye, Layout, Warp
from dibr_engine.depth import DepthCoding
from dibr_engine.errors import DibrError, about, require_choice
from dibr_engine.filling import FillerLike
from dibr_engine.io.clip import stretch
from dibr_engine.io.reading import Frames, Instant, Reader, first_frame, frame_rate, open_clip
from dibr_engine.jobs.job import Name, name_of, sized_color
from dibr_engine.jobs.result import Result, StereoResult
from dibr_engine.jobs.views import ViewJob
from dibr_engine.layout import eyes_of
from dibr_engine.pipeline import Request, Target
from dibr_engine.shots import Shots
from dibr_engine.stereo_rig import MAX_STRENGTH, SOURCE, DepthRange, StereoRig
from dibr_engine.threads import Workers
from dibr_engine.view import Frame, View


def stereo(
    video: Name,
    depth: Name,
    *,
    layout: Layout = "sbs",
    strength: float = STRENGTH,
    convergence: float = CONVERGENCE,
    keep: Eye | None = None,
    disparity_scale: float | None = None,
    depth_kind: DepthKind = "inverse",
    invalid: float | None = None,
    truth: Name | None = None,
    comfort: float = COMFORT,
    filler: FillerLike = VIDEO_FILLER,
    warp: Warp = "full",
    frames: Frames = None,
    fps: float | str | Fraction | None = None,
    workers: int | None = None,
) -> "Stereo":
    """Plan a stereo conversion. Iterate the job for a `StereoResult` per frame, or `save` it.

    `video`, `depth` and `truth` are each a video, a picture, a folder of pictures or a pattern. `truth` is the real
    right eye, or the left one with ``keep="right"``. `stereo_pair` describes the settings that place the eyes.
    Reports flag the frames whose range of disparity exceeds `comfort`, in percent of the width.

    >>> stereo("film.mp4", "depth.mp4", layout="half-sbs").save("film_3d.mkv")  # doctest: +SKIP
    """
    require_choice("layout", layout, get_args(Layout))
    if not 0 < comfort <= MAX_STRENGTH:
        raise DibrError(
            f"the comfort limit must be over 0 and up to {MAX_STRENGTH} percent of the width, not {comfort}"
        )
    rig = StereoRig(strength, convergence, keep, disparity_scale, depth_kind, invalid)
    reader = Reader([open_clip(Path(video)), open_clip(Path(depth))], frames, None if fps is None else frame_rate(fps))
    return Stereo(reader, None if truth is None else Path(truth), rig, comfort, layout, filler, warp, workers)


class Stereo(ViewJob[StereoResult]):
    layout: Layout

    def __init__(
        self,
        reader: Reader,
        truth: Path | None,
        rig: StereoRig,
        comfort: float,
        layout: Layout,
        filler: FillerLike,
        warp: Warp,
        workers: int | None,
    ) -> None:
        super().__init__(filler, warp, workers)
        self.reader, self.layout, self.targets, self._rig = reader, layout, eyes_of(layout), rig
        self._truth, self._scored_eye = open_clip(truth) if truth else None, "left" if rig.keep == "right" else "right"
        if truth and self._scored_eye not in self.targets:
            raise DibrError(f"{truth}: is the truth for the {self._scored_eye} eye, which the layout {layout} lacks")
        video, depth = (clip.path for clip in reader.inputs)
        self.inputs = [video, depth, *filter(None, [truth])]
        self._settings = {
            "command": "stereo",
            "name": name_of(video),
            "video": video,
            "depth": depth,
            "truth": truth,
            "layout": layout,
            "comfort": comfort,
        } | asdict(rig)
        self._size, self._comfort = first_frame(reader.inputs[0]).color().size, comfort

    def _coding(self) -> DepthCoding:
        return self._rig.coding(first_frame(self.reader.inputs[1]).gray())

    def requests(self, workers: Workers, *, truth: bool) -> Iterator[Request]:
        clip = self._truth  # Whoever names a truth asks for scores.
        extent, before, shots, shot = DepthRange(0, 0), Fraction(0), Shots(), 0
        for instant, view, own in workers.map(self._load, self.reader.read([clip])):
            if shot != (shot := shots.number(view)):
                extent = own
            if own.span:
                extent, before = extent.following(own, float(instant.time - before)), instant.time
            real = partial(sized_color, clip, stored, self._size) if clip and (stored := instant.truths[0]) else None
            shown = extent if own.span else own  # A flat frame, as in a fade, lies on the screen.
            figures = self._disparity_figures(shown, own)
            targets = [
                Target(
                    eye,
                    self._rig.camera(eye, self._size, shown),
                    (SOURCE,),
                    real if eye == self._scored_eye else None,
                    figures=figures,
                )
                for eye in eyes_of(self.layout)
            ]
            yield Frame(instant.number, instant.time, {SOURCE: view}, shot, self._rig.depth_kind == "metric"), targets

    def _disparity_figures(self, extent: DepthRange, own: DepthRange) -> dict[str, float]:
        far, near = self._rig.disparities(self._size[0], extent, own)
        span = round(near - far, 6)  # A strength that equals the limit is not over it.
        return {
            "disparity_range": span,
            "disparity_near": near,
            "disparity_far": far,
            "over_comfort": span > self._comfort,
        }

    def _load(self, instant: Instant) -> tuple[Instant, View, DepthRange]:
        video, depth = self.reader.inputs
        picture, gray = sized_color(video, instant.inputs[0], self._size), instant.inputs[1].gray()
        with about(depth.path):
            return instant, *self._rig.source(picture, gray, plain=self.plain, stretch=stretch(video, depth))

    def _present(self, group: Sequence[Result]) -> StereoResult:
        return StereoResult(group[0].frame, group[0].time, {result.target: result for result in group}, self.layout)
