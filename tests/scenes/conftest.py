import pytest

from dibr_sequences.stage import photograph
from mpeg import Shot
from support import pinhole


@pytest.fixture(scope="session")
def shots():
    """Three cameras that converge on the demo's stage, which lies from 2 to 10 away."""
    rig = [pinhole((256, 144), 250, (x, 0.03 * x, -0.4), (0.04, 0.2 * x, 0.02 + 0.1 * x)) for x in (-0.3, 0, 0.3)]
    pictures = map(photograph, rig, [0] * 3)
    return [
        Shot(camera.intrinsics, camera.cam_from_world[:, :3], camera.center, rgb, 1 / inverse_depth)
        for camera, (rgb, inverse_depth) in zip(rig, pictures, strict=True)
    ]
