"""MIL Studio: sort photos with multiple-instance learning, and see which regions decided."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from milstudio.errors import MilStudioError
    from milstudio.imaging.reader import read_photo
    from milstudio.learners.bags import Bag, Mark
    from milstudio.learners.conmil.conmil import ConMIL
    from milstudio.learners.hsr.hsrmil import HSRMIL
    from milstudio.learners.hsr.svm import GraphSVM
    from milstudio.learners.io.bag_files import read_bags
    from milstudio.learners.io.learner_file import load_learner, save_learner
    from milstudio.learners.selection.tuning import tune

__version__ = "0.1.0"
__all__ = [
    "HSRMIL",
    "Bag",
    "ConMIL",
    "GraphSVM",
    "Mark",
    "MilStudioError",
    "load_learner",
    "read_bags",
    "read_photo",
    "save_learner",
    "tune",
]

# Loaded on first use: numba and scikit-learn take seconds, and `--help` needs neither.
_HOMES = {
    "Bag": "learners.bags",
    "ConMIL": "learners.conmil.conmil",
    "GraphSVM": "learners.hsr.svm",
    "HSRMIL": "learners.hsr.hsrmil",
    "Mark": "learners.bags",
    "MilStudioError": "errors",
    "load_learner": "learners.io.learner_file",
    "read_bags": "learners.io.bag_files",
    "read_photo": "imaging.reader",
    "save_learner": "learners.io.learner_file",
    "tune": "learners.selection.tuning",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'milstudio' has no attribute {name!r}")
    return getattr(importlib.import_module(f"milstudio.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
