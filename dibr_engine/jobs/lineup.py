"""Which fillers a comparison runs, and what it calls them."""

import itertools
from collections.abc import Iterable, Mapping
from typing import TypeVar

from dibr_engine.contract import FillerSpec, Plane
from dibr_engine.errors import DibrError
from dibr_engine.filling import Chain, FillerLike
from dibr_engine.registry import installed
from dibr_engine.sensor import require_depth_filler

MAX_FILLERS = 100
Fillers = FillerLike | Iterable[FillerLike] | Mapping[str, FillerLike]
Item = TypeVar("Item")


def line_up(fillers: Fillers | None, plane: Plane) -> tuple[dict[str, Chain], dict[str, str]]:
    """The chains by the names that the user wrote, and why others cannot run. By default, all that fill `plane`."""
    if isinstance(fillers, str | FillerSpec) or callable(fillers):
        fillers = [fillers]
    if isinstance(fillers, Mapping):
        chains = {str(name): Chain(filler, plane) for name, filler in fillers.items()}
    else:
        pairs = ((filler, Chain(filler, plane)) for filler in fillers or ())
        chains = numbered((filler if isinstance(filler, str) else chain.name, chain) for filler, chain in pairs)
    if not chains:
        return _all_that_fit(plane)
    if len(chains) > MAX_FILLERS:
        raise DibrError(f"up to {MAX_FILLERS} fillers can be compared at once, not {len(chains)}")
    for chain in chains.values():
        if plane == "depth":
            require_depth_filler(chain)
    return chains, {}


def _all_that_fit(plane: Plane) -> tuple[dict[str, Chain], dict[str, str]]:
    registry, chains = installed(), {}
    failures = {name: f"the plugin did not load: {cause}" for name, cause in registry.broken.items()}
    for spec in sorted((spec for spec, _ in registry.fillers), key=lambda spec: spec.name):
        if plane in spec.fills and not any(field.is_required() for field in spec.options.fields().values()):
            try:
                chains[spec.name] = Chain(spec.name)
            except DibrError as error:
                failures[spec.name] = str(error)
    return chains, failures


def numbered(items: Iterable[tuple[str, Item]]) -> dict[str, Item]:
    """A name that comes again gets a number."""
    named: dict[str, Item] = {}
    for name, item in items:
        names = itertools.chain([name], (f"{name} ({number})" for number in itertools.count(2)))
        named[next(each for each in names if each not in named)] = item
    return named
