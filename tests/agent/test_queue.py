from random import Random

import pytest

from pagefault.agent import MessageWindow, TokenBudget
from pagefault.agent.passages import PASSAGE_CHARACTERS, passages
from pagefault.agent.prompts import SUMMARY_HEADING
from pagefault.agent.stand_in.transport import completion, prompt_tokens
from pagefault.memory.errors import PagefaultError
from pagefault.memory.messages import Message
from pagefault.tracing import names
from tests.agent.harness import Scripted, assert_pairs_whole, call, calls, is_summary_request, refusal


def chatter(number, sentences=8):
    return "".join(f"On day {number} at hour {hour} the harbour was quiet and mild. " for hour in range(sentences))


def test_the_default_budget_warns_flushes_summarises_and_finds_a_message_again(recorder):
    agent = recorder.agent()
    agent.send("My locker code at the swimming pool by the old bridge is 4471.")
    for number in range(100):
        agent.send(chatter(number))
    assert "4471" not in str(agent.tiers()[:3])
    assert "4471" in agent.send("What is my locker code?")

    spans = recorder.spans()
    sizes = [
        (at, span.attributes[names.INPUT_TOKENS])
        for at, span in enumerate(spans)
        if span.attributes.get(names.PURPOSE) == "agent"
    ]

    def sizes_around(name):
        first = next(at for at, span in enumerate(spans) if span.name == name)
        return [size for at, size in sizes if at < first][-1], next(size for at, size in sizes if at > first)

    before, after = sizes_around(names.PRESSURE_SPAN)
    assert before <= 5600 < after
    before, after = sizes_around(names.PAGE_OUT_SPAN)
    assert 7800 < before <= 8000
    assert 3800 < after <= 4800
    assert recorder.spans(names.CREATE_MEMORY), "the model used its chance to save something"
    assert recorder.spans(names.SUMMARY_SPAN)[-1].attributes[names.SUMMARY_TEXT] == agent.tiers().summary != ""


@pytest.mark.parametrize("seed", range(16))
def test_no_prompt_is_over_budget_no_pair_is_split_and_no_message_is_lost(recorder, seed):
    random = Random(seed)
    policy = MessageWindow(random.randint(1, 9)) if seed % 4 == 0 else TokenBudget(random.randint(1000, 2500))

    def text():
        unit = random.choice(["word ", "7f3a-", "港の天気", "🙂", "line\n"])
        return f"m{random.getrandbits(40)} {unit * random.choice([1, 5, 20, 60, 200, 1500])}".strip()

    def echo(text: str) -> str:
        return text

    def answer(body):
        if is_summary_request(body):
            return random.choice([text(), text(), "", refusal(500, "down")])
        choices = [
            ("echo", {"text": text()}),
            ("archival_memory_search", {"query": "word line"}),
            ("core_memory_append", {"label": "human", "content": text()}),
            ("unknown", {}),
        ]
        wanted = random.choices(choices, k=random.choice([0, 0, 0, 1, 1, 3, 12]))
        return calls(*wanted, text=text() if not wanted or random.random() < 0.3 else "")

    model = Scripted(otherwise=answer)
    agent = recorder.agent(model=model.model, window=policy, tools=[echo], max_rounds=3)
    sent = []
    for _ in range(8):
        sent.append(text())
        first = len(model.requests)
        agent.send(sent[-1])
        for body, prompt in zip(model.requests[first:], model.prompts[first:], strict=True):
            assert_pairs_whole(prompt)
            assert is_summary_request(body) or any(m.text.startswith(sent[-1].split()[0]) for m in prompt)
    if isinstance(policy, TokenBudget):
        assert max(model.sizes) <= policy.budget
    tiers = agent.tiers()
    assert [message.text for message in agent.history() if message.role == "user" and message.text[0] == "m"] == sent
    for message in agent.history():
        if message.text.startswith("m") and message not in tiers.window:
            assert {f"[{message.role}] {passage}" for passage in passages(message.text)} <= set(tiers.archive)


def cut_short(body):
    response = completion(body, Message("assistant", "Half a sum"))
    return type(response)(
        200, json=response.json() | {"choices": [response.json()["choices"][0] | {"finish_reason": "length"}]}
    )


@pytest.mark.parametrize("failure", [lambda body: refusal(500, "down"), lambda body: "", cut_short])
def test_a_failed_summary_is_not_stored_and_its_messages_go_into_the_next(recorder, failure):
    model = Scripted(otherwise=lambda body: failure(body) if is_summary_request(body) else "Fine.")
    agent = recorder.agent(model=model.model, window=TokenBudget(1500))
    for number in range(8):
        agent.send(chatter(number))
    assert agent.tiers().summary == ""
    assert all(span.error for span in recorder.spans(names.SUMMARY_SPAN)) and recorder.spans(names.SUMMARY_SPAN)

    model.otherwise = lambda body: "Day 0 is in." if "day 0 " in str(body).lower() else "It is missing."
    agent.send("And now?")
    assert model.prompts[-1][1].text == f"{SUMMARY_HEADING}\nDay 0 is in."


def test_a_message_larger_than_the_budget_is_shortened_and_can_be_searched_whole(recorder):
    long = f"Read this. {chatter(1, 500)}The vault word is marzipan. {chatter(2, 500)}What is the vault word?"
    model = Scripted(call("archival_memory_search", query="marzipan"))
    recorder.agent(model=model.model).send(long)
    shown = model.prompts[0][-1].text
    assert shown.startswith("Read this.") and shown.endswith("vault word?") and "marzipan" not in shown
    assert "marzipan" in model.results()[0]["results"][0]["content"]
    assert max(model.sizes) <= 8000


@pytest.mark.parametrize("window", [TokenBudget(), 50])
@pytest.mark.parametrize(
    "overflow",
    [
        lambda: refusal(400, "Too much.", code="context_length_exceeded"),
        lambda: refusal(400, "the request exceeds the available context size, try increasing it"),
    ],
)
def test_a_providers_overflow_error_leads_to_a_flush_and_a_retry(recorder, window, overflow):
    model = Scripted(otherwise=lambda body: overflow() if prompt_tokens(body) > 2000 else "Fine.")
    agent = recorder.agent(model=model.model, window=window)
    assert {agent.send(chatter(number)) for number in range(20)} == {"Fine."}
    assert sum(size > 2000 for size in model.sizes) == 1
    assert f"[user] {chatter(0).strip()}" in agent.tiers().archive


def test_a_context_too_small_for_the_instructions_is_an_error(recorder):
    model = Scripted(otherwise=lambda body: refusal(400, "maximum context length is 64 tokens"))
    with pytest.raises(PagefaultError, match="64 tokens"):
        recorder.agent(model=model.model).send("Hello")
    with pytest.raises(PagefaultError, match="too small"):
        recorder.agent(window=TokenBudget(500))


@pytest.mark.parametrize(
    "text", ["x" * 5000, "One two. " * 700, "# Title\n\nBody text here.\n" * 300, " " * 3000 + "a"]
)
def test_passages_hold_all_of_the_text(text):
    found = passages(text)
    assert "".join("".join(found).split()) == "".join(text.split())
    assert max(map(len, found)) <= PASSAGE_CHARACTERS


def test_a_heading_stays_with_its_section():
    assert passages(f"# One\n{'a ' * 400}\n## Two\n{'b ' * 400}")[1].startswith("## Two\nb")
