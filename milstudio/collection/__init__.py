"""The Python API for folders of photos. It is synchronous and needs no Qt."""

from milstudio.collection.collection import Collection
from milstudio.collection.folder import Folder
from milstudio.collection.left_out import LeftOut
from milstudio.collection.model import load_model
from milstudio.collection.reporting import Quiet, Reporter, with_weights

__all__ = ["Collection", "Folder", "LeftOut", "Quiet", "Reporter", "load_model", "with_weights"]
