import msgspec
from hypothesis import given
from hypothesis import strategies as st

from pagefault.dashboard.replay.numbers import numbers_said
from pagefault.dashboard.replay.places import Places
from pagefault.dashboard.replay.steps import Timeline
from pagefault.dashboard.replay.view_model import view_model
from pagefault.diagnosis.findings import Diagnosed, Evidence, Recall
from tests.traces import Chat, Step, text_message

FACT = "My budget for the trip is $2,500."
SEARCH = {"archival_memory_search": "Search your memory of earlier messages."}


def tiers_at(stays, step):
    return {stay.tier for stay in stays if stay.start <= step < stay.stop}


def tiers_of_fact(chat, recalls=()):
    """Where the person's first message is at the last call."""
    conversation = chat.conversation()
    timeline = Timeline(conversation)
    return tiers_at(Places(conversation, timeline, recalls).stays[conversation.turns[0].question], len(timeline) - 1)


def summarised(summary):
    chat = Chat().turn(FACT).filler(2)
    chat.history = [text_message("user", f"Summary of the earlier conversation: {summary}")]
    return chat.filler(1)


@given(st.lists(st.sets(st.integers(0, 11), min_size=1), min_size=6, max_size=6))
def test_a_message_is_in_the_window_exactly_when_a_call_saw_or_wrote_it(prompts):
    conversation = Chat().filler(6).conversation()
    for call, seen in zip(conversation.calls, prompts, strict=True):
        call.prompt = []
        for entry in sorted(seen):
            joins = call.prompt and call.prompt[-1][1] == entry
            call.prompt.append((call.prompt.pop()[0] if joins else entry, entry + 1))
    places = Places(conversation, Timeline(conversation))
    for step, call in enumerate(conversation.calls):
        held = {entry for entry, stays in places.stays.items() if tiers_at(stays, step)}
        assert held == {*call.prompt_entries(), *call.output}


def test_a_message_that_left_the_window_is_nowhere_in_the_prompt():
    assert tiers_of_fact(Chat(window=3).turn(FACT).filler(1)) == {"window"}
    assert tiers_of_fact(Chat(window=3).turn(FACT).filler(2)) == set()


def test_a_search_result_recalls_the_message_that_it_quotes_and_no_other():
    def searched(result):
        search = Step("archival_memory_search", {"query": "budget"}, result)
        return Chat(window=3, tools=SEARCH).turn(FACT).filler(2).turn("What is my budget?", "Let me see.", search)

    assert tiers_of_fact(searched(f"2026-03-01 [user] {FACT}")) == {"recalled"}
    assert tiers_of_fact(searched("[user] My budget for the wedding is $9,000.")) == set()


def test_a_summary_holds_a_message_only_if_it_keeps_its_number():
    assert tiers_of_fact(summarised("The user's trip budget is $2.5k.")) == {"summary"}
    assert tiers_of_fact(summarised("The user gave a budget for the trip.")) == set()


def test_core_memory_holds_a_message_until_its_value_is_replaced():
    def system(human):
        return f"Be brief. <memory_blocks><human>{human}</human></memory_blocks>"

    chat = Chat(window=1, system=system("Name: Ada")).turn(FACT)
    chat.system = system("Name: Ada. Trip budget: $2,500")
    assert tiers_of_fact(chat.filler(2)) == {"core"}
    chat.system = system("Name: Ada. Trip budget: $3,100")
    assert tiers_of_fact(chat.filler(1)) == set()


def test_at_a_question_the_verdict_places_a_paraphrase():
    chat = summarised("They can spend a few thousand.")
    evidence = Evidence(1, chat.conversation().turns[0].question, FACT)
    assert tiers_of_fact(chat, [Recall(4, "in_view", 0.9, "", place="summary", evidence=(evidence,))]) == {"summary"}


def test_a_number_is_followed_by_value_through_replies_and_summaries():
    def life(chat):
        conversation = chat.conversation()
        timeline = Timeline(conversation)
        [number] = numbers_said(conversation, timeline, Places(conversation, timeline))
        assert number.text == "$2,500"
        return [tiers_at(number.stays, step) for step in range(len(timeline))]

    assert life(summarised("Budget of $2.5k."))[-2:] == [{"window"}, {"summary"}]
    assert life(Chat(window=2).turn(FACT, "So $2,500 it is.").filler(2)) == [{"window"}, {"window"}, set()]
    assert life(Chat(window=2).turn(FACT, "So 2,500 miles it is.").filler(2)) == [{"window"}, set(), set()]


def test_the_view_model_grows_with_the_turns_though_every_prompt_has_the_history_and_a_new_clock():
    def size(turns):
        chat = Chat()
        for turn in range(turns):
            chat.system = f"You are a helpful assistant. Request {turn}."
            chat.filler(1)
        return len(msgspec.json.encode(view_model(Diagnosed(chat.conversation(), None), {})))

    assert size(200) < 11 * size(20)
