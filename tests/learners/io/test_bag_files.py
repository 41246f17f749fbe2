import contextlib
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from milstudio import MilStudioError, read_bags
from milstudio.errors import InputError

BAGS = [[[1.5, -2.25], [0.5, 3.0]], [[1200.75, 0.125]]]
PLAIN = "1,a,1.5,-2.25\n1,a,0.5,3\n0,b,1200.75,0.125\n"
HEADED = "label,bag,x,z\n" + PLAIN
ARFF_HEADER = """% a comment
@relation toy
@attribute id string
@attribute bag relational
  @attribute x numeric
  @attribute 'z value' REAL
@end bag
@attribute class {0,1}
@data
"""
ARFF = ARFF_HEADER + "a,\"1.5,-2.25\\n0.5,3\",1\n'b, too','1200.75,0.125',0\n"
NPZ = {
    "X": np.array([[1.5, -2.25], [1200.75, 0.125], [0.5, 3]]),
    "bag": np.array([0, 1, 0]),
    "y": np.array([1, 0]),
}


@st.composite
def labelled_bags(draw):
    shapes = st.tuples(st.integers(1, 3), st.just(draw(st.integers(1, 4))))
    bags = draw(st.lists(arrays(float, shapes, elements=st.floats(-1e12, 1e12)), min_size=1, max_size=5))
    labels = draw(st.sampled_from([st.integers(-3, 3), st.sampled_from(["fox", "Bär", "x-1"])]))
    return [bag.tolist() for bag in bags], [draw(labels) for _ in bags]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bags")

    def read(content, suffix="csv"):
        path = folder / f"bags.{suffix}"
        if isinstance(content, dict):
            np.savez(path, **content)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        bags, y = read_bags(str(path))
        return [bag.tolist() for bag in bags], y.tolist()

    return read


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        HEADED,
        PLAIN.replace(",", "\t"),
        PLAIN.replace(",", "  "),
        HEADED.replace(",", ";").replace(".", ","),
        '1,a,"1,5","-2,25"\n1,a,"0,5",3\n0,b,"1200,75","0,125"\n',
        HEADED.replace("\n", "\r\n").encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        "Musk, version 1\n\n" + HEADED,
        "Musk,,,\n" + PLAIN + ",,,\n# the end\n",
        "0,1,2,3\n" + PLAIN,
        "1.0,a,1.5,\N{MINUS SIGN}2.25\n0.0,b,1200.75,1.25e-1\n1.0,a,.5,3\n",
        ",x,Bag ID,Instance,z,Class,Notes\n0,1.5,a,i,-2.25,1,ok\n1,0.5,a,j,3,1,\n2,1200.75,b,k,0.125,0,ok\n",
    ],
)
def test_every_way_to_save_a_table_gives_the_same_bags(read, text):
    assert read(text) == (BAGS, [1, 0])


@pytest.mark.parametrize(
    "text", [ARFF, ARFF.upper().replace("\\N", "\\n"), ARFF.replace("\n", "\r\n\r\n").encode("utf-8-sig")]
)
def test_relational_arff_is_read(read, text):
    assert read(text, "ARFF") == (BAGS, [1, 0])


def test_a_nominal_feature_becomes_a_column_for_each_value(read):
    assert read(ARFF_HEADER.replace("REAL", "{c, h, o}") + 'a,"1,h\\n2,o",1', "arff")[0] == [
        [[1, 0, 1, 0], [2, 0, 0, 1]]
    ]


@pytest.mark.parametrize(
    ("y", "expected"), [([1, 0], "[1, 0]"), ([1.0, -1.0], "[1, -1]"), ([b"a", b"b"], "['a', 'b']")]
)
def test_npz_is_read_in_any_row_order(read, y, expected):
    bags, labels = read(NPZ | {"y": np.array(y)}, "npz")
    assert (bags, str(labels)) == (BAGS, expected)


def test_an_accent_is_the_same_however_it_is_encoded(read):
    assert read("Bär,é,1\n" + unicodedata.normalize("NFD", "Bär,é,2\n")) == ([[[1], [2]]], ["Bär"])


@given(
    labelled_bags(),
    st.sampled_from([",.", ";,", ";.", "\t,", "\t.", "|.", " ."]),
    st.booleans(),
    st.booleans(),
)
def test_any_bags_survive_a_table(read, given_bags, marks, header, title):
    (bags, y), (separator, point) = given_bags, marks
    rows = [["label", "bag", *(f"f{i}" for i in range(len(bags[0][0])))]] if header else []
    for place, (bag, label) in enumerate(zip(bags, y, strict=True)):
        rows += [[str(label), str(place), *(repr(v).replace(".", point) for v in row)] for row in bag]
    assert read("Bags\n" * title + "\n".join(separator.join(row) for row in rows)) == (bags, y)


