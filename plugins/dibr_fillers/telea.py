"""OpenCV's fast-marching inpainting (Telea 2004), which knows nothing of depth: the baseline."""

from dataclasses import dataclass

import cv2
import numpy as np
from pydantic import Field

from dibr_engine import Context, FillerOptions, FillerSpec, Mask, Planes, View, hookimpl


class Options(FillerOptions):
    radius: int = Field(3, ge=1, le=100, description="How far around a pixel known ones are averaged, in pixels.")


def inpaint(color: Planes, holes: Mask, radius: int) -> Planes:
    # On the picture's border OpenCV reads what lies under the mask, which must not matter.
    color, mask = color * ~holes, holes.astype(np.uint8)
    if color.dtype == np.uint8:
        return np.stack(cv2.split(cv2.inpaint(cv2.merge(list(color)), mask, radius, cv2.INPAINT_TELEA)))
    # OpenCV takes 16 bits only one channel at a time.
    return np.stack([cv2.inpaint(plane, mask, radius, cv2.INPAINT_TELEA) for plane in color])


@dataclass(frozen=True)
class Telea:
    options: Options

    def fill(self, view: View, context: Context) -> View:
        return view.filled(color=inpaint(view.color, view.holes, self.options.radius))


@hookimpl
def dibr_fillers() -> list[FillerSpec]:
    return [FillerSpec("telea", "OpenCV's inpainting, blind to depth: the baseline.", Telea, Options, quick=True)]
