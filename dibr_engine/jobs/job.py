"""A job can be iterated for its results, or saved."""

import copy
import itertools
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from types import MappingProxyType
from typing import Any, ClassVar, Generic, TypeVar, get_args

from dibr_engine.contract import Plane
from dibr_engine.defaults import Device, Warp
from dibr_engine.errors import require_choice
from dibr_engine.filling import Chain, FillerLike
from dibr_engine.io.clip import Clip
from dibr_engine.io.encoding import Encoding
from dibr_engine.io.names import Pattern
from dibr_engine.io.reading import Reader
from dibr_engine.io.writing import Content
from dibr_engine.jobs.outputs import Destination, Naming
from dibr_engine.jobs.piece_files import ImageMaker
from dibr_engine.jobs.result import Result
from dibr_engine.layout import Arrangement
from dibr_engine.pipeline import Request, Synthesis, synthesize
from dibr_engine.quality.figures import Metrics
from dibr_engine.quality.history import Entry, History, every_figure
from dibr_engine.quality.metrics import Evidence, assess, share_of
from dibr_engine.resume.pieces import stamps_of
from dibr_engine.resume.segments import Segment, cut, require_length
from dibr_engine.threads import Workers

Yielded = TypeVar("Yielded")
Done = TypeVar("Done")
Name = str | PathLike[str]
Figures = dict[str, Metrics]  # By view.


def ignore_progress(frames: float) -> None:
    pass


def paths_of(names: Name | Sequence[Name]) -> list[Path]:
    return [Path(name) for name in ([names] if isinstance(names, str | PathLike) else names)]


def named(names: Mapping[Content, Name | None]) -> dict[Content, Naming]:
    return {content: Path(name) for content, name in names.items() if name is not None}


def name_of(path: Path) -> str:
    """What a report calls an input. A pattern goes by its folder."""
    path = Path(os.path.normpath(path.absolute()))  # Not resolved: a link's name is the user's.
    return path.parent.name if Pattern.parse(path) else path.name


@dataclass(frozen=True)
class Pace:
    """A job's threads, by default those of the machine that runs it, the length of its segments, and where it warps."""

    workers: int | None
    segment_frames: int | None
    device: Device = "cpu"

    def __post_init__(self) -> None:
        Workers(self.workers)
        require_length(self.segment_frames)
        require_choice("device", self.device, get_args(Device))


