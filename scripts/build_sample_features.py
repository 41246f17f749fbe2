"""Rebuild the deep features that ship with the demos' photos."""

import sys
import zipfile
from pathlib import Path

from milstudio.demo import DEMOS
from milstudio.features.backbones.weights import DINOV2
from milstudio.features.sets import FeatureSettings
from milstudio.files.atomic import atomic_file
from milstudio.parallel import limit_threads, parallel_map
from milstudio.project.listing import scan
from milstudio.store.cache import SAMPLE_FEATURES
from milstudio.store.photos import analysis_entries, read_file


def build(root: Path) -> None:
    settings = FeatureSettings("deep")
    if DINOV2.find() is None:
        DINOV2.download()
    limit_threads()
    with atomic_file(root / SAMPLE_FEATURES) as file, zipfile.ZipFile(file, "w") as archive:
        for found in parallel_map(lambda photo: read_file(root / photo.path, settings), scan(root).files):
            assert found.analysis is not None
            for name, data in analysis_entries(found.identity.digest, settings, found.analysis).items():
                archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)


if __name__ == "__main__":
    for name in sys.argv[1:] or ("samples", "scenes"):
        build(DEMOS[name].folder)
