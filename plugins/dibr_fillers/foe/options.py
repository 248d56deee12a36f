"""What users set for inpainting."""

from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from dibr_engine import DibrError, FillerOptions
from dibr_fillers.foe.prior import Prior
from dibr_fillers.foe.settings import Channels


class Options(FillerOptions):
    channels: Channels = Field("joint", description="joint, or depth for the prior without intensity.")
    prior: Path | None = Field(None, description="A file from `dibr train-prior`, in place of the built-in prior.")
    burn_in: int = Field(16, ge=0, le=10_000, description="The sweeps that a chain drops.")
    samples: int = Field(8, ge=1, le=10_000, description="The sweeps that each chain averages.")
    guided: bool = Field(True, description="Start from colorization, and anneal some chains. The paper: false.")

    @model_validator(mode="after")
    def _check_prior(self) -> Self:
        if self.prior is not None:
            try:
                channels = Prior.load(self.prior).channels
            except DibrError as error:
                raise ValueError(str(error)) from None
            if "channels" in self.model_fields_set and channels != self.channels:
                raise ValueError(f"{self.prior}: is a {channels} prior, but channels is {self.channels}")
        return self

    def load_prior(self) -> Prior:
        return Prior.built_in(self.channels) if self.prior is None else Prior.load(self.prior)
