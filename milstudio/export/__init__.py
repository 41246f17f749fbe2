"""Take results away as tables, copies, sidecars, masks and boxes.

Every file is written atomically, and a folder's files are put in place together at the end.
"""

from milstudio.export.burst_table import burst_rows
from milstudio.export.counts import export_counts, totals_table
from milstudio.export.formats import (
    BURSTS,
    COUNTS,
    FORMATS,
    SIDECARS,
    TABLE,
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
from milstudio.export.table import prediction_lines, write_predictions, write_table
from milstudio.export.tally import Tally
from milstudio.export.yolo import USUAL_SPLIT, validation_share

__all__ = [
    "BURSTS",
    "CAUTION",
    "COUNTS",
    "FORMATS",
    "SIDECARS",
    "TABLE",
    "USUAL_SPLIT",
    "YOLO",
    "Format",
    "Only",
    "Options",
    "Results",
    "Row",
    "Tally",
    "Target",
    "annotate",
    "burst_rows",
    "check_target",
    "earlier_files",
    "export_counts",
    "export_saliency",
    "prediction_lines",
    "prepare_folder",
    "totals_table",
    "validation_share",
    "write_predictions",
    "write_table",
]
