"""Atomic writes, archives, text tables, safe names, and where things are kept."""

from milstudio.files.archive import Archive, open_archive, write_archive
from milstudio.files.atomic import PARTIAL_PREFIX, atomic_file, partial_folder, replace_file, write_atomically
from milstudio.files.names import (
    folder_names,
    guard_cell,
    join_labels,
    listed_names,
    split_labels,
    unguard_cell,
)
from milstudio.files.places import (
    SAMPLE_FOLDERS,
    cache_folder,
    data_folder,
    is_samples,
    long_path,
    same_file,
    shipped,
)
from milstudio.files.tables import ENCODINGS, Row, detect_encoding, read_table, read_text
from milstudio.files.text import comparable, confidence_text, counted, legible, natural_key, printable

__all__ = [
    "ENCODINGS",
    "PARTIAL_PREFIX",
    "SAMPLE_FOLDERS",
    "Archive",
    "Row",
    "atomic_file",
    "cache_folder",
    "comparable",
    "confidence_text",
    "counted",
    "data_folder",
    "detect_encoding",
    "folder_names",
    "guard_cell",
    "is_samples",
    "join_labels",
    "legible",
    "listed_names",
    "long_path",
    "natural_key",
    "open_archive",
    "partial_folder",
    "printable",
    "read_table",
    "read_text",
    "replace_file",
    "same_file",
    "shipped",
    "split_labels",
    "unguard_cell",
    "write_archive",
    "write_atomically",
]
