"""A job can be iterated for its results, or saved."""

import copy
import itertools
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar, get_args

from dibr_engine.contract import Plane
from dibr_engine.defaults import Warp
from dibr_engine.errors import require_choice
from dibr_engine.filling import Chain, FillerLike
from dibr_engine.io.encoding import Encoding
from dibr_engine.io.names import Pattern
from dibr_engine.io.reading import Reader
from dibr_engine.io.staging import Staging
from dibr_engine.io.writing import Content
from dibr_engine.jobs.outputs import Destination, ImageMaker, Naming, Outputs
from dibr_engine.jobs.result import Result
from dibr_engine.layout import Arrangement
from dibr_engine.pipeline import Request, Synthesis, synthesize
from dibr_engine.quality.figures import Metrics
from dibr_engine.quality.history import Entry, History, every_figure
from dibr_engine.quality.metrics import Evidence, assess, share_of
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


class Job(ABC, Generic[Yielded]):
    """Nothing is rendered until the job is iterated or saved, and only a few frames are in memory at a time."""

    plane: ClassVar[Plane] = "color"  # What it is there to fill.
    reader: Reader
    targets: Sequence[str]
    arrangement: Arrangement | None = None  # How the targets share one picture, if they do.
    frugal = False  # Whether its frames are so large that few may be under way.
    inputs: Sequence[Path]  # Never to be replaced.
    _settings: dict[str, Any]  # With the job's "command" and "name".

    def __init__(self, filler: FillerLike, warp: Warp, workers: int | None) -> None:
        require_choice("warp", warp, get_args(Warp))
        self.plain, self.workers, self._chain = warp == "plain", Workers(workers).count, Chain(filler, self.plane)
        self._running: Generator[Yielded] | None = None

    @abstractmethod
    def requests(self, workers: Workers, *, truth: bool) -> Iterator[Request]:
        """The frames, ready to warp, with their targets. The truth is not read unless it is asked for."""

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
        metrics, evidence = assess(view, holes, truth, view.camera) if measure else ({}, None)
        return Result(synthesis.frame, synthesis.time, target.name, view, holes, metrics), evidence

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
        return self._settings | {"frames": frames, "fps": self.reader.playback.rate, "warp": warp}

    def __iter__(self) -> Iterator[Yielded]:
        return self

    def __next__(self) -> Yielded:
        if self._running is None:
            # The run holds a copy, so that dropping the job ends it at once. A cycle would leave that to the garbage
            # collector, which may run in a starting thread, where waiting for threads deadlocks.
            twin = copy.copy(self)
            self._running = (done for done, _ in twin._run(twin._present, measure=True))
        return next(self._running)

    def close(self) -> None:
        """Stop an iteration early, and release its threads and files."""
        if self._running is not None:
            self._running.close()

    def _save(
        self,
        paths: Mapping[Content, Naming],
        image: ImageMaker,
        report: Name | Sequence[Name],
        overwrite: bool,
        progress: Callable[[float], object],
        command: str | None,
        encoding: Encoding,
    ) -> Figures:
        reports = paths_of(report)
        settings = self.settings | {"fillers": self._chain.settings, "command_line": command}
        first = self.reader.inputs[0].first_number or 0
        numbers = range(first + self.frames.start, first + self.frames.stop)
        destination = Destination(
            self.targets, bool(self.arrangement), self.frames, first, self.reader.playback, image, encoding
        )
        with Staging(self.inputs, numbers, overwrite=overwrite) as staging:
            outputs, done = Outputs(staging, destination, paths, reports, settings), 0
            with closing(self._run(outputs.encode, measure=bool(reports))) as batches:
                for encoded, entries in batches:
                    outputs.write(encoded, entries)
                    done += len(entries)
                    progress(done / len(self.targets))
            return outputs.end()

    def _run(
        self, last_step: Callable[[Sequence[Result]], Done], *, measure: bool
    ) -> Generator[tuple[Done, Sequence[Entry]]]:
        def conclude(group: Sequence[Synthesis]) -> tuple[Done, Sequence[Entry]]:
            results, entries = zip(
                *(self.outcome(view, self._chain.name, measure=measure) for view in group), strict=True
            )
            return last_step(results), entries

        history = History()
        with Workers(self.workers, frugal=self.frugal) as workers:
            views = synthesize(self.requests(workers, truth=measure), self._chain.fresh(), workers, plain=self.plain)
            for done, entries in workers.map(conclude, _batched(views, len(self.targets) if self.arrangement else 1)):
                for entry in entries:
                    history.add(entry)
                yield done, entries


def _batched(items: Iterator[Done], size: int) -> Iterable[list[Done]]:
    return iter(lambda: list(itertools.islice(items, size)), [])
