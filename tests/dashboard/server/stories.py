"""Small conversations with known verdicts, and ways to cut them up."""

from pagefault.tracing.otlp.read import TracesRequest
from tests.traces import Chat

FACT = "My budget for the trip is $2,500."


def forgetful(id="trip", **settings):
    """Turn 5 is an `unasked_search`."""
    return Chat(id=id, window=4, **settings).turn(FACT).filler(3).turn("What did I say my budget was?", "$1,800.")


def one_span_each(*requests):
    return [
        TracesRequest(resource_spans=[{"resource": resource.resource, "scope_spans": [{"spans": [span]}]}])
        for request in requests
        for resource in request.resource_spans
        for scope in resource.scope_spans
        for span in scope.spans
    ]


def ingest(client, *chats):
    for chat in chats:
        client.ingest(chat.request())
    client.settle()


def column(client, query):
    return client.sql(query).columns[0].to_pylist()
