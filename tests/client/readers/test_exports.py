"""Exports as loggers, historians and spreadsheets write them: the right values, or the option to pass."""

import gzip
import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from openpyxl import Workbook

from fedtsc_client import DataError, read_dataset, read_events, read_file

FLOW = [1.5, 2.5, 0.5, 4.5]


@pytest.fixture
def read(tmp_path):
    def read(text, name="data.csv", **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_file(tmp_path / name, **options)

    return read


def csv(**columns):
    return pd.DataFrame(columns).to_csv(index=False)


@pytest.mark.parametrize(
    ("stamps", "rate"),
    [
        (["2024-02-29T23:59:58Z", "2024-02-29T23:59:59Z", "2024-03-01T00:00:00Z", "2024-03-01T00:00:01Z"], 1),
        (["31.03.25 23:59:58", "31.03.25 23:59:59", "01.04.25 00:00:00", "01.04.25 00:00:01"], 1),
        (
            [
                "3/4/2025 11:59:59 PM",
                "3/4/2025 11:59:59.5 PM",
                "3/5/2025 12:00:00 AM",
                "3/5/2025 12:00:00.5 AM",
            ],
            2,
        ),
        (["7 May 2025 9:58", "7 May 2025 9:59", "7 May 2025 10:00", "7 May 2025 10:01"], 1 / 60),
        (
            ["2025-11-02 01:58 EDT", "2025-11-02 01:59 EDT", "2025-11-02 01:00 EST", "2025-11-02 01:01 EST"],
            1 / 60,
        ),
        (
            [
                "2025-03-30 01:58+01:00",
                "2025-03-30 01:59+01:00",
                "2025-03-30 03:00+02:00",
                "2025-03-30 03:01+02:00",
            ],
            1 / 60,
        ),
        (
            [
                "2025-01-01 00:00:00,8",
                "2025-01-01 00:00:00,9",
                "2025-01-01 00:00:01,0",
                "2025-01-01 00:00:01,1",
            ],
            10,
        ),
        (["0 days 23:59:58", "0 days 23:59:59", "1 days 00:00:00", "1 days 00:00:01"], 1),
        (["59:59.0", "59:59.5", "60:00.0", "60:00.5"], 2),
        (1_700_000_000_000 + 20 * np.arange(4), 50),
        (np.arange(4), None),
    ],
)
@pytest.mark.parametrize("direction", [1, -1], ids=["oldest first", "newest first"])
def test_stamps_give_the_order_and_the_rate(read, stamps, rate, direction):
    found = read(csv(timestamp=stamps[::direction], flow=FLOW[::direction], label="ok"), window=4)
    assert found.X.tolist() == [[FLOW]] and found.rate == (rate and pytest.approx(rate, rel=1e-3))
    assert (found.places.starts[0], found.places.ends[0]) == (str(stamps[0]), str(stamps[-1]))


def test_a_date_and_a_time_of_day_are_one_stamp(read):
    days, hours = ["30/06/2025"] * 2 + ["01/07/2025"] * 2, ["22:00", "23:00", "00:00", "01:00"]
    assert read(csv(Time=hours, Date=days, flow=FLOW, label="ok"), window=4).X.tolist() == [[FLOW]]
    stated = read(
        csv(a=[20250630] * 2 + [20250701] * 2, b=hours, flow=FLOW, label=1),
        window=4,
        time=["a", "b"],
        time_format="%Y%m%d %H:%M",
    )
    assert stated.X.tolist() == [[FLOW]] and stated.rate == pytest.approx(1 / 3600, rel=1e-3)


WOVEN = {
    "time": np.repeat(range(4), 2),
    "flow": np.column_stack([FLOW, np.add(FLOW, 10)]).ravel(),
    "label": "ok",
}
APART = [[FLOW], [list(np.add(FLOW, 10))]]


@pytest.mark.parametrize("name", ["patient_id", "Subject", "Device Name", "serialID", "unit"])
def test_woven_rows_are_parted_by_their_ids(read, name):
    found = read(csv(**{name: ["1.1", "1.10"] * 4}, **WOVEN))
    assert found.X.tolist() == APART and found.places.ids.tolist() == ["1.1", "1.10"]


@pytest.mark.parametrize(
    ("text", "message", "options", "X"),
    [
        (csv(bed=[7, 9] * 4, **WOVEN), "line 3 .*'bed' tells such rows apart.*ids=", {"ids": "bed"}, APART),
        (
            csv(**WOVEN | {"time": range(8)}, place=["in", "out"] * 4),
            "'place' changes between.*ids=",
            {"ids": "place"},
            APART,
        ),
        (
            csv(time=["23:58", "23:59", "00:00", "00:01"], flow=FLOW, label=1),
            "line 4: time turns.*time='none'",
            {"time": "none"},
            [[FLOW]],
        ),
        (
            csv(time=[5, 0, 1, 9], flow=FLOW, label=1),
            "line 3: time turns from 5 to 0.*sort",
            {"sort": True},
            [[[2.5, 0.5, 1.5, 4.5]]],
        ),
        (
            csv(
                id=np.repeat([1, 2], 4),
                time=[*range(4)] * 2,
                age=np.repeat([61, 47], 4),
                flow=np.ravel(APART),
                label=1,
            ),
            "'age' never changes.*ignore=",
            {"ignore": "age"},
            APART,
        ),
        (
            csv(time=range(4), flow=[1.5, "Bad", -999, 4.5], label=1),
            "line 3, column 'flow': 'Bad'.*missing=",
            {"missing": ["Bad", -999]},
            [[[1.5, np.nan, np.nan, 4.5]]],
        ),
        (
            "time;rpm;label\n0;990;a\n1;1.005;a\n2;999;a\n3;1.020;a\n",
            "line 3, column 'rpm'.*decimal=",
            {"decimal": ","},
            [[[990, 1005, 999, 1020]]],
        ),
        (
            csv(time=range(4), rpm=["1,005.5", 990.5, 1, 2], label=1),
            "line 2, column 'rpm'.*decimal=",
            {"decimal": "."},
            [[[1005.5, 990.5, 1, 2]]],
        ),
    ],
)
def test_the_option_that_an_error_names_settles_it(read, text, message, options, X):
    with pytest.raises(DataError, match=message):
        read(text, window=4)
    assert_array_equal(read(text, window=4, **options).X, X)


@pytest.mark.parametrize(
    ("text", "message", "options"),
    [
        (csv(time=[0, 1, 2, 3, "Total"], flow=[*FLOW, 9], label="ok"), "line 6 .*footer=", {"footer": 1}),
        (
            "".join(f"{t} {flow} 1\n" for t, flow in enumerate(FLOW)),
            "names=",
            {"names": ["time", "flow", "label"]},
        ),
        ("Note,1\n" * 70 + csv(time=range(4), flow=FLOW, label=1), "skip=", {"skip": 70}),
    ],
)
def test_a_table_can_be_framed(read, text, message, options):
    with pytest.raises(DataError, match=message):
        read(text, window=4)
    assert read(text, window=4, **options).X.tolist() == [[FLOW]]


@pytest.mark.parametrize("title", ["Serial,12345\nInterval,1\n", "Made by Acme, Inc., for us\n"])
@pytest.mark.parametrize(
    "columns",
    [
        {"time": range(4), "user": FLOW},
        {"t": [0, 0.1, 0.21, 0.33], "flow": FLOW},
        {"timestamp": [202503140958, 202503140959, 202503141000, 202503141001], "flow": FLOW},
        {"time": range(4), "pace": ["5:59", "5:56", "5:50", "5:41"], "flow": FLOW},
    ],
    ids=["a signal named like an id", "uneven steps", "compact stamps", "another clock"],
)
def test_names_count_only_where_the_values_bear_them_out(read, title, columns):
    assert read(title + csv(**columns, label="ok"), window=4).X.tolist() == [[FLOW]]


def test_a_historian_s_tags_become_channels(read):
    text = csv(
        timestamp=[*range(4)] * 2,
        tag=np.repeat(["TI-2", "FI-1"], 4),
        value=np.ravel(APART),
        unit=np.repeat(["C", "l"], 4),
    )
    found = read(text, label="none", window=4)
    assert found.channels == ["FI-1", "TI-2"] and found.X.tolist() == [[APART[1][0], FLOW]]


def test_tags_with_stamps_of_their_own_are_put_on_one_grid(read):
    seconds = np.r_[0:9.0, np.r_[0:9.0] + 0.3]
    text = csv(
        **{"time (s)": seconds}, point=np.repeat(["a", "b"], 9), value=2 * seconds + np.repeat([0, 100], 9)
    )
    with pytest.raises(DataError, match="stamps of their own; pass rate="):
        read(text, label="none", window=4)
    assert_allclose(read(text, label="none", window=4, rate=1).X[1], [[8, 10, 12, 14], [108, 110, 112, 114]])


def test_a_window_spans_no_outage_and_what_is_left_out_is_said(read):
    seconds = [0, 1, 2, 500, 501, 502, 503, 504]
    found = read(
        csv(index=range(8), time_s=seconds, flow=np.arange(8.0) ** 2, notes="", shift="early", label="ok"),
        window=4,
    )
    assert found.X.tolist() == [[[9, 16, 25, 36]]] and found.rate == 1
    for line in (
        "as numbers of rows: 'index'",
        "as empty: 'notes'",
        "as text: 'shift'",
        "4 of 8 rows",
        "spans: 1",
        "ok (1)",
    ):
        assert line in found.summary()


def test_resampling_down_averages_and_bridges_no_outage(read):
    seconds = np.r_[0:4:0.25, 100:104:0.25]
    found = read(csv(seconds=seconds, flow=seconds + np.resize([9, -9], 32)), label="none", window=4, rate=1)
    assert_allclose(found.X[:, 0], np.add.outer([0.375, 100.375], range(4)))


@pytest.mark.parametrize(
    "labels", [["1.1", "1.10", "2"], ["1,000", "1", "2"], ["007", "07", "7"], ["1e3", "1000", "2"]]
)
def test_labels_are_text_as_typed(read, labels):
    assert read(csv(t0=[1.5] * 9, t1=2.5, label=labels * 3)).y.tolist() == labels * 3


def test_labels_that_differ_in_case_can_be_two_classes(read):
    text = csv(t0=[1.5] * 3, t1=2.5, label=["A", "a", "N"])
    with pytest.raises(DataError, match=r"'A' and 'a' may be two classes.*exact_labels"):
        read(text)
    assert read(text, exact_labels=True).y.tolist() == ["A", "a", "N"]


@pytest.mark.parametrize(
    ("header", "X"),
    [
        ("t-3,t-2,t-1,t-0", [FLOW]),
        ("s_-1,s_-0.5,s_0,s_0.5", [FLOW]),
        ("30/12/2024,31/12/2024,01/01/2025,02/01/2025", [FLOW]),
        ("h22,h23,h0,h1", [FLOW]),
        ("2024-11,2024-12,2025-01,2025-02", [FLOW]),
        ("22:00,23:00,00:00,01:00", [FLOW]),
        ("t0_ch1,t0_ch2,t1_ch1,t1_ch2", [FLOW[::2], FLOW[1::2]]),
        ("ch1_t0,ch1_t1,ch2_t0,ch2_t1", [FLOW[:2], FLOW[2:]]),
    ],
)
def test_a_wide_table_s_columns_keep_their_order_in_time(read, header, X):
    assert read(f"{header},label\n1.5,2.5,0.5,4.5,ok\n1,2,3,4,worn\n").X[0].tolist() == X


def test_one_row_for_each_channel(read):
    text = csv(
        trial=[1, 1, 2, 2],
        axis=["y", "x", "x", "y"],
        t0=[1, 2, 3, 4],
        t1=[5, 6, 7, 8],
        t2=0,
        label=list("aabb"),
    )
    with pytest.raises(DataError, match="'axis' may name each row's channel"):
        read(text, layout="wide")
    assert read(text, tag="axis").X.tolist() == [[[2, 6, 0], [1, 5, 0]], [[3, 7, 0], [4, 8, 0]]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_encodings_and_gzip(read, encoding, pack):
    content = pack(csv(time=range(4), **{"Temp °C": FLOW}, label="défaut").encode(encoding))
    found = read(content, "a.csv" if pack is bytes else "a.csv.gz", window=4)
    assert (found.X.tolist(), found.y.tolist(), found.channels) == ([[FLOW]], ["défaut"], ["Temp °C"])


def test_lines_of_units_are_passed_over_and_a_first_row_of_gaps_is_not(read):
    found = read("time,flow,speed,label\ns,l/min,1/s,\n00:00:00,,,ok\n00:00:01,2,3,ok\n", window=2)
    assert_array_equal(found.X, [[[np.nan, 2], [np.nan, 3]]])


@pytest.mark.parametrize(
    ("cell", "message"),
    [("=A2*2", "B3 holds a formula with no stored value"), ("#N/A", "B3 holds the error #N/A")],
)
def test_excel_cells_with_no_value_are_named(read, cell, message):
    book, content = Workbook(), io.BytesIO()
    for row in (["t0", "t1", "label"], [1, 2, "a"], [3, cell, "b"], [5, 6, "a"]):
        book.active.append(row)
    book.save(content)
    with pytest.raises(DataError, match=message):
        read(content.getvalue(), "a.xlsx")


def test_archives_by_their_attributes_and_stamps(read):
    arff = "@attribute class {a,b}\n@attribute id numeric\n@attribute x0 real\n"
    arff += "@attribute x1 real\n@data\nb\t7\t1\t2\n"
    assert (read(arff, "a.arff").X.tolist(), read(arff, "a.arff").y.tolist()) == ([[[1, 2]]], ["b"])
    stamped = "@timeStamps true\n@classLabel true a\n@data\n(10,3),(2,1),(9,2):(9,7):a\n"
    assert_array_equal(read(stamped, "a.ts").X, [[[1, 2, 3], [np.nan, 7, np.nan]]])


def test_a_folder_with_labels_from_its_subfolders(tmp_path):
    for name, shift in (("ok/run10.csv", 20), ("ok/run2.csv", 10), ("worn/run1.csv", 30)):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(csv(time=range(4), flow=np.add(FLOW, shift)))
    (tmp_path / "README.txt").write_text("Pump runs")
    whole, windows = read_file(tmp_path, layout="long"), read_file(tmp_path, window=2)
    assert whole.X[:, 0, 0].tolist() == [11.5, 21.5, 31.5] and whole.y.tolist() == ["ok", "ok", "worn"]
    assert (
        whole.places.ids.tolist() == ["ok/run2.csv", "ok/run10.csv", "worn/run1.csv"]
        and "README.txt" in whole.summary()
    )
    assert pd.factorize(windows.groups)[0].tolist() == [0, 0, 1, 1, 2, 2]

    (tmp_path / "worn/run3.csv").write_text(csv(time=range(4), heat=FLOW))
    with pytest.raises(DataError, match=r"run3.csv: no column is named 'flow'"):
        read_file(tmp_path, window=2)


def test_npy_files_of_one_series_each(tmp_path):
    for label, length in (("a", 3), ("b", 2)):
        (tmp_path / label).mkdir()
        np.save(tmp_path / label / "x.npy", np.arange(length))
    X, y = read_dataset([tmp_path / "a/x.npy", tmp_path / "b/x.npy"])
    assert ([one.tolist() for one in X], y.tolist()) == ([[[0, 1, 2]], [[0, 1]]], ["a", "b"])


def test_edf_with_its_annotations(tmp_path):
    from edfio import Edf, EdfAnnotation, EdfSignal

    signals = [
        EdfSignal(np.arange(6 * rate) / rate, rate, label=name)
        for name, rate in (("Pz", 10), ("Cz", 10), ("SpO2", 2))
    ]
    Edf(signals, annotations=[EdfAnnotation(2, 2, "seizure"), EdfAnnotation(1, None, "button")]).write(
        tmp_path / "a.edf"
    )
    with pytest.raises(DataError, match=r"different rates.*rate="):
        read_file(tmp_path / "a.edf", window=20)
    found = read_file(tmp_path / "a.edf", window=20, ignore="SpO2")
    assert (found.y.tolist(), found.channels, found.rate) == (
        ["unmarked", "seizure", "unmarked"],
        ["Cz", "Pz"],
        10,
    )
    assert_allclose(found.X[1, 0], 2 + np.arange(20) / 10, atol=1e-3)
    assert_allclose(read_file(tmp_path / "a.edf", window=20, rate=10).X[1, 2], found.X[1, 0], atol=1e-3)


def test_wfdb_with_its_rhythms(tmp_path):
    import wfdb

    values = np.arange(60.0)[:, None] / 10
    wfdb.wrsamp(
        "r", fs=10, units=["mV"], sig_name=["II"], p_signal=values, fmt=["16"], write_dir=str(tmp_path)
    )
    wfdb.wrann("r", "atr", np.array([1, 41]), ["+", "+"], aux_note=["(N", "(AFIB"], write_dir=str(tmp_path))
    found = read_file(tmp_path, window=19)
    assert found.y.tolist() == ["N", "N", "AFIB"] and found.rate == 10
    assert_allclose(found.X[2, 0], values[41:, 0], atol=1e-3)


@pytest.mark.parametrize(
    ("text", "sequences"),
    [
        ("Date,Time,Alarm\n2025-05-01,23:59,a\n2025-05-02,00:00,b\n", [["a", "b"]]),
        ("Logged at,event\n2025-05-02 08:00,c\n2025-05-01 08:00,b\n2025-05-01 08:00,a\n", [["a", "b", "c"]]),
        ("case:concept:name,concept:name\n1,a\n2,c\n1,b\n", [["a", "b"], ["c"]]),
        ("time,event\nms,\n5,a\n10,b\n", [["a", "b"]]),
    ],
)
def test_event_logs(tmp_path, text, sequences):
    (tmp_path / "log.csv").write_text(text)
    assert [list(one) for one in read_events(tmp_path / "log.csv").sequences] == sequences
