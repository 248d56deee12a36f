import itertools
import threading
import weakref
from fractions import Fraction

import numpy as np
import pytest

from dibr_engine import Camera, FillerError, FillerSpec, Frame
from dibr_engine.filling import Chain
from dibr_engine.pipeline import Target, synthesize
from dibr_engine.threads import Workers
from support import box_scene, view_of

TARGETS = [Target(name, Camera.frontal((100, 40), x=x), ("in",)) for name, x in (("a", -1), ("b", 1))]


def requests(count=None, shot_length=1000):
    for i in itertools.islice(itertools.count(), count):
        yield Frame(i, Fraction(i, 25), {"in": view_of(*box_scene())}, i // shot_length), TARGETS


def run(filler, frames, workers):
    with Workers(workers) as pool:
        return list(synthesize(frames, Chain(filler), pool, plain=False))


class Noise:
    def fill(self, view, context):
        return view.filled(color=context.rng.integers(0, 255, view.color.shape, np.uint8))


def test_random_fillers_depend_on_frame_and_view_but_not_on_workers():
    spec = FillerSpec("noise", "", lambda _: Noise())
    one, many = (run(spec, requests(6), workers) for workers in (1, 5))
    assert [(s.frame, s.target.name) for s in many] == list(itertools.product(range(6), "ab"))
    assert all(np.array_equal(a.view.color, b.view.color) for a, b in zip(one, many, strict=True))
    assert not np.array_equal(one[0].view.color, one[2].view.color)


def test_a_stateful_filler_sees_each_shot_in_order_with_its_lookahead():
    logs = []

    class Remembering:
        def __init__(self, options):
            logs.append(log := [])
            self.log = log

        def fill(self, view, context):
            self.log.append((context.frame, context.target, [frame.number for frame in context.ahead], view))
            return view

    run(FillerSpec("memory", "", Remembering, stateful=True, lookahead=2), requests(5, shot_length=4), 4)
    ahead = {0: [1, 2], 1: [2, 3], 2: [3], 3: [], 4: []}
    expected = [[(i, name, ahead[i]) for i in shot for name in "ab"] for shot in (range(4), [4])]
    assert [[entry[:3] for entry in log] for log in logs] == expected
    assert all(entry[3].holes.any() for entry in logs[0]), "what a filler keeps must not change behind its back"


@pytest.mark.parametrize("stateful", [False, True])
def test_an_endless_input_is_held_only_a_few_frames_at_a_time(stateful):
    alive, most = weakref.WeakSet(), 0

    def watched():
        for frame, targets in requests():
            alive.add(frame.sources["in"])
            yield frame, targets

    with Workers(2) as pool:
        chain = Chain(FillerSpec("noise", "", lambda _: Noise(), stateful=stateful))
        for _ in itertools.islice(synthesize(watched(), chain, pool, plain=False), 200):
            most = max(most, len(alive))
    assert 1 <= most <= 8


def test_an_error_stops_the_run_and_its_threads():
    class Failing:
        def fill(self, view, context):
            if context.frame == 3:
                raise RuntimeError("out of ideas")
            return view

    before = set(threading.enumerate())
    with pytest.raises(FillerError, match="frame 3: RuntimeError: out of ideas"):
        run(FillerSpec("failing", "", lambda _: Failing()), requests(), 3)
    assert set(threading.enumerate()) <= before


def test_workers_really_run_side_by_side():
    barrier = threading.Barrier(3, timeout=60)
    with Workers(3) as pool:
        assert sorted(pool.map(lambda _: barrier.wait(), range(3))) == [0, 1, 2]
