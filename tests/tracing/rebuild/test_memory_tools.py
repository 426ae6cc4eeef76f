import pytest

from pagefault.tracing.events import Hit, Search, Write
from pagefault.tracing.otlp.read import records_of
from pagefault.tracing.rebuild import MemoryTools, rebuild
from pagefault.tracing.rebuild.memory_tools import described_role
from tests.traces import Chat, Step
from tests.tracing.rebuild.scripts import ai, events, user

FACT = "My budget for the trip is $2,500."


@pytest.mark.parametrize(
    ("name", "description", "role"),
    [
        ("archival_memory_search", "", "search"),
        ("conversation_search", "", "search"),
        ("searchMemories", "", "search"),
        ("mcp__mem0__get_memories", "", "search"),
        ("recall", "", "search"),
        ("get_chat_history", "", "search"),
        ("notes_lookup", "Look up things the user has told you before.", "search"),
        ("dig", "Search earlier messages that are no longer in context.", "search"),
        ("query_store", "Find entries in long-term memory.", "search"),
        ("search_memory", "Search saved memories, such as an email address.", "search"),
        ("core_memory_replace", "", "write"),
        ("manage_memory", "", "write"),
        ("remember", "", "write"),
        ("remember_fact", "Store it so that you can search for it later.", "write"),
        ("jot", "Save a fact about the user.", "write"),
        ("search_flights", "Search for flights.", None),
        ("search_order_history", "Search the customer's past orders.", None),
        ("search_docs", "Search the knowledge base. Do not use for past conversations.", None),
        ("get_memory_usage", "", None),
        ("get_server_memory", "How much RAM a server has.", None),
        ("check_recall", "Check whether a product has been recalled.", None),
        ("search_mail", "Search older messages in the user's inbox.", None),
        ("transfer_to_human", "Hand over to a person, with the conversation history.", None),
        ("send_message", "Sends a message to the human user.", None),
        ("notes_lookup", "", None),
    ],
)
def test_a_tool_is_known_by_its_name_and_description(name, description, role):
    assert described_role(name, description) == role


def test_a_tool_whose_results_quote_the_conversation_is_a_search_even_when_it_misses():
    chat = Chat(window=2, tools={"notes_lookup": "", "search_flights": ""}).turn(f"Hello there. {FACT}")
    chat.turn("q2", "a2", Step("notes_lookup", {"q": "cash"}, "[]"), Step("search_flights", {"to": "Porto"}, "$2,500"))
    conversation = chat.turn("q3", "a3", Step("notes_lookup", {"q": "budget"}, f"1. {FACT}")).conversation()

    assert [(e.turn, e.query, e.hits) for e in events(conversation, Search)] == [
        (2, "cash", []),
        (3, "budget", [Hit(FACT)]),
    ]
    assert [tool.memory_role for tool in conversation.toolsets[0]] == ["search", None]


def test_a_record_that_was_given_the_users_words_is_no_memory():
    chat = Chat().turn(FACT, "Filed.", Step("open_ticket", {"body": FACT}, "7"))
    assert events(chat.turn("q2", "a2", Step("get_ticket", {"id": "7"}, FACT)).conversation(), Search) == []


def test_the_config_has_the_last_word():
    steps = [Step(name, {"text": "x"}, "y") for name in ("KB_find", "pin", "search_memory")]
    tools = MemoryTools(search=("kb_*",), write=("pin",), ignore=("search_memory",))
    (conversation,) = rebuild(records_of(Chat().turn("q1", "a1", *steps).request()), tools)
    assert [(type(event), event.tool) for event in conversation.events] == [(Search, "KB_find"), (Write, "pin")]


def test_one_tool_that_reads_and_writes_is_known_by_its_command():
    view = Step("memory", {"command": "view", "path": "/memories/trip.md"}, FACT)
    create = Step("memory", {"command": "create", "path": "/memories/a.md", "file_text": FACT}, "Error: it exists")
    search, write = Chat().turn("q1", "a1", view, create).conversation().events

    assert (search.query, search.hits) == ("/memories/trip.md", [Hit(FACT)])
    assert (write.text, write.error) == (FACT, "Error: it exists")


@pytest.mark.parametrize("has_root", [True, False])
@pytest.mark.parametrize(
    ("name", "document", "is_memory"),
    [
        ("VectorStoreRetriever", "Refunds take five days.", False),
        ("VectorStoreRetriever", FACT, True),
        ("Mem0Retriever", "x", True),
    ],
)
def test_a_search_by_the_application_belongs_to_the_turn_that_follows(name, document, is_memory, has_root):
    chat = Chat(window=1).turn(FACT)
    root = chat.span("request", {}) if has_root else None
    retrieval = {"retrieval.documents.0.document.content": document, "retrieval.documents.0.document.score": 0.5}
    chat.span(name, {"openinference.span.kind": "RETRIEVER", "input.value": "q2"} | retrieval, root)
    assert events(chat.conversation(), Search) == []
    chat.call([user("q2")], ai("a2"), root)

    found = [(event.turn, event.call, event.query, event.hits) for event in events(chat.conversation(), Search)]
    assert found == [(2, 1, "q2", [Hit(document, 0.5)])] * is_memory


def test_a_write_by_the_application_belongs_to_the_turn_before():
    chat = Chat().turn(FACT)
    chat.span("upsert_memory", {"gen_ai.operation.name": "upsert_memory", "gen_ai.memory.records": [{"content": FACT}]})
    assert [(event.turn, event.text) for event in events(chat.turn("q2").conversation(), Write)] == [(1, FACT)]
