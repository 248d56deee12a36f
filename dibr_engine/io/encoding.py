"""How pictures are to be stored in a compressed video."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from dibr_engine.color import ColorSpace
from dibr_engine.defaults import Codec, Layout
from dibr_engine.errors import DibrError, require_choice
from dibr_engine.io.clip import Excerpt

CONTAINER_ENDINGS = (".mkv", ".mp4", ".mov")
WORST_QUALITY = 51


@dataclass(frozen=True)
class Format:
    encoder: str
    endings: tuple[str, ...]
    bits: tuple[int, ...]
    quality: float | None = None  # The default constant rate factor, where there is one.
    options: Mapping[str, str] = field(default_factory=dict)


# Slower presets look further ahead, which takes over a gigabyte for a 1080p pair. A low rate factor makes up for these.
FORMATS: dict[Codec, Format] = {
    "h264": Format("libx264", CONTAINER_ENDINGS, (8, 10), 16, {"preset": "veryfast"}),
    "hevc": Format("libx265", CONTAINER_ENDINGS, (8, 10, 12), 16, {"preset": "superfast"}),
    "prores": Format("prores_ks", (".mov", ".mkv"), (10,)),
    "ffv1": Format("ffv1", (".mkv",), (8, 9, 10, 12, 14, 16)),
}


@dataclass(frozen=True)
class Encoding:
    """`chroma` is the coarsest subsampling that may be used. `layout` is what players are told."""

    codec: Codec | None = None
    quality: float | None = None
    layout: Layout | None = None
    chroma: tuple[int, int] = (2, 2)
    tracks: Excerpt | None = None

    def __post_init__(self) -> None:
        if self.codec is not None:
            require_choice("codec", self.codec, FORMATS)
        if self.quality is not None and not 0 <= self.quality <= WORST_QUALITY:
            raise DibrError(f"the quality must be from 0, the best, to {WORST_QUALITY}, not {self.quality}")
        if self.quality is not None and self.codec and FORMATS[self.codec].quality is None:
            raise DibrError(f"{self.codec} has no setting for quality")

    def require_suited(self, path: Path) -> None:
        endings = FORMATS[self.codec].endings if self.codec else CONTAINER_ENDINGS
        if (self.codec or self.quality is not None) and path.suffix.lower() not in endings:
            raise DibrError(f"{path}: for {self.codec or 'a quality'}, end the name in {' '.join(endings)}")

    def codec_for(self, space: ColorSpace) -> Codec:
        """Hardly any device plays H.264 of more than 8 bits."""
        return self.codec or ("h264" if space.bits == 8 else "hevc")

    def stored(self, space: ColorSpace, size: tuple[int, int]) -> ColorSpace:
        """As much of the YUV `space` as the codec can hold at this size."""
        codec = self.codec_for(space)
        depths = FORMATS[codec].bits
        bits = 10 if space.bits > depths[-1] else next(bits for bits in depths if bits >= space.bits)
        across, down = space.subsampling
        if codec == "prores":
            space, down = replace(space, full_range=False), 1
        if codec != "ffv1" and (size[0] % across or size[1] % down):
            across = down = 1
        return replace(space, bits=bits, subsampling=(across, down))
