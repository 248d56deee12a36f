"""A job can be iterated for its results, or saved."""

import copy
import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import Any, Generic, TypeVar, get_args

from dibr_engine.defaults import Layout, Warp
from dibr_engine.errors import DibrError, require_choice
from dibr_engine.filling import Chain, FillerLike
from dibr_engine.io.clip import Clip, Stored
from dibr_engine.io.reading import Reader
from dibr_engine.io.writing import Content
from dibr_engine.jobs.outputs import Destination, ImageMaker, Outputs
from dibr_engine.jobs.result import Result
from dibr_engine.pipeline import Request, Synthesis, synthesize
from dibr_engine.threads import Workers
from dibr_engine.view import Picture

Yielded = TypeVar("Yielded")
Done = TypeVar("Done")
Name = str | PathLike[str]
Figures = dict[str, dict[str, float | None]]  # By view.


def ignore_progress(frames: float) -> None:
    pass


class Job(ABC, Generic[Yielded]):
    """Nothing is rendered until the job is iterated or saved, and only a few frames are in memory at a time."""

    reader: Reader
    targets: Sequence[str]
    layout: Layout | None = None  # How the targets share one picture, if they do.
    inputs: Sequence[Path]  # Never to be replaced.
    settings: dict[str, Any]  # For the report's header.

    def __init__(self, filler: FillerLike, warp: Warp, workers: int | None) -> None:
        require_choice("warp", warp, get_args(Warp))
        self._filler, self._plain, self._workers = filler, warp == "plain", Workers(workers).count
        self._chain = Chain(filler)
        self._running: Generator[Yielded] | None = None

    @abstractmethod
    def _requests(self, workers: Workers, *, truth: bool) -> Iterator[Request]:
        """The frames, ready to warp, with their targets. The truth is not read unless it is asked for."""

    def _result(self, synthesis: Synthesis) -> Result:
        return Result.scored(synthesis)

    @abstractmethod
    def _present(self, group: Sequence[Result]) -> Yielded: ...

    @property
    def frames(self) -> range:
        """The numbers of the frames to render."""
        return self.reader.frames

    def __iter__(self) -> Iterator[Yielded]:
        return self

    def __next__(self) -> Yielded:
        if self._running is None:
            # The run holds a copy, so that dropping the job ends it at once. A cycle would leave that to the garbage
            # collector, which may run in a starting thread, where waiting for threads deadlocks.
            twin = copy.copy(self)
            self._running = twin._run(twin._present, truth=True)
        return next(self._running)

    def close(self) -> None:
        """Stop an iteration early, and release its threads and files."""
        if self._running is not None:
            self._running.close()

    def _save(
        self,
        names: Mapping[Content, Name | None],
        image: ImageMaker,
        report: Name | Sequence[Name],
        overwrite: bool,
        progress: Callable[[float], object],
    ) -> Figures:
        paths = {content: Path(name) for content, name in names.items() if name is not None}
        reports = [Path(name) for name in ([report] if isinstance(report, str | PathLike) else report)]
        fillers = [
            {"name": choice.spec.name, **choice.options.model_dump(mode="json")} for choice in self._chain.choices
        ]
        settings = self.settings | {
            "frames": [self.frames.start, self.frames.stop],
            "fps": self.reader.playback.rate,
            "warp": "plain" if self._plain else "full",
            "fillers": fillers,
        }
        destination = Destination(self.targets, self.layout, self.frames, self.reader.playback, image)
        with Outputs(destination, paths, reports, self.inputs, overwrite=overwrite) as outputs:
            outputs.begin(settings, self._chain.name)
            done = 0
            with closing(self._run(outputs.encode, truth=bool(reports))) as batches:
                for batch in batches:
                    done += outputs.write(batch)
                    progress(done / len(self.targets))
            return outputs.end()

    def _run(self, last_step: Callable[[Sequence[Result]], Done], *, truth: bool) -> Generator[Done]:
        with Workers(self._workers) as workers:
            # A new chain, so that no filler remembers an earlier run.
            views = synthesize(self._requests(workers, truth=truth), Chain(self._filler), workers, plain=self._plain)
            groups = _batched(views, len(self.targets) if self.layout else 1)
            yield from workers.map(lambda group: last_step([self._result(view) for view in group]), groups)


def _batched(items: Iterator[Done], size: int) -> Iterable[list[Done]]:
    return iter(lambda: list(itertools.islice(items, size)), [])


def sized_color(clip: Clip, stored: Stored, size: tuple[int, int]) -> Picture:
    """The colour of a stored frame, which must have the size that the job was planned for."""
    picture = stored.color()
    if picture.size != size:
        raise DibrError("{}: has a picture of {}x{} where {}x{} is expected".format(clip.path, *picture.size, *size))
    return picture
