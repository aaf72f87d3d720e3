"""A spreadsheet rewrites the dates of a log of decisions in its own locale."""

import pytest

from hexlearn.curation.review.sheet import read_review_sheet


def read(path, dates):
    rows = (f"implication,A:{n},B:1,accept,{date}\n" for n, date in enumerate(dates))
    path.write_text("kind,source,target,decision,date\n" + "".join(rows))
    sheet = read_review_sheet(path, None)
    return [entry.row.date for entry in sheet.entries], [note.code for note in sheet.notes]


@pytest.mark.parametrize(
    "dates",
    [
        ("14/03/2026", "02/04/2026"),
        ("3/14/2026", "4/2/2026"),
        ("14.03.2026", "02.04.2026"),
        ("14-Mar-26", "2026/04/02"),
    ],
)
def test_the_dates_survive(tmp_path, dates):
    assert read(tmp_path / "log.csv", dates) == (["2026-03-14", "2026-04-02"], [])


def test_a_date_that_could_be_two_is_named(tmp_path):
    assert read(tmp_path / "log.csv", ["02/04/2026"]) == ([""], ["odd_dates"])
