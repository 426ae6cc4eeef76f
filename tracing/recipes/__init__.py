"""How to connect an agent: one small program for each framework, shown by the docs and by an empty dashboard."""

from pathlib import Path
from typing import NamedTuple

DEFAULT_URL = "http://127.0.0.1:4318"


class Recipe(NamedTuple):
    title: str
    install: str
    code: str
    language: str


_PIP = "pip install opentelemetry-sdk opentelemetry-exporter-otlp-proto-http"
_NPM = "npm install @opentelemetry/sdk-node @opentelemetry/exporter-trace-otlp-http"
_SNIPPETS = (
    ("OpenAI with OpenTelemetry", "otel_openai.py", f"{_PIP} openai opentelemetry-instrumentation-genai-openai"),
    ("OpenAI with OpenInference", "openinference_openai.py", f"{_PIP} openai openinference-instrumentation-openai"),
    ("LangChain", "langchain.py", f"{_PIP} langchain langchain-openai openinference-instrumentation-langchain"),
    ("pydantic-ai", "pydantic_ai.py", f'{_PIP} "pydantic-ai-slim[openai]"'),
    ("OpenAI Agents", "openai_agents.py", f"{_PIP} openai-agents openinference-instrumentation-openai-agents"),
    ("Traceloop", "traceloop.py", "pip install openai traceloop-sdk httpx"),
    ("Vercel AI SDK 7", "vercel_7.mjs", f"{_NPM} ai@7 @ai-sdk/openai@4 @ai-sdk/otel"),
    ("Vercel AI SDK 6", "vercel_6.mjs", f"{_NPM} ai@6 @ai-sdk/openai@3"),
    ("Your own agent", "by_hand.py", _PIP),
)


def recipes(url: str = DEFAULT_URL) -> list[Recipe]:
    """Each sends to the server at `url`."""
    folder = Path(__file__).with_name("snippets")
    return [
        Recipe(
            title,
            install,
            (folder / f"{name}.txt").read_text(encoding="utf-8").replace(DEFAULT_URL, url.rstrip("/")),
            "python" if name.endswith(".py") else "javascript",
        )
        for title, name, install in _SNIPPETS
    ]
