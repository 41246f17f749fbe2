"""The docs say what the code does."""

import doctest
import re
import shutil
from pathlib import Path

import pytest

import milstudio

ROOT = Path(__file__).parents[1]
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in (ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md")))
}
API = PAGES["docs/api.md"]
INTERNALS = "\n".join(text for page, text in PAGES.items() if page.startswith("docs/internals/"))


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """A scratch folder with the samples, in which any need for the weights is an error."""
    shutil.copytree(ROOT / "sample_images", tmp_path / "sample_images")
    monkeypatch.setenv("MILSTUDIO_WEIGHTS_DIR", str(tmp_path / "no weights"))
    monkeypatch.setenv("MILSTUDIO_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    return tmp_path


def prose(page):
    return re.sub(r"```.*?```", "", PAGES[page], flags=re.DOTALL)


def links(page):
    """The file and the anchor of each relative link."""
    for link in re.findall(r"\]\(([^)]+)\)", prose(page)):
        if "://" not in link:
            path, _, anchor = link.partition("#")
            yield ((ROOT / page).parent / path).resolve() if path else ROOT / page, anchor


def anchors(path):
    """As GitHub makes them of the headings."""
    headings = re.findall(r"^#+ (.+)", prose(path.relative_to(ROOT).as_posix()), flags=re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_library_guide_runs_as_it_stands(checkout, capsys):
    exec("".join(re.findall(r"```python\n(.*?)```", PAGES["docs/guides/library.md"], flags=re.DOTALL)), {})
    assert capsys.readouterr().out.startswith("bird/chicken.jpg bird ")
    assert milstudio.load_model(checkout / "model.mil").features == "deep"


@pytest.mark.usefixtures("checkout")
@pytest.mark.parametrize("page", ["docs/api.md", "docs/witnessmil.md"])
def test_the_api_examples_give_what_they_show(page):
    examples = doctest.DocTestParser().get_doctest(PAGES[page].replace("```", ""), {}, page, page, 0)
    failed, attempted = doctest.DocTestRunner(verbose=False).run(examples)
    assert failed == 0 < attempted


def test_every_public_name_and_setting_is_documented():
    learners = (milstudio.HSRMIL(), milstudio.ConMIL(), milstudio.WitnessMIL(), milstudio.GraphSVM())
    names = {*milstudio.__all__, *(name for learner in learners for name in learner.get_params())}
    assert {name for name in names if f"`{name}`" not in API} == set()


@pytest.mark.parametrize("page", PAGES)
def test_every_relative_link_and_anchor_resolves(page):
    broken = [
        (path, anchor)
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert broken == []


def test_the_readme_links_to_every_page():
    assert {ROOT / page for page in PAGES} - {path for path, _ in links("README.md")} == {ROOT / "README.md"}


def test_every_file_that_the_internals_name_exists():
    paths = re.findall(r"`(\w+/[\w/]+\.pyi?)`", INTERNALS)
    assert paths
    assert [p for p in paths if not ((ROOT / "milstudio" / p).exists() or (ROOT / p).exists())] == []


def test_every_function_that_the_internals_name_exists():
    places = re.findall(r"`([\w/]+\.py)`: `(\w+)`", INTERNALS)
    assert places
    for path, name in places:
        assert f"def {name}(" in (ROOT / "milstudio" / path).read_text(encoding="utf-8")
