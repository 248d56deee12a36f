"""What a hole filler is, and the hook that registers one."""

from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import dataclass
from typing import Any, Literal, Protocol

import numpy as np
import pluggy
from pydantic import BaseModel, ConfigDict
from pydantic.fields import FieldInfo

from dibr_engine.functions import ColorFunction, DepthFunction, FillFunction, unwrapped
from dibr_engine.threads import Share, one_by_one
from dibr_engine.view import Frame, View

PROJECT = "dibr"  # Both pluggy's project name and the entry-point group.
hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)

Plane = Literal["color", "depth"]


class FillerOptions(BaseModel):
    """The base of a filler's options. Its fields are what the command line accepts, lists and reports."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True, serialize_by_alias=True
    )

    @classmethod
    def fields(cls) -> dict[str, FieldInfo]:
        """By the names that users type: a field's alias, if it has one."""
        return {field.alias or name: field for name, field in cls.model_fields.items()}


@dataclass(frozen=True)
class Context:
    """What a filler may know besides the view. Its arrays are shared between threads: do not write to them."""

    frame: int
    target: str
    sources: Sequence[View]  # Unwarped. Empty where somebody else warped the picture.
    ahead: Sequence[Frame]  # The next frames of the shot, unwarped, up to as many as the filler asked for.
    rng: np.random.Generator  # Seeded by the frame and the target.
    depth_step: float  # The difference in inverse depth that is one pixel of parallax.
    vertical: bool = False  # Whether the camera moved more up or down than sideways.
    metric: bool = False  # Whether inverse depth is truly 1 / distance. Otherwise it has an unknown offset.
    # share(function, items) calls a function on every item, in any order, on the job's idle threads.
    share: Share = one_by_one
    current: Frame | None = None  # The frame that `sources` are from, with their names.
    # rest(view) returns the view as the rest of the chain fills it, which then does not run again. Call it only once.
    rest: Callable[[View], View] = lambda view: view


class Filler(Protocol):
    def fill(self, view: View, context: Context) -> View:
        """Return a view whose masks mark only what is still unfilled. The engine reads it inside the holes alone."""


@dataclass(frozen=True)
class FillerSpec:
    """A filler's description. `factory` takes an instance of `options`, and is not called until there is work."""

    name: str
    summary: str
    factory: Callable[[Any], Filler]
    options: type[FillerOptions] = FillerOptions
    fills: Set[Plane] = frozenset({"color"})
    needs: Set[Plane] = frozenset()  # Planes that must have no holes when it is called.
    stateful: bool = False  # One instance per shot sees every view in order. Otherwise threads share one instance.
    lookahead: int | Callable[[Any], int] = 0  # A number of frames, or a function of the options.
    in_place: bool = False  # It writes into the view that it is given, keeps none of it, and leaves known pixels alone.
    final: bool = False  # What it leaves stays unfilled, and the view is not finished.
    on_device: bool = False  # It also takes a `dibr_engine.cuda.DeviceView`, fills it in place, and gives it new masks.
    warm_up: int = 24  # With state, the frames that it is shown before a segment, whose results are dropped.
    quick: bool = False  # It runs at about the speed of video, so its segments may be long.

    @classmethod
    def from_function(cls, function: FillFunction, name: str | None = None, plane: Plane = "color") -> "FillerSpec":
        """The spec of a function that takes (H, W, 3) RGB and an (H, W) mask of holes, and returns filled RGB.

        For the plane "depth" it takes and returns (H, W) inverse depth. With a parameter named `inverse_depth`, or
        `rgb` for depth, it is given the other plane too.
        """
        named = unwrapped(function)
        name = name or named.__name__
        summary = (named.__doc__ or "").strip().partition("\n")[0]
        adapter = DepthFunction if plane == "depth" else ColorFunction
        return cls(name, summary, lambda _: adapter(function), fills={plane})


@hookspec
def dibr_fillers() -> Iterable[FillerSpec]:
    """Return the plugin's fillers."""
    raise NotImplementedError
