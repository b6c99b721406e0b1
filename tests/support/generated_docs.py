"""`make docs`: the command reference and the JSON Schemas, from the code. A test fails when they are stale."""

import json
from pathlib import Path

from pydantic import TypeAdapter
from typer.main import get_command

from costscout.cli.app import app
from costscout.costing.baseline import Baseline
from costscout.costing.price_sets import OtherPriceSets
from costscout.costing.proposal import Proposal
from costscout.records.decisions import ReviewEntry
from costscout.records.events import Event
from costscout.results.artefacts import Exploration, Result
from costscout.results.portfolio import PortfolioResult

DOCS = Path(__file__).parents[2] / "docs"
WRITTEN = {
    "exploration": Exploration,
    "result": Result,
    "decision": ReviewEntry,
    "portfolio": PortfolioResult,
    "price-sets": OtherPriceSets,
}
READ = {"record": Event, "cost-baseline": Baseline, "proposal": Proposal}


def helps(command=None, name="costscout", parent=None):
    """Each command's full name with its help."""
    command = command or get_command(app)
    context = command.context_class(
        command, info_name=name.split()[-1], parent=parent, terminal_width=110, **command.context_settings
    )
    yield name, command.get_help(context)
    for child_name, child in getattr(command, "commands", {}).items():
        yield from helps(child, f"{name} {child_name}", context)


def generated():
    sections = [f"## {name}\n\n```text\n{text}\n```\n" for name, text in helps()]
    opening = (
        "# Commands\n\nWritten by `make docs` from `--help`. [Running](running.md) has the settings and exit codes.\n"
    )
    files = {DOCS / "reference/commands.md": "\n".join([opening, *sections])}
    for kinds, mode in ((WRITTEN, "serialization"), (READ, "validation")):
        for name, kind in kinds.items():
            files[DOCS / f"schemas/{name}.json"] = json.dumps(TypeAdapter(kind).json_schema(mode=mode), indent=1) + "\n"
    return files


if __name__ == "__main__":
    for path, content in generated().items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(content, "utf-8")
