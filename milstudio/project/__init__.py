"""A folder's labels and settings: state, edits, undo, the identity of photos, and the database."""

from milstudio.project import edits, identity
from milstudio.project.database import DamagedProjectError, OtherProjectError
from milstudio.project.document import Document
from milstudio.project.found_labels import FoundLabels
from milstudio.project.label_columns import Columns, ColumnsError, TableOptions, ticks_title
from milstudio.project.label_folders import class_level, folder_labels
from milstudio.project.label_import import LabelMapping, import_found, import_mapping
from milstudio.project.label_table import TableLabels, read_labels
from milstudio.project.listing import EXPORT_MARKER, Listing, last_change, scan
from milstudio.project.palette import NONE_COLOUR
from milstudio.project.project import Project, newest_backup, read_project, recover
from milstudio.project.records import (
    MOST_CLASSES,
    QUICK_KEYS,
    BurstMode,
    Label,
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
    "NONE_COLOUR",
    "QUICK_KEYS",
    "BurstMode",
    "Change",
    "Columns",
    "ColumnsError",
    "DamagedProjectError",
    "Document",
    "FoundLabels",
    "Label",
    "LabelMapping",
    "Listing",
    "Origin",
    "OtherProjectError",
    "Photo",
    "PhotoClass",
    "Project",
    "RegionMark",
    "Settings",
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
    "newest_backup",
    "read_labels",
    "read_project",
    "recover",
    "scan",
    "ticks_title",
]
