"""A running lecture of the Online learning view: its steps in order, with undo and redo."""

import functools
import itertools
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from milstudio.demo import (
    READINGS,
    Cast,
    Frame,
    Outcome,
    SavedLecture,
    Scenario,
    Step,
    carried_over,
    script,
    take_step,
    time_step,
)
from milstudio.errors import MilStudioError, returning
from milstudio.events import Event
from milstudio.learners import METHODS
from milstudio.live.scheduler import Job, Scheduler

_START = Step("", {})
_MOST_RESETS = 20  # how many can be undone; each keeps the models of its steps in memory


@dataclass(frozen=True)
class Setup:
    """The choices that are made before a lecture's first step. Changing one starts the lecture again."""

    scenario: Scenario | SavedLecture = Scenario.NEW_CLASSES
    method: str = next(iter(METHODS))  # a method's name, or empty for all methods
    seed: int = 0  # of the split into training and held-out photos
    basis: object = None  # equal for all states of the project that give the same cast


@dataclass(eq=False)
class _Run:
    """The part of a lecture from one reset to the next: its setup, cast, steps and frames."""

    setup: Setup
    make_cast: Callable[[], Cast] | None = None
    cast: Cast | None = None
    steps: list[Step] = field(default_factory=list)
    frames: list[Frame] = field(default_factory=list)


