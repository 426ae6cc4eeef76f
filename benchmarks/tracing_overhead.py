"""What tracing adds to a turn: `python -m benchmarks.tracing_overhead`.

A turn is seven spans: itself, a page-out, two model calls with prompts of about 8,000 tokens, a tool, its search and
a heartbeat. The model is a 5 ms sleep that is not counted. "On the agent's thread" is wall-clock time in the tracing
calls, so it includes waits for the interpreter lock. "In the background" is the CPU time of all other threads.
"""

import json
import tempfile
import time
from pathlib import Path
from statistics import fmean, quantiles

import click
from openai.types.chat import ChatCompletion

from pagefault.tracing.emit import ConversationTrace, Hit, Tracer
from tests.servers import Server

MODEL_SECONDS = 0.005
LINE = "The parcel left the depot on the morning round and was signed for at the side door by a neighbour. " * 4
TOOLS = [
    {"type": "function", "function": {"name": f"tool_{n}", "description": LINE, "parameters": {}}} for n in range(5)
]
PROMPT = [{"role": ("user", "assistant")[n % 2], "content": f"{n} {LINE}"} for n in range(85)]
RESPONSE = ChatCompletion.model_validate(
    {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 0,
        "model": "model",
        "choices": [{"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": LINE}}],
        "usage": {"prompt_tokens": 8000, "completion_tokens": 90, "total_tokens": 8090},
    }
)


def model_call(trace: ConversationTrace) -> float:
    with trace.model_call("model", PROMPT, TOOLS) as call:
        start = time.perf_counter()
        time.sleep(MODEL_SECONDS)
        slept = time.perf_counter() - start
        call.response(RESPONSE)
    return slept


def turn_seconds(trace: ConversationTrace) -> float:
    start = time.perf_counter()
    with trace.turn(LINE) as turn:
        trace.page_out(PROMPT[:2])
        slept = model_call(trace)
        with trace.tool("search", {"query": "parcel"}) as tool, trace.search("parcel") as search:
            search.results([Hit(LINE, 0.5)] * 5)
            tool.result(LINE * 5)
        trace.heartbeat("requested")
        slept += model_call(trace)
        turn.reply(LINE)
    return time.perf_counter() - start - slept


def measure(db: Path, turns: int) -> dict[str, float]:
    with Tracer("benchmark", db=db) as tracer:
        process, thread = time.process_time(), time.thread_time()
        seconds = [turn_seconds(tracer.conversation()) for _ in range(turns)]
        thread = time.thread_time() - thread
        tracer.flush()
        background = time.process_time() - process - thread
    percentiles = quantiles(seconds, n=100)
    figures = {
        "median": percentiles[49],
        "mean": fmean(seconds),
        "p99": percentiles[98],
        "background": background / turns,
    }
    return {f"{name}_ms": round(1000 * value, 3) for name, value in figures.items()}


@click.command(help=__doc__)
@click.option("--turns", type=click.IntRange(2), default=500)
def main(turns: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        results = {"server_down": measure(Path(folder) / "down.duckdb", turns)}
        with Server(Path(folder) / "up.duckdb") as server:
            results["server_up"] = measure(server.db, turns)
            assert server.stats()["spans"] == 7 * turns
    for name, figures in results.items():
        print(
            "{:<12} on the agent's thread: median {median_ms} ms, mean {mean_ms}, 99th percentile {p99_ms}; "
            "in the background: {background_ms} ms of CPU".format(name.replace("_", " "), **figures)
        )
    print(json.dumps(results))


if __name__ == "__main__":
    main()
