"""Stereo pairs from a video and its depth."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import get_args

from dibr_engine import defaults
from dibr_engine.defaults import Codec, Convergence, DepthKind, Device, Eye, Layout, Packing, Warp
from dibr_engine.depth import DepthCoding
from dibr_engine.devices import Place, placing
from dibr_engine.errors import DibrError, about, require_choice
from dibr_engine.filling import FillerLike
from dibr_engine.film.bars import Bars
from dibr_engine.film.depth_range import SETTLING
from dibr_engine.film.director import Director, with_bars
from dibr_engine.film.film import Film
from dibr_engine.film.rig import MAX_STRENGTH, StereoRig
from dibr_engine.film.source import Source
from dibr_engine.io.clip import Clip, sized_color
from dibr_engine.io.encoding import Encoding
from dibr_engine.io.raw_format import given
from dibr_engine.io.reading import Frames, Instant, frame_rate, open_clip
from dibr_engine.jobs.job import Name, Pace, name_of
from dibr_engine.jobs.naming import PREVIEW, output_path
from dibr_engine.jobs.preview import write_preview
from dibr_engine.jobs.result import Result, StereoResult
from dibr_engine.jobs.views import ViewJob
from dibr_engine.layout import Arrangement
from dibr_engine.pipeline import Request, Synthesis
from dibr_engine.quality.metrics import Evidence
from dibr_engine.threads import Workers
from dibr_engine.view import Picture


def stereo(
    video: Name,
    depth: Name | None = None,
    *,
    packed: Packing | None = None,
    layout: Layout = "sbs",
    quilt: str = defaults.QUILT,
    strength: float = defaults.STRENGTH,
    convergence: Convergence = defaults.CONVERGENCE,
    keep: Eye | None = None,
    disparity_scale: float | None = None,
    depth_kind: DepthKind | None = None,
    invalid: float | None = None,
    truth: Name | None = None,
    yuv: str | None = None,
    comfort: float = defaults.COMFORT,
    filler: FillerLike = defaults.VIDEO_FILLER,
    warp: Warp = "full",
    frames: Frames = None,
    fps: float | str | Fraction | None = None,
    workers: int | None = None,
    segment_frames: int | None = None,
    device: Device = "cpu",
) -> "Stereo":
    """Plan a stereo conversion. Iterate the job for a `StereoResult` per frame, or `save` it, or `preview` it.

    `video`, `depth` and `truth` are each a video, a picture, a folder of pictures or a pattern. With `packed`, the
    depth is the video's right ("sbs") or bottom ("tb") half. `truth` is the real right eye, or the left one with
    ``keep="right"``. `stereo_pair` describes the settings that place the eyes. Without a `depth_kind`, depth is taken
    as "inverse", and refused if it plainly looks otherwise. `quilt` is that layout's columns and rows. Reports flag the
    frames whose range of disparity exceeds `comfort`, in percent of the width.
    `yuv` gives raw files their format, as in `open_scene`.

    >>> stereo("film.mp4", "depth.mp4", layout="half-sbs").save("film_3d.mkv")  # doctest: +SKIP
    """
    if (depth is None) == (packed is None):
        raise DibrError(f"{video}: name its depth, or else say with --packed sbs or tb that its second half is depth")
    if packed is not None:
        require_choice("packing", packed, get_args(Packing))
    if not 0 < comfort <= MAX_STRENGTH:
        raise DibrError(f"the comfort limit must be over 0 and up to {MAX_STRENGTH} percent, not {comfort}")
    if keep and layout == "quilt":
        raise DibrError("a quilt has the input in its middle, so it cannot keep an eye")
    arrangement, rate = Arrangement.of(layout, quilt), None if fps is None else frame_rate(fps)
    rig = StereoRig(strength, convergence, keep, disparity_scale, depth_kind or "inverse", invalid)
    film = Film.open(
        Path(video), packed or Path(depth or ""), rig, frames, rate, kind_is_named=bool(depth_kind), yuv=yuv
    )
    real = None if truth is None else open_clip(Path(truth), given(yuv)[0])
    return Stereo(film, real, comfort, arrangement, filler, warp, Pace(workers, segment_frames, device))


class Stereo(ViewJob[StereoResult]):
    arrangement: Arrangement

    def __init__(
        self,
        film: Film,
        truth: Clip | None,
        comfort: float,
        arrangement: Arrangement,
        filler: FillerLike,
        warp: Warp,
        pace: Pace,
    ) -> None:
        super().__init__(filler, warp, pace)
        self.film, self.reader, self.arrangement, self.targets = film, film.reader, arrangement, list(arrangement.eyes)
        self._rig, self._comfort, self._size = film.rig, comfort, arrangement.view_size(film.size)
        if film.rig.disparity_scale:  # It is in the input's pixels.
            self._rig = replace(film.rig, disparity_scale=film.rig.disparity_scale * film.size[0] / self._size[0])
        self._truth, self._scored_eye = truth, "left" if self._rig.keep == "right" else "right"
        if truth and self._scored_eye not in self.targets:
            layout = arrangement.layout
            raise DibrError(
                f"{truth.path}: is the truth for the {self._scored_eye} eye, which the layout {layout} lacks"
            )
        (video, depth), real = (clip.path for clip in self.reader.inputs), truth.path if truth else None
        self._made_from(video, depth, real)
        quilt = arrangement.grid if arrangement.layout == "quilt" else None
        self._meaning = {"size": film.size, "views": self._size, "quilt": quilt}
        self._settling = 0 if film.rig.disparity_scale else math.ceil(SETTLING * self.reader.playback.rate)
        self._settings = {"command": "stereo", "name": name_of(video), "video": video, "depth": depth, "truth": real}
        self._settings |= {"color_map": film.color_map, "layout": arrangement.layout, "comfort": comfort}
        self._settings |= asdict(film.rig)

    def output_path(self, output: Name | None, codec: Codec | None = None) -> Path:
        """Where `save` writes: `output`, or if that is a folder or None, a name that players understand."""
        return output_path(output, self.reader, self._suffix(), codec)

    def _suffix(self) -> str:
        return self.arrangement.suffix(self.film.size[0] / self.film.size[1] * self.reader.playback.pixel_aspect)

    def _eyes(self, frame: int) -> Mapping[str, complex]:
        return self.arrangement.eyes

    def preview(self, output: Name | None = None, *, overwrite: bool = False) -> Path:
        """Write a contact sheet of frames from across the film, as anaglyphs at several strengths. Returns its path."""
        path = output_path(output, self.reader, PREVIEW, None)
        write_preview(self.film, path, self.inputs, self.workers, overwrite=overwrite)
        return path

    def _encoding(self, encoding: Encoding, path: Path, tracks: bool) -> Encoding:
        chroma = self.arrangement.coarsest_chroma(self._size, exact=encoding.codec == "ffv1" or encoding.quality == 0)
        return replace(super()._encoding(encoding, path, tracks), layout=self.arrangement.layout, chroma=chroma)

    def _coding(self) -> DepthCoding:
        return self._rig.coding(self.film.samples[0].depth)

    def _truths(self, *, asked: bool) -> Sequence[Clip | None]:
        return [self._truth]  # Whoever names a truth asks for scores.

    def requests(self, workers: Workers, frames: range, *, truth: bool) -> Iterator[Request]:
        clip, director = self._truth, Director(self._rig, self._eyes, self._comfort)
        pictures = workers.map(self._decode, self.reader.read([clip], frames))
        for instant, source in workers.map(partial(self._prepare, placing(self._device)), self._with_bars(pictures)):
            real = partial(sized_color, clip, stored, self._size) if clip and (stored := instant.truths[0]) else None
            yield director.request(instant.number, instant.time, source, {self._scored_eye: real} if real else {})

    def _decode(self, instant: Instant) -> tuple[Instant, Picture]:
        return instant, sized_color(self.reader.inputs[0], instant.inputs[0], self.film.size).reduced(self._size)

    def _with_bars(self, pictures: Iterator[tuple[Instant, Picture]]) -> Iterator[tuple[Instant, Picture, Bars]]:
        bars = Bars()
        for instant, picture in pictures:
            bars = bars if self._rig.disparity_scale else bars.following(picture)
            yield instant, picture, bars

    def _prepare(self, place: Place, item: tuple[Instant, Picture, Bars]) -> tuple[Instant, Source]:
        instant, picture, bars = item
        depth = instant.inputs[1].gray()
        with about(self.reader.inputs[1].path):
            return instant, Source.of(picture, depth, self.film.traits, self._rig, bars, plain=self.plain, place=place)

    def _result(self, synthesis: Synthesis, *, measure: bool) -> tuple[Result, Evidence | None]:
        return super()._result(with_bars(synthesis), measure=measure)

    def _present(self, group: Sequence[Result]) -> StereoResult:
        return StereoResult(
            group[0].frame, group[0].time, {result.target: result for result in group}, self.arrangement
        )