class Lecture:
    """The steps of a lecture, and the jobs that compute a `Frame` of models and results for each.

    No step is skipped, however quickly the next follows. Once all have their frames, idle time goes to timing
    them. Use it on the main thread only.
    """

    def __init__(self, scheduler: Scheduler) -> None:
        self.changed: Event[[]] = Event()
        self.timed: Event[[]] = Event()  # an outcome has a new reading of its time
        self._scheduler = scheduler
        self._run = _Run(Setup())
        self._earlier: deque[_Run] = deque(maxlen=_MOST_RESETS)
        self._undone: list[Step | _Run] = []
        self._retracing = False  # whether `step` takes the undone steps again
        self._taking: Step | None = None
        self._timing = True

    @property
    def setup(self) -> Setup:
        return self._run.setup

    @property
    def cast(self) -> Cast | None:
        """The classes and photos that take part, or None while a job is still making the cast."""
        return self._run.cast

    @property
    def methods(self) -> Sequence[str]:
        """The names of the methods that are on show: the chosen one, or all."""
        return [self.setup.method] if self.setup.method else list(METHODS)

    @property
    def steps(self) -> list[Step]:
        return self._run.steps

    @property
    def frames(self) -> list[Frame]:
        """The results of the steps computed so far. It is shorter than `steps` while others are due."""
        return self._run.frames

    @property
    def has_begun(self) -> bool:
        """Whether a step has been taken since the last reset, or there is something to redo."""
        return bool(self.steps or self._undone)

    @property
    def last(self) -> Step:
        """The latest step that was asked for, computed or not. Before the first, it is an empty step."""
        return self.steps[-1] if self.steps else _START

    @property
    def upcoming(self) -> list[Step]:
        """The steps of the experiment, or of the saved lecture, that have not been taken yet.

        Each makes only its own change, so what was taught or forgotten by hand stays so.
        """
        scenario, roles = self.setup.scenario, self.cast.roles if self.cast else ()
        if isinstance(scenario, SavedLecture):
            planned = scenario.steps if self.cast else ()
        else:
            planned = script(scenario, roles) if len(roles) > 1 else ()
        steps = [self.last]
        for before, step in itertools.pairwise([_START, *planned][self.last.position :]):
            steps.append(carried_over(step, before, steps[-1]))
        return steps[1:]

    @property
    def can_step(self) -> bool:
        return self._can_retrace() or bool(self.upcoming)

    @property
    def frame(self) -> Frame | None:
        """The latest frame that has been computed, if there is one."""
        return self.frames[-1] if self.frames else None

    @property
    def undo_title(self) -> str | None:
        return f"step “{self.last.title}”" if self.steps else "reset" if self._earlier else None

    @property
    def redo_title(self) -> str | None:
        if not self._undone:
            return None
        return f"step “{undone.title}”" if isinstance(undone := self._undone[-1], Step) else "reset"

    def reset(self, setup: Setup, make_cast: Callable[[], Cast]) -> None:
        """Start again, in a way that can be undone. A job calls `make_cast` if the old cast will not do."""
        before = self._run
        if before.steps:
            self._earlier.append(before)
        same = (setup.basis, setup.seed) == (before.setup.basis, before.setup.seed)
        self._undone.clear()
        self._turn_to(_Run(setup, make_cast, before.cast if same else None))

    def extend(self, cast: Cast) -> None:
        """Replace the cast and keep the steps. The new cast must hold all the photos of the present one."""
        self._run.cast = cast
        self._go_on()

    def go(self, step: Step) -> None:
        """Take a step, whose frame is computed in the background. What was undone cannot be redone."""
        self.steps.append(step)
        self._undone.clear()
        self._go_on()

    def step(self) -> None:
        """Go forward: over a step that was undone for retracing, or else to the next of the experiment."""
        if self._can_retrace():
            self.redo()
        elif upcoming := self.upcoming:
            self.go(upcoming[0])

    def undo(self, *, retrace: bool = False) -> None:
        """Take back the last step or, if there is none, the last reset.

        With `retrace`, `step` returns to that step, even if it was made by hand.
        """
        self._retracing = retrace
        if self.steps:
            self._undone.append(self.steps.pop())
            self._go_on()
        elif self._earlier:
            self._undone.append(self._run)
            self._turn_to(self._earlier.pop())

    def redo(self) -> None:
        undone = self._undone.pop() if self._undone else None
        if isinstance(undone, Step):
            self.steps.append(undone)
            self._go_on()
        elif undone:
            self._earlier.append(self._run)
            self._turn_to(undone)

    def allow_timing(self, allowed: bool) -> None:
        """Let the steps be timed in idle time, or stop that.

        Other work would spoil the readings, and taking them would hold that work up.
        """
        self._timing = allowed
        self._work()

    def _can_retrace(self) -> bool:
        return self._retracing and bool(self._undone) and isinstance(self._undone[-1], Step)

    def _turn_to(self, run: _Run) -> None:
        """Make a run the present one, and start making its cast if it has none."""
        self._run = run
        self._scheduler.cancel(Job.CAST)
        if run.make_cast and not run.cast:
            self._scheduler.compute(Job.CAST, run.make_cast, self.extend)
        self._go_on()

    def _go_on(self) -> None:
        """Drop the frames of steps that were undone, start the next job, and announce the change."""
        del self.frames[len(self.steps) :]
        self._work()
        self.changed.emit()

    def _work(self) -> None:
        """Start computing the first step that has no frame or, if there is none, go on timing."""
        step, cast = next(iter(self.steps[len(self.frames) :]), None), self.cast
        if step is not None and step is self._taking:
            return
        self._taking, before, methods = step if cast else None, self.frame, self.methods
        self._scheduler.cancel(Job.EXPERIMENT)

        if step and cast:
            take = functools.partial(take_step, cast, step, before, methods)
            self._scheduler.compute(Job.EXPERIMENT, returning(MilStudioError, take), self._add)
        elif self._timing:
            self._time()

    def _add(self, frame: Frame | MilStudioError) -> None:
        """Keep a computed frame. After an error, report it and drop all the steps that have no frame."""
        self._taking = None
        if isinstance(frame, Frame):
            self.frames.append(frame)
        else:
            del self.steps[len(self.frames) :]
            self._scheduler.failed.emit(frame)
        self._go_on()

    def _time(self) -> None:
        """Take one more reading of the first outcome that lacks some, and go on until all have enough."""

        def note(outcome: Outcome, reading: tuple[float, float]) -> None:
            outcome.readings.append(reading)
            self._time()
            self.timed.emit()

        for before, frame in zip([None, *self.frames], self.frames, strict=False):
            for method, outcome in frame.outcomes.items():
                if len(outcome.readings) < READINGS:
                    work = functools.partial(time_step, frame, before, method)
                    self._scheduler.compute(Job.EXPERIMENT, work, functools.partial(note, outcome))
                    return
