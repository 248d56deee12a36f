"""What users set."""

from pydantic import Field

from dibr_engine import FillerOptions


class Options(FillerOptions):
    ahead: int = Field(12, ge=0, le=250, description="How many later frames to look at.")
    memory: int = Field(10, ge=1, le=250, description="How many earlier frames to keep, chosen from the whole shot.")
    steady: float = Field(0.75, ge=0, lt=1, description="The share of a guess that is taken from the frame before.")
