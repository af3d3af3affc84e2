import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphbench_mgnn import InputError
from graphbench_mgnn.io.spreadsheet import write_csv
from graphbench_mgnn.io.tables import read_table

CLEAN = pd.DataFrame(
    {"id": ["007", "8", "x9"], "site": ["Zürich", "A, B", "C; D"], "age": ["1,5", "2", "3"]}
)


@given(
    separator=st.sampled_from(",;\t "),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    title=st.sampled_from(["", "Study export\n", "Export, of 3 May; final\n\n", "id\n"]),
    gap=st.booleans(),
    newline=st.sampled_from(["\n", "\r\n"]),
)
def test_layout_never_changes_the_table(tmp_path_factory, separator, encoding, title, gap, newline):
    text = CLEAN.to_csv(sep=separator, index=False, lineterminator="\n" * (1 + gap))
    path = tmp_path_factory.mktemp("table") / "t.csv"
    path.write_bytes((title + text).replace("\n", newline).encode(encoding))
    assert read_table(path, ["id"]).to_dict("list") == CLEAN.to_dict("list")


def test_a_workbook_with_a_title_and_a_cover_sheet(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame([["Notes"]]).to_excel(book, sheet_name="cover", header=False, index=False)
        CLEAN.to_excel(book, sheet_name="data", startrow=2, index=False)
    assert read_table(tmp_path / "t.xlsx", ["id"]).to_dict("list") == CLEAN.to_dict("list")


def test_an_unquoted_separator_is_refused(tmp_path):
    (tmp_path / "t.csv").write_text("id,age,dx\n1,2,AD\n2,3,5,CN\n3,4,AD\n")
    with pytest.raises(InputError, match=r"t\.csv: row 3 has 4 cells"):
        read_table(tmp_path / "t.csv", ["id"])


def test_written_text_is_never_a_formula(tmp_path):
    write_csv(pd.DataFrame({"=a": ["=1+1", "@x", "-1", "ok"], "n": [-1.5] * 4}), tmp_path / "t.csv")
    lines = (tmp_path / "t.csv").read_text().splitlines()
    assert lines == ["'=a,n", "'=1+1,-1.5", "'@x,-1.5", "-1,-1.5", "ok,-1.5"]
