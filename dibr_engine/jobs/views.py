"""What the jobs that make new views write."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from dibr_engine.depth import DepthCoding
from dibr_engine.io.names import FLOAT_ENDINGS
from dibr_engine.io.writing import Content
from dibr_engine.jobs.job import Figures, Job, Name, Yielded, ignore_progress
from dibr_engine.jobs.result import Result
from dibr_engine.layout import pack
from dibr_engine.view import Gray, Picture


class ViewJob(Job[Yielded]):
    @abstractmethod
    def _coding(self) -> DepthCoding:
        """The input's, in which depth is written."""

    def save(
        self,
        output: Name,
        *,
        holes: Name | None = None,
        depth_out: Name | None = None,
        report: Name | Sequence[Name] = (),
        overwrite: bool = False,
        progress: Callable[[float], object] = ignore_progress,
        command: str | None = None,
    ) -> Figures:
        """Render every frame into files, which appear only when all are whole. Returns each view's mean figures.

        Names mean what they do on the command line. `progress` is called with the number of frames done, and
        the reports quote `command` as what made them.
        """
        image = partial(self._image, self._coding() if depth_out else DepthCoding())
        names: dict[Content, Name | None] = {"color": output, "holes": holes, "depth": depth_out}
        return self._save(names, image, report, overwrite, progress, command)

    def _image(self, coding: DepthCoding, content: Content, path: Path, results: Sequence[Result]) -> Picture | Gray:
        layout, views = self.layout or "left", [result.view for result in results]
        if content == "color":
            return Picture(pack([view.color for view in views], layout), views[0].space)
        if content == "holes":
            grays = [Gray(result.holes * np.uint8(255), 8) for result in results]
        elif path.suffix.lower() in FLOAT_ENDINGS:
            grays = [Gray(np.where(view.depth_holes, np.float32(np.nan), view.inverse_depth), None) for view in views]
        else:
            grays = [coding.encode(view) for view in views]
        return replace(grays[0], values=pack([gray.values for gray in grays], layout, average=False))
