"""The installed fillers, and the text that names them: ``name:key=value,key=value+next``."""

import functools
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import pluggy
from pydantic import ValidationError

from dibr_engine import contract
from dibr_engine.contract import FillerOptions, FillerSpec, Plane
from dibr_engine.errors import DibrError, one_line
from dibr_engine.scripts import load_filler

MAX_LOOKAHEAD = 250  # Ten seconds of frames, all of which are in memory.
_PLUS = re.compile(r"\+(?![\d.]+\s*(?:[,+]|$))")  # Not the sign of a number.
_SCRIPT = re.compile(r"\s*(?P<path>.+?\.py)\s*(?::\s*(?P<name>\w*)|$)", re.IGNORECASE)


@dataclass(frozen=True)
class Choice:
    """A filler with its options."""

    spec: FillerSpec
    options: FillerOptions
    source: Callable[[], FillerSpec] | None = None  # Finds the spec in another process, if it was named by text.
    script: Path | None = None

    @property
    def lookahead(self) -> int:
        frames = self.spec.lookahead(self.options) if callable(self.spec.lookahead) else self.spec.lookahead
        if not 0 <= frames <= MAX_LOOKAHEAD:
            raise DibrError(f"filler {self.spec.name} may look up to {MAX_LOOKAHEAD} frames ahead, not {frames}")
        return frames

    @property
    def files(self) -> list[Path]:
        """Its script, and those that its options name."""
        named = [self.script, *dict(self.options).values()]
        return [path for path in named if isinstance(path, Path) and path.is_file()]

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker uses its own copy of a plugin or a script."""
        if self.source is None:
            return Choice, (self.spec, self.options)
        return _found_again, (self.source, self.options.model_dump(exclude_unset=True))

    def __str__(self) -> str:
        changed = self.options.model_dump(mode="json", exclude_defaults=True)
        settings = ",".join(f"{key}={value}" for key, value in changed.items())
        return f"{self.spec.name}:{settings}" if settings else self.spec.name


@dataclass
class Registry:
    """`fillers` holds each spec with the package it came from; `broken` says why a plugin did not load."""

    fillers: list[tuple[FillerSpec, str]] = field(default_factory=list)
    broken: dict[str, str] = field(default_factory=dict)

    @classmethod
    def installed(cls) -> "Registry":
        """Load the entry points one by one: pluggy's own loader gives up at the first that fails."""
        registry = cls()
        for entry in entry_points(group=contract.PROJECT):
            origin = f"{entry.dist.name} {entry.dist.version}" if entry.dist else entry.module
            try:
                registry.add(entry.load(), origin)
            except (Exception, SystemExit) as error:
                registry.broken[f"{entry.name} ({origin})"] = one_line(error)
        return registry

    def add(self, plugin: object, origin: str) -> None:
        manager = pluggy.PluginManager(contract.PROJECT)
        manager.add_hookspecs(contract)
        manager.register(plugin)
        manager.check_pending()
        specs = [spec for result in manager.hook.dibr_fillers() for spec in result]
        if not specs or not all(isinstance(spec, FillerSpec) for spec in specs):
            raise TypeError("the plugin needs a dibr_fillers hook that returns a list of FillerSpec")
        self.fillers += [(spec, origin) for spec in specs]

    def find(self, name: str) -> FillerSpec:
        found = [(spec, origin) for spec, origin in self.fillers if spec.name.lower() == name.lower()]
        if len(found) > 1:
            origins = " and ".join(origin for _, origin in found)
            raise DibrError(f"the filler name {name!r} is registered by both {origins}; uninstall one")
        if not found:
            known = ", ".join(sorted(spec.name for spec, _ in self.fillers))
            hint = "; `dibr fillers` lists plugins that failed to load" if self.broken else ""
            raise DibrError(f"unknown filler {name!r}; the installed ones are {known}{hint}")
        return found[0][0]

    def parse(self, text: str, plane: Plane = "color") -> list[Choice]:
        """The fillers of a chain, in order. `plane` is what a plain function in a file is to fill."""
        script = _SCRIPT.match(text)
        plus = _PLUS.search(text, script.end() if script and Path(script["path"]).is_file() else 0)
        link = text[: plus.start()] if plus else text
        if script := _SCRIPT.match(link):
            path = Path(script["path"]).expanduser()
            source = functools.partial(load_filler, path, script["name"] or "", plane)
            choice = replace(choose(source(), link[script.end() :].removeprefix(":")), source=source, script=path)
        else:
            name, _, settings = link.partition(":")
            spec = self.find(name.strip())
            source = functools.partial(_installed_spec, spec.name, self.origin(spec))
            choice = replace(choose(spec, settings), source=source)
        return [choice, *(self.parse(text[plus.end() :], plane) if plus else ())]

    def origin(self, spec: FillerSpec) -> str:
        return next(origin for each, origin in self.fillers if each is spec)


installed = functools.cache(Registry.installed)


def _installed_spec(name: str, origin: str) -> FillerSpec:
    spec = installed().find(name)
    if installed().origin(spec) != origin:
        raise DibrError(f"has the filler {name} from {installed().origin(spec)}, not from {origin}")
    return spec


def _found_again(source: Callable[[], FillerSpec], values: Mapping[str, Any]) -> Choice:
    return replace(_checked(source(), values), source=source)


def choose(spec: FillerSpec, settings: str = "") -> Choice:
    """Check ``key=value,key=value`` against the filler's options."""
    values = {}
    for setting in filter(str.strip, settings.split(",")):
        key, equals, value = (part.strip() for part in setting.partition("="))
        key = key.replace("-", "_")
        if key not in spec.options.fields():
            known = ", ".join(spec.options.fields()) or "none"
            raise DibrError(f"filler {spec.name} has no option {key!r}; its options: {known}")
        if not equals:
            raise DibrError(f"filler {spec.name}: the option {key} needs a value, as in {key}=VALUE")
        values[key] = value
    return _checked(spec, values)


def _checked(spec: FillerSpec, values: Mapping[str, Any]) -> Choice:
    try:
        return Choice(spec, spec.options.model_validate(values))
    except ValidationError as error:
        problem = error.errors()[0]
        cause = problem["msg"].removeprefix("Value error, ")
        raise DibrError(": ".join([f"filler {spec.name}", *map(str, problem["loc"][:1]), cause])) from None
