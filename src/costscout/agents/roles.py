"""Roles differ in their instructions and tools, and in nothing else."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from string import Template

from costscout.agents.tools.costs import READ_COSTS
from costscout.agents.tools.proposing import ADD_LEAD, JUDGE, QUICK_VALIDATE
from costscout.agents.tools.reading import LIST_BUNDLES, READ_BUNDLE, READ_DIR, READ_FILE, SEARCH
from costscout.agents.tools.tool import Tool
from costscout.records.events import RoleDefined

READING_TOOLS = (LIST_BUNDLES, READ_BUNDLE, READ_DIR, READ_FILE, SEARCH, READ_COSTS)


@cache
def _template(name: str) -> Template:
    return Template(files("costscout.agents").joinpath(f"prompts/{name}.md").read_text("utf-8").strip())


def prompt(name: str, **variables: str) -> str:
    """A file of `prompts/`, filled in. A missing variable is an error."""
    return _template(name).substitute(variables)


@dataclass(frozen=True)
class Role:
    name: str
    tools: tuple[Tool, ...]

    def define(self) -> RoleDefined:
        system = prompt(self.name, craft=prompt("craft"), proposals=prompt("proposals"))
        return RoleDefined(role=self.name, system=system, tools=[tool.definition for tool in self.tools])


NAVIGATOR = Role("navigator", (*READING_TOOLS, ADD_LEAD, QUICK_VALIDATE))
HYPOTHESISER = Role("hypothesiser", (*READING_TOOLS, QUICK_VALIDATE))
CHECKER = Role("checker", (*READING_TOOLS, JUDGE))
MAKER = Role("maker", (*READING_TOOLS, QUICK_VALIDATE))
CHAT = Role("chat", (*READING_TOOLS, QUICK_VALIDATE))
DISTILLER = Role("distiller", ())
