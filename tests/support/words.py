"""Stand-ins for SigLIP's towers. They answer with what the real ones made of the samples and of a few texts.

`python -m tests.support.words` writes those answers anew, and needs the weights.
"""

import functools
import zlib
from collections import Counter
from pathlib import Path

import numpy as np
from PIL import Image

from milstudio.arrays import unit_length
from milstudio.errors import NotDownloadedError
from milstudio.features import WORDS
from milstudio.features.backbones import table
from milstudio.files.places import shipped
from milstudio.media import read_photo

ANSWERS = Path(__file__).parents[1] / "fixtures" / "sample-embeddings.npz"
NAMES = ["bird", "fish", "mammal", "monument", "tool", "windmill"]
TEXTS = [
    *(f"a photo of a {name}." for name in (*NAMES, "insect", "piano", "007", "Reh", "type B", "hammer")),
    "a photo of a tower with sails.",
    "underwater",
]


class Towers:
    """`used` counts the embeddings of each tower. One that is `gone` has no weights."""

    def __init__(self, monkeypatch):
        self.used, self.gone = Counter(), set()
        real = table.load_once
        loaders = {WORDS.build: self._loader("image", _photo), table.TEXTS.build: self._loader("text", _text)}

        def load_once(kind, folder, *weights):
            return loaders[kind](weights[0], folder) if kind in loaders else real(kind, folder, *weights)

        monkeypatch.setattr(table, "load_once", load_once)

    def _loader(self, kind, answer):
        def tower(given):
            self.used[kind] += 1
            return answer(given)

        def load(weights, _folder):
            if kind in self.gone:
                raise NotDownloadedError("it is not downloaded", weights.repository)
            return tower

        return load


@functools.cache
def answers():
    with np.load(ANSWERS) as saved:
        return dict(saved)


def _sketch(pixels):
    return np.asarray(Image.fromarray(pixels).resize((4, 4), Image.Resampling.BOX), float).ravel()


def _photo(pixels):
    nearest = np.square(answers()["sketches"] - _sketch(pixels)).sum(axis=1).argmin()
    return unit_length(answers()["photos"][nearest].astype(np.float32))


def _text(text):
    """Any other text means nothing."""
    known = dict(zip(TEXTS, answers()["texts"].astype(np.float32), strict=True))
    noise = np.random.default_rng(zlib.crc32(text.encode())).normal(size=WORDS.width)
    return unit_length(known.get(text, unit_length(known["a photo of a 007."]) + 0.2 * unit_length(noise)))


def real_answers(step=1):
    def codes(rows):
        return np.round(127 * np.array(rows) / np.abs(rows).max(axis=1, keepdims=True)).astype(np.int8)

    pictures = [read_photo(path, WORDS.side) for path in sorted(shipped("sample_images").glob("*/*"))[::step]]
    return {
        "sketches": np.array([_sketch(pixels) for pixels in pictures], np.uint8),
        "photos": codes([WORDS.load()(pixels) for pixels in pictures]),
        "texts": codes([table.TEXTS.load()(text) for text in TEXTS[::step]]),
    }


if __name__ == "__main__":
    np.savez_compressed(ANSWERS, **real_answers())
