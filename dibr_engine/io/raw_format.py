"""What a raw YUV file does not say of itself."""

import re
from dataclasses import astuple, dataclass

from dibr_engine.camera import require_size
from dibr_engine.errors import DibrError

STEPS = {"420": (2, 2), "422": (2, 1), "444": (1, 1), "400": None}  # Pixels for each chroma sample.
_SIZES = (r"(?<!\d)([1-9]\d{0,4})[x×]([1-9]\d{0,4})(?!\d)", r"_([1-9]\d{2,4})_([1-9]\d{2,4})_(?:[\d_]*_)?4[024]{2}_")  # noqa: RUF001
_SAMPLING = r"(?:yuv|cf|(?<![a-z\d])[pi]?)(420|422|444|400)(?![\dx])|(gr[ae]y)(?![a-z])"
_BITS = r"(?:4[024]{2}p|gr[ae]y)(\d\d?)(?!\d)|(?<![a-z\d])(8|9|1[0246])(?:b|bits?|bps)(?![a-z])"


@dataclass(frozen=True)
class RawFormat:
    """None is for what is not known."""

    size: tuple[int, int] | None = None
    sampling: str | None = None
    bits: int | None = None

    @classmethod
    def named(cls, name: str) -> "RawFormat":
        """From names such as v0_texture_4096x2048_yuv420p10le.yuv or v7_4096_2048_420_10b.yuv."""
        name = name.lower()
        size = next(filter(None, (re.search(pattern, name) for pattern in _SIZES)), None)
        rest = name[size.end(2) :] + " " + name[: size.start(1)] if size else name
        sampling, bits = re.search(_SAMPLING, rest), re.search(_BITS, rest)
        if re.search(r"(p|gr[ae]y)\d+be", rest):
            raise DibrError("big-endian YUV is not read; convert it to little-endian")
        return cls(
            (int(size[1]), int(size[2])) if size else None,
            (sampling[1] or "400") if sampling else None,
            int(bits[1] or bits[2]) if bits else 8 if re.search(r"yuv4[024]{2}p|gr[ae]y(?![a-z])", rest) else None,
        )

    def __post_init__(self) -> None:
        if self.size:
            require_size(self.size)
        if self.bits is not None and not 8 <= self.bits <= 16:
            raise DibrError(f"YUV has 8 to 16 bits, not {self.bits}")

    def over(self, other: "RawFormat") -> "RawFormat":
        """With its gaps filled from `other`."""
        return RawFormat(*(ours or theirs for ours, theirs in zip(astuple(self), astuple(other), strict=True)))

    @property
    def planes(self) -> list[tuple[int, int]]:
        """The shape of each."""
        assert self.size and self.sampling
        (width, height), steps = self.size, STEPS[self.sampling]
        return [(height, width), *([(-(-height // steps[1]), -(-width // steps[0]))] * 2 if steps else [])]

    @property
    def frame_bytes(self) -> int:
        return sum(rows * columns for rows, columns in self.planes) * (1 if self.bits == 8 else 2)

    def __str__(self) -> str:
        """As `given` reads it."""
        form = ("gray" if self.sampling == "400" else f"yuv{self.sampling}p") + f"{self.bits}le" * (self.bits != 8)
        return ",".join(filter(None, [self.size and "{}x{}".format(*self.size), self.sampling and form]))


UNKNOWN = RawFormat()
USUAL = RawFormat(None, "420", 8)


def given(text: str | None) -> tuple[RawFormat, RawFormat]:
    """The formats of colour and depth, from an option such as ``1024x768,yuv420p10le,gray16le``."""
    parts = [RawFormat.named(word) for word in re.split(r"[,;:\s]+", text or "") if word]
    sizes, forms = [part.size for part in parts if part.size], [part for part in parts if part.sampling or part.bits]
    if UNKNOWN in parts or len(sizes) > 1 or len(forms) > 2:
        raise DibrError(f"--yuv takes a size, a format and the depth's, as in 1024x768,yuv420p10le,gray; not {text!r}")
    color, depth = (RawFormat(next(iter(sizes), None)).over(form) for form in (*forms, UNKNOWN, UNKNOWN)[:2])
    return color, depth
