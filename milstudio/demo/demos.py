"""The photos that ship with the app, and the labels that their demos start with."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from milstudio.files import shipped
from milstudio.project import Change, Origin, State, edits, import_objects, read_objects

TRAY_SIZE = 560, 420  # pixels of each picture in the demo of counting seeds


@dataclass(frozen=True)
class Demo:
    """A demo that ships with the app: its folder of photos, its first labels, and what its tour shows."""

    name: str  # for `--demo`
    title: str
    about: str
    source: str  # its folder, with a subfolder for each class; empty for a demo without photos
    seeds: Mapping[str, str]  # by class, the space-separated file stems of its first labelled photos
    opens: str  # the path of the photo that is open at the start
    left_to_add: str = ""  # a class that has no label yet, for the tour
    first_of_new: str = ""  # the path of the photo of that class that the tour shows
    objects: str = ""  # a table in its folder, with the objects of the photos that start as checked

    @property
    def folder(self) -> Path:
        return shipped(self.source)

    def labels(self, state: State) -> Change:
        """Return the change that gives a fresh project the demo's first labels, or its first objects."""
        if self.objects:
            file = read_objects(self.folder / self.objects, state, self.folder, lambda _: TRAY_SIZE, "utf-8")
            return import_objects(state, file)
        ids = {photo.path: photo.id for photo in state.own_photos()}
        paths = {f"{name}/{stem}.jpg": name for name, stems in self.seeds.items() for stem in stems.split()}
        names = {ids[path]: (name,) for path, name in paths.items() if path in ids}
        return edits.label_by_name(state, names, Origin.FOLDER, "demo labels")


# Each class's first five in the order "Label next", and the gosling, which those take for a mammal.
SAMPLES = Demo(
    "samples",
    "Sample photos",
    "Five or six labels a class sort these sample photos.",
    "sample_images",
    {
        "bird": "duck gosling heron kingfisher owl penguin",
        "fish": "fish14 fish19 fish2 fish3 fish9",
        "mammal": "lemur macaque nubian_ibex red_panda sheep",
        "monument": "IndiaGate colosseum parthenon statueOfLiberty tajMahal",
        "tool": "hammer1 hammer8 plier1 scissors4 wrench1",
    },
    opens="bird/chicken.jpg",
    left_to_add="windmill",
    first_of_new="windmill/windmill9.jpg",
)
SCENES = Demo(
    "scenes",
    "Small objects",
    "These scenes are composed from the sample photos, and one small thing in each decides.",
    "sample_scenes",
    dict.fromkeys(("fish", "tool"), "1 2 3 4 5"),
    opens="fish/6.jpg",
    left_to_add="mammal",
    first_of_new="mammal/1.jpg",
)
SEEDS = Demo(
    "seeds",
    "Seeds to count",
    "Two of these drawn trays are checked, and the app counts the beans and peas of the others.",
    "sample_seeds",
    {},
    opens="tray3.jpg",
    objects="objects.csv",
)
CAMERA = Demo(
    "camera",
    "Camera lecture",
    "Start with no photos and no classes, and teach what you show to the camera.",
    "",
    {},
    opens="",
)
DEMOS = {demo.name: demo for demo in (SAMPLES, SCENES, SEEDS, CAMERA)}
