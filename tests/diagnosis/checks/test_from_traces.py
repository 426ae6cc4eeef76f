"""The checks on conversations that were rebuilt from spans, with no hint from the agent."""

from pagefault.diagnosis.checks import CHECKS
from tests.traces import Chat, Step, text_message

TOOLS = {"archival_memory_search": "Search long-term memory.", "core_memory_append": "Save a fact to core memory."}
SEARCH = Step("archival_memory_search", {"query": "budget"}, "No results.")


def found(chat):
    conversation = chat.conversation()
    return [(finding.kind, finding.turn) for check in CHECKS.values() for finding in check(conversation)]


def test_a_healthy_agent_with_tools_and_a_window_has_no_warning():
    chat = Chat(window=4, tools=TOOLS, system="Follow the handbook. " * 400).filler(3)
    chat.turn("I like tea.", "I've saved that.", Step("core_memory_append", {"content": "Likes tea."}, "OK"))
    assert found(chat.turn("My budget?", "I don't know.", SEARCH).filler(3)) == []


def test_faults_in_what_the_agent_does():
    chat = Chat(window=4, tools=TOOLS).turn("I like tea.", "I've saved that.")
    chat.turn("My budget?", "I don't know.", SEARCH, SEARCH, SEARCH).turn("Hello?", None).filler(1)
    assert found(chat) == [("phantom_write", 1), ("tool_loop", 2), ("no_reply", 3)]


def test_a_clock_in_the_system_prompt():
    chat = Chat()
    for minute in range(5):
        chat.system = f"It is 10:0{minute}.\n" + "Follow the handbook. " * 400
        chat.filler(1)
    assert found(chat) == [("cache_break", 2)]


def test_a_trim_between_a_call_and_its_result():
    asked = {"role": "assistant", "parts": [{"type": "tool_call", "id": "a", "name": "weather", "arguments": {}}]}
    result = {"role": "tool", "parts": [{"type": "tool_call_response", "id": "a", "response": "Sunny."}]}
    history = [text_message("user", "Weather?"), asked, result, text_message("assistant", "It is sunny.")]
    chat = Chat()
    chat.call(history[:1], history[1])
    chat.call(history[:3], history[3])
    chat.call([*history[2:], text_message("user", "Thanks.")], text_message("assistant", "Welcome."))
    assert found(chat) == [("orphan_tool", 2)]
