from .collection import Collection, load_model
from .errors import MilStudioError
from .learners import (
    HSRMIL,
    Bag,
    ConMIL,
    GraphSVM,
    Mark,
    WitnessMIL,
    combine_kernels,
    load_learner,
    read_bags,
    save_learner,
    tune,
)
from .media import read_photo

__all__ = [
    "HSRMIL",
    "Bag",
    "Collection",
    "ConMIL",
    "GraphSVM",
    "Mark",
    "MilStudioError",
    "WitnessMIL",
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
