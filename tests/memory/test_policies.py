import pytest

from pagefault.memory.errors import PagefaultError
from pagefault.memory.policies import MessageWindow, Slot, TokenBudget


def queue(shape, tokens=100):
    """q is a question, a any other message, and r a tool result."""
    return [Slot(tokens, joins_previous=letter == "r", question=letter == "q") for letter in shape]


@pytest.mark.parametrize(
    ("shape", "size", "evicted"),
    [
        ("", 3, []),
        ("qaq", 3, []),
        ("qaqaq", 3, [0, 1]),
        ("qaqaq", 1, [0, 1, 2, 3]),
        ("qarraq", 4, [0, 1, 2, 3]),  # The cut would fall between a call and its results.
        ("qaqarar", 2, [0, 1]),  # The current turn stays whole.
    ],
)
def test_a_message_window_keeps_the_newest(shape, size, evicted):
    assert MessageWindow(size).evictions(queue(shape), fixed_tokens=0) == evicted


def test_a_budget_evicts_nothing_until_it_is_passed_and_then_half():
    messages = queue("qa" * 37 + "q")

    assert TokenBudget().evictions(messages, fixed_tokens=500) == []
    assert TokenBudget().evictions(messages, fixed_tokens=501) == list(range(41))


def test_a_budget_spares_the_current_turn_while_it_fits():
    assert TokenBudget(1000).evictions(queue("qaqaqararar"), fixed_tokens=100) == [0, 1, 2, 3]


def test_a_long_turn_loses_its_oldest_steps_and_keeps_its_question():
    assert TokenBudget(1000).evictions(queue("qaqararararar"), fixed_tokens=100) == [0, 1, 3, 4, 5, 6]


def test_the_question_and_the_newest_step_stay_even_when_too_large():
    assert TokenBudget(1000).evictions(queue("qararr", tokens=900), fixed_tokens=0) == [1, 2]


@pytest.mark.parametrize(
    "make", [lambda: MessageWindow(0), lambda: TokenBudget(0), lambda: TokenBudget(warn_at=0.9, flush_at=0.8)]
)
def test_a_senseless_setting_is_refused(make):
    with pytest.raises(PagefaultError):
        make()
