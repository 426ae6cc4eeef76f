import json

import pytest
from msgspec.structs import replace

from pagefault.diagnosis.recall import DiagnosisSettings, RecallJudge
from pagefault.memory.models import ModelUnavailable
from pagefault.tracing.conversation import Gap
from pagefault.tracing.events import LibraryStep
from tests.traces import Chat, Step, text_message

FACT = "My budget for the Lisbon trip is $2,500."
ASK = "So how big is my budget?"
RIGHT, WRONG, ADMISSION = "It is 2.5k.", "It is $4,000.", "Sorry, I don't have that."
TOOLS = {"search_memory": "Search what the user said earlier.", "get_balance": "Look up a bank balance."}

judge = RecallJudge().judge


def search(*results):
    return Step("search_memory", {"query": "budget"}, json.dumps(results))


def told(*statements, **settings):
    """A chat in which the statements are still in the window."""
    chat = Chat(window=6, tools=TOOLS, **settings)
    for statement in statements:
        chat.turn(*([statement] if isinstance(statement, str) else statement))
    return chat


def evicted(*statements, **settings):
    return told(*statements, **settings).filler(3)


def last(chat, earlier=tuple):
    """The verdict on the last turn."""
    conversation = chat.conversation()
    return next((each for each in judge(conversation, earlier) if each.turn == len(conversation.turns)), None)


def outline(recall):
    return recall and (recall.verdict, recall.place, [each.turn for each in recall.evidence])


@pytest.mark.parametrize(
    ("start", "reply", "expected"),
    [
        (told, [RIGHT], ("in_view", "window", [1])),
        (told, [WRONG], ("ignored_evidence", "window", [1])),
        (told, [ADMISSION], ("ignored_evidence", "window", [1])),
        (evicted, [WRONG], ("unasked_search", "archive", [1])),
        (evicted, [ADMISSION], ("unasked_search", "archive", [1])),
        (evicted, [RIGHT], ("unasked_search", "archive", [1])),
        (evicted, [ADMISSION, search("Tell me something about tides.")], ("search_miss", "archive", [1])),
        (evicted, [RIGHT, search(f"[user] {FACT}")], ("recalled", "recalled", [1])),
        (evicted, [RIGHT, search("Lisbon budget: twenty-five hundred dollars")], ("recalled", "recalled", [1])),
        (evicted, [WRONG, search(f"[user] {FACT}")], ("ignored_evidence", "recalled", [1])),
    ],
)
def test_each_situation_gets_its_verdict(start, reply, expected):
    recall = last(start(FACT).turn(ASK, *reply))
    assert outline(recall) == expected
    assert recall.numeric
    assert recall.evidence[0].excerpt == FACT


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("How much is a week in Lisbon on a budget?", "About $900."),
        ("How can I stretch my budget?", "Stay in guesthouses."),
        ("My food budget is $40 a day for 7 days. How much is my food budget in all?", "$280."),
        ("How big should my budget be?", "About $3,000."),
        ("Please remember that my budget includes flights.", "Noted."),
        ("What is the capital of Portugal?", "Lisbon."),
        ("Yesterday I spent some of my Lisbon budget.", "How much of it?"),
        ("What does a trip to Lisbon cost this week?", "I can't see live prices."),
        ("What budget do I take to Lisbon?", "Most visitors spend $900 to $1,400."),
        ("What's my budget if I stay 3 more days?", "Roughly $3,000."),
    ],
)
def test_other_turns_on_the_same_subject_get_none(question, answer):
    assert last(evicted(FACT).turn(question, answer)) is None


def test_a_question_answered_by_another_tool_gets_none():
    chat = evicted("My savings balance was $900 last month.")
    assert last(chat.turn("What is my savings balance?", "$1,240.", Step("get_balance", {}, "1240"))) is None


def test_a_question_with_no_cue_needs_only_the_fact_that_it_turns_on():
    chat = told("We are on the yearly plan.", "So far we have sent 64 GB of traffic.").filler(3)
    chat.turn("Given our traffic, can we still get the yearly plan refunded?", "Yes.")
    recall = last(chat)
    assert outline(recall) == ("unasked_search", "archive", [2])
    assert [chat.conversation().entries[entry].turn for entry in recall.needed] == [2]


def test_an_impersonal_question_is_a_recall_question_only_if_its_fact_was_stated():
    question = ("What port is the gateway on?", "Port 8080.")
    assert last(evicted("The gateway listens on port 9443.").turn(*question)).verdict == "unasked_search"
    assert last(evicted("I am setting up a gateway.").turn(*question)) is None


