"""Running a chain of fillers, and holding each to the contract."""

import contextlib
import copy
import threading
from collections.abc import Set
from dataclasses import replace
from typing import Any

import numpy as np

from dibr_engine.arrays import Array, Mask
from dibr_engine.compiled import kernel
from dibr_engine.contract import Context, Filler, FillerSpec, Plane
from dibr_engine.defaults import FILLER
from dibr_engine.errors import DibrError, FillerError, one_line, place_of
from dibr_engine.functions import FillFunction
from dibr_engine.registry import Choice, choose, installed
from dibr_engine.view import View

FillerLike = str | FillerSpec | FillFunction
_LAST_RESORT = "background"
BOTH: Set[Plane] = frozenset({"color", "depth"})
_REHEARSAL = -1  # The number of no real shot.


class Chain:
    """Fillers that take turns: each gets what those before it left, and `background` gets the rest.

    `plane` is what a plain function is to fill.
    """

    def __init__(self, filler: FillerLike = FILLER, plane: Plane = "color") -> None:
        if isinstance(filler, str):
            self.choices = installed().parse(filler, plane)
        elif isinstance(filler, FillerSpec):
            self.choices = [choose(filler)]
        elif callable(filler):
            self.choices = [choose(FillerSpec.from_function(filler, plane=plane))]
        else:
            raise DibrError(f"a filler is a name, a function or a FillerSpec, not a {type(filler).__name__}")
        self.name = "+".join(map(str, self.choices))
        self.stateful = any(choice.spec.stateful for choice in self.choices)
        self.lookahead = max(choice.lookahead for choice in self.choices)
        self.finishes = not any(choice.spec.final for choice in self.choices)
        self.warm_up = max(choice.spec.warm_up * choice.spec.stateful for choice in self.choices)
        self.on_device = all(choice.spec.on_device for choice in self.choices)
        self.quick = all(choice.spec.quick for choice in self.choices)
        (self._last_resort,) = installed().parse(_LAST_RESORT)
        self._instances: dict[int, tuple[int, Filler]] = {}
        self._lock = threading.Lock()

    def __getstate__(self) -> dict[str, Any]:
        """A copy has no memory of an earlier run."""
        return {name: value for name, value in vars(self).items() if name not in ("_instances", "_lock")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _instances={}, _lock=threading.Lock())

    @property
    def settings(self) -> list[dict[str, Any]]:
        """Every option of each filler, for a report."""
        return [{"name": choice.spec.name, **choice.options.model_dump(mode="json")} for choice in self.choices]

    def fresh(self) -> "Chain":
        """The same fillers, with no memory of an earlier run."""
        return copy.copy(self)

    def rehearse(self, view: View, context: Context) -> None:
        """Get importing and compiling done, with a run of each filler that leaves no state behind."""
        # With state, a second view may take another path.
        for index in [*range(len(self.choices) + 1), *[0] * self.stateful]:
            with contextlib.suppress(FillerError):
                done = self._fill_from(index, view.map_arrays(np.copy), context, _REHEARSAL)
                self._complete(index, done, context, _REHEARSAL)

    def fill(self, view: View, context: Context, shot: int = 0, wanted: Set[Plane] = BOTH) -> View:
        """Fill `view`'s own arrays in place, masks included, and return it with the fillers' extra maps.

        `background` is not called for the sake of a plane that is not `wanted`.
        """
        return self._complete(0, self._fill_from(0, view, context, shot), context, shot, wanted)

    def _complete(self, index: int, view: View, context: Context, shot: int, wanted: Set[Plane] = BOTH) -> View:
        if any(choice.spec.final for choice in self.choices[index:]) or not _open_planes(view) & wanted:
            return view
        return self._apply(self._last_resort, BOTH, view, context, shot)

    def _fill_from(self, index: int, view: View, context: Context, shot: int) -> View:
        if index == len(self.choices):
            return view
        choice, rest_has_run = self.choices[index], False

        def rest(given: View) -> View:
            nonlocal rest_has_run
            rest_has_run = True
            given = given if choice.spec.in_place or given.on_device else given.map_arrays(np.copy)
            return self._complete(index + 1, self._fill_from(index + 1, given, context, shot), context, shot)

        if choice.spec.stateful or _open_planes(view) & choice.spec.fills:
            view = self._apply(self._last_resort, choice.spec.needs, view, context, shot)
            view = self._apply(choice, choice.spec.fills, view, replace(context, rest=rest), shot)
        return view if choice.spec.final or rest_has_run else self._fill_from(index + 1, view, context, shot)

    def _apply(self, choice: Choice, planes: Set[Plane], view: View, context: Context, shot: int) -> View:
        if not (choice.spec.stateful or (planes and _open_planes(view) & planes)):
            return view
        spec = choice.spec
        trusted = view.on_device or (spec.in_place and planes == spec.fills)
        # A filler with state may keep what it is given, so it gets arrays that will not change afterwards.
        given = view if trusted else view.map_arrays(np.copy if spec.stateful or spec.in_place else _read_only)
        try:
            result = self._instance(choice, shot).fill(given, replace(context, ahead=context.ahead[: choice.lookahead]))
            if not isinstance(result, View):
                raise TypeError(f"returned {type(result).__name__}, not a View")
            if view.on_device:
                return result
            if "color" in planes and not (result.color is view.color and result.holes is view.holes):
                _take("colour", view.color, view.holes, result.color, result.holes)
            if "depth" in planes and not (
                result.inverse_depth is view.inverse_depth and result.depth_holes is view.depth_holes
            ):
                _take("depth", view.inverse_depth, view.depth_holes, result.inverse_depth, result.depth_holes)
        except FillerError:  # From the rest of the chain.
            raise
        except (Exception, SystemExit) as error:
            cause = one_line(error) + place_of(error)
            raise FillerError(f"filler {spec.name} failed on frame {context.frame}: {cause}") from error
        return replace(view, extras={**view.extras, **result.extras})

    def _instance(self, choice: Choice, shot: int) -> Filler:
        shot = shot if choice.spec.stateful else 0
        with self._lock:
            if id(choice) not in self._instances or self._instances[id(choice)][0] != shot:
                self._instances[id(choice)] = shot, choice.spec.factory(choice.options)
            return self._instances[id(choice)][1]


