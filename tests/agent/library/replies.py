"""Replies for a scripted model, and what the spans say of them."""

import json

from pagefault.tracing import names

NOTHING_FITS = '{"use": []}'


def use(*chosen):
    return json.dumps({"use": chosen})


def code(name, *lines, parameters="text"):
    body = "".join(f"    {line}\n" for line in lines)
    return f'```python\ndef {name}({parameters}):\n    """{name.replace("_", " ")}"""\n{body}```'


def turns(recorder):
    """The spans of each turn, in order."""
    spans = recorder.spans()
    roots = [span for span in spans if span.name.startswith(names.INVOKE_AGENT)]
    return [[span for span in spans if span.trace_id == root.trace_id] for root in roots]


def model_calls(spans):
    return sum(span.attributes.get(names.OPERATION) == names.CHAT for span in spans)


def steps(spans):
    found = (span.attributes for span in spans if span.name == names.LIBRARY_SPAN)
    return [" ".join([step[names.LIBRARY_ACTION], *step.get(names.LIBRARY_NAMES, ())]) for step in found]


def stored(library):
    return [item.name for item in library.stored()]
