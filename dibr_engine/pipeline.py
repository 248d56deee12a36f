"""Frames and the cameras to see them from in, finished views out: warp, fill, finish."""

import copy
import itertools
import sys
import time
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from dibr_engine.arrays import Array, Mask
from dibr_engine.camera import Camera
from dibr_engine.contract import Context, Plane
from dibr_engine.filling import BOTH, Chain
from dibr_engine.shots import Shots
from dibr_engine.threads import Share, Workers, one_by_one
from dibr_engine.view import Frame, View
from dibr_engine.warp import shortest_baseline, warp
from dibr_engine.warp.finish import finish

# Without cameras, the range of depth is taken to be this many pixels of parallax, as in a usual stereo pair.
_ASSUMED_PARALLAX = 32
_ALL = range(sys.maxsize)


@dataclass(frozen=True)
class Target:
    """A view to make: its name, its camera, and which of the frame's views it is made from.

    Without sources, somebody else warped it, and it is the frame's view of the same name.
    """

    name: str
    camera: Camera
    sources: tuple[str, ...]
    truth: Callable[[], Any] | None = None  # Reads the real picture or depth. The pipeline never calls it.
    depth_step: float | None = None  # Only for a view that is not warped, where no parallax tells it.
    fades: tuple[float, ...] = ()  # For each source, if some are coming or going: its share of its usual say.
    figures: Mapping[str, float] = field(default_factory=dict)  # Passed through to the report.


@dataclass(frozen=True)
class Synthesis:
    """A view on its way through the pipeline. `holes` are those that the warp left."""

    frame: int
    time: Fraction
    shot: int
    target: Target
    view: View
    holes: Mask
    seconds: float


Request = tuple[Frame, Sequence[Target]]


@dataclass(frozen=True)
class _Task:
    frame: Frame
    target: Target
    ahead: Sequence[Frame]


@dataclass(frozen=True)
class Warped:
    synthesis: Synthesis
    context: Context

    def copy(self) -> "Warped":
        """For one more filler: its own arrays and random numbers, and no time spent yet."""
        synthesis = replace(self.synthesis, view=self.synthesis.view.map_arrays(np.copy), seconds=0)
        return Warped(synthesis, replace(self.context, rng=copy.deepcopy(self.context.rng)))

    def on_host(self) -> "Warped":
        """For a filler that does not take device arrays."""
        synthesis, context = self.synthesis, self.context
        synthesis = replace(synthesis, view=synthesis.view.on_host(), holes=np.asarray(synthesis.holes))
        sources, ahead = [view.on_host() for view in context.sources], [frame.on_host() for frame in context.ahead]
        current = context.current and context.current.on_host()
        return Warped(synthesis, replace(context, sources=sources, ahead=ahead, current=current))


def assumed_depth_step(known: Array) -> float:
    """One pixel of parallax for inverse depths that come without cameras."""
    return (float(np.ptp(known)) if known.size else 0) / _ASSUMED_PARALLAX or 1


def synthesize(
    requests: Iterable[Request],
    chain: Chain,
    workers: Workers,
    *,
    plain: bool,
    frames: range = _ALL,
    wanted: Set[Plane] = BOTH,
) -> Iterator[Synthesis]:
    """Each target of those requests that are among `frames`, in order. Later ones can be looked ahead to.

    The pictures do not depend on the number of workers.
    """
    tasks = _tasks(requests, chain.lookahead, frames)
    fill_one, finish_one = partial(filled, chain=chain, wanted=wanted), partial(finished, chain=chain, plain=plain)

    def warp_one(task: _Task) -> Warped:
        warped = _warp(task, plain, workers.share, workers.frugal)
        return warped.on_host() if warped.synthesis.view.on_device and not chain.on_device else warped

    if chain.stateful:
        return workers.map(finish_one, workers.map(fill_one, workers.map(warp_one, tasks), serial=True))
    # One thread does all three, while the view is in its cache.
    return workers.map(lambda task: finish_one(fill_one(warp_one(task))), tasks)


def warped_views(
    requests: Iterable[Request], lookahead: int, share: Share, frames: range, *, plain: bool
) -> Iterator[Warped]:
    """The first step of `synthesize` alone, on this thread."""
    return (_warp(task, plain, share).on_host() for task in _tasks(requests, lookahead, frames))


def in_shots(requests: Iterable[Request]) -> Iterator[Request]:
    """The same, with each frame's shot told from its first source."""
    shots = Shots()
    for frame, targets in requests:
        yield replace(frame, shot=shots.number(next(iter(frame.sources.values())))), targets


def _tasks(requests: Iterable[Request], lookahead: int, frames: range) -> Iterator[_Task]:
    requests = itertools.dropwhile(lambda request: request[0].number < frames.start, requests)
    window = deque(itertools.islice(requests, 1))
    window.extend(itertools.islice(requests, int(lookahead * window[0][0].room) if window else 0))
    while window and window[0][0].number in frames:
        frame, targets = window.popleft()
        ahead = tuple(later for later, _ in window if later.shot == frame.shot)
        yield from (_Task(frame, target, ahead) for target in targets)
        window.extend(itertools.islice(requests, 1))


def _warp(task: _Task, plain: bool, share: Share, frugal: bool = False) -> Warped:
    start, frame, target = time.perf_counter(), task.frame, task.target
    sources = [frame.sources[name] for name in target.sources]
    seen = sources or [frame.sources[target.name]]
    view = warp(seen, target.camera, plain=plain, fades=target.fades, share=share if frugal else one_by_one)
    baseline = shortest_baseline(seen, target.camera)
    rng = np.random.default_rng([frame.number, zlib.crc32(target.name.encode())])
    step = target.depth_step or float(baseline.depth_step(1))
    context = Context(
        frame.number, target.name, sources, task.ahead, rng, step, baseline.vertical, frame.metric, share, frame
    )
    holes = (view.depth_holes if target.depth_step else view.holes).copy()
    synthesis = Synthesis(frame.number, frame.time, frame.shot, target, view, holes, time.perf_counter() - start)
    return Warped(synthesis, context)


def filled(warped: Warped, chain: Chain, wanted: Set[Plane] = BOTH) -> Warped:
    start, synthesis = time.perf_counter(), warped.synthesis
    view = chain.fill(synthesis.view, warped.context, synthesis.shot, wanted)
    seconds = synthesis.seconds + time.perf_counter() - start
    return replace(warped, synthesis=replace(synthesis, view=view, seconds=seconds))


def finished(warped: Warped, chain: Chain, plain: bool) -> Synthesis:
    start, synthesis = time.perf_counter(), warped.synthesis
    if chain.finishes and not plain:
        finish(synthesis.view, synthesis.holes, warped.context.sources, warped.context.depth_step)
    return replace(synthesis, seconds=synthesis.seconds + time.perf_counter() - start)
