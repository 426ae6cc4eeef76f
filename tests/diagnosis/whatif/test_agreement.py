"""The what-if keeps exactly the messages that the live agent keeps."""

import json
import random

import pytest

from pagefault.diagnosis.whatif.batch import Batch, batches
from pagefault.diagnosis.whatif.profile import PLAIN, QUESTION, TOOL_RESULT, Profile, profile_of, queue_entries
from pagefault.diagnosis.whatif.replay import distances, replay
from pagefault.memory.policies import MessageWindow, Slot, TokenBudget
from pagefault.tracing.rebuild import rebuild
from tests.agent.harness import Recorder, Scripted, calls, is_summary_request


def kept(batch, prompts, call):
    """Positions within the call's own conversation."""
    pinned = [prompts.pinned[call]] if prompts.pinned is not None and prompts.pinned[call] >= 0 else []
    return [int(at - batch.first[call]) for at in (*pinned, *range(prompts.start[call], batch.end[call]))]


def arguments(**given):
    """Compact, as a trace records them, so that both sides count the same tokens."""
    return json.dumps(given | {"request_heartbeat": True}, separators=(",", ":"))


def play(seed, window):
    """A seeded chat with tool steps, core edits and logins. Gives the rebuilt conversation."""
    chance = random.Random(seed)
    said = iter(range(10**6))

    def prose(most):
        return f"Note {next(said)}:" + " word" * chance.randint(1, most)

    def look_up(topic: str) -> str:
        """Look up the weather."""
        return prose(220)

    def answer(body):
        if is_summary_request(body):
            return prose(60)
        if chance.random() < 0.1:
            return calls(("core_memory_append", arguments(label="human", content=prose(5))))
        if chance.random() < 0.5:
            return calls(*[("look_up", arguments(topic=prose(3))) for _ in range(chance.randint(1, 2))])
        return prose(80)

    recorder = Recorder()
    model = Scripted(otherwise=answer).model
    with recorder.tracer, recorder.agent(model=model, window=window, tools=[look_up]) as agent:
        for turn in range(12):
            agent.notify("timer", prose(3)) if turn % 5 == 4 else agent.send(prose(80))
        (conversation,) = rebuild(recorder.spans())
    return conversation


def seen(conversation):
    """What the agent's model was really sent, as positions in the queue."""
    positions = {entry: position for position, entry in enumerate(queue_entries(conversation))}
    agent_calls = [call for call in conversation.calls if call.purpose == "agent"]
    return [[positions[entry] for entry in call.prompt_entries() if entry in positions] for call in agent_calls]


def predicted(conversation, policy, size):
    batch = Batch([profile_of(conversation, [])])
    (prompts,) = replay(batch, policy, [size])
    return [kept(batch, prompts, call) for call in range(len(batch.end))], prompts


@pytest.mark.parametrize("size", [1, 2, 3, 4, 6, 9, 25])
def test_a_full_history_run_predicts_the_live_agent_at_any_window(size):
    unbounded, live = play(seed=size, window=10_000), play(seed=size, window=size)

    assert predicted(unbounded, "messages", size)[0] == seen(live)
    assert predicted(live, "messages", size)[0] == seen(live)


@pytest.mark.parametrize("budget", [1150, 1311, 1400, 1518, 1771, 2400, 3500])
def test_a_replay_flushes_when_and_what_the_live_agent_does(budget):
    live = play(seed=budget, window=TokenBudget(budget))
    windows, prompts = predicted(live, "flush", budget)

    assert any(call.purpose == "summary" for call in live.calls)
    assert windows == seen(live)
    assert prompts.lengths.tolist() == [call.agent_estimate for call in live.calls if call.purpose == "agent"]
    assert not prompts.estimated


def random_profile(chance):
    roles, ends = [], []
    for _ in range(chance.randint(1, 14)):
        roles.append(QUESTION)
        ends.append(len(roles))
        for _ in range(chance.choice([0, 0, 1, 6])):
            roles += [PLAIN] + [TOOL_RESULT] * chance.randint(1, 3)
            ends.append(len(roles))
        roles += [PLAIN] * chance.randint(0, 1)
    zeros = [0] * len(ends)
    return Profile(
        scale=1,
        start_ns=0,
        setting=None,
        models=[(None, None)],
        unseen=0,
        ratio=1,
        lengths=[chance.choice([4, 20, 90]) + chance.randint(0, 9) for _ in roles],
        roles=bytes(roles),
        ends=ends,
        fixed=[chance.randint(40, 70) for _ in ends],
        summaries=zeros,
        outputs=zeros,
        model_indices=zeros,
        warm=bytes(zeros),
        needs=[(call, chance.randrange(end)) for call, end in enumerate(ends)],
        always_in_view=0,
        out_of_reach=0,
        unjudged=0,
    )


@pytest.mark.parametrize(
    ("name", "policy", "sizes"),
    [("messages", MessageWindow, range(1, 40)), ("flush", TokenBudget, range(30, 3000, 41))],
)
def test_replays_match_the_agents_policies_at_every_size(name, policy, sizes):
    chance = random.Random(5)
    (batch,) = batches(random_profile(chance) for _ in range(20))

    for size, prompts in zip(sizes, replay(batch, name, sizes), strict=True):
        for profile, first_call in zip(batch.profiles, batch.first_calls, strict=True):
            slots = [
                Slot(n, r == TOOL_RESULT, r == QUESTION) for n, r in zip(profile.lengths, profile.roles, strict=True)
            ]
            queue, arrived, summary = [], 0, 0
            for call, (end, fixed) in enumerate(zip(profile.ends, profile.fixed, strict=True), first_call):
                queue += range(arrived, arrived := end)
                evicted = set(policy(size).evictions([slots[at] for at in queue], fixed + summary))
                queue = [at for position, at in enumerate(queue) if position not in evicted]
                summary = 0 if prompts.summary is None else prompts.summary[call]

                assert kept(batch, prompts, call) == queue
                assert prompts.lengths[call] == fixed + summary + sum(slots[at].tokens for at in queue)


@pytest.mark.parametrize(("policy", "sizes"), [("messages", range(1, 60)), ("tokens", range(1, 2500, 7))])
def test_a_distance_is_the_smallest_sliding_window_that_keeps_the_fact(policy, sizes):
    chance = random.Random(6)
    (batch,) = batches(random_profile(chance) for _ in range(20))

    for size, prompts in zip(sizes, replay(batch, policy, sizes), strict=True):
        assert ((prompts.start[batch.asking_call] <= batch.needed) == (distances(batch, policy) <= size)).all()
        assert policy == "messages" or ((prompts.lengths <= size) | (prompts.start == batch.question)).all()
