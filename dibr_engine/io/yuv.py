"""A picture as the planes that a video file stores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from dibr_engine.arrays import Array
from dibr_engine.color import ColorSpace
from dibr_engine.errors import DibrError
from dibr_engine.io import chroma
from dibr_engine.io.encoding import Encoding
from dibr_engine.view import Gray, Picture

_SUBSAMPLING_NAMES = {(2, 2): "420", (2, 1): "422", (1, 1): "444"}


@dataclass(frozen=True)
class VideoPlanes:
    """Y, Cb and Cr, or one plane of data."""

    planes: Sequence[Array]
    space: ColorSpace

    @classmethod
    def of(
        cls,
        image: Picture | Gray,
        *,
        coarsest: tuple[int, int] = (2, 2),
        encoding: Encoding | None = None,
        untagged: bool = False,
    ) -> "VideoPlanes":
        """YUV keeps its codes and RGB becomes 4:2:0. With an `encoding`, within what that can hold.

        With `untagged`, BT.601 and BT.709 become whichever of the two a reader will assume from the size.
        """
        if isinstance(image, Gray):
            if image.bits is None:
                raise DibrError("a video cannot hold float depth; write .npy, .pfm, .exr or .tif")
            return cls([image.values], ColorSpace(bits=image.bits, full_range=bool(image.full_range)))
        space = image.space
        if space.matrix == "rgb":
            space = ColorSpace(chroma.usual_matrix(image.size), space.bits, full_range=False, subsampling=(2, 2))
        if untagged and space.matrix in ("bt601", "bt709"):
            space = replace(space, matrix=chroma.usual_matrix(image.size))
        space = replace(space, subsampling=min(space.subsampling, coarsest))
        if encoding:
            space = encoding.stored(space, image.size)
        luma, blue, red = image.space.convert(image.color, space)
        return cls([luma, chroma.reduce(blue, space.subsampling), chroma.reduce(red, space.subsampling)], space)

    @property
    def size(self) -> tuple[int, int]:
        return self.planes[0].shape[1], self.planes[0].shape[0]

    @property
    def sampling(self) -> str:
        """420, 422, 444 or mono."""
        return "mono" if len(self.planes) == 1 else _SUBSAMPLING_NAMES[self.space.subsampling]
