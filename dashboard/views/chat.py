"""Chat: talk to the built-in agent, and watch its memory move between tiers."""

from dataclasses import dataclass, field
from secrets import token_hex

import streamlit as st

from ...agent.agent import Agent, Tiers
from ...agent.defaults import Habit
from ...agent.endpoint import configured_client
from ...diagnosis.findings import Diagnosed, Verdict
from ...memory.errors import PagefaultError
from ...memory.policies import MessageWindow, TokenBudget, WindowPolicy
from ...memory.rankers import RANKERS
from ...tracing.emit import Tracer
from .. import links
from ..workspace import Workspace
from .chat_tiers import tiers_panel
from .kit import address
from .kit.markup import Html, draw, link, quoted, tag
from .kit.parts import VERDICTS, badge, code, empty_state, heading, model_name, notice
from .kit.status import problem_notice, redraw_on_change

SERVICE = "pagefault-chat"
OPEN_CHATS = 16
TURNS_SHOWN = 40
HEIGHT = 480
ADVICE = "Tell it a number, such as a budget. Chat until that leaves the window, then ask for it back."
WINDOWS: dict[str, WindowPolicy] = {
    "6": MessageWindow(6),
    "3": MessageWindow(3),
    "9": MessageWindow(9),
    "20": MessageWindow(20),
    "2000": TokenBudget(2000),
    "8000": TokenBudget(8000),
}
HABITS: dict[Habit, str] = {
    "searches-well": "Searches well",
    "wrong-words": "Searches in the wrong words",
    "never": "Never searches",
}


@dataclass
class Exchange:
    question: str
    answer: str | None = None
    failure: str | None = None


@dataclass
class Chat:
    agent: Agent
    before: Tiers
    """As they were before the last message, to show what it moved."""
    exchanges: list[Exchange] = field(default_factory=list[Exchange])

    def send(self, text: str) -> None:
        self.before, exchange = self.agent.tiers(), Exchange(text)
        self.exchanges.append(exchange)
        try:
            exchange.answer = self.agent.send(text)
        except PagefaultError as error:
            exchange.failure = str(error)
        self.agent.flush()


@st.cache_resource(max_entries=OPEN_CHATS, show_spinner="Starting the agent…")
def _chat(_workspace: Workspace, name: str, window: str, ranker: str, habit: Habit | None) -> Chat:
    """Outlives the browser's session, so that a reload finds the chat again by its address."""
    tracer = Tracer(SERVICE, db=_workspace.store.path, sink=_workspace.ingest)
    agent = Agent(window=WINDOWS[window], ranker=ranker, habit=habit, tracer=tracer)
    return Chat(agent, agent.tiers())


def show(workspace: Workspace) -> None:
    name = address.value("chat") or st.session_state.setdefault("chat", token_hex(8))
    st.session_state["chat"] = name
    with st.container(horizontal=True, gap="xsmall"):
        draw(heading("Chat", "Every turn is traced and diagnosed. Each setting has a chat of its own."))
        window = address.choice(
            "Window", "window", {key: _size(policy) for key, policy in WINDOWS.items()}, width=140, labelled=True
        )
        ranker = address.choice("Ranker", "ranker", {ranker: ranker for ranker in RANKERS}, width=130, labelled=True)
        habit = (
            None if configured_client() else address.choice("The stand-in", "habit", HABITS, width=240, labelled=True)
        )
    chat = _chat(workspace, name, window, ranker, habit)
    talk, memory = st.columns([5, 6])
    with talk:
        transcript = st.container(height=HEIGHT, autoscroll=True).empty()
        if text := (st.chat_input("Say something", submit_mode="disable") or "").strip():
            with transcript:
                draw(_transcript(workspace, chat), _said(text), tag("p.muted", "The agent is working…"))
            chat.send(text)
            if address.value("chat") != name:
                st.query_params["chat"] = name
        version = workspace.store.version
        with transcript:
            draw(_transcript(workspace, chat) or tag("div", empty_state("Test its memory", ADVICE)))
        draw(_footer(chat))
    with memory:
        draw(tiers_panel(chat.agent.tiers(), chat.before, chat.agent.window), problem_notice(workspace))
    if chat.exchanges:
        redraw_on_change(workspace, version)


def _size(policy: WindowPolicy) -> str:
    return f"{policy.size} messages" if isinstance(policy, MessageWindow) else f"{policy.budget:,} tokens"


def _transcript(workspace: Workspace, chat: Chat) -> list[Html]:
    verdicts = _verdicts(workspace.open(chat.agent.key))
    shown: list[Html] = []
    for turn, exchange in list(enumerate(chat.exchanges, 1))[-TURNS_SHOWN:]:
        shown.append(_said(exchange.question))
        if exchange.answer:
            shown.append(tag("p.bubble", quoted(exchange.answer, 4000), dir="auto"))
        if exchange.failure:
            shown.append(notice("error", quoted(exchange.failure)))
        if turn in verdicts:
            shown.append(link(links.replay(chat.agent.key, turn=turn), badge(*VERDICTS[verdicts[turn]]), " See why →"))
    return shown


def _verdicts(diagnosed: Diagnosed | None) -> dict[int, Verdict]:
    """Of closed turns only: the verdict on one whose spans are still arriving may change."""
    if diagnosed is None or diagnosed.diagnosis is None:
        return {}
    turns = diagnosed.conversation.turns
    return {recall.turn: recall.verdict for recall in diagnosed.diagnosis.recalls if turns[recall.turn - 1].closed}


def _said(text: str) -> Html:
    return tag("p.bubble.person", quoted(text, 2000), dir="auto")


def _footer(chat: Chat) -> Html:
    model = chat.agent.model
    actions = (
        tag("span.spacer"),
        link(address.here(chat=token_hex(8)), "New chat", look="button"),
        link(links.replay(chat.agent.key), "Open the replay →", look="button"),
    )
    hint = (
        tag("span.muted", "For a real model, start with ", code("OPENAI_API_KEY"), " set.")
        if model.is_stand_in
        else None
    )
    return tag("div.section", model_name(model.name), actions if chat.exchanges else hint)
