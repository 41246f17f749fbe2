"""Draw saliency maps of unlabelled sample photos, after five labels a class, for the docs."""

import sys

import numpy as np
from PIL import Image, ImageOps

from benchmarks.common import photo_set
from milstudio.features.saliency import overlay
from milstudio.files.places import shipped
from milstudio.models.photo_model import PhotoModel

COLUMNS, TILE = 7, (216, 150)


def main(target: str = "docs/images/saliency.jpg") -> None:
    with photo_set(shipped("sample_images"), "deep") as photos:
        train, test = photos.split(5, 0)
        dataset = photos.dataset(train)
        model, known = PhotoModel(dataset), dataset.state.photos
        rows = []
        for class_id in model.class_ids:
            tiles = []
            for key in photos.ids[test[photos.classes[test] == class_id]][:COLUMNS].tolist():
                pixels = photos.store.picture(known[key], 640)
                values = model.maps(dataset.analysis(key)).draw(class_id, pixels.shape[1::-1])
                tiles.append(ImageOps.expand(ImageOps.pad(Image.fromarray(overlay(pixels, values)), TILE), 2))
            rows.append(np.hstack(tiles))
    Image.fromarray(np.vstack(rows)).save(target, quality=86)


if __name__ == "__main__":
    main(*sys.argv[1:])
