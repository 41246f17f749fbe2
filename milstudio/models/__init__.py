"""Learn from a snapshot of a project: predictions, maps, evaluation and model files."""

from milstudio.models.bursts.cameras import clock_note
from milstudio.models.bursts.likeness import Likeness
from milstudio.models.dataset import Dataset, collection_sample, sampling_note
from milstudio.models.evaluation import Evaluation, can_evaluate, evaluate_photos, tuned_settings
from milstudio.models.io.examples import (
    borrow,
    cache_examples,
    dataset_in_memory,
    require_classes,
    restore_examples,
    save_examples,
    save_model,
)
from milstudio.models.io.model_file import SavedModel, read_model
from milstudio.models.maps.maps import Maps
from milstudio.models.maps.part_size import SMALL_PART, deciding_share
from milstudio.models.photo_model import PhotoModel
from milstudio.models.predictions.cache import PredictionCache
from milstudio.models.predictions.decision import Prediction
from milstudio.models.predictions.lost_classes import lost_classes, refuse_lost
from milstudio.models.predictions.table import Batch, Predictions
from milstudio.models.sorting.bags import sorting_bag
from milstudio.models.sorting.fitting import with_groups
from milstudio.models.sorting.reasons import Reasons
from milstudio.models.words.prompts import Words, known_classes
from milstudio.models.words.search import by_words

__all__ = [
    "SMALL_PART",
    "Batch",
    "Dataset",
    "Evaluation",
    "Likeness",
    "Maps",
    "PhotoModel",
    "Prediction",
    "PredictionCache",
    "Predictions",
    "Reasons",
    "SavedModel",
    "Words",
    "borrow",
    "by_words",
    "cache_examples",
    "can_evaluate",
    "clock_note",
    "collection_sample",
    "dataset_in_memory",
    "deciding_share",
    "evaluate_photos",
    "known_classes",
    "lost_classes",
    "read_model",
    "refuse_lost",
    "require_classes",
    "restore_examples",
    "sampling_note",
    "save_examples",
    "save_model",
    "sorting_bag",
    "tuned_settings",
    "with_groups",
]