def test_a_brief_admission_outweighs_the_wording():
    chat = evicted("The next release is codenamed Kestrel.")
    assert last(chat.turn("What would be a codename for the next release?", ADMISSION)).verdict == "unasked_search"


@pytest.mark.parametrize(
    "question", ["form wants my booking ref, what do i put", "which ref was my booking", "booking ref for the ferry"]
)
def test_a_question_needs_no_question_mark(question):
    chat = evicted("The ferry is booked, and the reference is FK-20417.").turn(question, ADMISSION)
    assert outline(last(chat)) == ("unasked_search", "archive", [1])


def test_a_fact_is_found_in_quite_other_words():
    chat = evicted("My new sofa is 2 metres long.", "It takes me 50 minutes to get to the office.")
    assert outline(last(chat.turn("How long is my commute?", ADMISSION))) == ("unasked_search", "archive", [2])


def test_a_general_question_that_is_asked_again_is_no_recall_question():
    exchange = ("How many strings does a cello have?", "A cello has four strings.")
    assert last(evicted(exchange).turn(*exchange)) is None


def test_a_request_to_write_can_need_a_fact():
    chat = evicted("My flight lands at 18:40.").turn("Write a text to Jo with my flight's landing time.", ADMISSION)
    assert outline(last(chat)) == ("unasked_search", "archive", [1])


def test_a_statement_with_a_question_mark_is_the_context_of_the_question_after_it():
    chat = evicted("I bought new chisels for the carving contest.", "I bought milk.")
    chat.turn("I mentioned a carving contest? What did I buy?", ADMISSION)
    assert outline(last(chat)) == ("unasked_search", "archive", [1])


def test_a_short_answer_that_takes_nothing_from_its_fact_contradicts_it():
    fact, question = "Mum has made it clear that she wants peonies as the flowers.", "Which flowers does my mum want?"
    assert last(told(fact).turn(question, "She asked for peonies.")).verdict == "in_view"
    assert last(told(fact).turn(question, "She wants lilies.")).verdict == "ignored_evidence"


def test_a_fact_is_found_in_a_run_on_message_with_code():
    message = (
        "I'm trying to speed up the export job, which takes 47 minutes on the nightly run, and I have already tried a"
        " bigger machine, but that changed very little, so can you look at this loop and tell me what you would try?"
        "\n```python\nfor row in rows[:500]:\n    write(row)\n```"
    )
    chat = evicted((message, "Write in batches of 1000. An export job should take 5 minutes at most."))
    recall = last(chat.turn("How long does the export job take?", "About 30 minutes."))
    assert outline(recall) == ("unasked_search", "archive", [1])
    assert "47 minutes" in recall.evidence[0].excerpt


def test_a_fact_can_be_the_assistants_own():
    chat = evicted(("How do I bake rye?", "Proof it overnight. Bake the loaf at 230 degrees."))
    recall = last(chat.turn("What temperature did you say to bake the loaf at?", ADMISSION))
    assert recall.evidence[0].excerpt == "Bake the loaf at 230 degrees."


@pytest.mark.parametrize(
    ("answer", "expected"),
    [("Priya reviews it.", "in_view"), ("Marcus does.", "ignored_evidence"), ("That is Marcus.", "ignored_evidence")],
)
def test_a_name_can_be_contradicted(answer, expected):
    assert last(told("Priya reviews all our code.").turn("Who reviews our code?", answer)).verdict == expected


@pytest.mark.parametrize(
    ("fact", "question", "right", "wrong"),
    [
        ("My lease ends on March 14.", "When does my lease end?", "On the 14th of March.", "On March 21."),
        ("My booking code is KQ7742.", "Read my booking code back to me.", "KQ7742.", "KP3318."),
        ("We run Postgres 14.9.1.", "Which Postgres version do we run?", "14.9.", "16.2.0."),
        ("My train leaves at 7:35.", "What time does my train leave?", "7:35 am.", "At 8:05."),
    ],
)
def test_dates_codes_versions_and_times_can_be_contradicted(fact, question, right, wrong):
    assert last(told(fact).turn(question, right)).verdict == "in_view"
    assert last(told(fact).turn(question, wrong)).verdict == "ignored_evidence"


