import numpy as np
import pytest


@pytest.fixture
def depth_for(tmp_path):
    """Writes a stack of depth, nearer toward the bottom and with a box before that, for `count` frames of `size`."""

    def write(count, size=(96, 64)):
        depth = np.tile(np.linspace(0, 0.5, size[1], dtype=np.float32)[:, None], (count, 1, size[0]))
        depth[:, size[1] // 4 : size[1] // 2, size[0] // 3 : size[0] // 2] = 1
        np.save(tmp_path / "depth.npy", depth)
        return tmp_path / "depth.npy"

    return write
