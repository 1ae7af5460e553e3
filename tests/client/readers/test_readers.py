"""Files as people save them read like clean ones, or get a message with the cause and the line."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from fedtsc_client import DataError, read_dataset, read_file

NAN = np.nan
WIDE = "t0,t1,t2,label\n1.5,-2,3,ok\n4,,6.25,NA\n7,8,9,ok\n"
WIDE_X, WIDE_Y = [[[1.5, -2, 3]], [[4, NAN, 6.25]], [[7, 8, 9]]], ["ok", "NA", "ok"]
LONG = "id,time,temp,flow,label\na,0,1,10,7\na,1,2,20,7\nb,0,3,30,8\nb,1,4,40,8\n"
LONG_X = [[[10, 20], [1, 2]], [[30, 40], [3, 4]]]


@pytest.fixture
def read(tmp_path):
    def read(text, name="data.csv", **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_dataset(tmp_path / name, **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        WIDE,
        WIDE.replace(",", ";").replace(".", ","),
        WIDE.replace("1.5", '"1,5"').replace("6.25", '"6,25"'),
        "\ufeff" + WIDE.replace("\n", "\r\n"),
        "Pump 7 export, 2024,,\n\n" + WIDE,
        WIDE.replace("ok\n4", "ok\n,,,\n\n  \n4") + ",,,\n",
        WIDE.replace(",", "\t").replace("-", "−"),
        WIDE.replace(",", " , ").replace("\n", ",\n"),
        " Label ,t2,t0,t1\nok,3,1.5,-2\nNA,6.25,4,n/a\n OK,9,7,8\n".replace(" OK", "ok "),
        ",id,0,1,2,Class\n0,a,1.5,-2,3,ok\n1,b,4,?,6.25,NA\n2,c,7,8,9,ok\n",
        WIDE.replace("t0,t1,t2", "400.5,401,401.5"),
        WIDE.split("\n", 1)[1],
        "ok,1.5,-2,3\nNA,4,NaN,6.25\nok,7,8,9\n",
    ],
)
def test_one_series_a_row(read, text):
    X, y = read(text)
    assert_array_equal(X, WIDE_X)
    assert y.tolist() == WIDE_Y


@pytest.mark.parametrize(
    "text",
    [
        LONG,
        "Label;Flow;Timestamp;Temp;Series ID;note\n7;20;2024-01-02;2,0;a;x\n8;30;2024-01-01;3;b;x\n"
        "7;10;2024-01-01;1;a;\n8,0;40;2024-01-02;4;b;y\n",
        LONG.replace(",0,", ",31/01/2024,").replace("a,1,", "a,01/02/2024,").replace("b,1,", "b,01/02/2024,"),
        "flow_0,flow_1,temp_1,temp_0,y\n10,20,2,1,7\n30,40,4,3,8\n",
    ],
)
def test_named_channels_in_any_order(read, tmp_path, text):
    X, y = read(text)
    assert_array_equal(X, LONG_X)
    assert y.tolist() == [7, 8]
    assert [name.lower() for name in read_file(tmp_path / "data.csv").channels] == ["flow", "temp"]


def test_excel_parquet_and_npz(tmp_path):
    frame = pd.DataFrame({"id": list("aabb"), "time": pd.to_datetime(["2024-01-01", "2024-01-02"] * 2)})
    frame = frame.assign(temp=[1, 2, 3, 4], flow=[10, 20, 30, 40], label=[7, 7, 8, 8])
    with pd.ExcelWriter(tmp_path / "data.xlsx") as book:
        pd.DataFrame(["Exported by the plant"]).to_excel(
            book, sheet_name="Read me", header=False, index=False
        )
        frame.to_excel(book, startrow=2)
    frame.set_index(["id", "time"]).to_parquet(tmp_path / "data.parquet")
    np.savez(tmp_path / "data.npz", X=LONG_X, y=[7, 8])
    for suffix in ("xlsx", "parquet", "npz"):
        X, y = read_dataset(tmp_path / f"data.{suffix}")
        assert (X.tolist(), y.tolist()) == (LONG_X, [7, 8])


@pytest.mark.parametrize(
    ("name", "text", "labels"),
    [
        ("a.tsv", "1\t5\tNaN\t7\n2\t8\t9\tNaN\n", [1, 2]),
        ("a.txt", "  1.0e+00  5.0  nan  7\n  2.0e+00  8  9\n", [1, 2]),
        ("a_TRAIN", "1,5,?,7\n2,8,9\n", [1, 2]),
        ("a.ts", "# note\n@classLabel true A a\n@data\n5,?,7:A\n8,9:a\n", ["A", "a"]),
        (
            "a.ts",
            "@timeStamps True\n@classLabel true 1 2\n@data\n"
            "(0:00,5),(0:01,?),(0:02,7):1\n(0:00,8),(0:01,9):2\n",
            [1, 2],
        ),
        (
            "a.arff",
            "% note\n"
            + "@attribute a numeric\n" * 3
            + "@attribute c {A,'b c'}\n@DATA\n5,?,7,A\n8,9,?,'b c'\n",
            ["A", "b c"],
        ),
    ],
)
def test_the_archives_formats_with_gaps_and_unequal_lengths(read, name, text, labels):
    (first, second), y = read(text, name)
    assert_array_equal(first, [[5, NAN, 7]])
    assert_array_equal(second, [[8, 9]])
    assert y.tolist() == labels


def test_multivariate_arff(read):
    header = (
        "@attribute r relational\n" + "@attribute a numeric\n" * 2 + "@end r\n@attribute c {7,8}\n@data\n"
    )
    assert read(header + "'10,20\\n1,2',7\n'30,40\\n3,4',8\n", "a.arff")[0].tolist() == LONG_X


def test_a_recording_is_cut_into_windows_that_never_span_a_change_of_label(read):
    text = "timestamp,x,y,label\n" + "".join(
        f"{t},{t},{-t},{'run' if 7 <= t < 12 else 'sit'}\n" for t in range(15)
    )
    X, y = read(text, window=4, step=2, channels=["y", "x"])
    assert X[:, 1].tolist() == [[0, 1, 2, 3], [2, 3, 4, 5], [7, 8, 9, 10]]
    assert y.tolist() == ["sit", "sit", "run"]
    with pytest.raises(DataError, match="never lasts 100 samples; give a window"):
        read(text)


def test_labels_typed_in_several_ways_are_one_class(read):
    assert read("a0,a1,label\n1,2,fault \n1,3,Fault\n1,4,Fault\n1,5,ok\n")[1].tolist() == ["Fault"] * 3 + [
        "ok"
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (WIDE.replace("7,", "#DIV/0!,"), "line 4, column 't0': '#DIV/0!' is not a plain number"),
        ("1,about 2,3.5,4.5\n2,2.5,3,4.5\n", "line 1, column 2: 'about 2'"),
        (
            WIDE.replace(",", ";").replace("1.5", "1,5"),
            "line 3, column 't2': '6.25' is not a plain number with ','",
        ),
        ("t0;t1;label\n1,234;5;a\n2;6;b\n", "line 2: the comma in '1,234' may mark decimals or thousands"),
        (WIDE.replace("NA", ""), "line 3 has no label"),
        (WIDE.replace("8,9,ok", "8"), "line 4 has fewer cells"),
        (WIDE.replace("8,9,ok", "8,9,ok,1"), "line 4 has more cells"),
        (WIDE.replace("7,8,9", ",,"), "line 4 has no values"),
        (WIDE.replace("t1", "t0"), "two columns are named 't0'"),
        (WIDE.replace("label", "kind"), "no column is named label or class"),
        (WIDE.replace("t2", "class"), "may mean the same"),
        ("1,5,2\n2,6,1\n", "the label may be the first or the last column"),
        ("t0,t1,target\n1,2,0.1\n1,3,0.25\n1,4,0.7\n", "regression"),
        (LONG.replace("2,20,7", "2,20,8"), "line 3 changes its series' label"),
        (LONG.replace("a,1,", "a,0,"), "line 3 repeats an id and a time"),
        (LONG.replace("b,0,", ",0,"), "line 4 has no id"),
        (
            LONG.replace(",0,", ",01/02/2024,")
            .replace("a,1,", "a,02/01/2024,")
            .replace("b,1,", "b,02/01/2024,"),
            "line 2: '01/02/2024' may be day first",
        ),
        (LONG.replace("0,7", "0 l,7").replace("0,8", "0 l,8"), "line 2, column 'flow': '10 l'"),
        ("id,ch1,ch2,label\na,1,2,x\na,3,4,x\n", "ids repeat, but no column is named time"),
        ("time,ch1,ch2,label\n0,1,2,x\n1,3,4,x\n", "say which layout"),
        (WIDE.encode() + b"\x81\x8d", "not UTF-8"),
        ("", "no numbers"),
    ],
)
def test_ambiguous_and_broken_files_get_the_cause_and_the_line(read, text, message):
    with pytest.raises(DataError, match=rf"data\.csv: .*{message}"):
        read(text)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("Covid.ts", "@targetlabel true\n@data\n1,2:0.5\n", "regression"),
        (
            "a.ts",
            "@classLabel true 1\n@data\n1,2:3,4:1\n1,2:1\n",
            "line 4: a channel or the label is missing",
        ),
        (
            "a.arff",
            "@attribute a numeric\n@attribute b numeric\n@attribute c {1}\n@data\n1,2,3,1\n",
            "line 5: expected 2 values",
        ),
        ("a.npz", "text", "not an .npz file"),
        ("a.xlsx", "text", "not a zip file"),
        ("a.parquet", "text", "Parquet"),
    ],
)
def test_other_formats_are_refused_by_name(read, name, text, message):
    with pytest.raises(DataError, match=f"{name}: .*{message}"):
        read(text, name)


def test_a_bad_cell_far_down_a_large_file_is_found(read):
    with pytest.raises(DataError, match="line 400002, column 't0': 'oops'"):
        read("t0;t1;label\n" + "1,5;2;a\n" * 400_000 + "oops;2;a\n")


def test_options_settle_what_the_file_leaves_open(read):
    assert read("1,5,2\n2,6,1\n", label="last")[1].tolist() == [2, 1]
    assert read(WIDE.replace("label", "kind"), label="Kind")[1].tolist() == WIDE_Y
    assert read("id,ch1,ch2,label\na,1,2,x\na,3,4,x\n", layout="long")[0].tolist() == [[[1, 3], [2, 4]]]


@pytest.mark.parametrize(
    ("option", "message"), [({"window": 4}, "window=4 cannot apply"), ({"channels": ["a"]}, "cannot pick")]
)
def test_an_option_that_cannot_cut_finished_series_is_refused(tmp_path, option, message):
    np.savez(file := tmp_path / "series.npz", X=np.ones((3, 2, 8)), y=[0, 1, 0])
    with pytest.raises(DataError, match=message):
        read_dataset(file, **option)
    assert read_dataset(file, window=8)[0].shape == (3, 2, 8)
