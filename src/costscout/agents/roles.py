"""Roles differ in their instructions and tools, and in nothing else."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from string import Template

from costscout.agents.tools.costs import READ_COSTS
from costscout.agents.tools.judging import JUDGE
from costscout.agents.tools.layouts import READ_ROWS, TRY_LAYOUT
from costscout.agents.tools.pricing import PRICE_ITEM
from costscout.agents.tools.proposing import ADD_LEAD, QUICK_VALIDATE
from costscout.agents.tools.questions import RAISE_QUESTION
from costscout.agents.tools.reading import LIST_BUNDLES, READ_BUNDLE, READ_DIR, READ_FILE, SEARCH
from costscout.agents.tools.relating import RELATE
from costscout.agents.tools.tool import Tool
from costscout.agents.tools.viewing import VIEW_PAGE
from costscout.records.events import RoleDefined
from costscout.records.journal import Journal, role_tape

READING_TOOLS = (LIST_BUNDLES, READ_BUNDLE, READ_DIR, READ_FILE, SEARCH, READ_COSTS, PRICE_ITEM, VIEW_PAGE)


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

    def define(self, *, pictures: bool, history: bool = False) -> RoleDefined:
        rules = prompt("common_rules", drawings=prompt("drawings" if pictures else "no_drawings"))
        tools = [tool.definition for tool in self.tools if tool.is_offered(pictures=pictures, history=history)]
        return RoleDefined(role=self.name, system=prompt(self.name, common_rules=rules), tools=tools)

    def defined_in(self, journal: Journal) -> RoleDefined:
        """The role as the run recorded it, or newly defined.

        Pictures can be turned off on resuming, so `replay --check` takes that setting from the recorded role.
        """
        recorded = journal.peek(role_tape(self.name))
        pictures = has_pictures(recorded) if isinstance(recorded, RoleDefined) else journal.history.settings.pictures
        history = any(facts.history for facts in journal.history.started.bundles)
        return journal.step(role_tape(self.name), RoleDefined, lambda: self.define(pictures=pictures, history=history))


def has_pictures(role: RoleDefined) -> bool:
    return any(tool["name"] == VIEW_PAGE.name for tool in role.tools)


NAVIGATOR = Role("navigator", (*READING_TOOLS, ADD_LEAD, QUICK_VALIDATE, RAISE_QUESTION))
HYPOTHESISER = Role("hypothesiser", (*READING_TOOLS, QUICK_VALIDATE, RAISE_QUESTION))
CHECKER = Role("checker", (*READING_TOOLS, RAISE_QUESTION, JUDGE))
MAKER = Role("maker", (*READING_TOOLS, QUICK_VALIDATE))
EDITOR = Role("editor", (*READING_TOOLS, RELATE))
CHAT = Role("chat", (*READING_TOOLS, QUICK_VALIDATE))
READER = Role("reader", (READ_ROWS, TRY_LAYOUT))
DISTILLER = Role("distiller", ())
