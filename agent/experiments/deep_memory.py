"""Deep memory retrieval: a question that only an earlier session can answer."""

from collections.abc import Iterator, Sequence
from random import Random

from ...memory.errors import PagefaultError
from .datasets import History
from .harness import Bench, Plan, Task, Trial
from .past import Past
from .scores import answer_scores

INSTRUCTIONS = "You have had earlier conversations with this user. Answer questions about them in a few words."


def plan(bench: Bench, histories: Sequence[History], limit: int) -> Plan:
    """A seeded sample of the questions, since the files group them by kind and by conversation."""
    every = [(h, q) for h, history in enumerate(histories) for q in range(len(history.questions))]
    if not every:
        raise PagefaultError("the file holds no question that has an answer")
    chosen: dict[int, list[int]] = {}
    for history, question in sorted(Random(0).sample(every, min(limit, len(every)))):
        chosen.setdefault(history, []).append(question)
    trials = (trial for h, questions in chosen.items() for trial in _trials(bench, h + 1, histories[h], questions))
    return Plan(2 * sum(map(len, chosen.values())), trials)


def _trials(bench: Bench, number: int, history: History, questions: list[int]) -> Iterator[Trial]:
    past = Past(bench, str(number), history.sessions)
    with bench.sharing_vectors() as bench:
        for position in questions:
            kind, question, expected = history.questions[position]
            asked = f"From your memory of our earlier conversations: {question}"
            task = Task(f"{number}-{position + 1}", kind, asked, [expected], answer_scores)
            # A fresh agent for each question, so that none profits from the searches for another.
            with bench.agent(task, INSTRUCTIONS) as agent:
                for session in history.sessions:
                    agent.add_history(session.messages, session.time)
                answer = agent.send(asked)
            yield bench.trial(task, "agent", answer)
            yield bench.baseline(task, INSTRUCTIONS, past.within(bench.room(task, INSTRUCTIONS)))
