"""A seeded OTLP load: support chats of three spans a turn, in text that compresses about as well as English."""

import importlib.util
import itertools
import json
import random
import sys
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span

SECOND = 10**9
INSTRUCTIONS = "You help the customers of a delivery company. Search your memory for anything that you cannot see."
FREQUENT = "the to a of and is I you my for in it on that we with can order parcel address driver refund week"


class Batch(NamedTuple):
    body: bytes
    spans: int


def _writer(rng: random.Random):
    pieces = ["".join(p) for p in itertools.product("bdfglmnprstv", "aeiou", ["", "n", "r"])]
    words = FREQUENT.split() + ["".join(rng.choices(pieces, k=rng.randint(2, 3))) for _ in range(6000)]
    zipf = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))
    return lambda count: f"{' '.join(rng.choices(words, cum_weights=zipf, k=count))} {rng.randint(2, 900)} kg."


def _message(role: str, text: str) -> str:
    return json.dumps({"role": role, "parts": [{"type": "text", "content": text}]})


def _span(name: str, ids: tuple[bytes, bytes, bytes], start_ns: int, attributes: dict[str, str | int]) -> Span:
    values = [
        {"key": key, "value": {"int_value" if isinstance(value, int) else "string_value": value}}
        for key, value in attributes.items()
    ]
    times = {"start_time_unix_nano": start_ns, "end_time_unix_nano": start_ns + SECOND}
    return Span(name=name, trace_id=ids[0], span_id=ids[1], parent_span_id=ids[2], attributes=values, **times)


def chat_spans(seed: int, turns: int = 30, window: int | None = 6) -> Iterator[Span]:
    """One conversation after another, without end. With no window, every prompt repeats the whole history."""
    rng = random.Random(seed)
    write = _writer(rng)
    first_ns = time.time_ns() - 86_400 * SECOND
    for number in itertools.count():
        history: list[str] = []
        for turn in range(turns):
            question, answer = write(rng.randint(12, 36)), write(rng.randint(25, 60))
            history.append(_message("user", question))
            prompt = f"[{','.join([_message('system', INSTRUCTIONS), *history[-(window or 0) :]])}]"
            history.append(_message("assistant", answer))
            search = {
                "gen_ai.memory.query.text": write(3),
                "gen_ai.memory.records": json.dumps([{"content": question}]),
            }
            call = {
                "gen_ai.provider.name": "openai",
                "gen_ai.request.model": "gpt-4o-mini",
                "gen_ai.input.messages": prompt,
                "gen_ai.output.messages": f"[{history[-1]}]",
                "gen_ai.usage.input_tokens": len(prompt) // 5,
                "gen_ai.usage.output_tokens": len(answer) // 4,
            }
            trace, root, start_ns = rng.randbytes(16), rng.randbytes(8), first_ns + (number + turn * 10) * SECOND
            for operation, ids, offset, attributes in (
                ("search_memory", (trace, rng.randbytes(8), root), 1, search),
                ("chat", (trace, rng.randbytes(8), root), 2, call),
                ("invoke_agent", (trace, root, b""), 0, {}),
            ):
                shared = {"gen_ai.operation.name": operation, "gen_ai.conversation.id": f"chat-{seed}-{number}"}
                yield _span(operation, ids, start_ns + offset * SECOND, shared | attributes)


def batched(spans: Iterable[Span], size: int = 512) -> Iterator[Batch]:
    resource = {"attributes": [{"key": "service.name", "value": {"string_value": "deliveries"}}]}
    remaining = iter(spans)
    while group := list(itertools.islice(remaining, size)):
        request = ExportTraceServiceRequest(resource_spans=[{"resource": resource, "scope_spans": [{"spans": group}]}])
        yield Batch(request.SerializeToString(), len(group))


def build(spans: int, seed: int = 1, batch_size: int = 512) -> list[Batch]:
    return list(batched(itertools.islice(chat_spans(seed), spans), batch_size))


def builder(path: Path | None):
    """Another generator's `build`, from a Python file that defines one like ours."""
    if path is None:
        return build
    spec = importlib.util.spec_from_file_location("other_load", path)
    module = sys.modules["other_load"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.build
