"""A request as the Messages API takes it, with the settings that its model accepts."""

from typing import Any

from costscout.providers.models import model_named
from costscout.providers.pictures import with_pictures
from costscout.providers.protocol import Message, Request
from costscout.records.settings import Effort

_CACHED = {"cache_control": {"type": "ephemeral"}}
_CACHE_LOOKBACK_BLOCKS = 20
_THINKING_BUDGETS: dict[Effort, int] = {"low": 1024, "medium": 4000, "high": 8000, "xhigh": 16_000, "max": 32_000}


def request_body(request: Request, model_id: str, effort: Effort) -> dict[str, Any]:
    return {
        "model": model_id,
        "max_tokens": request.max_tokens,
        "stream": True,
        **_thinking(request, effort),
        **({"tools": request.tools} if request.tools else {}),
        "system": [{"type": "text", "text": request.system, **_CACHED}],
        "messages": _with_breakpoints(with_pictures(request)),
        **_CACHED,
    }


def _thinking(request: Request, effort: Effort) -> dict[str, Any]:
    """Always explicit, because a fallback model may have other defaults than the main one."""
    model = model_named(request.model)
    fields: dict[str, Any] = {}
    if model.thinking == "adaptive":
        fields["thinking"] = {"type": "adaptive"}
    # The API takes no budget below the lowest, and thinking must leave room for the answer.
    elif (budget := min(_THINKING_BUDGETS[effort], request.max_tokens // 2)) >= _THINKING_BUDGETS["low"]:
        fields["thinking"] = {"type": "enabled", "budget_tokens": budget}
    if level := model.effort_for(effort):
        fields["output_config"] = {"effort": level}
    return fields


def _with_breakpoints(messages: list[Message]) -> list[Message]:
    """Marks the brief, which a role's conversations share, and the last prompt if it lies too far back to find."""
    marks = [(0, 0)]
    if len(messages) > 2 and sum(len(message["content"]) for message in messages[-2:]) >= _CACHE_LOOKBACK_BLOCKS:
        marks.append((-3, -1))
    marked = list(messages)
    for message, block in marks:
        if marked[message]["role"] == "user":
            content = list(marked[message]["content"])
            content[block] = content[block] | _CACHED
            marked[message] = {"role": "user", "content": content}
    return marked
