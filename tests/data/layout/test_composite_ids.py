import pytest

from metaeval.errors import InputError
from tests.data.helpers import load

OUTPUTS = "item,system,candidate,rating\n1,12,a,1\n11,2,b,2\n"


def test_scores_join_on_an_id_made_of_two_columns(write):
    files = write("a.csv", OUTPUTS), write("b.csv", "key,judge\nq11-2,7\nq1-12,6\n")
    assert load(*files, join_on="key=q{item}-{system}").numbers("judge").tolist() == [6, 7]


def test_an_id_may_have_another_name_in_each_file(write):
    files = write("a.csv", OUTPUTS), write("b.csv", "key,judge\n11,7\n1,6\n")
    assert load(*files, join_on="key=item").numbers("judge").tolist() == [6, 7]


@pytest.mark.parametrize(
    ("join_on", "problem"),
    [
        ("key={item}{system}", "one id of different values"),
        ("key={item}-{model}", "has the columns 'item', 'model'"),
        ("code={item}-{system}", "no column 'code'"),
    ],
)
def test_an_id_that_cannot_be_made_is_refused(write, join_on, problem):
    with pytest.raises(InputError, match=problem):
        load(write("a.csv", OUTPUTS), write("b.csv", "key,judge\n112,7\n"), join_on=join_on)
