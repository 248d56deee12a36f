"""What a scene's depth pictures mean, in the terms of scene.toml."""

from dataclasses import replace
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, FiniteFloat

from dibr_engine.depth import Axis, DepthCoding
from dibr_engine.errors import DibrError
from dibr_engine.io.scenes.documents import Table
from dibr_engine.view import Gray

_LARGEST_FACTOR = 1e20  # Times any value that counts as known, it fits in float32.


class DepthValues(Table):
    model_config = ConfigDict(extra="forbid")

    kind: Literal["inverse", "metric"]
    near: FiniteFloat | None = None
    far: float | None = None
    scale: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    offset: FiniteFloat = 0
    invalid: float | None = None
    axis: Axis = "camera"
    bits: Annotated[int, Field(ge=8, le=16)] | None = None
    levels: Literal["full", "limited"] | None = None

    def checked(self) -> "DepthValues":
        if self.kind == "inverse" and self.near and self.far and not (self.scale or self.offset):
            DepthCoding.between(self.near, self.far, 0, 1)
        elif self.near is not None or self.far is not None or not self.scale:
            raise DibrError("depth_values needs either scale or, for inverse depth, both near and far, neither 0")
        least = min(abs(each) for each in (self.near, self.far, self.scale) if each)
        if max(1, abs(self.offset)) / least > _LARGEST_FACTOR:
            raise DibrError(f"the depth's near, far or scale of {least:g} is too small, or its offset too large")
        return self

    def coding(self, gray: Gray) -> DepthCoding:
        bits = gray.bits and (self.bits or gray.bits)
        full_range = gray.full_range if self.levels is None else self.levels == "full"
        if self.near and self.far:
            coding = DepthCoding.between(self.near, self.far, *_black_and_white(bits, full_range))
        else:
            coding = DepthCoding(1 / (self.scale or 1), self.offset / (self.scale or 1), self.kind == "metric")
        return replace(coding, invalid=self.invalid, axis=self.axis, bits=bits, full_range=bool(full_range))

    def __str__(self) -> str:
        value = f"(value {self.offset:+g})" if self.offset else "value"
        law = f"{'z' if self.kind == 'metric' else '1/z'} = {value} / {self.scale or 1:g}"
        law = f"1/z from {self.near:g} at white to {self.far:g} at black" if self.near and self.far else law
        unknown = 0 if self.invalid is None and self.kind == "metric" else self.invalid
        return (
            law
            + {"world": ", the world's Z", "ray": ", along the ray"}.get(self.axis, "")
            + ("" if unknown is None else f", {unknown:g} unknown")
        )


def _black_and_white(bits: int | None, full_range: bool | None) -> tuple[int, int]:
    if bits is None:
        return 0, 1
    if full_range is None:
        raise DibrError('the video does not state its range; set levels = "full" or "limited" in depth_values')
    return (0, (1 << bits) - 1) if full_range else (16 << (bits - 8), 235 << (bits - 8))
