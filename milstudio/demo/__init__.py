"""The demos that ship with the app, and the parts of a lecture. Nothing here needs Qt.

A lecture is a run of the Online learning view, in which classes are taught and forgotten step by step. Its
`Cast` is the classes and photos that take part, with one `Role` for each class. A `Step` says which photos
are taught, and a `Frame` holds the models and test results after it. An `Addition` is a batch of pictures
from outside the project, and each of them becomes a `Guest` once it is analysed.
"""

from milstudio.demo.cast import Cast
from milstudio.demo.demos import CAMERA, DEMOS, SAMPLES, Demo
from milstudio.demo.experiment import READINGS, Frame, Outcome, steps_table, take_step, time_step
from milstudio.demo.guests import MOST_GUESTS, Addition, Guest, guest_of, read_guests, save_pictures
from milstudio.demo.lecture_file import SavedLecture, open_lecture, save_lecture
from milstudio.demo.scenarios import (
    Role,
    Scenario,
    Step,
    Taught,
    carried_over,
    flip_class,
    flip_example,
    script,
)

__all__ = [
    "CAMERA",
    "DEMOS",
    "MOST_GUESTS",
    "READINGS",
    "SAMPLES",
    "Addition",
    "Cast",
    "Demo",
    "Frame",
    "Guest",
    "Outcome",
    "Role",
    "SavedLecture",
    "Scenario",
    "Step",
    "Taught",
    "carried_over",
    "flip_class",
    "flip_example",
    "guest_of",
    "open_lecture",
    "read_guests",
    "save_lecture",
    "save_pictures",
    "script",
    "steps_table",
    "take_step",
    "time_step",
]
