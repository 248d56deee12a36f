"""Imported once by the server that forks the tests' children, so that each starts with the kernels loaded."""

import tempfile
from pathlib import Path

import cv2

from long_jobs import save, write_film

cv2.setNumThreads(0)  # Its threads would not survive a fork.
with tempfile.TemporaryDirectory() as folder:
    save(write_film(Path(folder)), Path(folder))
