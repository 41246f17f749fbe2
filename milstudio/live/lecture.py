"""The steps of an online-learning demonstration, in order, with a way back."""

import functools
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
    script,
    take_step,
    time_step,
)
from milstudio.errors import MilStudioError
from milstudio.events import Event
from milstudio.learners import METHODS
from milstudio.live.scheduler import Job, Scheduler

_START = Step("", {})
_MOST_RESETS = 20  # that can be undone; each keeps the models of its steps


@dataclass(frozen=True)
class Setup:
    """What is chosen before the first step."""

    scenario: Scenario | SavedLecture = Scenario.NEW_CLASSES
    method: str = next(iter(METHODS))  # empty for all of them
    seed: int = 0
    basis: object = None  # equal for all states of the project that give the same cast


@dataclass(eq=False)
class _Run:
    """The steps from one reset to the next."""

    setup: Setup
    make_cast: Callable[[], Cast] | None = None
    cast: Cast | None = None
    steps: list[Step] = field(default_factory=list)
    frames: list[Frame] = field(default_factory=list)


class Lecture:
    """Every step gets its frame, however quickly the next follows. Idle time goes to timing them.

    For the main thread.
    """

    def __init__(self, scheduler: Scheduler) -> None:
        self.changed: Event[[]] = Event()
        self.timed: Event[[]] = Event()
        self._scheduler = scheduler
        self._run = _Run(Setup())
        self._earlier: deque[_Run] = deque(maxlen=_MOST_RESETS)
        self._undone: list[Step | _Run] = []
        self._taking: Step | None = None
        self._timing = True

    @property
    def setup(self) -> Setup:
        return self._run.setup

    @property
    def cast(self) -> Cast | None:
        """None while it is being made."""
        return self._run.cast

    @property
    def methods(self) -> Sequence[str]:
        return [self.setup.method] if self.setup.method else list(METHODS)

    @property
    def steps(self) -> list[Step]:
        return self._run.steps

    @property
    def frames(self) -> list[Frame]:
        """Of the first steps; the others are on their way."""
        return self._run.frames

    @property
    def has_begun(self) -> bool:
        """Whether it has a step, or one that can be redone."""
        return bool(self.steps or self._undone)

    @property
    def last(self) -> Step:
        """The latest step that was asked for."""
        return self.steps[-1] if self.steps else _START

    @property
    def upcoming(self) -> list[Step]:
        """The steps of the experiment, or of the saved lecture, that have not been taken yet."""
        scenario, roles = self.setup.scenario, self.cast.roles if self.cast else ()
        if isinstance(scenario, SavedLecture):
            return list(scenario.steps[self.last.position :]) if self.cast else []
        return script(scenario, roles)[self.last.position :] if len(roles) > 1 else []

    @property
    def frame(self) -> Frame | None:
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
        """Go on with a cast that holds all of the present one."""
        self._run.cast = cast
        self._go_on()

    def go(self, step: Step) -> None:
        self.steps.append(step)
        self._undone.clear()
        self._go_on()

    def undo(self) -> None:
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
        """Other work would spoil the readings, and they would hold it up."""
        self._timing = allowed
        self._work()

    def _turn_to(self, run: _Run) -> None:
        self._run = run
        self._scheduler.cancel(Job.CAST)
        if run.make_cast and not run.cast:
            self._scheduler.compute(Job.CAST, run.make_cast, self.extend)
        self._go_on()

    def _go_on(self) -> None:
        del self.frames[len(self.steps) :]
        self._work()
        self.changed.emit()

    def _work(self) -> None:
        step, cast = next(iter(self.steps[len(self.frames) :]), None), self.cast
        if step is not None and step is self._taking:
            return
        self._taking, before, methods = step if cast else None, self.frame, self.methods
        self._scheduler.cancel(Job.EXPERIMENT)

        def take(cast: Cast, step: Step) -> Frame | MilStudioError:
            try:
                return take_step(cast, step, before, methods)
            except MilStudioError as error:
                return error

        if step and cast:
            self._scheduler.compute(Job.EXPERIMENT, functools.partial(take, cast, step), self._add)
        elif self._timing:
            self._time()

    def _add(self, frame: Frame | MilStudioError) -> None:
        self._taking = None
        if isinstance(frame, Frame):
            self.frames.append(frame)
        else:
            del self.steps[len(self.frames) :]
            self._scheduler.failed.emit(frame)
        self._go_on()

    def _time(self) -> None:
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
