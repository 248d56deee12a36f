"""What users set, and what the automatic values come to for a picture's size."""

import math
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from dibr_engine import FillerOptions

SCREENED_ATOMS, MOST_ATOMS = 24, 10_000
# The automatic lengths, for a picture of this many pixels. They come from the sweep in bench/dictionary.py.
_SWEPT_AREA, _PATCH, _DEPTH_PATCH, _REACH = 660 * 555, 13, 11, 80


def _odd(size: int) -> int:
    if size % 2 == 0:
        raise ValueError(f"a patch has a centre pixel, so its size is odd: try {size - 1} or {size + 1}")
    return size


PatchSize = Annotated[int, Field(ge=3, le=63), AfterValidator(_odd)] | Literal["auto"]


def _scale(size: tuple[int, int]) -> float:
    """Holes widen with the picture, and its grain does not. So lengths grow with the square root of its side."""
    return math.pow(size[0] * size[1] / _SWEPT_AREA, 0.25)


def _radius(patch: int | str, usual: int, size: tuple[int, int]) -> int:
    return max(int(usual * _scale(size) / 2), 1) if isinstance(patch, str) else patch // 2


class Options(FillerOptions):
    patch: PatchSize = Field("auto", description="The side of a colour patch: odd, from 3 to 63.")
    penalty: float = Field(2e-4, alias="lambda", ge=1e-7, le=1e3, description="The LASSO's weight on sparsity.")
    atoms: Annotated[int, Field(ge=1, le=MOST_ATOMS)] | Literal["auto"] = Field(
        "auto", description=f"Atoms for each patch: {SCREENED_ATOMS}, or {MOST_ATOMS} without screening."
    )
    reach: Annotated[int, Field(ge=1)] | Literal["auto", "frame"] = Field(
        "auto", description="How far from a patch its atoms may lie: in pixels, or frame."
    )
    screen: bool = Field(True, description="Take the atoms that match best. Otherwise sample them evenly.")
    solver: Literal["kernel", "sklearn"] = Field("kernel", description="kernel, or sklearn, the slow reference.")
    overlap: float = Field(0.5, ge=0, le=1, description="The share of a patch's radius that is blended. The paper: 0.")
    keep_brightness: bool = Field(
        True, description="Hold a patch to its known pixels' mean and range. The paper: false."
    )

    def radius(self, size: tuple[int, int]) -> int:
        return _radius(self.patch, _PATCH, size)

    def reach_in(self, size: tuple[int, int]) -> int:
        if self.reach == "auto":
            return math.ceil(_REACH * _scale(size))
        return max(size) if self.reach == "frame" else min(self.reach, max(size))

    @property
    def atom_count(self) -> int:
        if self.atoms == "auto":
            return SCREENED_ATOMS if self.screen else MOST_ATOMS
        return self.atoms


class DepthOptions(Options):
    depth_patch: PatchSize = Field("auto", description="The side of a depth patch.")
    depth_lambda: float = Field(1e-4, ge=1e-7, le=1e3, description="lambda, for the depth pass.")
    threshold: int = Field(
        7, ge=0, le=63**2, description="A patch with fewer background pixels than this is matched on its foreground."
    )
    sources: bool = Field(True, description="Cut atoms from the unwarped sources. The paper: false.")

    def depth_radius(self, size: tuple[int, int]) -> int:
        return _radius(self.depth_patch, _DEPTH_PATCH, size)
