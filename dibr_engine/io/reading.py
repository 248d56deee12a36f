"""Opening clips, and reading several of them in step."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from fractions import Fraction
from numbers import Integral
from pathlib import Path

from dibr_engine.defaults import PICTURE_RATE
from dibr_engine.errors import DibrError, about
from dibr_engine.io.checksum import checksum_of
from dibr_engine.io.clip import Clip, Excerpt, Playback, Stored
from dibr_engine.io.names import DEPTH_ENDINGS, PICTURE_ENDINGS, STACK_ENDINGS, Pattern
from dibr_engine.io.pictures import PictureClip
from dibr_engine.io.raw_format import UNKNOWN, RawFormat
from dibr_engine.io.raw_video import RawClip
from dibr_engine.io.stacks import StackClip

Frames = slice | range | None
SAME_RATE = 0.002  # 30 and 30000/1001 are two tools' names for one rate.
_RATE_LIMITS = (0.001, 1000)


def open_clip(path: Path, raw: RawFormat = UNKNOWN, size: tuple[int, int] | None = None) -> Clip:
    """A video, a picture, a folder of pictures or a pattern such as ``frames/%03d.png``.

    For raw YUV, `raw` counts for more than the file's name, and `size` for less.
    """
    numbered = Pattern.parse(path)
    with about(path):
        if not (path.exists() or numbered):
            raise DibrError("no such file")
    if path.is_file() and path.suffix.lower() == ".yuv":
        return RawClip(path, raw, RawFormat(size))
    if path.is_file() and path.suffix.lower() in STACK_ENDINGS:
        return StackClip(path)
    if path.is_dir() or path.suffix.lower() in PICTURE_ENDINGS + DEPTH_ENDINGS:
        return PictureClip(path)
    from dibr_engine.io.video import VideoClip

    return VideoClip(path)


def first_frame(clip: Clip) -> Stored:
    with closing(clip.read(range(1))) as frames:
        if (stored := next(frames, None)) is None:
            raise DibrError(f"{clip.path}: its first frame cannot be decoded")
        return stored


def frame_rate(fps: float | str | Fraction) -> Fraction:
    """A rate from a number or from text such as ``30000/1001``."""
    try:
        rate = Fraction(str(fps)).limit_denominator(1001)
    except (ValueError, ZeroDivisionError):
        rate = Fraction(0)
    if not _RATE_LIMITS[0] <= rate <= _RATE_LIMITS[1]:
        raise DibrError("the frame rate must be a number from {} to {}, not {}".format(*_RATE_LIMITS, fps))
    return rate


@dataclass(frozen=True)
class Instant:
    number: int
    time: Fraction
    inputs: Sequence[Stored]
    truths: Sequence[Stored | None]


class Reader:
    """`inputs` paired frame by frame. The first sets the length and the times."""

    def __init__(self, inputs: Sequence[Clip], frames: Frames, rate: Fraction | None) -> None:
        self.inputs, self._wanted, lead = inputs, frames, inputs[0]
        self._rate = None if lead.playback and lead.playback.rate == rate and lead.tracks else rate
        self.frames = select(lead, frames)
        for clip in inputs[1:]:
            _require_in_step(lead, clip, chosen=frames is not None)
            if (count := clip.count(self.frames.stop)) < self.frames.stop:
                raise _too_short(clip, count, lead)
        self.playback = lead.playback or Playback(Fraction(PICTURE_RATE), Fraction(1, PICTURE_RATE))
        if self._rate:
            self.playback = replace(self.playback, rate=self._rate, time_base=1 / self._rate)

    def excerpt(self) -> Excerpt | None:
        """The stretch of the first input that the frames cover, if it is a video that keeps its own timing."""
        lead, (start, stop) = self.inputs[0], (self.frames.start, self.frames.stop)
        if not lead.playback or self._rate:
            return None
        times = lead.times(stop + 1 if self._wanted else None)
        return Excerpt(lead.path, times[start] if start else None, times[stop] if stop < len(times) else None)

    def require_all_used(self, clip: Clip) -> None:
        """Refuse to leave out wanted frames of `clip` because the first input lacks them."""
        if select(clip, self._wanted) != self.frames:
            raise _too_short(self.inputs[0], self.inputs[0].count(), clip)

    def checksum(self, truths: Sequence[Clip | None], frames: range) -> bytes:
        self._require_paired(truths)
        return checksum_of(clip.checksum(frames) for clip in (*self.inputs, *filter(None, truths)))

    def _require_paired(self, truths: Sequence[Clip | None]) -> None:
        for truth in filter(None, truths):
            _require_in_step(self.inputs[0], truth, chosen=self._wanted is not None)
            truth.count(self.frames.stop)

    def read(self, truths: Sequence[Clip | None], frames: range) -> Iterator[Instant]:
        """Some of its frames, each with those of `truths`, which may end earlier."""
        self._require_paired(truths)
        with ExitStack() as stack:
            lead, *others = (stack.enter_context(closing(clip.read(frames))) for clip in self.inputs)
            real = [stack.enter_context(closing(clip.read(frames))) if clip else iter(()) for clip in truths]
            number = None
            for number, first in enumerate(lead, frames.start):
                inputs = [first]
                for clip, following in zip(self.inputs[1:], others, strict=True):
                    if (stored := next(following, None)) is None:
                        raise _too_short(clip, number, self.inputs[0])
                    inputs.append(stored)
                time = number / self.playback.rate if self._rate or first.time is None else first.time
                yield Instant(number, time, inputs, [next(each, None) for each in real])
            if number is None:
                raise DibrError(f"{self.inputs[0].path}: frame {frames.start} cannot be decoded")


def select(clip: Clip, frames: Frames) -> range:
    wanted = slice(None) if frames is None else frames
    if not isinstance(wanted, slice | range) or not all(
        isinstance(bound, Integral | None) for bound in (wanted.start, wanted.stop)
    ):
        raise DibrError(f"frames must be a range or a slice of whole numbers, such as slice(0, 3), not {frames!r}")
    if wanted.step not in (None, 1):
        raise DibrError("frames cannot have a step")
    counts_from_end = any(bound is not None and bound < 0 for bound in (wanted.start, wanted.stop))
    selected = range(clip.count(None if counts_from_end else wanted.stop or None))[wanted.start : wanted.stop]
    if not selected:
        text = ":".join("" if bound is None else str(bound) for bound in (wanted.start, wanted.stop))
        raise DibrError(f"{clip.path}: has {clip.count()} frames, and none of them is in the range {text}")
    return selected


def _require_in_step(lead: Clip, clip: Clip, *, chosen: bool) -> None:
    """Clips of equal length belong together, whatever their tools called the rate or the first frame."""
    advice = ""
    if lead.playback and clip.playback and abs(clip.playback.rate / lead.playback.rate - 1) > SAME_RATE:
        ours, theirs = (f"{float(playback.rate):g} a second" for playback in (clip.playback, lead.playback))
    elif len({lead.first_number, clip.first_number} - {None}) == 2:
        ours, theirs = (f"starting at number {each.first_number}" for each in (clip, lead))
    elif lead.path.is_dir() or clip.path.is_dir() or (clip.path.suffix.lower() in STACK_ENDINGS and clip.count() > 1):
        if chosen:  # Nothing tells which of their frames is missing, but whoever chooses frames vouches for those.
            return
        ours = theirs = "in order"
        advice = f"; if both start together at one rate, --frames 0:{min(clip.count(), lead.count())} pairs that part"
    else:
        return
    if clip.count() != lead.count():
        raise DibrError(
            f"{clip.path}: its {clip.count()} frames, {ours}, cannot be paired with the {lead.count()}, {theirs},"
            f" of {lead.path}{advice}"
        )


def _too_short(clip: Clip, count: int, lead: Clip) -> DibrError:
    return DibrError(
        f"{clip.path}: has {count} frames, fewer than the {lead.count()} of {lead.path}; --frames 0:{count} uses those"
    )
