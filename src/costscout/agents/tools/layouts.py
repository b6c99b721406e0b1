"""The reader's tools: it looks at rows and tries layouts. Code copies every figure."""

from typing import Annotated, Any, Literal

from pydantic import Field

from costscout.agents.tools.context import Refusal, ToolContext
from costscout.agents.tools.tool import Arguments, Tool
from costscout.base.errors import UserError
from costscout.ingest.schedules.grids.grid import column_number
from costscout.ingest.schedules.layouts.layout import Layout, Numbers, Table
from costscout.records.events import ToolResult


class ReadRows(Arguments):
    """Shows rows of a sheet with their numbers and column letters. `rows` is as in `1-40` or `12,30-35`.

    With `containing`, only those that have this text, such as `total`; with `column`, only those that fill it, or have
    the text there. Long cells are cut less if you ask for eight rows at most.
    """

    sheet: int = Field(1, ge=1)
    rows: Numbers = "1-"
    containing: str = ""
    column: Annotated[str, Field(pattern="^[A-Z]{1,3}$")] | None = None


class TryLayout(Arguments):
    """Reads the file by this layout, and gives each price set with the prover's verdict and some of its lines."""

    tables: Annotated[tuple[Table, ...], Field(min_length=1, max_length=200)]
    decimal: Literal[",", "."] | None = None


def layout_in(arguments: dict[str, Any]) -> Layout:
    return Layout.model_validate({name: value for name, value in arguments.items() if value is not None})


def _read_rows(context: ToolContext, wanted: ReadRows) -> ToolResult:
    assert context.trials
    if wanted.sheet > (count := len(context.trials.book.grids)):
        raise Refusal(f"The sheets are numbered 1 to {count}.")
    room, column = context.inputs.sizes.tool_result, column_number(wanted.column) if wanted.column else None
    return ToolResult(text=context.trials.rows(wanted.sheet - 1, wanted.rows, wanted.containing, column, room))


def _try_layout(context: ToolContext, proposed: TryLayout) -> ToolResult:
    assert context.trials
    try:
        layout = Layout(tables=proposed.tables, decimal=proposed.decimal)
        return ToolResult(text=context.trials.attempt(layout, context.inputs.sizes.tool_result))
    except UserError as error:
        raise Refusal(f"{str(error).rstrip('.')}.") from error


READ_ROWS = Tool("read_rows", ReadRows, _read_rows)
TRY_LAYOUT = Tool("try_layout", TryLayout, _try_layout, is_read_only=False)
