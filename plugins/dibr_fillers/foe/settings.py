"""What users set for training. The command's help reads this, so nothing heavy may be imported here."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from dibr_engine import DibrError

Channels = Literal["joint", "depth"]
DepthKind = Literal["inverse", "metric", "reversed"]
LIMITS = {
    "patches": (1, 20_000),
    "side": (8, 64),
    "reduce": (1, 64),
    "steps": (1, 1_000_000),
    "batch": (1, 1000),
    "seed": (0, 2**32),
}


@dataclass(frozen=True)
class Training:
    """`steps` updates, each on `batch` of `patches` squares of `side` pixels, from pictures reduced `reduce` times.

    `reduce` holds one number, or one for each folder. Without a `depth_kind`, depth is distance, or disparity where
    its name or its folder's has the word disp.
    """

    channels: Channels = "joint"
    patches: int = 2000
    side: int = 50
    reduce: Sequence[int] = (4,)
    steps: int = 1500
    batch: int = 20
    seed: int = 0
    depth_kind: DepthKind | None = None

    def __post_init__(self) -> None:
        if self.channels not in ("joint", "depth"):
            raise DibrError(f"channels must be joint or depth, not {self.channels!r}")
        if isinstance(self.reduce, int):
            object.__setattr__(self, "reduce", (self.reduce,))
        for name, (least, most) in LIMITS.items():
            for value in self.reduce if name == "reduce" else [getattr(self, name)]:
                if not (isinstance(value, int) and least <= value <= most):
                    raise DibrError(f"{name} must be a whole number from {least} to {most}, not {value}")
