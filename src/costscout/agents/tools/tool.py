"""What a tool is, and how a call of one is served or refused."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

import orjson
from pydantic import ConfigDict, Field, ValidationError
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from costscout.agents.tools.context import Refusal, ToolContext
from costscout.base.frozen import Frozen
from costscout.base.text import one_line
from costscout.bundles.bundle import NoSuchPath
from costscout.providers.stream import BROKEN_ARGUMENTS
from costscout.records.events import ToolResult

Sentence = Annotated[str, Field(min_length=1, max_length=4000)]


class Arguments(Frozen):
    """A tool's arguments. The subclass's docstring is the description that the model reads.

    It holds the rules for using the tool, since an MCP client may show its model no other instructions. Some clients
    cut a description at 2 kB.
    """

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class BundleArguments(Arguments):
    bundle_id: str


@dataclass(frozen=True)
class Tool:
    name: str
    arguments: type[Arguments]
    run: Callable[[ToolContext, Any], ToolResult]
    is_read_only: bool = True
    """False if a call adds to the run's findings."""
    refusal_fields: tuple[tuple[str, Any], ...] = ()
    """Further keys of a refusal's JSON."""
    needs_history: bool = False
    needs_pictures: bool = False

    def is_offered(self, *, pictures: bool, history: bool) -> bool:
        return (pictures or not self.needs_pictures) and (history or not self.needs_history)

    @cached_property
    def definition(self) -> dict[str, Any]:
        schema = self.arguments.model_json_schema(schema_generator=_LeanSchema)
        schema = _inlined(schema, schema.pop("$defs", {}))
        paragraphs = re.split(r"\n\n|\n(?=- )", schema.pop("description"))
        description = "\n".join(" ".join(each.split()) for each in paragraphs)
        return {"name": self.name, "description": description, "input_schema": schema}


def serve(tools: Sequence[Tool], context: ToolContext, name: str, arguments: dict[str, Any]) -> ToolResult:
    history, pictures = context.inputs.has_history, not context.no_pictures
    # Without pictures, `view_page` is still called, so that its refusal can say why there are none.
    tool = next((tool for tool in tools if tool.name == name and tool.is_offered(pictures=True, history=history)), None)
    if tool is None:
        offered = (each.name for each in tools if each.is_offered(pictures=pictures, history=history))
        return refused(f'There is no tool "{one_line(name, 80)}". Yours are: {", ".join(offered)}.')
    context.answers.clear()
    try:
        result = tool.run(context, _parse(tool, context, arguments))
    except (Refusal, NoSuchPath) as refusal:
        result = refused(str(refusal), **dict(tool.refusal_fields))
    return result.model_copy(update={"answers": tuple(context.answers)}) if context.answers else result


def refused(reason: str, **fields: Any) -> ToolResult:
    return ToolResult(text=orjson.dumps({"decision": "refused", "reason": reason, **fields}).decode(), ok=False)


def _parse(tool: Tool, context: ToolContext, arguments: dict[str, Any]) -> Arguments:
    takes = f"{tool.name} takes: {', '.join(tool.arguments.model_fields) or 'no arguments'}."
    if BROKEN_ARGUMENTS in arguments:
        raise Refusal(f"The arguments were not a valid JSON object; send the call again. {takes}")
    if issubclass(tool.arguments, BundleArguments):
        context.project(arguments.get("bundle_id"))  # a wrong bundle is reported before any other fault
    try:
        return tool.arguments.model_validate({name: value for name, value in arguments.items() if value is not None})
    except ValidationError as error:
        faults = [f"{one_line('.'.join(map(str, each['loc'])), 60)}: {each['msg']}" for each in error.errors()[:6]]
        raise Refusal(f"Wrong arguments. {'; '.join(faults)}. {takes}") from error


class _LeanSchema(GenerateJsonSchema):
    """Schemas go with every call, so they hold nothing that a model does not need."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def decimal_schema(self, schema: Any) -> JsonSchemaValue:
        return {"type": "number"}

    # Limits on length only guard against runaway calls, and a refusal names them. Given a large one, llama.cpp drops
    # its whole tool grammar.
    def str_schema(self, schema: Any) -> JsonSchemaValue:
        return _without(super().str_schema(schema), "minLength", "maxLength")

    def list_schema(self, schema: Any) -> JsonSchemaValue:
        return _without(super().list_schema(schema), "maxItems")

    def nullable_schema(self, schema: Any) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def model_schema(self, schema: Any) -> JsonSchemaValue:
        return _without(super().model_schema(schema), "title")

    def sort(self, value: JsonSchemaValue, parent_key: str | None = None) -> JsonSchemaValue:
        return value


def _without(schema: JsonSchemaValue, *keys: str) -> JsonSchemaValue:
    return {key: value for key, value in schema.items() if key not in keys}


def _inlined(node: Any, definitions: dict[str, Any]) -> Any:
    """The schema with its references written out, as small local models and some MCP clients do not follow them."""
    if isinstance(node, list):
        return [_inlined(item, definitions) for item in node]
    if not isinstance(node, dict):
        return node
    target = definitions[node["$ref"].rpartition("/")[2]] if "$ref" in node else {}
    return {key: _inlined(value, definitions) for key, value in (target | node).items() if key != "$ref"}
