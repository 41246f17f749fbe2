import html.parser

from milstudio import Collection
from tests.support.commands import run
from tests.support.photos import collection, save, scene

NAME = '<script>alert("x")</script> & $title'


class Page(html.parser.HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.sources, self.text = set(), [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_a_report_loads_nothing_and_keeps_text_as_text(tmp_path):
    root = collection(tmp_path / "photos", ("red", "blue"), 6)
    save(root / "night's & day.jpg", scene("red", 9), captured="2024:05:06 22:10:00")
    labels = {f"{kind}/{n}.jpg": name for kind, name in (("red", NAME), ("blue", "blue")) for n in range(4)}
    Collection(root, labels | {"night's & day.jpg": NAME}, "classic").export(report=tmp_path / "a.html")
    page = Page(tmp_path / "a.html")
    assert "script" not in page.tags
    assert len(page.sources) >= 9
    assert all(source.startswith("data:image/jpeg") for source in page.sources)
    for words in (
        NAME,
        "night's & day.jpg",
        "A person labelled 9",
        "95% interval",
        "4 unlabelled photos",
        "Activity by hour",
    ):
        assert words in page.text
    assert "by site" not in page.text


def test_a_report_has_a_table_by_site_and_needs_no_test(tmp_path):
    for site in ("north", "south"):
        collection(tmp_path / "photos" / site, ("red", "blue"), 1, seed=len(site) + ord(site[0]))
    (tmp_path / "t.csv").write_text("path,label\nnorth/red/0.jpg,red\nnorth/blue/0.jpg,blue\n")
    options = "--labels", tmp_path / "t.csv", "--site-level", 1, "--features", "classic"
    run("export", tmp_path / "photos", *options, "--report", tmp_path / "a.html")
    text = Page(tmp_path / "a.html").text
    assert "too few labels" in text
    assert "north11" in text.partition("Photos by site")[2]
