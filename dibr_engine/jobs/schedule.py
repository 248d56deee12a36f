"""Which frames a render makes: those of its sources, a configuration's, or as many as its path takes."""

from collections.abc import Sequence
from fractions import Fraction

from dibr_engine.defaults import STILL_FRAMES
from dibr_engine.errors import DibrError
from dibr_engine.io.clip import Clip
from dibr_engine.io.looped import Looped
from dibr_engine.io.reading import Frames, Reader, select
from dibr_engine.io.scenes.scene import Scene
from dibr_engine.jobs.itinerary import Itinerary

MAX_LENGTH = 1_000_000


def path_length(length: int | None, frames: int, poses: int | None = None) -> int:
    """A still lasts for as long as its path."""
    if length is not None and not 1 <= length <= MAX_LENGTH:
        raise DibrError(f"the length must be from 1 to {MAX_LENGTH} frames, not {length}")
    return length or (frames if frames > 1 else poses or STILL_FRAMES)


def scheduled(
    scene: Scene, itinerary: Itinerary, clips: Sequence[Clip], frames: Frames, length: int | None, rate: Fraction | None
) -> tuple[Reader, int]:
    """The reader, and the number of frames in which a path makes its round."""
    order, trace, lead = scene.order, itinerary.trace, clips[0]
    part = select(lead, order.frames) if order.frames or length or itinerary.path else range(0)
    if order.frames and frames is None and part.stop < (order.frames.stop or 0):
        raise DibrError(
            f"{lead.path}: has {lead.count()} frames, but {scene.path} asks for {order.frames.stop};"
            f" --frames {part.start}:{part.stop} renders those"
        )
    if length is not None or order.length or itinerary.path:
        length = path_length(
            order.length if length is None else length, len(part), len(trace.offsets) if trace else None
        )
    if scene.trajectory:
        scene.trajectory.require_frames(lead.count())
    if length and length > len(part):
        if scene.trajectory:
            raise DibrError(f"{scene.path}: a moving rig has poses for {len(part)} frames, not {length}")
        clips, rate = (
            [Looped(clip, part, length) for clip in clips],
            rate or (lead.playback.rate if lead.playback else None),
        )
    if frames is None and (length or order.frames):
        frames = slice(part.start, part.start + (length or len(part)))
    if offsets := {course.place.later for course in itinerary.courses} - {0}:
        wanted = select(lead, frames)
        frames = range(max(wanted.start, -min(offsets)), min(wanted.stop, lead.count() - max(offsets)))
        if not frames:
            raise DibrError(f"{scene.path}: has {lead.count()} frames, so none of these has a pose that far from it")
    reader = Reader(clips, frames, rate)
    for color in clips[2::2]:  # The order of the sources must not decide the length.
        reader.require_all_used(color)
    if trace and (poses := len(trace.offsets)) < reader.frames.stop:
        raise DibrError(
            f"{trace.path}: has {poses} poses for {reader.frames.stop} frames; --frames :{poses} uses those"
        )
    return reader, length or 1
