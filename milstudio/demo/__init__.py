"""The demos, and the online-learning experiment."""

from milstudio.demo.cast import Cast
from milstudio.demo.demos import CAMERA, DEMOS, SAMPLES, Demo
from milstudio.demo.experiment import READINGS, Frame, Outcome, steps_table, take_step, time_step
from milstudio.demo.guests import MOST_GUESTS, Addition, Guest, guest_of, read_guests, save_pictures
from milstudio.demo.lecture_file import SavedLecture, open_lecture, save_lecture
from milstudio.demo.scenarios import Role, Scenario, Step, Taught, flip_class, flip_example, script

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
