"""Names for the array types that travel through the engine."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Planes: TypeAlias = NDArray[Any]  # (3, H, W), uint8 or uint16
Depth: TypeAlias = NDArray[np.float32]  # (H, W) inverse depth: larger is nearer
Mask: TypeAlias = NDArray[np.bool_]  # (H, W)
Real: TypeAlias = Any  # A float32 inside a kernel. One Python float in a formula would widen all of it to float64.
