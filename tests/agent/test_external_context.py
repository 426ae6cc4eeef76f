import json
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing
from datetime import datetime

import numpy as np
import pytest

from pagefault.agent import TokenBudget
from pagefault.agent.storage import memory_path
from pagefault.memory.errors import PagefaultError
from pagefault.memory.messages import Message
from pagefault.tracing import names
from tests.agent.harness import Scripted, assert_pairs_whole, call, calls


def texts(result):
    return [hit["content"] for hit in result["results"]]


def test_results_come_in_pages_with_their_ranks(recorder):
    model = Scripted(calls(*[("archival_memory_search", {"query": "heron", "page": page}) for page in (1, 2, 3)]))
    agent = recorder.agent(model=model.model)
    assert agent.load("birds", [f"heron {number}" for number in range(7)]) == 7
    assert agent.load("birds", ["heron 0", "crow"]) == 1
    agent.send("Go")
    assert [(len(result["results"]), result["more"]) for result in model.results()] == [
        (5, True),
        (2, False),
        (0, False),
    ]
    assert len({text for result in model.results() for text in texts(result)}) == 7
    second_page = json.loads(recorder.spans(names.SEARCH_MEMORY)[1].attributes[names.MEMORY_RECORDS])
    assert [record["metadata"]["rank"] for record in second_page] == [6, 7]


@pytest.mark.parametrize(
    ("arguments", "found"),
    [
        ({"query": "ferry"}, ["ferry in March", "ferry in May"]),
        ({"query": "ferry", "start_date": "2024-04-01"}, ["ferry in May"]),
        ({"start_date": "2024-03-05", "end_date": "2024-04-09"}, ["ferry in March", "bus in April"]),
        ({"end_date": "2020-01-01"}, []),
    ],
)
def test_conversation_search_by_text_and_by_date(recorder, arguments, found):
    model = Scripted(call("conversation_search", **arguments))
    agent = recorder.agent(model=model.model)
    for text, day in [("ferry in March", "03-05"), ("bus in April", "04-09"), ("ferry in May", "05-01")]:
        agent.add_history([Message("user", text)], datetime.fromisoformat(f"2024-{day} 23:30"))
    agent.send("Which ferry?")
    assert sorted(texts(model.results()[0])) == sorted(f"[user] {text}" for text in found)


@pytest.mark.parametrize("query", ["how much traffic?", "data usage this month"])
def test_the_default_ranker_finds_the_fact_in_other_words(recorder, query):
    model = Scripted(*["Okay."] * 4, call("archival_memory_search", query=query))
    agent = recorder.agent(model=model.model, window=1, ranker="hybrid")
    for text in [
        "We are on the yearly plan.",
        "Our outbound traffic has come to 80 GB.",
        "How do I restart?",
        "Thanks",
        "So?",
    ]:
        agent.send(text)
    assert "80 GB" in texts(model.results()[0])[0]


def test_a_named_agent_resumes_whole_and_others_see_nothing_of_it(recorder):
    with recorder.agent("Dana", window=TokenBudget(1000)) as agent:
        agent.send("Remember that I am allergic to walnuts.")
        for number in range(12):
            agent.send(f"Parcel {number} weighs about as much as a crate of apples and is twice as awkward to carry.")
        before = agent.key, agent.tiers(), agent.history()
    assert before[1].summary and before[1].archive
    with recorder.agent("dana", window=TokenBudget(1000)) as agent, recorder.agent("other") as other:
        assert (agent.key, agent.tiers(), agent.history()) == before
        assert "walnuts" in agent.notify("login")
        assert "walnuts" not in other.send("What am I allergic to?")
        for file in memory_path("dana").parent.iterdir():
            assert stat.S_IMODE(file.stat().st_mode) == 0o600


KILLED_IN_A_TOOL = """
import os, signal
from pagefault.agent import Agent
from tests.agent.harness import Scripted, calls

def crash() -> None:
    print("in the tool", flush=True)
    input()
    os.kill(os.getpid(), signal.SIGKILL)

model = Scripted("Hello.", calls(("core_memory_append", {"label": "human", "content": "Likes kites"}), ("crash", {})))
agent = Agent("dana", model=model.model, tools=[crash])
agent.send("First")
agent.send("Second")
"""


def test_memory_is_locked_while_in_use_and_whole_after_kill_9_in_mid_turn(recorder, pytestconfig):
    command = [sys.executable, "-c", KILLED_IN_A_TOOL]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=pytestconfig.rootpath) as process:
        assert process.stdout.readline() == b"in the tool\n"
        with pytest.raises(PagefaultError, match="the agent dana is in use"):
            recorder.agent("dana")
        process.communicate(b"\n")
    assert process.returncode == -9
    model = Scripted()
    with recorder.agent("dana", model=model.model) as agent:
        agent.send("Third")
    prompt = model.prompts[0]
    assert "Likes kites" in prompt[0].text
    assert [message.text for message in prompt if message.role == "user"] == ["First", "Second", "Third"]
    assert "interrupted" in model.results()[1]["error"]
    assert_pairs_whole(prompt)


class CountingEmbedder:
    name = "counting"

    def __init__(self):
        self.seen = []

    def embed(self, texts):
        self.seen += texts
        return np.array([[1.0, 0.0] if "heron" in text else [0.0, 1.0] for text in texts], np.float32)


def test_resuming_embeds_nothing_again(recorder):
    with recorder.agent("dana", ranker="embedding", embedder=CountingEmbedder()) as agent:
        agent.load("birds", ["crow", "grey heron"])
    embedder, model = CountingEmbedder(), Scripted(call("archival_memory_search", query="heron"))
    with recorder.agent("dana", ranker="embedding", embedder=embedder, model=model.model) as agent:
        agent.send("Go")
    assert embedder.seen == ["heron"]
    assert texts(model.results()[0])[0] == "[birds] grey heron"


@pytest.mark.parametrize("name", ["", "..", "../dana", "a/b", "a\\b", "/tmp/dana", ".hidden", "dana\n", "x" * 51])
def test_a_name_cannot_leave_the_folder(recorder, home, name):
    with pytest.raises(PagefaultError, match="cannot name an agent"):
        recorder.agent(name)
    assert not list(home.iterdir())


@pytest.mark.parametrize(
    ("statement", "problem"),
    [
        ("PRAGMA user_version = 99", "newer pagefault"),
        ("PRAGMA application_id = 7", "not an agent's"),
        (None, "cannot use"),
    ],
)
def test_a_newer_or_foreign_file_is_refused_untouched(recorder, statement, problem):
    recorder.agent("dana").close()
    path = memory_path("dana")
    if statement:
        with closing(sqlite3.connect(path)) as database:
            database.execute(statement)
    else:
        path.write_text("a shopping list, " * 100)
    before = path.read_bytes()
    with pytest.raises(PagefaultError, match=problem):
        recorder.agent("dana")
    assert path.read_bytes() == before
