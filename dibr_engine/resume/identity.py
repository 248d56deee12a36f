"""What makes two runs the same job, as JSON. The inputs' contents are left to each piece's checksum.

An upgrade must not change it. So it leaves out the engine's own code, what is None, and fields at their defaults.
"""

import dataclasses
import functools
import inspect
import json
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from dibr_engine.filling import Chain
from dibr_engine.io.checksum import checksum_of, file_checksum
from dibr_engine.io.scenes.scene import Scene
from dibr_engine.registry import Choice

Identity = dict[str, Any]
_LONGEST = 300  # Characters. A longer value is stored as its checksum.
_SHORT, _DIGEST = 60, "xxh3-"
_DEEPEST = 3  # Functions within functions.
_CONSTANT = (bool, int, float, str, Fraction, np.ndarray, np.generic)


def identity_of(settings: Mapping[str, object]) -> Identity:
    """8 and 8.0 are one number."""
    plain = json.loads(json.dumps(settings, default=_plain), parse_float=_number)
    texts = {key: json.dumps(value) for key, value in plain.items() if value is not None}
    return {key: json.loads(text) if len(text) <= _LONGEST else _digest(text) for key, text in texts.items()}


def _number(text: str) -> float:
    return int(value) if (value := float(text)).is_integer() else value


def label_of(identity: Identity) -> str:
    return _digest(json.dumps(identity, sort_keys=True))


def difference(old: Identity, new: Identity) -> str:
    """The first one, in a few words."""
    key = next(key for key in {**new, **old} if old.get(key) != new.get(key))
    name, values = key.replace("_", " "), [json.dumps(each.get(key), ensure_ascii=False) for each in (old, new)]
    telling = all(len(value) < _SHORT and not value.startswith(f'"{_DIGEST}') for value in values)
    return f"{name} was {values[0]}, not {values[1]}" if telling else f"a change in its {name}"


def fillers_of(chains: Mapping[str, Chain]) -> dict[str, object]:
    choices = [choice for chain in chains.values() for choice in chain.choices]
    return {
        "filler": ["+".join(choice.spec.name for choice in chain.choices) for chain in chains.values()],
        "filler_options": [choice.options if choice.source else dict(choice.options) for choice in choices],
        "filler_code": _digest(json.dumps(list(map(_code, choices)), default=_plain)),
    }


def scene_meaning(scene: Scene) -> dict[str, object]:
    """What was read from the files that describe it."""
    cameras = [list(scene.cameras.items()), scene.trajectory, scene.metric, scene.mpeg_axes]
    return {"cameras": cameras, "footage": [list(scene.footage.items()), list(scene.order.formats.items())]}


def _digest(text: str) -> str:
    return _DIGEST + checksum_of([text.encode(errors="backslashreplace")]).hex()


def _plain(value: Any) -> object:
    if isinstance(value, Path):  # Its folder may be renamed, or be mounted elsewhere.
        return Path(os.path.normpath(value.absolute())).name
    if isinstance(value, np.ndarray | np.generic):  # Another processor may round a product of matrices differently.
        return (np.float32(value) + 0 if value.dtype.kind == "f" else value).tolist()
    if isinstance(value, BaseModel):
        return _changed(value, {name: field.default for name, field in type(value).model_fields.items()})
    if dataclasses.is_dataclass(value):
        return _changed(value, {field.name: field.default for field in dataclasses.fields(value)})
    return sorted(map(str, value)) if isinstance(value, set | frozenset) else str(value)


def _changed(record: object, defaults: Mapping[str, object]) -> dict[str, object]:
    values = {name: getattr(record, name) for name in sorted(defaults)}
    return {name: own for name, own in values.items() if isinstance(own, np.ndarray) or own != defaults[name]}


def _code(choice: Choice) -> list[object]:
    """What its name and options leave unsaid. An installed filler may be upgraded in the middle of a job."""
    own = _function(choice.spec.factory, _DEEPEST) if choice.source is None else None
    return [own, *(file_checksum(path).hex() for path in choice.files)]


def _function(function: Callable[..., Any], depth: int) -> list[object]:
    """Its text, and the constants and functions that it was made with."""
    parts: list[Any]
    ours = str(getattr(function, "__module__", "")).startswith("dibr_engine.")
    if isinstance(function, functools.partial):
        parts = [function.func, *function.args, *function.keywords.values()]
    elif inspect.isfunction(function):
        parts = [*(function.__defaults__ or ()), *inspect.getclosurevars(function).nonlocals.values()]
        with suppress(OSError):  # It was typed at a prompt.
            parts += [] if ours else [inspect.getsource(function)]
    else:
        parts = [getattr(function, "py_func", None), *getattr(function, "__dict__", {}).values()]
        parts = parts[:1] if parts[0] or isinstance(function, type) else parts
    inner = [_function(part, depth - 1) for part in parts if callable(part) and depth]
    return [*inner, *(part for part in parts if isinstance(part, _CONSTANT))]
