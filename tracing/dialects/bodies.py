"""Reads the raw request and response bodies that OpenInference keeps beside its flattened messages."""

from typing import Any

import msgspec

from ...memory.messages import Message
from ..conversation import Usage
from .prompts import Messages, read_prompt
from .shapes import read_message, read_output
from .values import as_dict, as_list, count, decoded, first, label

_split_object = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


def request_prompt(body: Any) -> Messages | None:
    """From a request to OpenAI, Anthropic, Gemini or a LangChain model. None if it is absent, cut or something else."""
    if not isinstance(body, str):
        return None
    try:
        fields = (
            {"input": body} if body.startswith("[") else {k: str(v, "utf-8") for k, v in _split_object(body).items()}
        )
    except ValueError:
        return None
    listed = first(fields, "messages", "input", "contents")
    if listed is None:
        return None
    if listed.startswith("[["):  # LangChain sends a batch of one prompt
        listed = listed[1:-1]
    messages, whole = read_prompt(listed if listed.startswith("[") else [decoded(listed)])
    system = read_message({"role": "system", "content": decoded(first(fields, "system", "instructions"))})
    return system + messages if whole and messages else None


def response_output(body: dict[str, Any]) -> Message | None:
    if choices := as_list(body.get("choices")):
        return read_output([as_dict(choices[0]).get("message")])
    if generations := _generations(body):
        return read_output([first(generations, "message", "text")])
    if items := as_list(body.get("output")):
        return read_output(items)
    return read_output([body]) if body.get("role") == "assistant" else None


def response_id(body: dict[str, Any]) -> str | None:
    message = as_dict(as_dict(_generations(body).get("message")).get("kwargs"))
    return (
        label(body, "id")
        or label(as_dict(body.get("llm_output")), "id")
        or label(as_dict(message.get("response_metadata")), "id")
    )


def response_usage(body: dict[str, Any]) -> Usage:
    usage = as_dict(body.get("usage") or as_dict(body.get("llm_output")).get("token_usage"))
    details = as_dict(first(usage, "prompt_tokens_details", "input_tokens_details"))
    given = count(usage, "prompt_tokens", "input_tokens")
    # Anthropic alone leaves cached tokens out of its input count.
    read, written = count(usage, "cache_read_input_tokens"), count(usage, "cache_creation_input_tokens")
    return Usage(
        None if given is None else given + (read or 0) + (written or 0),
        count(usage, "completion_tokens", "output_tokens"),
        count(details, "cached_tokens") if read is None else read,
        count(details, "cache_write_tokens") if written is None else written,
    )


def _generations(body: dict[str, Any]) -> dict[str, Any]:
    items = (item for batch in as_list(body.get("generations")) for item in as_list(batch))
    return as_dict(next(items, None))