def _open_planes(view: View) -> set[Plane]:
    masks: dict[Plane, Mask] = {"color": view.holes, "depth": view.depth_holes}
    return {plane for plane, mask in masks.items() if mask.any()}


def _read_only(array: Array) -> Array:
    alias = array.view()
    alias.flags.writeable = False
    return alias


def _take(name: str, plane: Array, holes: Mask, result: Array, left: Mask) -> None:
    """Copy to `plane` the pixels of `holes` that the filler filled, and strike them from `holes`."""
    if result.shape != plane.shape or left.shape != holes.shape:
        raise ValueError(f"returned {name} of shape {result.shape} with a mask of {left.shape}, for {plane.shape}")
    if result.dtype != plane.dtype and plane.dtype.kind != "f":
        raise TypeError(f"returned {result.dtype} {name} for a {plane.dtype} picture")
    filled = np.flatnonzero(holes > left)
    values = np.ascontiguousarray(result, plane.dtype).reshape(-1, holes.size).take(filled, axis=1)
    if plane.dtype.kind == "f" and not np.isfinite(values).all():
        raise ValueError(f"returned {name} that is not finite")
    _scatter(values, filled, plane.reshape(-1, holes.size), holes.reshape(-1))


@kernel
def _scatter(values: Array, indices: Array, planes: Array, holes: Mask) -> None:
    for i in range(len(indices)):
        holes[indices[i]] = False
        for channel in range(len(planes)):
            planes[channel, indices[i]] = values[channel, i]
