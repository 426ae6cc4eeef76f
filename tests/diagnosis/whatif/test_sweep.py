import pytest

from pagefault.diagnosis.findings import Diagnosed, Diagnosis, Recall
from pagefault.diagnosis.pricing import call_cost, rates
from pagefault.diagnosis.whatif import batch
from pagefault.diagnosis.whatif.fixes import window_fixes
from pagefault.diagnosis.whatif.profile import Setting, decode, encode, profile_of
from pagefault.diagnosis.whatif.runs import compare_runs
from pagefault.diagnosis.whatif.sweep import POLICIES, current_setting, recommend, sweep
from pagefault.memory.errors import PagefaultError
from tests.traces import START_NS, Chat, Step

FACT = "Our venue holds 140 guests."


def story(**settings):
    """The fact is the ninth message from the question, both included."""
    return (
        Chat(**{"usage": False} | settings).turn(FACT).filler(3).turn("How many guests fit?", "No idea.").conversation()
    )


def question(conversation, verdict="unasked_search", place="archive"):
    needed = tuple(index for index, entry in enumerate(conversation.entries) if entry.message.text == FACT)
    return Recall(len(conversation.turns), verdict, 1, "", place=place, needed=needed)


def profile(conversation):
    return profile_of(conversation, [question(conversation)])


def long_chat(turns=40, words=150, **settings):
    chat = Chat(usage=False, **settings).turn(FACT)
    for number in range(turns):
        chat.turn(f"Part {number}", "word " * words)
    return chat


def test_the_fact_is_in_view_from_its_distance_on_whatever_the_recorded_window():
    narrow, wide = (sweep([profile(story(window=size))], "messages") for size in (4, None))

    assert [(result.size, result.in_view) for result in narrow] == [(size, int(size == 9)) for size in range(1, 10)]
    assert [result.total_tokens for result in narrow] == [result.total_tokens for result in wide]
    assert [result.size for result in narrow if result.current] == [4]
    assert recommend(narrow, 1).size == 9
    assert recommend(narrow, 0).size == 1
    assert recommend(narrow[:8], 0.5) is None


def test_a_token_budget_keeps_the_fact_once_the_whole_prompt_fits():
    conversation = story()
    whole = sum(conversation.entries[entry].tokens for entry in conversation.calls[-1].prompt_entries())

    for policy in ("tokens", "flush"):
        assert [result.in_view for result in sweep([profile(conversation)], policy, [whole - 1, whole])] == [0, 1]


def test_questions_that_the_window_does_not_decide():
    conversation = story()
    recalls = [
        Recall(2, "in_view", 1, "", place="core"),
        Recall(3, "unasked_search", 1, "", place="earlier_conversation", needed=(1,)),
        question(conversation, "cannot_judge"),
    ]

    (result,) = sweep([profile_of(conversation, recalls)], "messages", [100])

    assert (result.questions, result.in_view, result.out_of_reach, result.unjudged) == (2, 1, 1, 1)


@pytest.mark.parametrize("policy", POLICIES)
def test_many_conversations_add_up_however_they_are_batched(policy, monkeypatch):
    profiles = [profile(each) for each in (story(), long_chat(12).conversation(), story(window=2))]
    sizes = [3, 9, 60, 700, 1500]
    apart = [sweep([each], policy, sizes) for each in profiles]

    for calls_a_batch in (1, 1000):
        monkeypatch.setattr(batch, "_CALLS_A_BATCH", calls_a_batch)
        for together, *parts in zip(sweep(profiles, policy, sizes), *apart, strict=True):
            for field in ("total_tokens", "in_view", "questions", "cost", "cached_cost"):
                assert getattr(together, field) == pytest.approx(sum(getattr(part, field) for part in parts))


def test_tokens_that_the_provider_counted_and_the_trace_lacks_are_kept():
    chat = Chat(usage=False)
    counted = [result.last_call_tokens for result in sweep([profile_of(chat.filler(1).conversation(), [])], "messages")]
    usage = {"gen_ai.usage.input_tokens": counted[0] + 900, "gen_ai.usage.output_tokens": 7}
    conversation = Chat(usage=False).turn("Tell me something about sorting.", attributes=usage).conversation()

    (result,) = sweep([profile_of(conversation, [])], "messages")

    assert result.total_tokens == counted[0] + 900
    assert result.cost == pytest.approx(call_cost(conversation.calls[0]))


@pytest.mark.parametrize(
    "text", ["1 2 3 words and 4 more " * 9, "internationalization responsibilities " * 3 + "a b " * 9]
)
def test_the_current_size_gives_the_providers_total_whichever_way_its_tokenizer_differs(text):
    chat = Chat(window=6)
    for number in range(10):
        chat.turn(f"{text}{number}", text)
    conversation = chat.conversation()

    (result,) = sweep([profile_of(conversation, [])], "messages", [6])

    assert result.total_tokens == pytest.approx(sum(call.usage.input for call in conversation.calls), abs=5)


