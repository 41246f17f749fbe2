"""A folder's labels and settings: state, edits, undo, the identity of photos, and the database."""

from milstudio.project import edits, identity
from milstudio.project.database import DamagedProjectError, OtherProjectError
from milstudio.project.document import Document
from milstudio.project.foreign.detectors import OUR_DETECTOR, WHOLE_FRAME
from milstudio.project.labels.columns import Columns, ColumnsError, TableOptions, ticks_title
from milstudio.project.labels.folders import class_level, folder_labels
from milstudio.project.labels.found import FoundLabels
from milstudio.project.labels.importing import LabelMapping, import_found, import_mapping, with_corrections
from milstudio.project.labels.merge import Difference, Merge, Side, merge_found
from milstudio.project.labels.separators import SEPARATORS
from milstudio.project.labels.sources import PREDICTED
from milstudio.project.labels.table import TableLabels, read_labels
from milstudio.project.listing import EXPORT_MARKER, Listing, last_change, scan
from milstudio.project.objects import edits as object_edits
from milstudio.project.objects.importing import ObjectFile, flat_names, import_objects, read_objects
from milstudio.project.objects.records import (
    MOST_OBJECTS,
    WHOLE_PHOTO,
    Object,
    Plot,
    Sample,
    Source,
    checked_area,
    is_checked,
    object_fields,
    pack_outline,
    read_object,
    ring_area,
)
from milstudio.project.palette import NONE_COLOUR
from milstudio.project.project import Project, newest_backup, read_project, recover
from milstudio.project.records import (
    LEVELS,
    MOST_CLASSES,
    QUICK_KEYS,
    UNSURE_BELOW,
    USUAL_CUTOFF,
    BurstMode,
    Doubt,
    Label,
    Membership,
    Origin,
    Photo,
    PhotoClass,
    Settings,
    by_name,
    is_text,
)
from milstudio.project.state import Change, State
from milstudio.project.survey import edits as survey_edits
from milstudio.project.survey.records import DESIGNS, USUAL_GAP, Site, Survey, site_folder, time_zone
from milstudio.project.survey.table import matched_sites, read_sites, shift_text, site_fields

__all__ = [
    "DESIGNS",
    "EXPORT_MARKER",
    "LEVELS",
    "MOST_CLASSES",
    "MOST_OBJECTS",
    "NONE_COLOUR",
    "OUR_DETECTOR",
    "PREDICTED",
    "QUICK_KEYS",
    "SEPARATORS",
    "UNSURE_BELOW",
    "USUAL_CUTOFF",
    "USUAL_GAP",
    "WHOLE_FRAME",
    "WHOLE_PHOTO",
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
    "Object",
    "ObjectFile",
    "Origin",
    "OtherProjectError",
    "Photo",
    "PhotoClass",
    "Plot",
    "Project",
    "Sample",
    "Settings",
    "Side",
    "Site",
    "Source",
    "State",
    "Survey",
    "TableLabels",
    "TableOptions",
    "by_name",
    "checked_area",
    "class_level",
    "edits",
    "flat_names",
    "folder_labels",
    "identity",
    "import_found",
    "import_mapping",
    "import_objects",
    "is_checked",
    "is_text",
    "last_change",
    "matched_sites",
    "merge_found",
    "newest_backup",
    "object_edits",
    "object_fields",
    "pack_outline",
    "read_labels",
    "read_object",
    "read_objects",
    "read_project",
    "read_sites",
    "recover",
    "ring_area",
    "scan",
    "shift_text",
    "site_fields",
    "site_folder",
    "survey_edits",
    "ticks_title",
    "time_zone",
    "with_corrections",
]
