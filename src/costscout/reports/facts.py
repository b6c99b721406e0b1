"""The facts of a baseline and of a run, as the rows that close a report."""

from decimal import Decimal

from costscout.base.file_names import BASELINE
from costscout.base.text import counted
from costscout.costing.measures.money import show_money
from costscout.costing.screening.survey import Survey
from costscout.records.events import BundleFacts, Replied
from costscout.records.history import History
from costscout.reports.rendering import moment
from costscout.reports.wording import about_cost, about_history, about_proof, about_stop


def about_difference(survey: Survey) -> str:
    gap = survey.total - (survey.stated_total or Decimal(0))
    way = "more" if gap > 0 else "less"
    return f"The cost lines add up to {show_money(abs(gap), survey.currency)} {way} than the stated total."


def baseline_facts(facts: BundleFacts) -> dict[str, str]:
    """What the savings are measured against, in enough detail to find it again."""
    if (survey := facts.survey) is None:
        return {}
    origin, stated = survey.origin, survey.stated_total
    source = origin.file if origin else "The cost lines that came with the project"
    source += f" ({origin.label})" if origin and origin.label != origin.file else ""
    rows = {
        "Source": source,
        "Checksum": f"SHA-256 {origin.sha256}" if origin else facts.files.get(BASELINE, "Not recorded"),
        "Computed total": f"{show_money(survey.total, survey.currency)} in {counted(survey.line_count, 'line')}",
        "Stated total": "Not stated" if stated is None else show_money(stated, survey.currency),
        "Proof": about_proof(survey),
        "Currency": survey.currency or "Not stated",
        "Price date": (origin and origin.price_date) or "Not stated",
        "Tax basis": (origin and origin.tax_basis) or "Not stated",
    }
    if facts.history:
        rows["Price history"] = about_history(facts.history)
    if stated is not None and stated != survey.total:
        rows["Difference"] = about_difference(survey) + (" Accepted at import." if survey.difference_accepted else "")
    if origin and origin.columns:
        rows["Columns read"] = origin.columns
    if origin and origin.rows_left_out:
        rows["Rows left out"] = "; ".join(f"{reason}: {count:,}" for reason, count in origin.rows_left_out.items())
    return rows


def run_facts(history: History) -> dict[str, str]:
    started, settings = history.started, history.settings
    rows = {
        "Run": f"{started.run_id}, begun {moment(started.at)} with costscout {started.version}",
        "Ending": "Finished." if history.completed else f"Unfinished: {about_stop(history)}.",
    }
    if started.mode == "mcp":
        return rows | {"Model": "That of an MCP client", "Model cost": "Paid through the client, and not known here"}
    if not settings.is_live:
        return rows | {"Model": "None" if settings.offline else "Scripted", "Model cost": "None"}
    models = sorted({event.model for event in history.events if isinstance(event, Replied)})
    return rows | {"Model": ", ".join(models) or settings.model, "Model cost": about_cost(history)}
