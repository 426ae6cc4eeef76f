"""Search lab: where each ranker puts the evidence, in the archive as it was at one turn."""

import re
from collections.abc import Generator
from contextlib import contextmanager

import streamlit as st

from ...diagnosis.findings import Recall
from ...diagnosis.search_lab import LabHit, RankerResult, SearchLab
from ...memory.rankers import RANKERS, shared_words
from ...tracing.conversation import Conversation
from ...tracing.events import Search
from ...tracing.store.rows import EVERYTHING, ConversationRow, Filter
from ...tracing.store.store import Store
from .. import links
from ..workspace import Workspace
from .kit import address
from .kit.figures import plural
from .kit.markup import Child, Html, clip, draw, link, quoted, tag
from .kit.parts import VERDICTS, badge, chip, empty_state, excerpt, heading, notice, stand_in_label, tab
from .kit.picker import conversation_picker, not_found
from .kit.status import diagnosis_notice, explain_if_empty
from .search_misses import RANKER_TITLES, embedder_of, show_misses

HITS_SHOWN = 5
QUERIES_OFFERED = 4
QUERY_CHARACTERS = 500
VIEWS = {"one": "One search", "misses": "All missed searches"}


def show(workspace: Workspace) -> None:
    view = address.one_of("view", VIEWS)
    views = (tab(links.page("search-lab", view=name), title, name == view) for name, title in VIEWS.items())
    subtitle = "Run a search again on the archive as it was, and see which ranker would have found the fact."
    draw(heading("Search lab", subtitle), tag("nav.tabs", views), diagnosis_notice(workspace))
    if explain_if_empty(workspace):
        return
    if view == "misses":
        show_misses(workspace)
    else:
        _show_one(workspace)


def _show_one(workspace: Workspace) -> None:
    controls = st.container(horizontal=True, gap="xsmall")
    with controls:
        default = None if address.value("id") else _worth_a_look(workspace.store)
        chosen = conversation_picker(workspace.store, EVERYTHING, "Conversation", resets=("turn", "q"), default=default)
    diagnosed = workspace.open(chosen.key) if chosen else None
    if diagnosed is None:
        draw(not_found())
        return
    conversation = diagnosed.conversation
    if not conversation.turns:
        draw(empty_state("This conversation has no turns", "Choose another one above."))
        return
    recalls = {recall.turn: recall for recall in diagnosed.diagnosis.recalls} if diagnosed.diagnosis else {}
    with controls:
        turn = _turn_control(conversation, recalls)
    with _lab(workspace, conversation, version=repr(chosen)) as lab:
        _show_turn(lab, conversation, turn, recalls.get(turn))


@contextmanager
def _lab(workspace: Workspace, conversation: Conversation, version: str) -> Generator[SearchLab]:
    """Keeps the index between queries. It is taken out while in use, since a rerun may overlap the run before it."""
    held: dict[str, SearchLab] = st.session_state.pop("search_lab", {})
    lab = held.get(version) or SearchLab(conversation, embedder_of(workspace))
    yield lab
    st.session_state["search_lab"] = {version: lab}


def _show_turn(lab: SearchLab, conversation: Conversation, turn: int, recall: Recall | None) -> None:
    recorded, evidence = lab.queries(turn), lab.missing(recall) if recall else []
    draw(_situation(conversation, turn, recall, recorded, evidence))
    if not lab.archive(turn):
        if gap := conversation.turns[turn - 1].gap:
            draw(empty_state("The archive cannot be rebuilt", gap.remedy))
        else:
            draw(empty_state("The archive was empty", "No recorded message had left the prompt by this turn."))
        return
    if not (query := _query_control(conversation, turn, recorded)):
        return
    with st.spinner("Ranking the archive…"):
        results = [lab.run(ranker, turn, query, evidence) for ranker in RANKERS]
    no_evidence = notice("info", "No evidence for this turn is in the archive, so the results are only listed.")
    rankings = (_ranking(conversation, result, bool(evidence)) for result in results)
    draw(None if evidence else no_evidence, tag("div.columns", rankings))


def _worth_a_look(store: Store) -> ConversationRow | None:
    filters = Filter(finding="search_miss"), Filter(finding="unasked_search"), EVERYTHING
    return next((row for where in filters for row in store.conversations(where, limit=1)[0]), None)


def _question(conversation: Conversation, turn: int) -> str:
    entry = conversation.turns[turn - 1].question
    return "" if entry is None else conversation.entries[entry].message.text


