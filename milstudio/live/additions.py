"""Bring the pictures that a user adds during a lecture into its cast, and teach them."""

import functools
import itertools
from collections.abc import Sequence
from pathlib import Path

from milstudio.arrays import Pixels
from milstudio.demo import Addition, Cast, Step
from milstudio.errors import InputError, MilStudioError, WeightsError
from milstudio.events import Event
from milstudio.live.lecture import Lecture
from milstudio.live.scheduler import Job, Scheduler
from milstudio.project import State, edits

_Faults = dict[Addition, MilStudioError]


class Additions:
    """All the batches of pictures that were added to a lecture from files, the clipboard or the camera.

    They outlive a reset: each new cast gets them all, analysed with its own features. Use it on the main
    thread only.
    """

    def __init__(self, lecture: Lecture, scheduler: Scheduler) -> None:
        self.lecture = lecture
        self.all: list[Addition] = []
        self.lacks_weights: Event[[WeightsError]] = Event()
        self._scheduler = scheduler
        self._untaught: set[Addition] = set()
        self._reported: set[Addition] = set()
        self._asked: tuple[Cast, list[Addition]] | None = None  # what the latest job was given
        lecture.changed.connect(self._bring_in)
        scheduler.changed.connect(self._on_progress)

    def add(self, name: str, sources: Sequence[Path | Pixels]) -> None:
        """Keep the pictures at once, and teach their class as soon as they have been read."""
        self.all.append(addition := Addition(self._usable(name), sources))
        self._untaught.add(addition)
        self._bring_in()

    def _usable(self, name: str) -> str:
        """Return the name, or a free one such as "class 1" if it is empty or refused.

        A bad name must not cost the user the recording.
        """
        state = self.lecture.cast.state if self.lecture.cast else State()
        numbered = (f"class {n}" for n in itertools.count(1))
        taken = {addition.name for addition in self.all}
        free = next(one for one in numbered if one not in taken and not edits.find_class(state, one))
        if not name.strip():
            return free
        try:
            edits.add_class(State(), name)
        except InputError as error:
            self._scheduler.failed.emit(InputError(f"{error} This one is called “{free}”."))
            return free
        return name.strip()

    def _on_progress(self, job: Job) -> None:
        if job is Job.TASK and not self._scheduler.busy(Job.TASK, Job.ADD):  # it may have fetched a network
            self._asked = None
            self._bring_in()

    def _bring_in(self) -> None:
        """Start a job that adds to the cast the additions that it lacks, unless that has been asked for."""
        cast = self.lecture.cast
        held = cast.additions if cast else frozenset()
        # Undo can bring back a cast from before a saved lecture was opened. It keeps its own pictures.
        replaced = {addition.name for addition in held if addition not in self.all}
        missing = [a for a in self.all if a not in held and (a.name not in replaced or a in self._untaught)]
        if not (cast and missing):
            self._asked = None
            self._scheduler.cancel(Job.ADD)
        elif self._asked != (cast, missing):
            self._asked = cast, missing
            self._scheduler.compute(Job.ADD, functools.partial(_extended, cast, missing), self._take)

    def _take(self, outcome: tuple[Cast, _Faults]) -> None:
        """Go on with the extended cast, teach the new additions, and report the first new fault.

        An addition that failed is kept if it has pictures in memory, or lacked only the network's weights.
        """
        (cast, faults), lecture = outcome, self.lecture
        unreadable = {one for one in faults if not (one.in_memory or isinstance(faults[one], WeightsError))}
        self.all = [addition for addition in self.all if addition not in unreadable]
        self._asked = cast, [addition for addition in self.all if addition in faults]
        lecture.extend(cast)
        for addition in self.all:
            if addition in self._untaught & cast.additions and (role := cast.role_named(addition.name)):
                self._untaught.remove(addition)
                taught = {**lecture.last.taught, role.of.id: role.first()}
                lecture.go(Step(f"Taught {role.of.name}", taught, lecture.last.position))
        fault = next((faults[addition] for addition in faults if addition not in self._reported), None)
        self._reported.update(faults)
        if isinstance(fault, WeightsError):
            self.lacks_weights.emit(fault)
        elif fault:
            self._scheduler.failed.emit(fault)


def _extended(cast: Cast, additions: Sequence[Addition]) -> tuple[Cast, _Faults]:
    """Return the cast with all the additions that can be read, and the error of each that cannot."""
    faults: _Faults = {}
    for addition in additions:
        try:
            cast = cast.with_addition(addition)
        except MilStudioError as error:
            faults[addition] = error
    return cast, faults