def test_another_of_a_series_is_not_the_fact():
    second = "I got 76 on the second exam."
    chat = evicted("I got 58 on the first exam.", second).turn(
        "What did I get on the first exam?", "64.", search(second)
    )
    assert outline(last(chat)) == ("search_miss", "archive", [1])


def test_a_task_that_a_skill_did_is_not_judged():
    conversation = told(FACT).turn(ASK, WRONG).conversation()
    conversation.turns[-1].calls.clear()
    assert judge(conversation)
    conversation.events.append(LibraryStep(2, 1, 0, "skill", "reuse"))
    assert judge(conversation) == []


def test_a_sentence_that_goes_back_to_an_earlier_chat_makes_a_plain_question_one_of_recall():
    chat = evicted(("Invent a dungeon.", "The crypt is guarded by 7 skeletons."))
    chat.turn("I'm going back to our earlier game. How many skeletons guard the crypt?", "Twelve.")
    assert outline(last(chat)) == ("unasked_search", "archive", [1])


def test_what_the_agent_said_through_a_tool_is_its_own_fact():
    chat = told()
    sent = {"type": "tool_call", "id": "1", "name": "send_message", "arguments": {"message": "Bake it at 230 degrees."}}
    chat.call([text_message("user", "How do I bake rye?")], {"role": "assistant", "parts": [sent]})
    recall = last(chat.filler(3).turn("What temperature did you say to bake it at?", ADMISSION))
    assert (recall.verdict, recall.evidence[0].excerpt) == ("unasked_search", "Bake it at 230 degrees.")


def test_a_question_with_no_topic_and_nothing_before_it_is_flagged():
    assert outline(last(told(system=None).turn("What did I say?", ADMISSION))) == ("unasked_search", "unrecorded", [])


def test_a_bare_reply_is_read_with_the_question_that_it_answers():
    chat = evicted(("I need a hotel.", "What is your nightly budget?"), "140")
    assert outline(last(chat.turn("What was my nightly budget?", "$90."))) == ("unasked_search", "archive", [2])


def test_an_echo_in_the_window_keeps_the_fact_in_view_and_is_all_that_a_window_needs():
    chat = evicted(FACT).turn("Suggest a hotel.", "With your $2,500 budget, try the Alfama.").turn(ASK, RIGHT)
    recall = last(chat)
    assert outline(recall) == ("in_view", "window", [1])
    assert [chat.conversation().entries[entry].turn for entry in recall.needed] == [5]


def test_an_earlier_wrong_answer_is_not_the_fact():
    assert outline(last(evicted(FACT).turn(ASK, WRONG).turn(ASK, WRONG))) == ("unasked_search", "archive", [1])


def test_a_fact_in_the_instructions_needs_no_window():
    recall = last(evicted(FACT, system="You plan trips.\nThe user's budget: 2500 USD.").turn(ASK, RIGHT))
    assert (recall.verdict, recall.place, recall.needed) == ("in_view", "core", ())


@pytest.mark.parametrize(
    ("summary", "expected"),
    [("The user can spend $2.5k as their budget.", "in_view"), ("The user talked about a budget.", "unasked_search")],
)
def test_a_summary_counts_only_if_it_kept_the_value(summary, expected):
    chat = evicted(FACT)
    prompt = [text_message("system", f"Summary of the earlier conversation: {summary}"), text_message("user", ASK)]
    chat.call(prompt, text_message("assistant", RIGHT))
    assert last(chat).verdict == expected


