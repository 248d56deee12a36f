"""What the jobs that make new views write."""

import logging
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from dibr_engine.defaults import Codec
from dibr_engine.depth import DepthCoding
from dibr_engine.errors import DibrError
from dibr_engine.io.encoding import CONTAINER_ENDINGS, Encoding
from dibr_engine.io.names import FLOAT_ENDINGS
from dibr_engine.io.writing import Content, require_writable
from dibr_engine.jobs.job import Figures, Job, Name, Yielded, ignore_progress, named
from dibr_engine.jobs.outputs import Naming, paths_in
from dibr_engine.jobs.result import Result
from dibr_engine.jobs.saving import save
from dibr_engine.layout import Arrangement
from dibr_engine.resume.workers import Scheduler
from dibr_engine.view import Gray, Picture

_log = logging.getLogger(__name__)


class ViewJob(Job[Yielded]):
    @abstractmethod
    def _coding(self) -> DepthCoding:
        """The input's, in which depth is written."""

    def output_path(self, output: Name | None, codec: Codec | None = None) -> Path:
        if output is None:
            raise DibrError("name a file to write, with -o")
        return Path(output)

    def default_outputs(self, codec: Codec | None = None) -> Mapping[Content, Naming]:
        """What `save` writes when it is given no name."""
        return {"color": self.output_path(None, codec)}

    def save(
        self,
        output: Name | None = None,
        *,
        codec: Codec | None = None,
        quality: float | None = None,
        tracks: bool = True,
        holes: Name | None = None,
        depth_out: Name | None = None,
        report: Name | Sequence[Name] = (),
        overwrite: bool = False,
        scheduler: Scheduler | None = None,
        progress: Callable[[float], object] = ignore_progress,
        command: str | None = None,
    ) -> Figures:
        """Render every frame into files, which appear only when all are whole. Returns each view's mean figures.

        Names and options mean what they do on the command line, and a job that was interrupted goes on. `scheduler` is
        a Dask scheduler's address or any `concurrent.futures.Executor`. `progress` is called with the number of frames
        done, and the reports quote `command` as what made them.
        """
        encoding = Encoding(codec, quality)
        names: dict[Content, Naming] = (
            dict(self.default_outputs(codec)) if output is None else {"color": self.output_path(output, codec)}
        )
        names |= named({"holes": holes, "depth": depth_out})
        image = partial(self._image, self._coding() if names.keys() & {"depth", "unfilled depth"} else DepthCoding())
        encoding = self._encoding(encoding, paths_in(next(iter(names.values())))[0], tracks)
        return save(self, self._destination(names, image, encoding, report), overwrite, scheduler, progress, command)

    def _encoding(self, encoding: Encoding, path: Path, tracks: bool) -> Encoding:
        """The tracks are those of the first input."""
        lead = self.reader.inputs[0]
        if tracks and path.suffix.lower() in CONTAINER_ENDINGS:
            encoding = replace(encoding, tracks=self.reader.excerpt())
            if lead.tracks and not encoding.tracks:
                raise DibrError(f"{lead.path}: --fps would put its tracks out of step; leave them out with --no-tracks")
        elif tracks and lead.tracks:
            require_writable(path, "color", len(self.frames))  # A name that is refused needs no warning.
            _log.warning("%s: holds pictures only, so the sound and subtitles of %s are left out", path, lead.path)
        return encoding

    def _image(self, coding: DepthCoding, content: Content, path: Path, results: Sequence[Result]) -> Picture | Gray:
        arrangement = self.arrangement or Arrangement("left")
        if content == "color":
            return arrangement.picture([result.view for result in results])
        results = [result.on_host() for result in results]
        views = [result.view for result in results]
        if content == "holes":
            grays = [Gray(result.holes * np.uint8(255), 8) for result in results]
        elif path.suffix.lower() in FLOAT_ENDINGS:
            grays = [Gray(np.where(view.depth_holes, np.float32(np.nan), view.inverse_depth), None) for view in views]
        else:
            grays = [coding.encode(view) for view in views]
        return replace(grays[0], values=arrangement.pack([gray.values for gray in grays]))
