from .collection import Collection, load_model
from .errors import MilStudioError
from .media import read_photo
from .learners import (
    HSRMIL,
    Bag,
    ConMIL,
    GraphSVM,
    Mark,
    combine_kernels,
    load_learner,
    read_bags,
    save_learner,
    tune,
)

__all__ = [
    "HSRMIL",
    "Bag",
    "Collection",
    "ConMIL",
    "GraphSVM",
    "Mark",
    "MilStudioError",
    "__version__",
    "combine_kernels",
    "load_learner",
    "load_model",
    "read_bags",
    "read_photo",
    "save_learner",
    "tune",
]
__version__: str
