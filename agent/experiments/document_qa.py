"""Document question answering: the agent pages through search results, and the baseline reads the top K at once."""

from collections.abc import Iterator, Sequence

from ...memory.rankers import make_ranker
from ..passages import head
from .datasets import DocumentQuestion
from .harness import Bench, Plan, Task, Trial
from .scores import answer_scores

INSTRUCTIONS = "Answer from the documents that you were given and not from your own knowledge, in a few words."


def plan(bench: Bench, questions: Sequence[DocumentQuestion], tops: Sequence[int]) -> Plan:
    trials = (trial for number, item in enumerate(questions, 1) for trial in _trials(bench, number, item, tops))
    return Plan(len(questions) * (1 + len(tops)), trials)


def _trials(bench: Bench, number: int, item: DocumentQuestion, tops: Sequence[int]) -> Iterator[Trial]:
    question = f"According to the documents, {item.question.rstrip('? ')}?"
    task = Task(str(number), "all documents", question, item.answers, answer_scores)
    with bench.sharing_vectors() as bench:
        with bench.agent(task, f"{INSTRUCTIONS} They are in your archive.") as agent:
            for source in item.ctxs:
                agent.load(source.title or "document", source.text)
            answer, passages = agent.send(question), agent.tiers().archive
        yield bench.trial(task, "agent", answer)
        ranker = make_ranker(bench.ranker, bench.embedder)
        ranker.add(passages)
        for top in tops:
            task = task._replace(name=f"{number}-top-{top}", condition=f"top {top}")
            found = [passages[position] for position, _ in ranker.search(item.question, top)]
            # As in the paper, more documents in a fixed context means less of each.
            share = bench.room(task, INSTRUCTIONS) // max(1, len(found)) - 1
            yield bench.baseline(task, INSTRUCTIONS, "\n".join(head(passage, share) for passage in found))
