"""Builds a Conversation step by step, so that a test says exactly what each prompt held."""

import json

from pagefault.diagnosis.checks import CHECKS
from pagefault.memory.messages import Message, ToolCall
from pagefault.memory.tokens import message_tokens, schema_tokens
from pagefault.tracing.conversation import Conversation, ConversationKey, Entry, ModelCall, Tool, Turn, Usage
from pagefault.tracing.events import Summary

SECOND = 10**9
MEMORY_TOOLS = (Tool("recall", "", "{}", "search"), Tool("remember", "", "{}", "write"))


class Stage:
    def __init__(self, system="Be helpful.", tools=MEMORY_TOOLS, **fields):
        counts = [], [schema_tokens(tool.schema for tool in tools)]
        self.conversation = Conversation(
            ConversationKey("s", "c"), 0, 0, [], [], [], [], [], [tools], *counts, **fields
        )
        self.prompt = []
        """The entries that the next call sees."""
        self.add("instructions", Message("system", system))

    def add(self, kind, message):
        entries = self.conversation.entries
        entries.append(Entry(message, kind, len(self.conversation.turns), message_tokens(message)))
        self.prompt.append(len(entries) - 1)
        return len(entries) - 1

    def system(self, text):
        self.add("instructions", Message("system", text))
        self.prompt[0] = self.prompt.pop()

    def user(self, text):
        turns = self.conversation.turns
        turns.append(Turn(len(turns) + 1, f"turn{len(turns) + 1}", 0, None, None, [], closed=True))
        turns[-1].question = self.add("person", Message("user", text))
        return turns[-1].question

    def call(self, kind=None, message=None, *, input_tokens=None, cached=None, model="gpt-4o", **fields):
        calls, turn = self.conversation.calls, self.conversation.turns[-1]
        runs = []
        for entry in self.prompt:
            runs += [(runs.pop()[0] if runs and runs[-1][1] == entry else entry, entry + 1)]
        output = [self.add(kind, message)] if message else []
        start, usage = 1_790_000_000 * SECOND + len(calls) * SECOND, Usage(input_tokens, None, cached)
        where = (f"call{len(calls)}", "", "", start, start, turn.number)
        turn.calls.append(len(calls))
        calls.append(ModelCall(*where, "agent", model, "openai", runs, output, usage, tools=0, **fields))
        return output[0] if output else None

    def reply(self, text="Fine.", **fields):
        self.conversation.turns[-1].answer = text or None
        return self.call("reply", Message("assistant", text), **fields)

    def chat(self, question="Hello.", answer="Fine.", **fields):
        return [self.user(question), self.reply(answer, **fields)]

    def tool(self, name, result="ok", **arguments):
        asked = ToolCall(f"id{len(self.conversation.calls)}", name, json.dumps(arguments))
        call = self.call("tool_call", Message("assistant", tool_calls=(asked,)))
        return [call, self.add("tool_result", Message("tool", result, tool_call_id=asked.id))]

    def evict(self, *entries):
        self.prompt = [entry for entry in self.prompt if entry not in entries]

    def summarise(self, text, replaced):
        self.evict(*replaced)
        entry = self.add("summary", Message("system", text))
        self.prompt.insert(1, self.prompt.pop())
        self.event(Summary, entry, list(replaced))
        return entry

    def event(self, kind, *values, time_ns=0, **fields):
        place = (len(self.conversation.turns), len(self.conversation.calls), time_ns)
        self.conversation.events.append(kind(*place, *values, **fields))

    def found(self, kind):
        findings = list(CHECKS[kind](self.conversation))
        assert all(finding.kind == kind and finding.fixes for finding in findings)
        return findings

    def turns(self, kind):
        return [finding.turn for finding in self.found(kind)]
