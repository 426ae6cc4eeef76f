import pytest

from pagefault.memory.messages import Message, ToolCall
from pagefault.memory.text import sentences, stems
from pagefault.memory.tokens import count_tokens, message_tokens


def test_stems_ignore_case_punctuation_inflection_and_stop_words():
    assert stems("We\u2019ve BOOKED Ana's flights, for $2,500?") == stems("booking ana flight 2500")
    assert stems("Is it 2.5 kg?") == ["2.5", "kg"]
    assert stems("東京") == ["東", "京"]


def test_sentences_end_at_stops_and_lines_but_not_within_titles_or_numbers():
    text = 'Dr. Osei paid 2.5k. "Really?" Yes!\r\n\r\n1. Pack\n2. Leave'

    assert sentences(text) == ["Dr. Osei paid 2.5k.", '"Really?"', "Yes!", "1. Pack", "2. Leave"]


def test_a_message_counts_its_framing_and_its_calls():
    assert count_tokens("hello world") == 2
    assert message_tokens(Message("assistant", "hello world", (ToolCall("1", "search", "{}"),))) == 4 + 2 + 4 + 1 + 1


@pytest.mark.parametrize("unit", ["a", " ", "1,", "A. ", "\U0001f600", "\ud800", "<|endoftext|>"])
def test_huge_and_odd_text_is_read_like_any_other(unit):
    text = unit * (100_000 // len(unit))

    assert 0 < count_tokens(text) <= 4 * len(text)
    assert all(len(stem) <= 64 for stem in stems(text))
    assert "".join("".join(sentences(text)).split()) == "".join(text.split())


def test_text_beyond_the_tokenizers_own_limit_is_counted():
    assert count_tokens(" word" * 300_000) == 300_000
