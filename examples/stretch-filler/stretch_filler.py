import numpy as np

from dibr_engine import FillerSpec, hookimpl


def stretch(rgb, holes, inverse_depth):
    """Fills each run of holes with the pixel at its farther end."""
    y, x = np.indices(holes.shape)
    left = np.maximum.accumulate(np.where(holes, 0, x), axis=1)
    right = np.minimum.accumulate(np.where(holes, x.max(), x)[:, ::-1], axis=1)[:, ::-1]
    nearness = np.where(holes, np.inf, inverse_depth)
    filled = rgb[y, np.where(nearness[y, left] <= nearness[y, right], left, right)]
    known = np.flatnonzero(~holes.all(axis=1))  # A row that is all hole copies the closest of these.
    return filled[known[np.abs(y[:, :1] - known).argmin(axis=1)]]


@hookimpl
def dibr_fillers():
    return [FillerSpec.from_function(stretch)]
