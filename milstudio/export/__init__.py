"""Take results away as tables, copies, sidecars, masks and boxes.

Every file is written atomically, and a folder's files are put in place together at the end.
"""

from milstudio.export.counts import export_counts, totals_table
from milstudio.export.formats import (
    BURSTS,
    CAMTRAP_DP,
    COUNTS,
    FORMATS,
    SIDECARS,
    TABLE,
    VISITS,
    YOLO,
    Format,
    Options,
    Target,
    earlier_files,
)
from milstudio.export.maps import export_saliency
from milstudio.export.objects import CAUTION, annotate
from milstudio.export.paths import check_target, prepare_folder
from milstudio.export.rows import Only, Results, Row
from milstudio.export.survey.bursts import burst_rows
from milstudio.export.survey.camtrap_dp import observation_type
from milstudio.export.survey.visits import Count, Visit, count_visits, find_visits
from milstudio.export.table import prediction_lines, write_predictions, write_table
from milstudio.export.tally import Tally
from milstudio.export.yolo import USUAL_SPLIT, validation_share

__all__ = [
    "BURSTS",
    "CAMTRAP_DP",
    "CAUTION",
    "COUNTS",
    "FORMATS",
    "SIDECARS",
    "TABLE",
    "USUAL_SPLIT",
    "VISITS",
    "YOLO",
    "Count",
    "Format",
    "Only",
    "Options",
    "Results",
    "Row",
    "Tally",
    "Target",
    "Visit",
    "annotate",
    "burst_rows",
    "check_target",
    "count_visits",
    "earlier_files",
    "export_counts",
    "export_saliency",
    "find_visits",
    "observation_type",
    "prediction_lines",
    "prepare_folder",
    "totals_table",
    "validation_share",
    "write_predictions",
    "write_table",
]