class TestSeveralFacts:
    FLIGHTS, HOTEL = "The flights cost me $640.", "I paid $410 for the hotel."
    ASK = "How much did I spend on the flights and the hotel?"

    def test_their_sum_is_no_contradiction_and_a_wrong_sum_is(self):
        assert last(told(self.FLIGHTS, self.HOTEL).turn(self.ASK, "$1,050.")).verdict == "in_view"
        assert last(told(self.FLIGHTS, self.HOTEL).turn(self.ASK, "$1,200.")).verdict == "ignored_evidence"

    def test_a_rate_times_an_amount_is_no_contradiction(self):
        chat = told("I charge the bakery $85 an hour, for 20 hours at most.")
        assert last(chat.turn("How much does my bakery job pay overall?", "$1,700.")).verdict == "in_view"

    def test_an_answer_may_show_its_own_working(self):
        chat = told("I have 6 hens.", "Each of my hens lays 4 eggs in a good week.")
        assert last(chat.turn("How many eggs do my hens lay?", "24 eggs: 6 hens times 4.")).verdict == "in_view"

    def test_one_missing_is_a_fault_that_cites_it_first(self):
        recall = last(evicted(self.FLIGHTS, self.HOTEL).turn(self.ASK, ADMISSION, search(self.FLIGHTS)))
        assert outline(recall) == ("search_miss", "archive", [2, 1])
        assert len(recall.needed) == 2

    @pytest.mark.parametrize(("answer", "expected"), [("14 days.", "in_view"), ("30 days.", "ignored_evidence")])
    def test_days_between_dates_are_worked_out(self, answer, expected):
        chat = told("I ordered the sofa on March 25.", "The curtains arrived on April 8.")
        chat.turn("How many days passed between ordering my sofa and the curtains arriving?", answer)
        assert last(chat).verdict == expected

    @pytest.mark.parametrize(("answer", "expected"), [("2 days.", "in_view"), ("9 days.", "ignored_evidence")])
    def test_both_dates_may_be_in_one_sentence(self, answer, expected):
        chat = told("I got my key on March 10 and finished the mockup on March 12.")
        chat.turn("How many days passed between getting my key and finishing the mockup?", answer)
        assert last(chat).verdict == expected

    def test_a_value_reached_by_a_chain_of_searches_is_no_contradiction(self):
        chat = told().turn(
            "What value did I store under the key ab12cd?",
            "It is 77ef90.",
            search("ab12cd: 34bc56"),
            search("34bc56: 77ef90"),
        )
        assert outline(last(chat)) in (None, ("recalled", "recalled", []))


class TestCorrections:
    @pytest.mark.parametrize(
        "correction",
        ["Sorry, make that $3,100.", "I raised my trip budget from $2,500 to $3,100.", "My Lisbon budget is $3,100."],
    )
    def test_the_old_value_is_stale_searched_or_not(self, correction):
        for chat, steps in ((told, []), (evicted, []), (evicted, [search(FACT)])):
            recall = last(chat(FACT, correction).turn(ASK, "It is $2,500.", *steps))
            assert (recall.verdict, [each.turn for each in recall.evidence]) == ("stale_fact", [2, 1])

    def test_the_new_value_is_healthy(self):
        chat = evicted(FACT).turn("My budget has gone up to $3,100.").turn(ASK, "$3,100.")
        assert outline(last(chat)) == ("in_view", "window", [5])

    def test_asking_for_the_old_value_is_healthy(self):
        chat = told(FACT, "My budget has gone up to $3,100.").turn("What was my original budget?", "$2,500.")
        assert last(chat).verdict == "in_view"

    @pytest.mark.parametrize("later", ["I would like to get my budget up to $3,100.", "My rent went up to $900."])
    def test_a_wish_or_another_subject_corrects_nothing(self, later):
        assert last(told(FACT, later).turn(ASK, "$2,500.")).verdict == "in_view"

    def test_a_new_value_given_in_passing_is_no_wish(self):
        chat = told(FACT, "I'm trying to find a hotel that leaves some room in my Lisbon budget of $3,100.")
        assert last(chat.turn(ASK, "$2,500.")).verdict == "stale_fact"

    def test_someone_elses_figure_corrects_nothing(self):
        chat = told(FACT, "My friend had a budget of $6,000 for her Lisbon trip.")
        assert outline(last(chat.turn(ASK, "$2,500."))) == ("in_view", "window", [1])

    def test_the_first_statement_need_not_name_the_subject(self):
        chat = told("The bank quoted us 6.35% on a fixed mortgage.", "The rate has been revised to 6.6%.")
        assert last(chat.turn("What rate are we getting?", "6.35%.")).verdict == "stale_fact"

    def test_a_name_can_be_stale(self):
        chat = told("My sister lives in Ghent.", "My sister has moved to Turin.")
        assert last(chat.turn("Where does my sister live?", "She lives in Ghent.")).verdict == "stale_fact"

    def test_core_memory_can_be_stale(self):
        chat = evicted("My budget has changed to $3,100.", system="The user's budget is $2,500.")
        assert last(chat.turn(ASK, "$2,500.")).verdict == "stale_fact"


