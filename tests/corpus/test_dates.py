from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from textbayes.corpus.dates import date_readings, settled_times
from textbayes.errors import TextBayesError

MOMENT = datetime(2024, 1, 31, 15, 4, tzinfo=UTC).timestamp()
DAY = datetime(2024, 1, 31, tzinfo=UTC).timestamp()


def times(column):
    return settled_times(date_readings(column, len(column)))


@pytest.mark.parametrize(
    "cell",
    [
        "2024-01-31T15:04:00Z", "2024-01-31 15:04:00.000000000", "2024-01-31T16:04+01:00", "2024-01-31 15:04:00 UTC",
        "2024-01-31 10:04:00 -0500", "2024/1/31 15:04", "31/01/2024 15:04", "1/31/24 3:04 PM", "31.01.2024, 15:04",
        "Wed, 31 Jan 2024 07:04:00 -0800 (PST)", "Wed, 31 Jan 2024 10:04:00 EST", "31/Jan/24 3:04 PM",
        "January 31st, 2024 at 3:04pm", "Wed Jan 31 15:04:00 +0000 2024", "Wed Jan 31 15:04:00 2024",
        datetime(2024, 1, 31, 15, 4), pd.Timestamp("2024-01-31 16:04", tz="Europe/Paris"),
    ],
)  # fmt: skip
def test_a_moment_is_the_same_however_it_is_written(cell):
    assert times([cell]) == [MOMENT]


@pytest.mark.parametrize(
    "column",
    [
        ["31-Jan-2024", None], ["Jan 31, 2024", " "], [date(2024, 1, 31), float("nan")],
        np.array(["2024-01-31", "NaT"], "datetime64[ns]"), pd.Series(pd.to_datetime(["2024-01-31", None])),
        pa.array([date(2024, 1, 31), None]), [np.datetime64("2024-01-31"), np.datetime64("NaT")],
    ],
)  # fmt: skip
def test_days_and_gaps_in_any_type_of_column(column):
    np.testing.assert_array_equal(times(column), [DAY, np.nan])


def test_plain_numbers_keep_their_order():
    assert times(["1706713440", 45322.5, "7"]).argsort().tolist() == [2, 1, 0]


@pytest.mark.parametrize(("telling", "order"), [("25/12/2024", [1, 0, 2]), ("12/25/2024", [0, 1, 2])])
def test_a_value_of_another_batch_settles_day_and_month(telling, order):
    batches = [date_readings(["01/02/2024", "02/01/2024"], 2), date_readings([telling], 1)]
    assert settled_times(np.concatenate(batches)).argsort().tolist() == order


def test_two_readings_that_give_one_order_need_no_settling():
    assert times(["01/03/2024", "01/02/2024"]).argsort().tolist() == [1, 0]


@pytest.mark.parametrize(
    ("column", "cause"),
    [
        (["01/02/2024", "02/01/2024"], "ambiguous: 01/02/2024 may be 1 February or 2 January"),
        (["13/02/2024", "02/13/2024"], "day first and with the month first"),
        (["2024-01-01", "45322"], "dates and plain numbers"),
        (["2024-01-01", "soon"], "Document 1: 'soon' is not a date"),
        (["2024-02-30"], "not a date"),
        ([[2024]], "not a date"),
    ],
)
def test_a_doubtful_column_is_refused_with_the_cause(column, cause):
    with pytest.raises(TextBayesError, match=cause):
        times(column)
