import json

import pytest

from pagefault.agent.library.abstraction import Abstraction
from pagefault.agent.library.replies import Rejected
from pagefault.agent.library.task_files import load_tools
from pagefault.agent.library.templates import Done
from pagefault.diagnosis.checks import stale_workflow
from pagefault.memory.errors import PagefaultError
from pagefault.sample_traces.record import SCRIPTS
from pagefault.tracing import names
from pagefault.tracing.rebuild import rebuild
from tests.agent.harness import Scripted, call, calls
from tests.agent.library.replies import model_calls, steps, stored, turns, use

SHOP = load_tools(SCRIPTS / "shop.py")
LAMPS = "Get the price of a lamp, then multiply by 3."
PLAN = call("price", product="lamp"), call("multiply", amount=24, factor=3), "They come to $72."


def stale(recorder):
    conversations = rebuild(recorder.spans())
    return [found.message for conversation in conversations for found in stale_workflow.check(conversation)]


@pytest.mark.parametrize(("length", "from_scratch"), [(2, 3), (5, 6), (10, 11)])
def test_adapting_takes_two_calls_at_any_length(recorder, length, from_scratch):
    workflows = recorder.agent(tools=SHOP).workflows
    for product, price, extras in (("lamp", 24, range(1, length)), ("desk", 180, range(101, 100 + length))):
        task = f"Get the price of a {product}" + "".join(f", then add {extra}" for extra in extras)
        assert workflows.solve(task, price + sum(extras)).passed
    planned, adapted = turns(recorder)
    assert (model_calls(planned), model_calls(adapted)) == (from_scratch, 2)
    assert [sum(span.name.startswith(names.EXECUTE_TOOL) for span in turn) for turn in (planned, adapted)] == [
        length
    ] * 2
    assert steps(planned) == ["lookup", "generate price-add", "check price-add", "store price-add"]
    assert steps(adapted) == ["lookup price-add", "check price-add", "reuse price-add"]
    assert adapted[-1].attributes[names.LIBRARY_CALLS_SAVED] == from_scratch - 2


@pytest.mark.parametrize(
    ("replies", "expected", "problem"),
    [
        (PLAN, 7, "expected 7"),
        ((PLAN[0], "**FAILED:** no way to multiply"), None, "no way to multiply"),
        ((call("price", product="sofa"), "About 500."), None, "price failed"),
        (("Surely 72.",), None, "called no tool"),
        ((PLAN[0], ""), None, "empty"),
        ((PLAN[0],) * 30, None, "30 rounds"),
    ],
)
def test_only_a_successful_run_is_stored(recorder, replies, expected, problem):
    workflows = recorder.agent(model=Scripted(*replies).model, tools=SHOP).workflows
    solution = workflows.solve(LAMPS, expected)
    assert (solution.how, stored(workflows)) == ("failed", []) and problem in solution.answer


@pytest.mark.parametrize(
    ("replies", "expected"), [((PLAN[0], "That makes 72."), None), ((PLAN[0], "Dear."), "dear"), (("72",), 72)]
)
def test_an_answer_that_no_step_gave_leaves_no_template(recorder, replies, expected):
    workflows = recorder.agent(model=Scripted(*replies).model, tools=SHOP).workflows
    assert workflows.solve(LAMPS, expected).passed and stored(workflows) == []


def test_a_real_models_habits(recorder):
    slip = calls(("price", "{broken"), ("cost", {"product": "lamp"}))
    fill = 'Here you are:\n```json\n{"values": {"product": "rug", "factor": "2"}}\n```'
    model = Scripted(slip, *PLAN, f"It fits. {use('price-multiply')}", '{"product": "rug"}', fill)
    workflows = recorder.agent(model=model.model, tools=SHOP).workflows
    workflows.solve("What do three lamps cost?")
    assert [step.tool for step in workflows.stored()[0].steps] == ["price", "multiply"]
    assert workflows.solve("And a pair of rugs?") == ("reused", "180.0", ("price-multiply",), 3)
    assert "no value was given for factor" in model.prompts[-1][-1].text


def test_results_flow_by_path_and_within_text_and_braces_stay_text(recorder):
    sent = []

    def order(customer: str):
        return {"id": len(customer) * 1000, "lines": [{"note": f"{len(customer) * 11} kg {{step_1}}"}]}

    def mail(order: str, subject: str, text: str):
        sent.append((order, subject, text))

    values = {"customer": "Jo", "subject": "{step_1.id}", "text": "Jo: {step_1.lines.0.note.number} kilos"}
    plan = call("order", customer="Dana"), call("mail", order="4000", subject="Hi", text="Dana: 44 kilos"), "Sent."
    model = Scripted(*plan, use("order-mail"), json.dumps(values | {"text": "{step_9}"}), json.dumps(values))
    workflows = recorder.agent(model=model.model, tools=[order, mail]).workflows
    workflows.solve('Mail Dana her weight, headed "Hi".')
    assert workflows.solve('Mail Jo, headed "{step_1.id}".').answer == "Done."
    assert sent[1] == ("2000", "{step_1.id}", "Jo: 22 kilos")


