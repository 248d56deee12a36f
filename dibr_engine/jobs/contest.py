"""Several fillers on the same warped views."""

import functools
import threading
from collections.abc import Callable, Generator, Iterator, Mapping, MutableMapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from dibr_engine.errors import FillerError
from dibr_engine.filling import Chain
from dibr_engine.jobs.job import Job
from dibr_engine.pipeline import Request, Target, Warped, filled, finished, warped_views
from dibr_engine.quality.history import Entry, History
from dibr_engine.resume.segments import Segment
from dibr_engine.threads import Workers
from dibr_engine.view import Frame, View
from dibr_engine.warp.geometry import Baseline

_REHEARSED = 12  # Half the side of the square whose holes a warm-up fills.


def contest(
    job: Job[Any], segment: Segment, chains: Mapping[str, Chain], failures: MutableMapping[str, str]
) -> Generator[list[Entry]]:
    """For each view of each of the segment's frames, an entry by every filler that has not failed.

    One that does joins `failures`. Nothing else runs while a filler does, so its time is its own.
    """
    running = {name: chain.fresh() for name, chain in chains.items()}
    history, lookahead = History(), max((chain.lookahead for chain in running.values()), default=0)
    with Workers(job.workers) as workers, Workers(1) as in_turn:
        requests = _worth_comparing(job.requests(in_turn, segment.read, truth=True), job.settings.get("keep"))
        views = warped_views(requests, lookahead, workers.share, segment.filled, plain=job.plain)
        for number, warped in enumerate(views):
            early = segment.frames.start - warped.synthesis.frame
            if not number:
                sample = _sample(warped, depth_only=job.plane == "depth")
                for chain in running.values():
                    workers.aside(partial(chain.rehearse, sample, warped.copy().context))
            done = {}
            for name, chain in list(running.items()):
                try:
                    if early <= max(chain.warm_up, 1):
                        done[name] = workers.aside(partial(filled, warped.copy(), chain, {job.plane}))
                except FillerError as error:
                    failures[name] = str(error)
                    del running[name]
            if not running:
                return
            # Of the warm-up, only the last frame is measured: the next is set against it.
            entries = list(workers.map(partial(_scored, job, running), done.items())) if early <= 1 else []
            for entry in entries:
                history.add(entry)
            if early <= 0:
                yield [replace(entry, scene=segment.scene) for entry in entries]


def _scored(job: Job[Any], chains: Mapping[str, Chain], item: tuple[str, Warped]) -> Entry:
    """The depth that a colour filler leaves is filled, and the view finished, off its clock."""
    name, warped = item
    whole = filled(warped, Chain()) if chains[name].finishes else warped
    synthesis = replace(finished(whole, chains[name], job.plain), seconds=warped.synthesis.seconds)
    return job.outcome(synthesis, name, measure=True)[1]


def _worth_comparing(requests: Iterator[Request], kept: str | None) -> Iterator[Request]:
    """The targets that are new views, and of those the ones with a truth, as far as there are any.

    In a flat frame no view is new, and the `kept` eye is still left out. Each truth is read once, for all the fillers.
    """
    for frame, targets in requests:
        made = [target for target in targets if target.name != kept] or targets
        new = [target for target in made if not _is_a_source(target, frame)] or made
        yield frame, [replace(each, truth=_once(each.truth)) for each in new if each.truth] or new


def _is_a_source(target: Target, frame: Frame) -> bool:
    return any(Baseline.between(frame.sources[name].camera, target.camera).identical for name in target.sources)


def _once(read: Callable[[], Any]) -> Callable[[], Any]:
    cached, lock = functools.cache(read), threading.Lock()

    def locked() -> Any:
        with lock:
            return cached()

    return locked


def _sample(warped: Warped, *, depth_only: bool) -> View:
    """The view with only a few of its holes, or with a made-up one, so that a slow filler warms up quickly."""
    whole, holes = filled(warped.copy(), Chain()).synthesis.view, warped.synthesis.holes
    holes = holes if holes.any() else np.ones_like(holes)
    places = np.flatnonzero(holes)
    y, x = divmod(int(places[len(places) // 2]), holes.shape[1])
    window = np.s_[max(y - _REHEARSED, 0) : y + _REHEARSED, max(x - _REHEARSED, 0) : x + _REHEARSED]
    whole.depth_holes[window] = holes[window]
    if not depth_only:
        whole.holes[window] = holes[window]
    return whole
