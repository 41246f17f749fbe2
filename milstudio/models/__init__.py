"""Learn from a snapshot of a project: predictions, maps, evaluation and model files."""

from milstudio.models.bursts.cameras import camera_folder, clock_note, stuck_photos
from milstudio.models.bursts.likeness import Likeness
from milstudio.models.bursts.stored import Bursts, find_bursts
from milstudio.models.dataset import Dataset, collection_sample, sampling_note
from milstudio.models.discovery.atlas import Atlas
from milstudio.models.discovery.layout import Layout, lay_out
from milstudio.models.discovery.pile_names import suggest_names
from milstudio.models.discovery.piles import find_piles, grown, typical
from milstudio.models.discovery.watch import Discoveries, discover
from milstudio.models.evaluation import (
    Evaluation,
    can_evaluate,
    evaluate_new_sites,
    evaluate_photos,
    tuned_settings,
)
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
from milstudio.models.maps.maps import Maps, Painter
from milstudio.models.maps.part_size import SMALL_PART, deciding_share
from milstudio.models.photo_model import UNUSUAL, PhotoModel
from milstudio.models.predictions.decision import Decisions, Prediction
from milstudio.models.predictions.lost_classes import lost_classes, refuse_lost
from milstudio.models.predictions.table import Batch, Predictions
from milstudio.models.sites.companions import comparisons, surroundings
from milstudio.models.sites.finding import find_survey
from milstudio.models.sorting.bags import region_bags, unpacked
from milstudio.models.sorting.reasons import Reasons
from milstudio.models.sorting.space import cell_bags
from milstudio.models.sorting.whole import WholeScorer
from milstudio.models.words.prompts import Words, known_classes
from milstudio.models.words.search import by_words

__all__ = [
    "SMALL_PART",
    "UNUSUAL",
    "Atlas",
    "Batch",
    "Bursts",
    "Dataset",
    "Decisions",
    "Discoveries",
    "Evaluation",
    "Layout",
    "Likeness",
    "Maps",
    "Painter",
    "PhotoModel",
    "Prediction",
    "Predictions",
    "Reasons",
    "SavedModel",
    "WholeScorer",
    "Words",
    "borrow",
    "by_words",
    "cache_examples",
    "camera_folder",
    "can_evaluate",
    "cell_bags",
    "clock_note",
    "collection_sample",
    "comparisons",
    "dataset_in_memory",
    "deciding_share",
    "discover",
    "evaluate_new_sites",
    "evaluate_photos",
    "find_bursts",
    "find_piles",
    "find_survey",
    "grown",
    "known_classes",
    "lay_out",
    "lost_classes",
    "read_model",
    "refuse_lost",
    "region_bags",
    "require_classes",
    "restore_examples",
    "sampling_note",
    "save_examples",
    "save_model",
    "stuck_photos",
    "suggest_names",
    "surroundings",
    "tuned_settings",
    "typical",
    "unpacked",
]
