import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pagefault.memory.errors import PagefaultError
from pagefault.tracing.otlp.decode import decode_request
from pagefault.tracing.otlp.read import spans_of
from pagefault.tracing.redaction import RedactionSettings, Redactor
from tests.tracing.otlp.samples import JSON, SPAN, logs_document, traces_document

SETTINGS = RedactionSettings(("email", "card", "phone", "api_key"), {"order": r"ORD-\d+"})
REDACTOR = Redactor(SETTINGS, b"key")
mask = REDACTOR.mask
EMAIL, CARD = "ana@example.com", "4111111111111111"


@pytest.mark.parametrize(
    ("name", "secret"),
    [
        ("email", "josé.r+trips@mail.example.co.uk"),
        ("card", "4111 1111 1111 1111"),
        ("card", "3782-822463-10005"),
        ("phone", "+44 20 7946 0958"),
        ("phone", "(415) 555-0132"),
        ("api_key", "sk-proj-" + "a1B2" * 10),
        ("api_key", "AKIA" + "A1" * 8),
        ("api_key", "eyJhbGciOiJub25lIn0.eyJhIjoxfQ.c2ln"),
        ("order", "ORD-99"),
    ],
)
def test_masks_the_value_and_nothing_beside_it(name, secret):
    assert re.fullmatch(rf"In 2024 \[{name}:[a-z]{{12}}\], 12/27\.", mask(f"In 2024 {secret}, 12/27."))


@pytest.mark.parametrize(
    "text",
    [
        "4111 1111 1111 1112",
        "0.4111111111111111",
        "2026-03-31 10:15",
        "$2,500",
        "react@18.2.0",
        "a risk-free-" + "x" * 30,
    ],
)
def test_leaves_lookalikes(text):
    assert mask(text) == text


def test_equal_values_stay_equal_under_one_key():
    assert mask(EMAIL) == mask(EMAIL.upper()) != mask("bo@example.com")
    assert mask(CARD) == mask("4111-1111-1111-1111")
    assert mask(EMAIL) != Redactor(SETTINGS, b"another").mask(EMAIL)


@pytest.mark.parametrize("secret", [EMAIL, "josé@example.com", CARD, "sk-" + "x" * 30])
def test_escaped_text_is_matched_at_any_depth_and_stays_json(secret):
    def wrapped(value):
        return json.dumps([{"arguments": json.dumps({"note": f'say\n{value}\t"ok"', value: 1})}])

    assert mask(wrapped(secret)) == wrapped(mask(secret))
    assert mask(f"Result: {wrapped(secret)}") == f"Result: {wrapped(mask(secret))}"
    assert mask(repr({"note": f"say\n{secret}"})) == repr({"note": f"say\n{mask(secret)}"})


def test_json_that_a_length_limit_cut():
    assert mask('[{"text": "to\\nana\\u0040example.com \\u00') == f'[{{"text": "to\\n{mask(EMAIL)} \\u00'


def test_a_number_in_json_becomes_a_string():
    assert json.loads(mask(f'{{"card": {CARD}, "n": 5}}')) == {"card": mask(CARD), "n": 5}


@given(
    st.recursive(
        st.text('a"\\\n{}, é') | st.integers(), lambda inner: st.lists(inner) | inner.map(json.dumps), max_leaves=5
    )
)
def test_a_greedy_pattern_cannot_break_json(value):
    greedy = Redactor(RedactionSettings(patterns={"rest": r"(?s)[a1].*"}), b"key")
    hidden = json.loads(greedy.mask(json.dumps([value])))
    assert "a" not in re.sub(r"\[rest:[a-z]{12}\]", "", json.dumps(hidden))


def test_masks_are_not_masked_again():
    words = Redactor(RedactionSettings(("email",), {"word": "[a-z]{5,}"}), b"key")
    once = words.mask(f"write to {EMAIL}")
    assert words.mask(once) == once


def test_long_hostile_text_is_left_as_it_is():
    for unit in ["a", "a.", "a@", "a@a-", "4", '\\"', "eyJ-", "+1 ", "\\n"]:
        assert mask(unit * 50_000 + "!").endswith(unit + "!")


def test_no_field_of_a_span_or_log_keeps_the_value():
    text = {"stringValue": EMAIL}
    values = [text, {"arrayValue": {"values": [text]}}, {"intValue": CARD}, {"bytesValue": "YW5hQGV4YW1wbGUuY29t"}]
    attributes = [{"key": f"{EMAIL} {n}", "value": value} for n, value in enumerate(values)]
    span = SPAN | {
        "name": EMAIL,
        "attributes": attributes + SPAN["attributes"],
        "status": {"message": EMAIL},
        "events": [{"name": EMAIL, "attributes": attributes}],
        "links": [{"attributes": attributes}],
    }
    document = traces_document(span)
    document["resourceSpans"][0]["resource"] = {"attributes": attributes}
    traces = decode_request(json.dumps(document).encode(), "traces", JSON)
    logs = decode_request(json.dumps(logs_document(body=text, attributes=attributes)).encode(), "logs", JSON)
    for request in (traces, logs):
        REDACTOR.apply(request)
        assert EMAIL not in str(request)
        assert CARD not in str(request)
    assert next(spans_of(traces)).attributes["count"] == 7


@pytest.mark.parametrize("patterns", [{"order": "("}, {'a"b': "x"}])
def test_a_bad_rule_is_named(patterns):
    with pytest.raises(PagefaultError, match=re.escape(next(iter(patterns)))):
        Redactor(RedactionSettings(patterns=patterns), b"key")
