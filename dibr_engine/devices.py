"""Where the main path runs. Its steps dispatch on the type of their first array, and `cuda` registers the GPU's."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import get_args

from dibr_engine.arrays import Array
from dibr_engine.defaults import Device
from dibr_engine.errors import DibrError, require_choice

Place = Callable[[Array], Array]  # Puts an array where it is to be worked on.


def on_the_host(array: Array) -> Array:
    return array


def placing(device: Device) -> Place:
    """Raises DibrError if the device cannot be used."""
    require_choice("device", device, get_args(Device))
    if device == "cpu":
        return on_the_host
    if not find_spec("numba_cuda"):
        raise DibrError(
            '--device cuda needs numba-cuda: install the engine with its extra, as in pip install ".[cuda]"'
        )
    from dibr_engine.cuda import start

    return start()
