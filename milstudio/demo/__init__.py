"""The demo's labels, and the online-learning experiment."""

from milstudio.demo.experiment import Experiment, Verdict
from milstudio.demo.labels import LEFT_TO_ADD, demo_labels
from milstudio.demo.scenarios import Frame, Role, Scenario, Taught, script, steps_table

__all__ = [
    "LEFT_TO_ADD",
    "Experiment",
    "Frame",
    "Role",
    "Scenario",
    "Taught",
    "Verdict",
    "demo_labels",
    "script",
    "steps_table",
]