@given(labelled_bags())
def test_any_bags_survive_arff_and_npz(read, given_bags):
    bags, y = given_bags
    text = "@attribute id numeric\n@attribute bag relational\n" + "@attribute f real\n" * len(bags[0][0])
    text += "@end bag\n@attribute class string\n@data\n"
    for bag, label in zip(bags, y, strict=True):
        rows = "\\n".join(",".join(map(repr, row)) for row in bag)
        text += f'0,"{rows}",{label}\n'
    owners = np.repeat(np.arange(len(bags)), [len(bag) for bag in bags])
    assert read(text, "arff") == read({"X": np.vstack(bags), "bag": owners, "y": y}, "npz") == (bags, y)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PLAIN + "0,a,1,2", "line 4: bag a has the label '0', but '1' on line 1"),
        (HEADED + "0,b,1", "line 5: 3 values, expected 4"),
        (PLAIN + "0,b,1,2,3", "line 4: 5 values, expected 4"),
        ("1,a\n" + PLAIN, "line 1: 2 values, expected 4"),
        ("1,7,,\n" + PLAIN, "line 1, column 3: the value is missing"),
        ("1,a,NaN,NaN\n" + PLAIN, "line 1, column 3: 'NaN' is not a finite number"),
        (PLAIN + "0,b,1,1e999", "line 4, column 4: '1e999' is not a finite number"),
        (PLAIN + '0,b,"1,200",2', r"line 4: .*'1.5' on line 1.*'1,200' on line 4"),
        (PLAIN + ",b,1,2", "line 4: the label is missing"),
        (PLAIN + "2,Total,1,2", "line 4: 'Total' looks like a row of sums"),
        (PLAIN + "0,,1,2", "line 4: the bag is missing"),
        ("name,kind,x,z\n" + PLAIN, "line 1: expected a header with columns 'bag' and 'label'"),
        ("bag,label\na,1", "line 1: there is no column of features"),
        ("bag,label,x\n", "holds no bags"),
        ("", "holds no bags"),
    ],
)
def test_a_fault_in_a_table_is_located(read, text, message):
    with pytest.raises(InputError, match=rf"bags\.csv.*{message}"):
        read(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ARFF + 'c,"",1', "line 12: the bag is empty"),
        (ARFF + 'c,"1,2\\n3",1', "line 12, instance 2: 1 features, expected 2"),
        (ARFF + 'c,"1,?",1', "line 12, instance 1, column 2"),
        (ARFF + 'c,"1,2",?', "line 12: the label is missing"),
        (ARFF + 'c,"1,2"', "line 12: 2 values, expected 3"),
        (ARFF + 'c,"1,2,1', "line 12: a quote is not closed"),
        (ARFF.replace("REAL", "date"), "line 6: a feature must be numeric or nominal"),
        (ARFF.replace("REAL", "{a,b}"), "line 10, instance 1, column 2: '-2.25' is not one of"),
        ("@attribute x real\n@attribute class {0,1}\n@data\n1,0", "line 3: expected a relational attribute"),
        (PLAIN, "no @data line"),
    ],
)
def test_a_fault_in_arff_is_located(read, text, message):
    with pytest.raises(InputError, match=rf"bags\.arff.*{message}"):
        read(text, "arff")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"X": NPZ["X"]}, "no array 'bag'"),
        (NPZ | {"X": [1, 2, 3]}, "X must be numbers of shape"),
        (NPZ | {"X": [[1, 2], [3, np.nan], [5, 6]]}, r"row 1, column 1 \(bag 1\)"),
        (NPZ | {"bag": [0, 1]}, "bag must hold 3 indices"),
        (NPZ | {"bag": [1, 2, 1]}, "row 1 is in bag 2"),
        (NPZ | {"y": [1, 0, 1]}, "bag 2 is empty"),
        (NPZ | {"y": [1, np.nan]}, "the label of bag 1 is nan"),
        (NPZ | {"y": [1j, 2j]}, "integers or strings"),
        (NPZ | {"y": np.array([{}, {}])}, "pickled"),
        (PLAIN, "not a bag file"),
    ],
)
def test_a_fault_in_npz_is_located(read, content, message):
    with pytest.raises(InputError, match=rf"bags\.npz.*{message}"):
        read(content, "npz")


@pytest.mark.parametrize("name", ["gone.csv", "gone.arff", "gone.npz", ""])
def test_a_missing_file_or_a_folder_is_named(tmp_path, name):
    with pytest.raises(InputError, match="cannot read"):
        read_bags(tmp_path / name)


@given(
    st.sampled_from([(HEADED, "csv"), (PLAIN, "csv"), (ARFF, "arff")]),
    st.integers(0, 250),
    st.integers(0, 9),
    st.text("\"',;\n\\{}@%1e.", max_size=4),
)
def test_damaged_text_gives_usable_bags_or_a_message(read, original, place, cut, noise):
    text, suffix = original
    place %= len(text)
    with contextlib.suppress(MilStudioError):
        bags, y = read(text[:place] + noise + text[place + cut :], suffix)
        assert len(bags) == len(y)
        assert np.isfinite(np.vstack(bags)).all()
