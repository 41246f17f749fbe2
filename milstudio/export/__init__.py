"""Take results away as tables, copies, sidecars and masks.

Every file is written atomically, so a cancelled or killed export leaves whole files only.
"""

from milstudio.export.folders import export_folders
from milstudio.export.maps import export_masks, export_saliency
from milstudio.export.paths import check_target, prepare_folder
from milstudio.export.rows import Results
from milstudio.export.sidecars import export_sidecars
from milstudio.export.table import export_table, prediction_table, write_table
from milstudio.export.tally import Tally

__all__ = [
    "Results",
    "Tally",
    "check_target",
    "export_folders",
    "export_masks",
    "export_saliency",
    "export_sidecars",
    "export_table",
    "prediction_table",
    "prepare_folder",
    "write_table",
]
