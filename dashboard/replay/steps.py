"""The replay's time axis: one step for each model call, and one for each turn that has none."""

from typing import NamedTuple

from ...tracing.conversation import Conversation, ModelCall


class Step(NamedTuple):
    turn: int
    call: int | None


class Timeline:
    def __init__(self, conversation: Conversation) -> None:
        self._calls = conversation.calls
        called = {call.turn for call in conversation.calls}
        steps = [Step(call.turn, index) for index, call in enumerate(conversation.calls)]
        steps += [Step(turn.number, None) for turn in conversation.turns if turn.number not in called]
        self.steps = sorted(steps, key=lambda step: step.turn)
        self.of_call = {step.call: index for index, step in enumerate(self.steps) if step.call is not None}
        self.first_of_turn = {step.turn: index for index, step in reversed(list(enumerate(self.steps)))}
        last_of_turn = {step.turn: index for index, step in enumerate(self.steps)}
        self.answer_of_turn = last_of_turn | {
            turn.number: self.of_call[turn.calls[-1]] for turn in conversation.turns if turn.calls
        }
        """The step whose prompt a turn's verdict is about."""

    def __len__(self) -> int:
        return len(self.steps)

    def before_call(self, call: int) -> int:
        """The step of an event's `call`, which is past the end when no call follows."""
        return self.of_call.get(call, len(self))

    def agent_calls(self) -> list[tuple[int, ModelCall]]:
        """The calls that carry the conversation's context, each with its step."""
        return [(self.of_call[index], call) for index, call in enumerate(self._calls) if call.purpose == "agent"]
