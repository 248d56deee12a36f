"""The energy map of a pair of files, as a file."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from dibr_engine import DibrError, about, repair
from dibr_fillers.foe.energy import energy_map
from dibr_fillers.foe.prior import Prior
from dibr_fillers.foe.settings import DepthKind
from dibr_fillers.foe.whole_file import whole_file


def save_energy_map(
    color: Path, depth: Path, output: Path, kind: DepthKind, prior: str | None, overwrite: bool
) -> None:
    if output.suffix.lower() not in (".npy", ".png"):
        raise DibrError(f"{output}: to write an energy map, end the name in .npy or .png")
    job = repair(color, depth, depth_kind=kind, filler="background")
    if len(job.frames) > 1:
        raise DibrError(f"{color}: has {len(job.frames)} frames, and an energy map is of one picture")
    if output.exists() and (output.samefile(color) or output.samefile(depth)):
        raise DibrError(f"{output}: is an input, which is never replaced; choose another name")
    if output.exists() and not overwrite:
        raise DibrError(f"{output}: exists already; --overwrite replaces it")
    (result,), model = job, None if prior is None else Prior.load(prior)
    with about(depth):
        energy = energy_map(replace(result.view, depth_holes=result.holes), model)
        if np.isnan(energy).all():
            raise DibrError("has no 3x3 pixels without a hole at the colour's size; run `dibr repair` first")
    with whole_file(output) as file:
        if output.suffix.lower() == ".npy":
            np.save(file, energy)
        else:
            energy = np.nan_to_num(energy)
            levels = (255 * energy / max(np.percentile(energy, 99.9), 1)).clip(0, 255).astype(np.uint8)
            file.write(cv2.imencode(".png", cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO))[1].tobytes())
