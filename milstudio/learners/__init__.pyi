from .bags import Bag, Mark
from .base import Learner, Packed
from .calibration import Calibration, calibrate
from .conmil.conmil import ConMIL
from .conmil.insight import Exhibit, concurrent_pairs, nearest_instances, strongest_instances
from .decision import confidences, likely_classes
from .hsr.block import CodedBags
from .hsr.hsrmil import HSRMIL, RESIDUAL_PRIOR
from .hsr.svm import GraphSVM
from .io.bag_files import read_bags
from .io.learner_file import load_learner, save_learner
from .selection.combining import combine_kernels
from .selection.evaluation import Protocol, cross_validate, evaluate
from .selection.folds import few_shot_split
from .selection.report import Report
from .selection.tuning import tune
from .stack import Stack
from .table import (
    ALL_METHODS,
    COMBINED,
    DEFAULT_LEARNER,
    HSR,
    LEARNERS,
    METHODS,
    PHOTO_LEARNERS,
    LearnerKind,
    Method,
)
from .training import Training
from .witness.detectors import Detector, Hint, Search, fair_order, penalty
from .witness.regression import Regression
from .witness.whitening import Whitening, at_unit_length, priors
from .witness.witnessmil import WITNESS_PRIOR, WitnessMIL

__all__ = [
    "ALL_METHODS",
    "COMBINED",
    "DEFAULT_LEARNER",
    "HSR",
    "HSRMIL",
    "LEARNERS",
    "METHODS",
    "PHOTO_LEARNERS",
    "RESIDUAL_PRIOR",
    "WITNESS_PRIOR",
    "Bag",
    "Calibration",
    "CodedBags",
    "ConMIL",
    "Detector",
    "Exhibit",
    "GraphSVM",
    "Hint",
    "Learner",
    "LearnerKind",
    "Mark",
    "Method",
    "Packed",
    "Protocol",
    "Regression",
    "Report",
    "Search",
    "Stack",
    "Training",
    "Whitening",
    "WitnessMIL",
    "at_unit_length",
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
    "priors",
    "read_bags",
    "save_learner",
    "strongest_instances",
    "tune",
]
