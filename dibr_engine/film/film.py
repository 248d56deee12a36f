"""A video and its depth, opened, paired and checked."""

import itertools
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

from dibr_engine.defaults import Packing
from dibr_engine.depth import require_same_shape
from dibr_engine.errors import DibrError, about
from dibr_engine.film.color_maps import NAMES, ColorMap, is_blank
from dibr_engine.film.packed import halves
from dibr_engine.film.plausibility import require_plausible
from dibr_engine.film.rig import StereoRig
from dibr_engine.film.sampling import MOST_SAMPLES, fetch, spread
from dibr_engine.film.softness import edge_width
from dibr_engine.film.source import Traits
from dibr_engine.film.timing import in_time_with
from dibr_engine.io.altered import Altered
from dibr_engine.io.clip import Clip, Stored, stretch
from dibr_engine.io.gray import NOT_GRAY
from dibr_engine.io.raw_format import given
from dibr_engine.io.reading import Frames, Reader, open_clip
from dibr_engine.view import Gray, Picture

_FEWEST_SAMPLES, _FRAMES_PER_SAMPLE = 3, 100
_SECOND_LOOK = 24  # Frames, when the samples are blank.
_CODEC_NOISE = 3 / 255  # Of the peak.
_LOSSY_BITS = 10  # Deeper video is lossless, and may use only a few of its codes.


@dataclass(frozen=True, eq=False)
class Sample:
    number: int
    picture: Picture
    depth: Gray


@dataclass(frozen=True, eq=False)
class Film:
    """`samples` are a few of the reader's frames, from all over it. `stored_depth` is the file as it is."""

    reader: Reader
    rig: StereoRig
    size: tuple[int, int]
    samples: Sequence[Sample]
    traits: Traits
    stored_depth: Clip
    color_map: str | None
    by_time: bool

    @classmethod
    def open(
        cls,
        video: Path,
        depth: Path | Packing,
        rig: StereoRig,
        frames: Frames,
        rate: Fraction | None,
        *,
        kind_is_named: bool,
        yuv: str | None = None,
    ) -> "Film":
        """Whatever would spoil the conversion is refused here, before any of it is rendered."""
        raw, raw_depth = given(yuv)
        whole = open_clip(video, raw)
        color, stored = (
            (whole, open_clip(depth, raw_depth)) if isinstance(depth, Path) else halves(whole, depth, frames)
        )
        paired = in_time_with(color, stored, frames)
        by_time, wanted = paired is not stored, Reader([color, paired], frames, rate).frames
        numbers = spread(wanted, min(max(len(wanted) // _FRAMES_PER_SAMPLE, _FEWEST_SAMPLES), MOST_SAMPLES))
        pictures, depths = [each.color() for each in fetch(color, numbers)], fetch(paired, numbers)
        if color_map := _color_map(paired, wanted, depths):
            paired, depths = Altered(paired, color_map.inverted), list(map(color_map.inverted, depths))
        samples = list(map(Sample, numbers, pictures, map(_gray, depths)))
        if not kind_is_named and _holds_distances(stored.path) and not rig.disparity_scale:
            rig, kind_is_named = replace(rig, depth_kind="metric"), True
        grays, map_name = [sample.depth for sample in samples], color_map.name if color_map else None
        traits = Traits(
            edge_width(grays), stretch(color, paired), _noise(grays[0]) * bool(stored.playback or color_map)
        )
        with about(f"{stored.path}, for {color.path}"):
            for sample in samples:
                require_same_shape(sample.picture.size, sample.depth.size, traits.stretch)
            if not kind_is_named:
                require_plausible([(sample.picture, sample.depth) for sample in samples], rig, traits.noise)
        return cls(
            Reader([color, paired], frames, rate),
            rig,
            samples[0].picture.size,
            samples,
            traits,
            stored,
            map_name,
            by_time,
        )

    def __getstate__(self) -> dict[str, object]:
        """No pixels are sent to a worker."""
        return vars(self) | {"samples": ()}

    def sampled(self, count: int) -> Sequence[Sample]:
        if len(numbers := spread(self.reader.frames, count)) == len(self.samples):
            return self.samples
        pictures, depths = (fetch(clip, numbers) for clip in self.reader.inputs)
        return [Sample(n, a.color(), b.gray()) for n, a, b in zip(numbers, pictures, depths, strict=False)]


def _noise(depth: Gray) -> float:
    return _CODEC_NOISE * (1 << depth.bits) if depth.bits and depth.bits <= _LOSSY_BITS else 0


def _color_map(clip: Clip, frames: range, samples: Sequence[Stored]) -> ColorMap | None:
    """If the samples are blank, other frames decide: a few from across the film, or else the first that can."""
    try:
        pictures = [each.color() for each in samples]
    except DibrError:  # Floats have no colour, and reading them as depth says what else is wrong.
        return None
    for numbers in spread(frames, _SECOND_LOOK), frames:
        if all(each.space.bits <= _LOSSY_BITS and is_blank(each) for each in pictures):
            with closing(clip.read(numbers)) as stored:
                telling = itertools.filterfalse(is_blank, (each.color() for each in stored))
                pictures = list(itertools.islice(telling, MOST_SAMPLES))
    return ColorMap.of(pictures)


def _gray(stored: Stored) -> Gray:
    try:
        return stored.gray()
    except DibrError as error:
        cause = f"is in colour, and in none of the maps {', '.join(NAMES)}; are the video and its depth swapped?"
        raise DibrError(str(error).replace(NOT_GRAY, cause)) from error


def _holds_distances(path: Path) -> bool:
    """Sintel's format holds nothing else."""
    return path.suffix.lower() == ".dpt" or (path.is_dir() and any(path.glob("*.dpt")))
