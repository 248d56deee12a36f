"""Every figure that a report holds, in the order of its columns. Nothing heavy may be imported here."""

from dataclasses import dataclass
from typing import Literal

Metrics = dict[str, float | None]


@dataclass(frozen=True)
class Figure:
    label: str
    meaning: str
    digits: int = 2
    unit: Literal["", "dB", "%"] = ""
    worse: Literal[-1, 1] = 1  # The direction in which it gets worse.
    factor: int = 1  # It is shown multiplied by this.

    def number(self, value: float, sign: str = "") -> str:
        return f"{value * self.factor:{sign}.{self.digits}f}"

    def text(self, value: float) -> str:
        return self.number(value) + {"dB": " dB"}.get(self.unit, self.unit)

    @property
    def heading(self) -> str:
        return f"{self.label}, {self.unit}" if self.unit else self.label


def _decibels(label: str, meaning: str) -> Figure:
    return Figure(label, meaning, unit="dB", worse=-1)


FIGURES = {
    "psnr_y": _decibels("Y-PSNR", "PSNR of luma, over the whole picture"),
    "psnr_u": _decibels("U-PSNR", "PSNR of Cb"),
    "psnr_v": _decibels("V-PSNR", "PSNR of Cr"),
    "ssim": Figure("SSIM", "Structural similarity of luma", 4, worse=-1),
    "iv_psnr": _decibels("IV-PSNR", "MPEG's PSNR for immersive video, which forgives shifts of two pixels"),
    "ws_psnr": _decibels("WS-PSNR", "Y-PSNR of a panorama, with each pixel weighted by its area on the sphere"),
    "psnr_holes": _decibels("In holes", "Y-PSNR inside the holes"),
    "psnr_disocclusions": _decibels("In disocclusions", "Y-PSNR inside the holes, less the strips along the edges"),
    "depth_rmse": Figure("Depth RMSE", "Inside the holes, in the depth's unit", 3),
    "bad_pixels": Figure("Bad pixels", "Hole pixels that are unfilled or over 5% off", unit="%", factor=100),
    "flicker": Figure("Flicker", "The mean change of the error from the frame before"),
    "flicker_holes": Figure("Hole flicker", "The mean change of the error from the frame before, inside the holes"),
    "fill_flicker": Figure("Fill flicker", "The mean change of the pixels that were holes in the frame before too"),
    "guessed_fraction": Figure("Guessed", "The share of the picture that no frame showed", unit="%", factor=100),
    "hole_fraction": Figure("Holes", "The share of the picture that had to be filled", unit="%", factor=100),
    "largest_hole": Figure("Largest hole", "The largest connected hole's share of the picture", unit="%", factor=100),
    "disparity_range": Figure("Disparity range", "Between the eyes, in percent of the width", unit="%"),
    "disparity_near": Figure("Nearest", "The greatest disparity; positive is in front of the screen", unit="%"),
    "disparity_far": Figure("Farthest", "The least disparity; negative is behind the screen", unit="%", worse=-1),
    "ms": Figure("ms", "The time for one view, in milliseconds", 1),
}
# What is true or false of a frame, and the name under which a summary counts it.
FLAGS = {"cut": "cuts", "over_comfort": "over_comfort_frames", "flat": "flat_frames"}
KEYS = (*FIGURES, *FLAGS)
