"""Recall first, then let the rest of the chain guess, and then steady the guesses."""

from dataclasses import replace

from dibr_engine import Context, View
from dibr_fillers.temporal.memory import Memory, Snapshot
from dibr_fillers.temporal.options import Options
from dibr_fillers.temporal.pieces import Pieces
from dibr_fillers.temporal.recall import Recall

STEADIED_VIEWS = 16  # Each costs a frame of memory.


class Temporal:
    def __init__(self, options: Options) -> None:
        self._options = options
        self._memories: dict[str, Memory] = {}  # By source.
        # By target, the latest last: a filled view, and the snapshot of the source that places it.
        self._shown: dict[str, tuple[View, Snapshot]] = {}

    def fill(self, view: View, context: Context) -> View:
        frame = context.current
        if frame is None or not all(each.camera.lens.is_pinhole for each in (view, *context.sources)):
            return view
        self._memories = {name: memory for name, memory in self._memories.items() if name in frame.sources}
        memories = []
        for source in context.sources or frame.sources.values():  # Frames that came warped remember each other.
            name = next(name for name, each in frame.sources.items() if each is source)
            memories.append(self._memories.setdefault(name, Memory(max(int(self._options.memory * frame.room), 1))))
            window = (each for each in (frame, *context.ahead) if name in each.sources)
            memories[-1].advance([(each.number, each.sources[name]) for each in window])
        if not (memories[0].others and view.depth_holes.any()):
            return view
        pieces = Pieces.of(view, context)
        recalls = [Recall(view, pieces, memory.now, memory.others, context.depth_step) for memory in memories]
        others = [(other, recall) for recall in recalls for other in recall.others]
        others.sort(key=lambda pair: abs(pair[0].number - frame.number))
        for recall in recalls:
            recall.take_fixtures()
        for step in (Recall.take, Recall.glean):
            for other, recall in others:
                step(recall, other)
        view = context.rest(replace(view, extras={**view.extras, "guessed": view.depth_holes.copy()}))
        if not view.depth_holes.any():
            self._steady(view, context.target, recalls[0])
        return view

    def _steady(self, view: View, target: str, recall: Recall) -> None:
        """A guess follows the view that was filled just before at this instant, or else its own last frame."""
        latest = next(reversed(self._shown.values()), None)
        if latest and latest[1] is recall.now:
            recall.follow(*latest, 1)
        if (last := self._shown.pop(target, None)) and last[1].number == recall.now.number - 1:
            recall.follow(*last, self._options.steady)
        if last or len(self._shown) < STEADIED_VIEWS:
            self._shown[target] = _copied(view, last[0] if last else None), recall.now


def _copied(view: View, spare: View | None) -> View:
    """Into the arrays of `spare` if they fit, since new memory costs more than the copy."""
    if spare is None or (spare.size, spare.space) != (view.size, view.space):
        return replace(view, color=view.color.copy(), inverse_depth=view.inverse_depth.copy(), extras={})
    spare.color[:], spare.inverse_depth[:] = view.color, view.inverse_depth
    return replace(view, color=spare.color, inverse_depth=spare.inverse_depth, extras={})
