"""Small OTLP/JSON documents, and a way to damage any document."""

from hypothesis import strategies as st

JSON, PROTOBUF = "application/json", "application/x-protobuf"

_LIST = {"arrayValue": {"values": [{"boolValue": True}, {"doubleValue": 0.5}, {"bytesValue": "AP8="}]}}
_RESOURCE = {"attributes": [{"key": "service.name", "value": {"stringValue": "shop"}}]}

SPAN = {
    "traceId": "ab" * 16,
    "spanId": "cd" * 8,
    "name": "work",
    "kind": 3,
    "startTimeUnixNano": "1700000000000000001",
    "endTimeUnixNano": "1700000000000000002",
    "attributes": [
        {"key": "text", "value": {"stringValue": "héllo"}},
        {"key": "count", "value": {"intValue": "7"}},
        {"key": "nested", "value": {"kvlistValue": {"values": [{"key": "list", "value": _LIST}]}}},
    ],
    "events": [{"name": "exception"}],
    "status": {"code": 2, "message": "boom"},
}


def traces_document(*spans):
    return {"resourceSpans": [{"resource": _RESOURCE, "scopeSpans": [{"spans": list(spans)}]}]}


def logs_document(**fields):
    body = {"kvlistValue": {"values": [{"key": "content", "value": {"stringValue": "hi"}}]}}
    record = {"traceId": "ab" * 16, "spanId": "cd" * 8, "observedTimeUnixNano": "5", "body": body} | fields
    return {"resourceLogs": [{"resource": _RESOURCE, "scopeLogs": [{"logRecords": [record]}]}]}


_ODD_VALUES = st.recursive(
    st.sampled_from([None, True, -1, 2**70, 1.5, float("nan"), "", "x", "\ud83d", "{", "[]", "user", "system", "tool"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["role", "type", "id"]), inner),
    max_leaves=3,
)
_REMOVED = object()


def _paths(value, path=()):
    yield path
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield from _paths(value[key], (*path, key))


def _replaced(value, path, new):
    if not path:
        return None if new is _REMOVED else new
    copy = value.copy()
    if len(path) == 1 and new is _REMOVED:
        del copy[path[0]]
    else:
        copy[path[0]] = _replaced(value[path[0]], path[1:], new)
    return copy


def mutations(document):
    """The document with one value, at any depth, removed or replaced by an odd one."""
    return st.builds(
        _replaced, st.just(document), st.sampled_from(list(_paths(document))), st.just(_REMOVED) | _ODD_VALUES
    )
