"""The main path on a GPU: the loops over pixels, around the same helpers that the CPU's kernels call.

These names are for fillers that take device arrays. Importing them needs the extra `cuda`.
"""

from dibr_engine.cuda import blend, depth, finish, packing, refining, warp  # noqa: F401  They register twins.
from dibr_engine.cuda.arrays import DeviceArray, DeviceMask, DeviceView, nowhere
from dibr_engine.cuda.behind import lookouts, seen_behind
from dibr_engine.cuda.loops import each_item, each_pixel, on_device
from dibr_engine.cuda.planes import known_extremes, mirrored
from dibr_engine.cuda.start import start

__all__ = [
    "DeviceArray",
    "DeviceMask",
    "DeviceView",
    "each_item",
    "each_pixel",
    "known_extremes",
    "lookouts",
    "mirrored",
    "nowhere",
    "on_device",
    "seen_behind",
    "start",
]
