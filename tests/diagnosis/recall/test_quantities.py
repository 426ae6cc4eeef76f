import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pagefault.diagnosis.recall.quantities import quantities


def only(text):
    (found,) = quantities(text)
    return found


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("$2,500", "2.5k"),
        ("$2,500", "twenty-five hundred dollars"),
        ("two million", "2M"),
        ("a dozen", "12"),
        ("80GB", "80 gigabytes"),
        ("2 GB", "2048 MB"),
        ("90 minutes", "one and a half hours"),
        ("an hour and a half", "1.5 hours"),
        ("half an hour", "30 min"),
        ("250ms", "0.25 seconds"),
        ("6.2 kg", "13.7 lbs"),
        ("78%", "78 percent"),
        ("March 3rd", "the 3rd of March"),
        ("2026-03-04", "March 4, 2026"),
        ("3/4/26", "4 March"),
        ("25/12", "December 25"),
        ("3:30pm", "15:30"),
        ("noon", "12 pm"),
        ("AB-1234", "ab1234"),
        ("v2.3.1", "2.3"),
    ],
)
def test_the_same_quantity_in_other_words_matches(a, b):
    assert only(a).matches(only(b))
    assert only(b).matches(only(a))


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("$2,500", "$2,510"),
        ("80 GB", "80 MB"),
        ("12 days", "12 kg"),
        ("March 3", "April 3"),
        ("March 3, 2025", "March 3, 2026"),
        ("7 am", "7 pm"),
        ("2.3.1", "2.3.2"),
        ("555-014-2290", "555-014-2920"),
    ],
)
def test_different_quantities_do_not(a, b):
    assert not only(a).matches(only(b))
    assert not only(b).matches(only(a))


def test_list_markers_and_the_pronoun_one_are_not_quantities():
    assert [each.text for each in quantities("1. Pick the one you like.\n2. Pay $5 for one of them.")] == ["$5"]


def test_letters_that_fold_to_english_ones_make_no_words():
    assert [each.text for each in quantities("\u017fep 3, tw\u0131ce, u\u017fd 5")] == ["3", "5"]


def test_neighbouring_numbers_stay_apart():
    assert [each.value for each in quantities("two and three, then 10-15")] == [2, 3, 10, 15]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"0129:/.,-$%k \n", "may ", "one ", "am", "a ", "half ", "th", "٣", "\u017f", "K"])))
def test_any_text_gives_ordered_spans_that_match_themselves(pieces):
    text, end = "".join(pieces), 0
    for each in quantities(text):
        assert end <= each.start < each.end
        assert text[each.start : each.end] == each.text
        assert each.matches(each)
        end = each.end
