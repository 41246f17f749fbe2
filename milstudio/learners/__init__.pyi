from .bags import Bag, Mark
from .base import Block, Learner
from .calibration import Calibration
from .conmil.conmil import ConMIL
from .conmil.insight import Find, concurrent_pairs, nearest_instances, strongest_instances
from .decision import confidences, likely_classes
from .hsr.hsrmil import HSRMIL
from .hsr.svm import GraphSVM
from .io.bag_files import read_bags
from .io.learner_file import load_learner, save_learner
from .selection.evaluation import Protocol, cross_validate, evaluate
from .selection.folds import few_shot_split
from .selection.report import Report
from .selection.tuning import tune
from .table import DEFAULT_LEARNER, HSR, LEARNERS, PHOTO_LEARNERS, LearnerKind
from .training import Training

__all__ = [
    "DEFAULT_LEARNER",
    "HSR",
    "HSRMIL",
    "LEARNERS",
    "PHOTO_LEARNERS",
    "Bag",
    "Block",
    "Calibration",
    "ConMIL",
    "Find",
    "GraphSVM",
    "Learner",
    "LearnerKind",
    "Mark",
    "Protocol",
    "Report",
    "Training",
    "concurrent_pairs",
    "confidences",
    "cross_validate",
    "evaluate",
    "few_shot_split",
    "likely_classes",
    "load_learner",
    "nearest_instances",
    "read_bags",
    "save_learner",
    "strongest_instances",
    "tune",
]
