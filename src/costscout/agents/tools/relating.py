"""The editor's tool."""

from pydantic import Field

from costscout.agents.tools.context import Refusal, ToolContext
from costscout.agents.tools.tool import Arguments, Sentence, Tool
from costscout.base.text import listed, one_line
from costscout.costing.selection.compatibility import MOST_RELATED, RelationKind, relation_between
from costscout.costing.unverified import with_unverified_sums
from costscout.records.events import ToolResult


class Relate(Arguments):
    """Say how some proposals stand to each other. The result gives the new totals.

    - `same_work`: they touch different lines but cannot both save their money, such as two ways to drop one layer, or a
      cheaper finish for something that another omits. Only one then counts.
    - `independent`: they take different parts of one line, such as different rows of its take-off, and may add up
      within its quantity. Look at the line with read_costs first. If the parts may overlap, leave them alone.
    - `rates_disagree`: they price the same work or material at different new rates.
    """

    ids: list[str] = Field(min_length=2, max_length=MOST_RELATED)
    relation: RelationKind
    reason: Sentence = Field(description="A sentence or two, citing the clause or take-off. State no sum of money.")


def relate(context: ToolContext, arguments: Relate) -> ToolResult:
    study = context.study
    assert study
    known = {old.id: each.appraisal for each in study.upheld for old in (*each.candidate.earlier, each.appraisal)}
    if unknown := [f'"{one_line(name, 60)}"' for name in arguments.ids if name not in known]:
        standing = listed((each.appraisal.id for each in study.upheld), 60)
        raise Refusal(f"{listed(unknown)} is not among the proposals that stand: {standing}.")
    named = {known[name].id: known[name] for name in arguments.ids}
    if len(named) < 2:
        raise Refusal("Give the ids of two or more different proposals.")
    pricings = [each.pricing for each in named.values() if each.pricing]
    items = [item for each in pricings for item in (*each.removed, *each.added)]
    figures = [*(each.saving for each in pricings), *(each.rate for each in items), *(each.amount for each in items)]
    reason = with_unverified_sums(arguments.reason, figures, (), study.facts.currency)
    relation = relation_between(list(named.values()), arguments.relation, reason)
    if relation.kind == "rates_disagree":
        return ToolResult(text="Recorded. It changes no figure.", relation=relation)
    totals = study.describe_totals([*context.relations, relation])
    return ToolResult(text="\n".join(["Recorded.", *totals]), relation=relation)


RELATE = Tool("relate", Relate, relate, is_read_only=False)
