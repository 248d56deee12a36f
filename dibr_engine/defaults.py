"""Defaults and choices that the command line and the Python calls share. Nothing heavy may be imported here."""

from typing import Final, Literal

FILLER = "background"
VIDEO_FILLER = "temporal"  # On a single picture, it leaves everything to FILLER.
DEPTH_FILLER = "colorization"
EDGES: Final = "sharp"
STRENGTH = 2.0
CONVERGENCE = 0.5
COMFORT = 3.0  # In percent of the width: about one degree of view, from three picture heights away.
QUILT = "8x6"  # Columns and rows of views, as a Looking Glass Portrait takes them.
PICTURE_RATE = 25  # Frames a second, for pictures that come without a rate.
NEAREST = 3  # Sources for each direction of a view, where a rig has many.
SEGMENT_FRAMES = 1500  # A minute of film, against which a segment's warm-up is a few percent.
SLOW_SEGMENT_FRAMES = 100  # For fillers that may take seconds a frame.
STILL_FRAMES = 100  # For a camera's path around a single picture.

CameraPath = Literal["sweep", "orbit"]
Warp = Literal["full", "plain"]
Convergence = float | Literal["auto"]
Eye = Literal["left", "right"]
Layout = Literal["sbs", "half-sbs", "tb", "half-tb", "anaglyph", "interlaced", "left", "right", "quilt"]
Packing = Literal["sbs", "tb"]
Codec = Literal["h264", "hevc", "prores", "ffv1"]
Device = Literal["cpu", "cuda"]
Edges = Literal["sharp", "mean"]
DepthKind = Literal["inverse", "metric", "reversed"]