def test_sliding_breaks_the_prompt_cache_and_chunks_do_not():
    profiles = [profile(long_chat(120).conversation())]
    (sliding,), (chunks,) = (sweep(profiles, policy, [4000]) for policy in ("tokens", "flush"))

    assert sliding.cached_cost > 0.9 * sliding.cost
    assert chunks.cached_cost < 0.75 * chunks.cost
    assert chunks.estimated
    assert not sliding.estimated


def test_the_cache_needs_a_long_unchanged_and_recent_prefix():
    def saved(change):
        chat = Chat(usage=False, system="rule " * 1200).turn("One")
        change(chat)
        (result,) = sweep([profile_of(chat.turn("Two").conversation(), [])], "messages", [1])
        price = rates(chat.model, "openai", START_NS)
        return round((result.cost - result.cached_cost) / (price.input - price.cache_read))

    assert 1200 <= saved(lambda chat: None) <= 1210
    assert saved(lambda chat: setattr(chat, "system", "law " * 1200)) == 0
    assert saved(lambda chat: setattr(chat, "start_ns", START_NS + 3600 * 10**9)) == 0
    assert all(result.cached_cost == result.cost for result in sweep([profile(story())], "messages"))


def test_a_long_prompt_is_priced_at_its_tier():
    conversation = Chat(usage=False, model="claude-sonnet-4-5").turn("word " * 200_100, "").conversation()
    (result,) = sweep([profile_of(conversation, [])], "messages", [1])

    assert result.cost == pytest.approx(result.total_tokens * 6e-6, rel=1e-3)


def test_a_size_past_the_context_limit_is_not_recommended():
    conversation = long_chat(6, words=2000, model="gpt-4", window=2).conversation()
    results = sweep([profile(conversation)], "messages", [4, 13])

    assert [(result.in_view, result.overflows) for result in results] == [(0, 0), (1, 1)]
    assert recommend(results, 1) is None
    assert window_fixes(conversation, [question(conversation)]) == {}
    assert recommend(sweep([profile(conversation)], "messages", [4, 13], "gpt-4o"), 1).size == 13


def test_an_unknown_model_has_no_cost_unless_priced_as_another():
    unknown, known = profile(story(model="home-made")), profile(story(model="gpt-4o"))

    assert sweep([unknown], "messages", [6])[0].cost is None
    assert sweep([unknown], "messages", [6], "gpt-4o")[0].cost == pytest.approx(sweep([known], "messages", [6])[0].cost)
    assert sweep([unknown, known], "messages", [6])[0].unpriced_calls == 5
    with pytest.raises(PagefaultError, match="no price is known"):
        sweep([unknown], "messages", price_as="home-made")


def test_a_conversation_without_text_is_reported_as_unjudged():
    blank = profile_of(Chat(content=False).filler(2).conversation(), [Recall(2, "cannot_judge", 1, "")])

    assert sweep([blank], "messages") == []
    assert sweep([blank, profile(story())], "messages", [9])[0].unjudged == 1


def test_a_profile_is_small_versioned_and_holds_no_text():
    made = profile(long_chat(window=6).conversation())
    data = encode(made)

    assert decode(data) == made
    assert len(data) < 10 * len(made.lengths)
    assert current_setting([made]) == Setting("messages", 6)
    with pytest.raises(PagefaultError, match="newer"):
        decode(b"\x02" + data[1:])


def test_the_fix_is_the_smallest_window_with_its_extra_tokens_and_cost():
    conversation = story(window=4)
    at_4, at_9 = sweep([profile(conversation)], "messages", [4, 9])

    fix = window_fixes(conversation, [question(conversation)])[5]

    assert (fix.window, fix.extra_tokens) == (9, at_9.last_call_tokens - at_4.last_call_tokens)
    assert fix.extra_cost == pytest.approx(at_9.cost - at_4.cost)
    assert window_fixes(story(), [question(story())]) == {}


def test_runs_are_paired_by_question():
    search = Step("archival_memory_search", {"query": "guests"}, f"[user] {FACT}")
    first = Chat().turn(FACT).turn("How many?", "No idea.").conversation()
    second = Chat().turn(FACT).turn("Hello").turn("How many?", "140.", search).conversation()
    verdicts = (question(first), question(second, "recalled"))

    rows = compare_runs([Diagnosed(c, Diagnosis([v], [])) for c, v in zip((first, second), verdicts, strict=True)])

    assert [(row.question, row.differs) for row in rows] == [(FACT, False), ("Hello", False), ("How many?", True)]
    assert rows[1].runs[0] is None
    assert [(run.answer, run.searches) for run in rows[2].runs] == [("No idea.", 0), ("140.", 1)]
    assert rows[2].runs[1].prompt_tokens == sum(call.usage.input for call in second.calls[-2:])
