"""Saving a job, as work in segments."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dibr_engine.errors import DibrError
from dibr_engine.io.raw_writer import STANDARD_OUTPUT
from dibr_engine.io.staging import Staging
from dibr_engine.jobs.outputs import Destination, Outputs
from dibr_engine.jobs.piece_files import PieceFiles
from dibr_engine.quality.figures import Metrics
from dibr_engine.resume.identity import fillers_of, identity_of, label_of
from dibr_engine.resume.pieces import Progress, Stamps, watched
from dibr_engine.resume.segments import Segment
from dibr_engine.resume.unfinished import completed
from dibr_engine.resume.workers import Scheduler

if TYPE_CHECKING:
    from dibr_engine.jobs.job import Job


def save(
    job: "Job[Any]",
    destination: Destination,
    overwrite: bool,
    scheduler: Scheduler | None,
    progress: Progress,
    command: str | None,
) -> dict[str, Metrics]:
    measured, first = bool(destination.reports), destination.first_number
    segments = job.segments([job.chain], measured=measured)
    fillers, length = fillers_of({job.chain.name: job.chain}), len(segments[0].frames)
    identity = identity_of(job.identity | fillers | destination.settings | {"segment_frames": length})
    piped = STANDARD_OUTPUT in destination.paths.values()  # What has gone down a pipe cannot be resumed.
    numbers = range(first + job.frames.start, first + job.frames.stop)
    with Staging(job.inputs, numbers, overwrite=overwrite, label=label_of(identity) + "-piped" * piped) as staging:
        outputs = Outputs(staging, destination, job.settings | {"fillers": job.chain.settings, "command_line": command})
        work = _Saving(job, segments, outputs.files, measured, watched([job.stamps], [job.chain]))
        with completed(work, staging, None if piped else identity, scheduler, progress) as pieces:
            return outputs.join(pieces)


@dataclass(frozen=True)
class _Saving:
    job: "Job[Any]"
    segments: Sequence[Segment]
    files: PieceFiles
    measured: bool
    stamps: Stamps

    def checksum(self, segment: Segment) -> bytes:
        return self.job.checksum(segment, truth=self.measured)

    def require_joinable(self, pieces: Sequence[Path]) -> None:
        self.files.require_one_form(pieces)

    def render(self, segment: Segment, folder: Path, progress: Progress) -> Mapping[Path, int]:
        job, done = self.job, 0
        with self.files.opened(segment.frames, folder) as writer:
            with closing(job.run(segment, writer.encode, measure=self.measured)) as batches:
                for encoded, entries in batches:
                    progress((done := done + len(entries)) / len(job.targets))
                    writer.write(encoded, entries)
            # The last packets of a video may give no picture, but a gap would put all that follows out of place.
            if (end := segment.frames.start + len(writer.times)) < segment.frames.stop < job.frames.stop:
                raise DibrError(f"{job.reader.inputs[0].path}: frame {end} cannot be decoded")
            return writer.finish()
