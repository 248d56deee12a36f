"""The way onto the GPU."""

from typing import Any

import numpy as np

from dibr_engine.arrays import Array
from dibr_engine.cuda.arrays import DeviceArray
from dibr_engine.devices import Place
from dibr_engine.errors import DibrError, one_line


def start() -> Place:
    """Raises DibrError unless a kernel can run. A driver that is too old shows only then."""
    try:
        np.asarray(DeviceArray.full((1,), 0))
    except DibrError:
        raise
    except Exception as error:
        raise DibrError(f"--device cuda needs an NVIDIA GPU and its driver for CUDA 13 ({one_line(error)})") from None
    return _placed


def _placed(values: Array) -> Any:
    return DeviceArray.of(values if values.dtype in (np.uint8, np.uint16, np.float32) else values.astype(np.float64))
