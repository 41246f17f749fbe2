"""A folder's labels and settings: state, edits, undo, the identity of photos, and the database."""

from milstudio.project import edits, identity
from milstudio.project.database import DamagedProjectError, OtherProjectError
from milstudio.project.document import Document
from milstudio.project.labels.columns import Columns, ColumnsError, TableOptions, ticks_title
from milstudio.project.labels.folders import class_level, folder_labels
from milstudio.project.labels.found import FoundLabels
from milstudio.project.labels.importing import LabelMapping, import_found, import_mapping, with_corrections
from milstudio.project.labels.merge import Difference, Merge, Side, merge_found
from milstudio.project.labels.sources import PREDICTED
from milstudio.project.labels.table import TableLabels, read_labels
from milstudio.project.listing import EXPORT_MARKER, Listing, last_change, scan
from milstudio.project.palette import NONE_COLOUR
from milstudio.project.project import Project, newest_backup, read_project, recover
from milstudio.project.records import (
    MOST_CLASSES,
    MOST_MARKS,
    QUICK_KEYS,
    BurstMode,
    Doubt,
    Label,
    Membership,
    Origin,
    Photo,
    PhotoClass,
    RegionMark,
    Settings,
    by_name,
    is_text,
)
from milstudio.project.state import Change, State

__all__ = [
    "EXPORT_MARKER",
    "MOST_CLASSES",
    "MOST_MARKS",
    "NONE_COLOUR",
    "PREDICTED",
    "QUICK_KEYS",
    "BurstMode",
    "Change",
    "Columns",
    "ColumnsError",
    "DamagedProjectError",
    "Difference",
    "Document",
    "Doubt",
    "FoundLabels",
    "Label",
    "LabelMapping",
    "Listing",
    "Membership",
    "Merge",
    "Origin",
    "OtherProjectError",
    "Photo",
    "PhotoClass",
    "Project",
    "RegionMark",
    "Settings",
    "Side",
    "State",
    "TableLabels",
    "TableOptions",
    "by_name",
    "class_level",
    "edits",
    "folder_labels",
    "identity",
    "import_found",
    "import_mapping",
    "is_text",
    "last_change",
    "merge_found",
    "newest_backup",
    "read_labels",
    "read_project",
    "recover",
    "scan",
    "ticks_title",
    "with_corrections",
]
