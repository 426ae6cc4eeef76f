"""Uploading trace files and chat logs in the browser."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from ...memory.errors import PagefaultError
from ...tracing.importers import Problem, Window, WindowNeeded, read_upload
from ...tracing.otlp.batches import batches
from ...tracing.otlp.read import Request
from .. import links
from ..workspace import Workspace
from .kit.figures import plural
from .kit.markup import Html, draw, link, quoted, tag
from .kit.parts import notice

PROBLEMS_SHOWN = 20
FORMATS = "OTLP as JSON or protobuf, OpenAI and Anthropic chat logs, Letta agent files and Langfuse exports."


@dataclass
class Imported:
    name: str
    stored: int = 0
    duplicates: int = 0
    left_out: int = 0
    problems: list[str] = field(default_factory=list[str])
    failure: str | None = None
    needs_window: bool = False


def _outcomes() -> dict[str, Imported]:
    """By the id of each file in the uploader, so that a rerun does not import it again."""
    return st.session_state.setdefault("uploads", {})


def is_uploading() -> bool:
    return bool(st.session_state.get("files"))


def show_upload(workspace: Workspace) -> None:
    draw(tag("div", tag("h2", "Upload files"), tag("p.muted", FORMATS)))
    files = st.file_uploader("Files", accept_multiple_files=True, key="files", label_visibility="collapsed")
    outcomes = _outcomes()
    for file in files:
        if file.file_id not in outcomes:
            outcomes[file.file_id] = _import(workspace, file, None)
    logs = [file for file in files if outcomes[file.file_id].needs_window]
    if logs and (window := _ask_window(logs)):
        outcomes.update({file.file_id: _import(workspace, file, window) for file in logs})
        st.rerun()
    done = [outcomes[file.file_id] for file in files if not outcomes[file.file_id].needs_window]
    if done:
        usable = any(outcome.stored or outcome.duplicates for outcome in done)
        draw(
            map(_report, done),
            tag("p", link(links.page("conversations"), "See the conversations →")) if usable else None,
        )


def _ask_window(logs: list[UploadedFile]) -> Window:
    names = quoted(", ".join(file.name for file in logs), 200)
    draw(notice("info", tag("b", "How much did the model see? "), "A chat log does not say: ", names))
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        size = st.number_input("Messages in its window", min_value=1, value=6, width=150)
        if st.button("Import", type="primary"):
            return size
        return "all" if st.button("It saw everything") else None


def _import(workspace: Workspace, file: UploadedFile, window: Window) -> Imported:
    outcome = Imported(file.name)

    def requests() -> Iterator[Request]:
        for item in read_upload(file.name, file.getvalue(), window):
            if not isinstance(item, Problem):
                yield item
                continue
            outcome.left_out += 1
            if outcome.left_out <= PROBLEMS_SHOWN:
                outcome.problems.append(str(item))

    try:
        with st.spinner("Importing…", show_time=True):
            for batch in batches(requests()):
                receipt = workspace.ingest(batch, live=False)
                outcome.stored += receipt.stored
                outcome.duplicates += receipt.duplicates
    except WindowNeeded:
        outcome.needs_window = True
    except PagefaultError as error:
        outcome.failure = str(error)
    return outcome


def _report(outcome: Imported) -> Html:
    name = tag("b", quoted(outcome.name, 120), ": ")
    stored = f"imported {plural(outcome.stored, 'record')}"
    if outcome.failure:
        return notice(
            "error",
            name,
            f"{stored}, then stopped." if outcome.stored else "not imported.",
            tag("div", quoted(outcome.failure)),
        )
    known = f"; {outcome.duplicates:,} already in the store" if outcome.duplicates else ""
    if not outcome.left_out:
        return notice("ok", name, f"{stored}{known}.")
    more = outcome.left_out - len(outcome.problems)
    lines = [*outcome.problems, *([f"and {more:,} more; pagefault import lists them all"] if more else [])]
    return notice(
        "warning",
        name,
        f"{stored}{known}. Left out: {outcome.left_out:,}.",
        (tag("div.mono", quoted(line)) for line in lines),
    )
