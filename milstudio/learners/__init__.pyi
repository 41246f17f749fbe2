from .bags import Bag, Mark
from .base import Learner
from .calibration import Calibration, calibrate
from .conmil.conmil import ConMIL
from .conmil.insight import Find, concurrent_pairs, nearest_instances, strongest_instances
from .conmil.on_demand import OnDemandConMIL
from .decision import confidences, likely_classes
from .hsr.hsrmil import HSRMIL, RESIDUAL_PRIOR
from .hsr.narrow import NarrowHSRMIL
from .hsr.svm import GraphSVM
from .io.bag_files import read_bags
from .io.learner_file import load_learner, save_learner
from .selection.combining import combine_kernels
from .selection.evaluation import Protocol, cross_validate, evaluate
from .selection.folds import few_shot_split
from .selection.report import Report
from .selection.tuning import tune
from .stack import view_slopes
from .table import DEFAULT_LEARNER, HSR, LEARNERS, PHOTO_LEARNERS, LearnerKind
from .training import Training
from .witness.detectors import Detectors, Finds, FineMark, Search, fair_order, penalty
from .witness.whitening import Instances

__all__ = [
    "DEFAULT_LEARNER",
    "HSR",
    "HSRMIL",
    "LEARNERS",
    "PHOTO_LEARNERS",
    "RESIDUAL_PRIOR",
    "Bag",
    "Calibration",
    "ConMIL",
    "Detectors",
    "Find",
    "Finds",
    "FineMark",
    "GraphSVM",
    "Instances",
    "Learner",
    "LearnerKind",
    "Mark",
    "NarrowHSRMIL",
    "OnDemandConMIL",
    "Protocol",
    "Report",
    "Search",
    "Training",
    "calibrate",
    "combine_kernels",
    "concurrent_pairs",
    "confidences",
    "cross_validate",
    "evaluate",
    "fair_order",
    "few_shot_split",
    "likely_classes",
    "load_learner",
    "nearest_instances",
    "penalty",
    "read_bags",
    "save_learner",
    "strongest_instances",
    "tune",
    "view_slopes",
]