def _turn_control(conversation: Conversation, recalls: dict[int, Recall]) -> int:
    """Offers the turns with a recall question or a search, and the last. A miss is chosen first."""
    last = len(conversation.turns)
    searched = {event.turn for event in conversation.events if isinstance(event, Search) and event.turn}
    misses = [
        turn for verdict in ("search_miss", "unasked_search") for turn in recalls if recalls[turn].verdict == verdict
    ]
    turn = min(address.number("turn") or [*misses, *sorted(searched), last][0], last)

    def label(number: int) -> str:
        verdict = f"{VERDICTS[recalls[number].verdict][1]} · " if number in recalls else ""
        return f"Turn {number} · {verdict}{clip(_question(conversation, number), 90)}"

    def parameters(picked: str | None) -> dict[str, object]:
        key = conversation.key
        return {"service": key.service, "id": key.id, "turn": numbers.get(picked or "", picked), "q": None}

    numbers = {label(number): number for number in sorted({*recalls, *searched, last, turn})}
    address.pick("Turn", "turn", list(numbers), label(turn), parameters)
    return turn


def _query_control(conversation: Conversation, turn: int, recorded: list[str]) -> str:
    """Starts as the agent's first query, or else as the question."""
    offered = {f"Agent's query {number}": text for number, text in enumerate(recorded[:QUERIES_OFFERED], 1)}
    offered["The question"] = _question(conversation, turn)
    offered = {title: text[:QUERY_CHARACTERS].strip() for title, text in offered.items() if text}
    place = {"service": conversation.key.service, "id": conversation.key.id, "turn": turn}
    with st.container(horizontal=True, vertical_alignment="center"):
        query = address.search_box("Type a query", "q", next(iter(offered.values()), ""), **place)
        choices = (tab(address.here(**place, q=text), title, text == query) for title, text in offered.items())
        draw(tag("nav.switch", choices), width="content")
    return query


def _situation(
    conversation: Conversation, turn: int, recall: Recall | None, recorded: list[str], evidence: list[int]
) -> Html:
    cited = {found.entry: found.excerpt for found in recall.evidence if not found.conversation} if recall else {}
    entries = {index: conversation.entries[index] for index in evidence[:2]}
    ranker = f", ranked by {clip(conversation.ranker, 30)}" if conversation.ranker and recorded else ""
    title = (
        tag("h2", f"What happened at turn {turn}"),
        badge(*VERDICTS[recall.verdict]) if recall else None,
        (stand_in_label(call.model) for call in conversation.calls[:1]),
    )
    quotes = (
        (excerpt(f"Turn {entry.turn} · evidence", cited.get(at, entry.message.text)) for at, entry in entries.items()),
        excerpt(f"Turn {turn} · question", _question(conversation, turn)),
        excerpt(f"The agent's query{ranker}", " | ".join(recorded) or "None recorded"),
    )
    replay = link(links.replay(conversation.key, turn=turn), "Replay it →")
    return tag("section.card", tag("header", tag("span.badges", title), replay), tag("div.quotes", quotes))


def _ranking(conversation: Conversation, result: RankerResult, has_evidence: bool) -> Html:
    title, _ = RANKER_TITLES[result.ranker]
    place = f"rank {result.evidence_rank:,} of {result.archive_size:,}" if result.evidence_rank else "not returned"
    outcome = badge("ok", f"Found: {place}") if result.found else badge("error", f"Missed: {place}")
    words = (
        ("Shares with the evidence: ", quoted(", ".join(result.matched), 120))
        if result.matched
        else "No word matches the evidence"
    )
    if result.ranker == "embedding":
        words = "Compares meaning, not words"
    hits: list[Html] = []
    for rank, hit in enumerate(result.hits, 1):
        if rank <= HITS_SHOWN or hit.is_evidence:
            hits.append(_hit(conversation, result.ranker, rank, hit))
        if rank == result.limit < len(result.hits):
            hits.append(tag("div.cutoff", f"the agent gets {plural(result.limit, 'result')}"))
    return tag(
        "section.card",
        tag("header", tag("h2", title), chip("used in this run") if result.ranker == conversation.ranker else None),
        tag("div.body", tag("div", outcome), tag("p.line.muted", words)) if has_evidence else None,
        hits or tag("div.hit.absent", "No results."),
    )


def _hit(conversation: Conversation, ranker: str, rank: int, hit: LabHit) -> Html:
    entry = conversation.entries[hit.entry]
    about = tag("span.muted", f"turn {entry.turn} · {entry.message.role}")
    return link(
        links.replay(conversation.key, turn=entry.turn or None),
        tag(
            "header",
            tag("b.mono", rank),
            about,
            badge("ok", "evidence") if hit.is_evidence else None,
            tag("span.spacer"),
            tag("span.mono.muted", f"{hit.score:.2f}", title="Score"),
        ),
        tag("bdi", _highlighted(clip(entry.message.text, 200), ranker, " ".join(hit.matched))),
        look="hit.evidence" if hit.is_evidence else "hit",
    )


def _highlighted(text: str, ranker: str, matched: str) -> Child:
    return (tag("mark", word) if shared_words(ranker, matched, word) else word for word in re.split(r"(\s+)", text))
