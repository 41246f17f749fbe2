"""The public folder API: synchronous, and without Qt."""

from milstudio.collection.collection import Collection
from milstudio.collection.folder import Folder
from milstudio.collection.model import load_model
from milstudio.collection.reader import FolderReader
from milstudio.collection.reporting import Reporter

__all__ = ["Collection", "Folder", "FolderReader", "Reporter", "load_model"]
