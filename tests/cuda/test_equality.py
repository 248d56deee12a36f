"""On a GPU if there is one, and otherwise in numba's simulator."""

import functools
import gc
import os
import pickle
import subprocess
import sys
from unittest import mock

import numpy as np
import pytest

from dibr_engine.cuda import DeviceArray
from dibr_engine.cuda.loops import Loop
from gpu_cases import CASES, SIMULATED

LAUNCHES = {}


def specimen(value):
    """Something small of the same numba type."""
    if isinstance(value, tuple):
        return tuple.__new__(type(value), map(specimen, value))
    return np.zeros((2,) * len(value.shape), value.dtype) if isinstance(value, DeviceArray) else value


def kind(value):
    if isinstance(value, tuple):
        return tuple(map(kind, value))
    return (value.dtype.str, value.ndim) if isinstance(value, np.ndarray) else type(value).__name__


@functools.cache
def on_gpu(name):
    def recorded(loop, shape, *given, call=Loop.__call__):
        LAUNCHES[loop.py_func.__module__, loop.py_func.__name__, kind(specimen(given))] = specimen(given)
        call(loop, shape, *given)

    with mock.patch.object(Loop, "__call__", recorded):
        return CASES[name]("cuda")


@pytest.mark.parametrize("name", CASES)
def test_within_one_code_of_the_cpu(name):
    for ours, theirs in zip(on_gpu(name), CASES[name]("cpu"), strict=True):
        assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
        channels = np.abs(ours.astype(int) - theirs)
        errors = channels.max(axis=np.argmin(ours.shape)) if ours.ndim == 3 else channels
        assert np.mean(errors > 1) <= 0.001


@pytest.mark.skipif(SIMULATED, reason="the simulator runs one thread")
@pytest.mark.parametrize("name", CASES)
def test_the_same_every_time(name):
    for _ in range(5):
        assert all(map(np.array_equal, CASES[name]("cuda"), on_gpu(name)))


COMPILER = """
import importlib, pickle, sys
from numba import cuda
from numba.cuda.typing.typeof import typeof
from unittest import mock
mock.patch("numba.cuda.dispatcher.get_current_device", lambda: mock.Mock(compute_capability=(9, 0))).start()
for (module, name, _), given in pickle.load(sys.stdin.buffer).items():
    loop = getattr(importlib.import_module(module), name)
    ptx, _ = cuda.compile_ptx(loop.function, (typeof(1), typeof(1), typeof(given)), cc=(9, 0))
    print(module, name, ".target sm_90" in ptx and ".entry" in ptx, flush=True)
"""


def test_every_loop_is_reached_and_compiles_for_a_real_architecture():
    """The simulator lets typing errors through."""
    for name in CASES:
        on_gpu(name)
    loops = {(each.py_func.__module__, each.py_func.__name__) for each in gc.get_objects() if type(each) is Loop}
    assert {key[:2] for key in LAUNCHES} == {each for each in loops if each[0].startswith("dibr")}
    environment = os.environ | {"NUMBA_ENABLE_CUDASIM": "0", "NUMBA_BOUNDSCHECK": "0"}
    lines = subprocess.check_output([sys.executable, "-c", COMPILER], input=pickle.dumps(LAUNCHES), env=environment)
    assert lines.decode().splitlines() == [f"{module} {name} True" for module, name, _ in LAUNCHES]