def test_a_failing_template_falls_back_and_repeats_no_effect(recorder):
    reserved = []

    def reserve(product: str) -> int:
        reserved.append(product)
        return 24

    plan = call("reserve", product="lamp"), *PLAN[1:]
    again = call("reserve", product="rug"), call("multiply", amount=24, factor=2), "48"
    model = Scripted(*plan, use("reserve-multiply"), '{"product": "rug", "factor": "a pair"}', *again)
    workflows = recorder.agent(model=model.model, tools=[reserve, *SHOP]).workflows
    workflows.solve("Reserve a lamp, times 3.")
    assert workflows.solve("Reserve a rug, times 2.", 48).how == "built"
    assert (reserved, stored(workflows), stale(recorder)) == (["lamp", "rug"], ["reserve-multiply"], [])


def test_two_failures_in_a_row_drop_a_template(recorder):
    workflows = recorder.agent(tools=SHOP).workflows
    for product in ("lamp", "sofa", "rug", "sofa"):
        workflows.solve(LAMPS.replace("lamp", product))
    assert (stored(workflows), stale(recorder)) == (["price-multiply"], [])
    workflows.solve(LAMPS.replace("lamp", "bed"))
    [message] = stale(recorder)
    assert stored(workflows) == [] and "failed 2 times in a row" in message


def test_templates_persist_until_a_tool_changes(recorder):
    def price(item: str) -> float:
        return 30

    hows = []
    for tools in (SHOP, SHOP, [price, *SHOP[1:]], [price, *SHOP[1:]]):
        with recorder.agent("quotes", tools=tools) as agent:
            hows.append(agent.workflows.solve(LAMPS).how)
    assert hows == ["built", "reused", "built", "reused"]
    assert stale(recorder) == ["price-multiply uses tools that have gone or changed since it was stored: price."]


def test_tasks_join_the_conversation_and_leave_its_window_as_stated(recorder):
    for window, act in ((9, "chat"), (9, "task"), (9, "chat"), (1, "task")):
        with recorder.agent("quotes", tools=SHOP, window=window) as agent:
            agent.send("Hello there.") if act == "chat" else agent.workflows.solve(LAMPS)
            history = [message.text for message in agent.history()]
    [conversation] = rebuild(recorder.spans())
    assert [turn.answer for turn in conversation.turns] == history[1::2] and history[2::4] == [LAMPS] * 2
    assert conversation.window.size == 9


def test_without_tools_no_template_is_judged_stale(recorder):
    with pytest.raises(PagefaultError, match="no tools"):
        recorder.agent().workflows.solve(LAMPS)


@pytest.mark.parametrize(
    ("task", "run", "last", "description"),
    [
        ("2 boxes of 2", [({"a": 2, "b": 2}, 4)], {"a": "{a}", "b": "{b}"}, "{a} boxes of {b}"),
        ("Pay $1,200.", [({"a": 1200.0, "now": True}, None)], {"a": "{a}", "now": True}, "Pay ${a}."),
        ("On Oslo", [({"c": "oslo"}, {"c": "oslo"}), ({"d": "oslo"}, 1)], {"d": "{c}"}, "On {c}"),
        ("Sum", [({}, 5), ({}, 5), ({"all": [5, 5]}, 10)], {"all": ["{step_1}", "{step_2}"]}, "Sum"),
        ("Go", [({}, '{"low": 5, "high": 5}'), ({"high": 5}, 1)], {"high": "{step_1.high}"}, "Go"),
        (
            "Double it",
            [({}, "Some 9,000 live here"), ({"a": 9000, "b": 2}, 1)],
            {"a": "{step_1.number}", "b": "{b}"},
            "Double it",
        ),
        (
            "Go",
            [({}, 10**20 + 1), ({}, 10**20), ({"a": [10**20, 10**20 + 1]}, 1)],
            {"a": ["{step_2}", "{step_1}"]},
            "Go",
        ),
    ],
)
def test_arguments_are_traced(task, run, last, description):
    made = Abstraction(task, [Done("tool", *done) for done in run])
    assert (made.steps[-1].arguments, made.description) == (last, description)


@pytest.mark.parametrize(
    ("task", "run", "reason"),
    [
        ("Halve it", [({}, "68 million"), ({"a": 68_000_000}, 1)], "worked it out from step 1"),
        ("Times 3", [({}, 3), ({"a": 3, "b": 3}, 9)], "from the task or from a result"),
        ("Go", [({}, {"low": 5, "high": 5}), ({"a": 5}, 1)], "as low and as high"),
    ],
)
def test_a_run_that_cannot_be_traced_is_not_a_template(task, run, reason):
    with pytest.raises(Rejected, match=reason):
        Abstraction(task, [Done("tool", *done) for done in run])