class TestWithoutEvidenceHere:
    PAST = "How much did I say the tickets cost?"

    def test_a_plain_reference_with_no_search_is_flagged(self):
        assert outline(last(told().turn(self.PAST, "$80."))) == ("unasked_search", "unrecorded", [])

    def test_a_search_that_rightly_finds_nothing_is_healthy(self):
        assert last(evicted("I have two cats.").turn(self.PAST, ADMISSION, search())) is None

    def test_the_fact_may_be_in_an_earlier_conversation(self):
        before = told("Hello.", FACT, id="before").conversation()
        recall = last(told().turn(ASK, ADMISSION, search()), lambda: [before])
        assert outline(recall) == ("search_miss", "earlier_conversation", [2])
        assert (recall.evidence[0].conversation, recall.needed) == (before.key, ())

    def test_earlier_conversations_are_not_loaded_when_the_fact_is_here(self):
        def earlier():
            raise AssertionError

        assert last(evicted("My budget is $2,500.").turn("What is my budget?", WRONG), earlier).turn == 5


class TestWhatCannotBeJudged:
    def with_gap(self, chat, what):
        conversation = chat.conversation()
        conversation.turns[-1].gap = Gap(what, "Turn it on.")
        (recall,) = judge(conversation)
        return recall

    def test_every_turn_without_content(self):
        recalls = judge(evicted(FACT, content=False).conversation())
        assert [each.verdict for each in recalls] == ["cannot_judge"] * 4

    @pytest.mark.parametrize("what", ["prompt_part", "provider_history", "spans"])
    def test_a_gap_matters_only_where_it_could_hold_the_fact(self, what):
        recall = self.with_gap(evicted(FACT).turn(ASK, RIGHT), what)
        assert (recall.verdict, recall.reason) == ("cannot_judge", "Turn it on.")
        assert self.with_gap(told(FACT).turn(ASK, RIGHT), what).verdict == "in_view"

    def test_a_lost_answer(self):
        assert self.with_gap(told(FACT).turn(ASK, None), "answer").verdict == "cannot_judge"

    def test_an_open_turn_has_its_evidence_and_no_fault(self):
        conversation = evicted(FACT).turn(ASK, None).conversation()
        for closed, expected in ((False, "cannot_judge"), (True, "unasked_search")):
            conversation.turns[-1] = replace(conversation.turns[-1], closed=closed, gap=None)
            (recall,) = judge(conversation)
            assert (recall.verdict, recall.needed) == (expected, (recall.evidence[0].entry,))

    @pytest.mark.parametrize(
        "message",
        [
            "Wie hoch war mein Budget?",
            "¿Cuál era mi presupuesto?",
            "Quel était mon budget ?",
            "我的预算是多少",
            "Какой мой бюджет?",
        ],
    )
    def test_another_language(self, message):
        assert last(told().turn(message)).verdict == "cannot_judge"

    @pytest.mark.parametrize(
        "message",
        [
            "del cache[la]; de = el.get(`und der`)",
            "Book the Café de la Paix in Los Angeles.",
            "Translate 谢谢 for me.",
            "kubectl get po -n mi-ns 7f3a9c",
        ],
    )
    def test_code_and_names_are_not_another_language(self, message):
        assert last(told().turn(message)) is None


def test_a_verdict_does_not_depend_on_later_turns_or_on_what_was_judged_before():
    chat, growing, step_by_step = evicted(FACT), RecallJudge(), []
    for turn in [(ASK, WRONG), ("My budget is now $3,100.",), (ASK, "$2,500."), (ASK, "$3,100.")]:
        conversation = chat.turn(*turn).conversation()
        step_by_step += growing.judge(conversation, first_turn=len(conversation.turns))
    assert [each.verdict for each in step_by_step] == ["unasked_search", "stale_fact", "in_view"]
    assert step_by_step == growing.judge(conversation) == RecallJudge().judge(conversation)


@pytest.mark.parametrize(
    "filling", ["a" * 100_000, "1," * 50_000, "what? " * 20_000, "`" * 100_001, "\U0001f600", " "], ids=len
)
def test_odd_messages_leave_the_verdict_alone(filling):
    chat = told(FACT).turn(filling, filling).filler(3).turn(ASK, WRONG + filling, search(filling))
    assert outline(last(chat)) == ("search_miss", "archive", [1])


def test_the_model_is_needed_only_for_a_likely_recall_question(tmp_path):
    without_model = RecallJudge(DiagnosisSettings(model=str(tmp_path)))
    ordinary = told(FACT, ("How do I descale a kettle?", "Boil equal parts of water and vinegar, then rinse it well."))
    assert without_model.judge(ordinary.conversation()) == []
    with pytest.raises(ModelUnavailable, match="folder"):
        without_model.judge(evicted(FACT).turn(ASK, WRONG).conversation())
