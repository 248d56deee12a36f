import ctypes.util
import os
from pathlib import Path

import pytest
from hypothesis import settings

if not ctypes.util.find_library("cuda"):  # Numba reads this when it is imported.
    os.environ.setdefault("NUMBA_ENABLE_CUDASIM", "1")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public test data that sequences/README.md describes."""
    folder = os.environ.get("DIBR_DATA")
    if not folder:
        pytest.skip("DIBR_DATA is not set")
    return Path(folder)


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """Four frames of the demo's scene. Tests must not change it."""
    from dibr_sequences.demo import write_scene

    folder = tmp_path_factory.mktemp("demo") / "scene"
    write_scene(folder, frames=4)
    return folder
