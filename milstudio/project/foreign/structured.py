"""Recognise another tool's file by its content, and read it, or refuse it and say what it is."""

import re
from pathlib import Path

from milstudio.errors import InputError, system_reason
from milstudio.project.foreign.folder_files import read_folder
from milstudio.project.foreign.json_file import read_json
from milstudio.project.foreign.listed import Listed

_HEAD_BYTES = 4096
_JSON = re.compile(rb'\{\s*["}]|\[\s*[\[\]{"]')
#: A file of a VOC or YOLO dataset, or a sidecar. Each stands for its folder.
_OF_A_FOLDER = re.compile(
    rb"(?s)(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)?<(annotation[\s>]|\?xpacket|x:xmpmeta)"
    rb"|\d+( +[01]?\.\d+| +[01]\b){4}"
)
_REFUSED = {
    rb"(?s)<\?xml.{0,200}<annotations>|<annotations>": "CVAT's XML; export it as COCO or Pascal VOC",
    rb"(?i)<(\?xml|!doctype|html|table)": "XML or a web page, and no Pascal VOC file; save it as CSV",
    rb"SQLite format 3": "an SQLite database, as Timelapse and digiKam keep; export a CSV file from it",
    rb"PAR1": "a Parquet file; save it as CSV",
    rb"ARROW1": "an Arrow or Feather file; save it as CSV",
    rb"%PDF-": "a PDF file",
    rb"\x1f\x8b": "compressed with gzip; unpack it",
    rb"\x89PNG|\xd8\xff": "a picture",
}


def read_structured(path: Path, encoding: str | None) -> Listed | None:
    """Read a JSON file, or a folder with a file for each photo. Return None if `path` may be a table.

    One file of such a folder stands for the whole folder. Known formats that cannot be read raise
    `InputError`.
    """
    if path.is_dir():
        return read_folder(path, encoding)
    try:
        with path.open("rb") as file:  # without what UTF-16 and byte order marks add
            head = file.read(_HEAD_BYTES).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff \t\r\n")
    except OSError as error:
        raise InputError(f"cannot read {path}: {system_reason(error)}") from error
    if _JSON.match(head) or path.suffix.lower() == ".json":
        return read_json(path, encoding)
    if (
        _OF_A_FOLDER.match(head)
        or path.suffix.lower() in (".yaml", ".yml", ".names")
        or path.name == "classes.txt"
    ):
        return read_folder(path.parent, encoding)
    if kind := next((kind for start, kind in _REFUSED.items() if re.match(start, head)), None):
        raise InputError(f"{path.name} cannot be imported: it is {kind}")
    return None
