"""Read tables, JSON and bag files at their limits and past them, under a cap on memory. It needs Linux."""

import io
import json
import multiprocessing
import re
import resource
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import openpyxl
from scipy.io import savemat

from milstudio import MilStudioError, read_bags
from milstudio.project import read_labels

CAP = 3 << 30  # of what is reserved, which is more than what is used
PHOTOS = [f"cam{number % 50}/IMG_{number:06}.JPG" for number in range(20_000)]


def lines(path: Path, header: str, row: Callable[[int], str], count: int) -> None:
    with path.open("w", encoding="cp1252") as file:
        file.write(f"{header}\n")
        file.writelines(f"{row(number)}\n" for number in range(count))


def survey(path: Path, count: int) -> None:
    """All but 20,000 rows are of other folders, whose files have the same names."""
    note = "x" * 190
    lines(
        path,
        "path,label,note",
        lambda n: f"{'photos' if n < 20_000 else n // 20_000}/{PHOTOS[n % 20_000]},Bär {n % 9},{note}",
        count,
    )


def package(path: Path) -> None:
    def when(number: int) -> str:
        return str(np.datetime64(number * 60, "s"))

    count, media = 1_000_000, "mediaID,deploymentID,timestamp,filePath"
    lines(path, media, lambda n: f"m{n},d,{when(n)},{PHOTOS[n] if n < 20_000 else n}", count)
    header = "observationID,deploymentID,eventStart,eventEnd,observationType,scientificName"
    lines(path.with_name("observations.csv"), header, lambda n: f"o{n},d,{when(n)},{when(n)},blank,", count)


def workbook(path: Path, rows: Iterable[str]) -> None:
    openpyxl.Workbook().save(empty := io.BytesIO())
    with zipfile.ZipFile(empty) as parts, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as book:
        for name in parts.namelist():
            with book.open(name, "w") as part:
                if not name.endswith("sheet1.xml"):
                    part.write(parts.read(name))
                    continue
                part.write(b'<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">')
                part.write(b"<sheetData>")
                part.writelines(row.encode() for row in rows)
                part.write(b"</sheetData></worksheet>")


def sheet_rows(count: int) -> Iterable[str]:
    cell = '<c t="inlineStr"><is><t>{}</t></is></c>'.format
    return (f"<row>{cell(PHOTOS[n % 20_000])}{cell('fox')}</row>" for n in range(count))


def matlab(path: Path, megabytes: int) -> None:
    data = np.empty((megabytes, 2), object)
    for bag in range(megabytes):
        data[bag] = np.full((1024, 128), 2.0), bag % 2
    savemat(path, {"data": data}, do_compression=True)


def detections(path: Path, count: int) -> None:
    box = {"category": "2", "conf": 0.9, "bbox": [0.1, 0.1, 0.2, 0.2]}
    images = [{"file": PHOTOS[n] if n < 20_000 else f"{n}.jpg", "detections": [box]} for n in range(count)]
    path.write_text(json.dumps({"detection_categories": {"2": "person"}, "images": images}))


def answers(path: Path) -> None:
    said = '"[{""task"":""T0"",""value"":[{""choice"":""FOX""}]}]"'
    about = '"{{""1"":{{""Filename"":""{}""}}}}"'.format
    lines(
        path,
        "annotations,subject_data,subject_ids",
        lambda n: f"{said},{about(PHOTOS[n % 20_000])},{n % 20_000}",
        1_099_000,
    )


FILES: dict[str, Callable[[Path], None]] = {
    "full.csv": lambda path: survey(path, 1_099_000),
    "too large.csv": lambda path: survey(path, 1_300_000),
    "too long.csv": lambda path: lines(path, "path,label", lambda _: "a,b", 5_000_000),
    "one wide row.csv": lambda path: lines(path, "path,label", lambda _: "ä," * 100_000_000, 1),
    "media.csv": package,
    "zooniverse.csv": answers,
    "full.json": lambda path: detections(path, 1_400_000),
    "too many.json": lambda path: detections(path, 1_600_000),
    "empty lists.json": lambda path: path.write_text("[" + "[]," * 7_900_000 + "[]]"),
    "too deep.json": lambda path: path.write_text("[" * 10_000_000),
    "full.xlsx": lambda path: workbook(path, sheet_rows(1 << 20)),
    "too large.xlsx": lambda path: workbook(path, sheet_rows(3_000_000)),
    "one wide row.xlsx": lambda path: workbook(path, ["<row>", *["<c/>" * 100_000] * 600, "</row>"]),
    "bags full.mat": lambda path: matlab(path, 500),
    "bags too large.mat": lambda path: matlab(path, 1500),
    "bags full.data": lambda path: lines(
        path, "", lambda n: f"M{n // 9},M{n},{'0.125,' * 166}{n // 9 % 2}.", 255_000
    ),
}


def write(path: Path) -> None:
    FILES[path.name](path)


def read(path: Path) -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP))
    started = time.process_time()
    try:
        if path.name.startswith("bags"):
            outcome = f"{len(read_bags(path)[0]):,} bags"
        else:
            outcome = read_labels(path, path.parent / "photos", PHOTOS).found.total()
    except (MilStudioError, MemoryError) as error:
        outcome = str(error).removeprefix(str(path)).strip(": ")[:90] or "out of memory"
    peak = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) >> 10
    print(f"{path.name:20} {peak:5} MB {time.process_time() - started:5.1f} s  {outcome}", flush=True)


def main() -> None:
    for name in sys.argv[1:] or FILES:
        with tempfile.TemporaryDirectory() as folder:
            for step in (write, read):
                process = multiprocessing.get_context("spawn").Process(
                    target=step, args=[Path(folder) / name]
                )
                process.start()
                process.join()


if __name__ == "__main__":
    main()
