"""What a model answered, in the response of OpenAI's, Anthropic's or Gemini's API.

A text is put together as each vendor's own package does it. Thinking is no part of it.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from metaeval.data.formats.common import Record, text_of
from metaeval.data.table import as_json

Fault = Literal["", "failed", "refused", "truncated"]

# Why the model stopped, in any vendor's words. Gemini has many more, nearly all for its filters.
_FAULTS: dict[str, Fault] = {
    "length": "truncated",
    "model_length": "truncated",
    "max_tokens": "truncated",
    "max_output_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "pause_turn": "truncated",
    "content_filter": "refused",
    "refusal": "refused",
    "error": "failed",
    "schema_enforcement_failed": "failed",
    "malformed_function_call": "failed",
    "malformed_response": "failed",
    "other": "failed",
}


@dataclass(frozen=True)
class Reply:
    """calls: the arguments of its tool calls, a line for each."""

    text: str = ""
    calls: str = ""
    fault: Fault = ""


FAILED = Reply(fault="failed")


def model_of(response: Record) -> Any:
    return _field(response, "model", "modelVersion", "model_version")


def replies_in(response: Record) -> list[Reply] | None:
    """One for each choice. None for a response that is no generated text, such as an embedding."""
    if response.get("error"):
        return [FAILED]
    if "choices" in response:
        return list(map(_openai_choice, response["choices"])) or [FAILED]
    if "output" in response:
        return [_openai_response(response)]
    if response.get("type") == "message":
        return [_anthropic(response)]
    if response.get("candidates"):
        return list(map(_gemini, response["candidates"]))
    if _field(response, "promptFeedback", "prompt_feedback"):
        return [Reply(fault="refused")]
    return [FAILED] if _field(response, "usageMetadata", "usage_metadata") else None


def _openai_choice(choice: Record) -> Reply:
    message = choice["message"] if "message" in choice else {"content": choice["text"]}
    calls = [call.get("function") or call["custom"] for call in message.get("tool_calls") or ()]
    calls += filter(None, [message.get("function_call")])
    reason = "refusal" if message.get("refusal") else choice.get("finish_reason")
    is_blank = message.get("content") is None and not calls
    fault = _FAULTS.get(reason or "", "failed" if is_blank else "")
    return Reply(text_of(message.get("content")), _arguments(calls), fault)


def _openai_response(response: Record) -> Reply:
    output, status = response["output"], response.get("status") or "completed"
    parts = [part for one in _typed(output, "message") for part in one["content"]]
    fault: Fault = "refused" if _typed(parts, "refusal") else ""
    if status != "completed":
        fault = _FAULTS.get((response.get("incomplete_details") or {}).get("reason", ""), "failed")
    text = "".join(part["text"] for part in _typed(parts, "output_text"))
    return Reply(text, _arguments(_typed(output, "function_call", "custom_tool_call")), fault)


def _anthropic(message: Record) -> Reply:
    blocks = message["content"]
    text = "".join(block["text"] for block in _typed(blocks, "text"))
    fault = _FAULTS.get(message.get("stop_reason") or "", "")
    return Reply(text, _arguments(_typed(blocks, "tool_use")), fault)


def _gemini(candidate: Record) -> Reply:
    parts = (candidate.get("content") or {}).get("parts") or ()
    text = "".join(part.get("text") or "" for part in parts if not part.get("thought"))
    calls = filter(None, (_field(part, "functionCall", "function_call") for part in parts))
    reason = (_field(candidate, "finishReason", "finish_reason") or "stop").lower()
    is_whole = reason in ("stop", "finish_reason_unspecified")
    return Reply(text, _arguments(calls), "" if is_whole else _FAULTS.get(reason, "refused"))


def _typed(parts: Iterable[Record], *types: str) -> list[Record]:
    return [part for part in parts if part["type"] in types]


def _field(record: Record, *names: str) -> Any:
    """A field by any of its names. Gemini's API and its Python package spell them differently."""
    return next((record[name] for name in names if record.get(name)), None)


def _arguments(calls: Iterable[Record]) -> str:
    given = (_field(call, "arguments", "input", "args") or "{}" for call in calls)
    return "\n".join(one if isinstance(one, str) else _json(one) for one in given)


def _json(value: Any) -> str:
    """The file's numbers were read as text, and `json.dumps` would put them in quotes."""
    if isinstance(value, dict):
        pairs = (f"{json.dumps(k, ensure_ascii=False)}: {_json(v)}" for k, v in value.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_json, value)) + "]"
    return as_json(value) if isinstance(value, str) else json.dumps(value)
