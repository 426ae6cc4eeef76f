"""Small files of each format, and ways to look at what they become."""

import json

from pagefault.tracing.importers import read_upload
from pagefault.tracing.importers.load import conversations_in
from pagefault.tracing.rebuild import MemoryTools


def load(content, window=None, name="file.json"):
    """The conversations, and the problems as text. Anything but bytes is saved as JSON first."""
    data = content if isinstance(content, bytes) else json.dumps(content, indent=1).encode()
    conversations, problems = conversations_in(read_upload(name, data, window), MemoryTools())
    return conversations, [str(problem) for problem in problems]


def only(content, window=None):
    [conversation], problems = load(content, window)
    assert problems == conversation.problems == []
    return conversation


def lines(*documents):
    return "".join(json.dumps(document) + "\n" for document in documents).encode()


def prompts(conversation):
    return [[conversation.entries[n].message.text for n in call.prompt_entries()] for call in conversation.calls]


def events(conversation, kind):
    return [event for event in conversation.events if isinstance(event, kind)]


def chat(*texts, system="Be brief."):
    said = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]
    return [{"role": "system", "content": system}, *said]


def _core(human):
    return f'You are Pip.\n<memory_blocks>\n<human characters="{len(human)}/900">\n{human}\n</human>\n</memory_blocks>'


def _letta_messages():
    def user(kind, **fields):
        return {"role": "user", "content": json.dumps({"type": kind, **fields})}

    def step(number, tool, **arguments):
        call = {"id": f"c{number}", "type": "function", "function": {"name": tool, "arguments": json.dumps(arguments)}}
        thought = {"role": "assistant", "content": f"Thought {number}.", "tool_calls": [call]}
        return thought, {"role": "tool", "content": '{"status": "OK"}', "tool_call_id": f"c{number}"}

    saving, saved = step(1, "core_memory_append", label="human", content="Keeps bees.", request_heartbeat=True)
    note = "Note: prior messages have been hidden from view. The following is a summary: they talked about bees."
    messages = [
        {"role": "system", "content": _core("Name: Ines.")},
        *step(0, "send_message", message="Starting up."),
        user("login"),
        user("user_message", message="I keep 14 hives."),
        saving,
        {"role": "system", "content": _core("Name: Ines. Keeps bees.")},
        saved,
        user("heartbeat", reason="requested"),
        *step(2, "send_message", message="Noted."),
        user("user_message", message="Will it rain?"),
        user("system_alert", message=note),
        *step(3, "send_message", message="Probably."),
    ]
    return [
        message | {"content": [{"type": "text", "text": message["content"]}], "created_at": f"2025-05-01T10:00:{n:02}"}
        for n, message in enumerate(messages)
    ]


def letta_file(version):
    """Two turns: a core-memory edit with a heartbeat, and then a summary that pushes the first turn out."""
    messages, in_context = _letta_messages(), [6, 12, 11, 13, 14]
    agent = {"name": "pip", "system": "You are Pip.", "llm_config": {"model": "gpt-4o", "context_window": 8000}}
    block = {"label": "human", "value": "Name: Ines. Keeps bees.", "limit": 900}
    tool = {"json_schema": {"name": "send_message", "description": "Speaks."}, "source_code": "raise SystemExit"}
    if version == "v2":
        agent["messages"] = [message | {"id": f"message-{n}"} for n, message in enumerate(messages)]
        agent |= {"in_context_message_ids": [f"message-{n}" for n in in_context], "block_ids": ["b"], "tool_ids": ["t"]}
        return {"agents": [agent], "blocks": [block | {"id": "b"}], "tools": [tool | {"id": "t"}]}
    agent |= {"core_memory": [block], "tools": [tool]}
    if version == "v1":
        return agent | {"messages": messages, "in_context_message_indices": in_context}
    return agent | {"messages": [message | {"in_context": n in in_context} for n, message in enumerate(messages)][::-1]}


def langfuse_trace(number=1, said=("Hello?",), reply="Hello!"):
    """As the API gives it: a handler that is typed as a generation, around the real one."""
    messages = chat(*said)
    shared = {"traceId": f"trace-{number}", "type": "GENERATION", "startTime": f"2025-05-01T10:0{number}:00.000Z"}
    observations = [
        shared | {"id": f"handler-{number}", "name": "handler", "input": messages, "output": reply},
        shared
        | {
            "id": f"call-{number}",
            "parentObservationId": f"handler-{number}",
            "endTime": f"2025-05-01T10:0{number}:02.000Z",
            "model": "gpt-4o",
            "input": {"messages": messages, "tools": [{"type": "function", "function": {"name": "weather"}}]},
            "output": {"role": "assistant", "content": reply},
            "usageDetails": {"input": 20.0, "input_cached_tokens": "100", "output": 7, "total": 127},
        },
    ]
    return {"id": f"trace-{number}", "sessionId": "s1", "userId": "ines", "observations": observations}