class Job(ABC, Generic[Yielded]):
    """Nothing is rendered until the job is iterated or saved, and only a few frames are in memory at a time."""

    plane: ClassVar[Plane] = "color"  # What it is there to fill.
    reader: Reader
    targets: Sequence[str]
    arrangement: Arrangement | None = None  # How the targets share one picture, if they do.
    frugal = False  # Whether its frames are so large that few may be under way.
    _settling = 0  # The frames that `requests` takes to find its state.
    _settings: dict[str, Any]  # With the job's "command" and "name".
    _meaning: Mapping[str, object] = MappingProxyType({})  # What else decides its pictures.

    def __init__(self, filler: FillerLike, warp: Warp, pace: Pace) -> None:
        require_choice("warp", warp, get_args(Warp))
        self.plain, self.chain = warp == "plain", Chain(filler, self.plane)
        self.workers, self._segment_frames, self._device = pace.workers, pace.segment_frames, pace.device
        self._running: Generator[Yielded] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_running": None}

    def _made_from(self, *inputs: Path | None) -> None:
        """These are never replaced, and must not change."""
        self.inputs = list(filter(None, inputs))
        self.stamps = stamps_of(self.inputs)

    @abstractmethod
    def _truths(self, *, asked: bool) -> Sequence[Clip | None]:
        """For `Reader.read`."""

    @abstractmethod
    def requests(self, workers: Workers, frames: range, *, truth: bool) -> Iterator[Request]:
        """The frames, ready to warp, with their targets. The truth is not read unless it is asked for."""

    def segments(self, chains: Collection[Chain], *, measured: bool) -> list[Segment]:
        measured = measured or any(self._truths(asked=False))
        return cut(self.frames, self._segment_frames, chains, self._settling, measured=measured)

    def checksum(self, segment: Segment, *, truth: bool) -> bytes:
        return self.reader.checksum(self._truths(asked=truth), segment.read)

    def outcome(self, synthesis: Synthesis, filler: str, *, measure: bool) -> tuple[Result, Entry]:
        """A result and its row of the report, which share their figures. Only the free ones come unasked."""
        result, evidence = self._result(synthesis, measure=measure or bool(synthesis.target.truth))
        free = {"ms": synthesis.seconds * 1000}
        if not evidence:
            free["hole_fraction"] = share_of(result.holes)
        elif (guessed := result.view.extras.get("guessed")) is not None:
            free["guessed_fraction"] = share_of(guessed)
        result = replace(result, metrics=every_figure({**result.metrics, **synthesis.target.figures, **free}))
        return result, Entry(result.frame, result.time, synthesis.shot, result.target, result.metrics, evidence, filler)

    def _result(self, synthesis: Synthesis, *, measure: bool) -> tuple[Result, Evidence | None]:
        target, view, holes = synthesis.target, synthesis.view, synthesis.holes
        truth = target.truth() if measure and target.truth else None
        result = Result(synthesis.frame, synthesis.time, target.name, view, holes, {})
        if not measure:
            return result, None
        result = result.on_host()
        metrics, evidence = assess(result.view, result.holes, truth, view.camera)
        return replace(result, metrics=metrics), evidence

    @abstractmethod
    def _present(self, group: Sequence[Result]) -> Yielded: ...

    @property
    def frames(self) -> range:
        """The numbers of the frames to render."""
        return self.reader.frames

    @property
    def settings(self) -> dict[str, Any]:
        """For a report's header."""
        frames, warp = [self.frames.start, self.frames.stop], "plain" if self.plain else "full"
        return self._settings | {
            "frames": frames,
            "fps": self.reader.playback.rate,
            "warp": warp,
            "device": self._device,
        }

    @property
    def identity(self) -> dict[str, object]:
        """All that decides its pictures, but for the filler and the inputs' frames."""
        settings = self.settings | {"name": None, "device": None if self._device == "cpu" else self._device}
        return {**settings, **self._meaning, "playback": self.reader.playback}

    def __iter__(self) -> Iterator[Yielded]:
        return self

    def __next__(self) -> Yielded:
        if self._running is None:
            # The run holds a copy, so that dropping the job ends it at once. A cycle would leave that to the garbage
            # collector, which may run in a starting thread, where waiting for threads deadlocks.
            self._running = copy.copy(self)._presented()
        return next(self._running)

    def close(self) -> None:
        """Stop an iteration early, and release its threads and files."""
        if self._running is not None:
            self._running.close()

    def _presented(self) -> Generator[Yielded]:
        for segment in self.segments([self.chain], measured=True):
            yield from (done for done, _ in self.run(segment, self._present, measure=True))

    def _destination(
        self, paths: Mapping[Content, Naming], image: ImageMaker, encoding: Encoding, report: Name | Sequence[Name]
    ) -> Destination:
        first, packed = self.reader.inputs[0].first_number or 0, bool(self.arrangement)
        return Destination(
            self.targets, packed, self.frames, first, self.reader.playback, image, encoding, paths, paths_of(report)
        )

    def run(
        self, segment: Segment, last_step: Callable[[Sequence[Result]], Done], *, measure: bool
    ) -> Generator[tuple[Done, Sequence[Entry]]]:
        """For each picture of the segment, what `last_step` makes of its results, and their entries."""

        def conclude(group: Sequence[Synthesis]) -> tuple[list[Done], Sequence[Entry]]:
            results, entries = zip(
                *(self.outcome(each, self.chain.name, measure=measure) for each in group), strict=True
            )
            return [last_step(results)] if group[0].frame in segment.frames else [], entries

        history = History()
        with Workers(self.workers, frugal=self.frugal) as workers:
            requests = self.requests(workers, segment.read, truth=measure)
            views = synthesize(requests, self.chain.fresh(), workers, plain=self.plain, frames=segment.filled)
            # Of the warm-up, only the last frame is measured: the next is set against it.
            views = (view for view in views if view.frame >= segment.frames.start - 1)
            for done, entries in workers.map(conclude, _batched(views, len(self.targets) if self.arrangement else 1)):
                for entry in entries:
                    history.add(entry)
                yield from ((each, entries) for each in done)


def _batched(items: Iterator[Done], size: int) -> Iterable[list[Done]]:
    return iter(lambda: list(itertools.islice(items, size)), [])
