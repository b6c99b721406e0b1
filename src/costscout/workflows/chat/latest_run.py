"""What the chat is told of the latest run on its bundle."""

from collections.abc import Iterator
from pathlib import Path

from costscout.agents.formatting import rows_that_fit
from costscout.agents.inputs import Project
from costscout.base.text import one_line
from costscout.bundles.bundle import open_bundle
from costscout.costing.measures.money import show_money
from costscout.records.decisions import read_decisions
from costscout.records.history import History
from costscout.records.log import read_records, read_start
from costscout.records.outbox import RunFiles, latest_runs
from costscout.reports.headline import about_budget, about_forecast
from costscout.reports.questions import questions_text
from costscout.reports.wording import about_odds
from costscout.results.outcome import Outcome, conclude
from costscout.results.standings import Standing
from costscout.workflows.project_identity import identity_of, seen_today
from costscout.workflows.projects import changed_files
from costscout.workflows.review.revalidation import Revalidation
from costscout.workflows.run_bundles import as_the_run_read_it


def describe_latest_run(outbox: Path, project: Project, room: int) -> str:
    """The run's totals, proposals and questions. Empty if no model has been run on the project."""
    if (found := _find_latest(outbox, project)) is None:
        return ""
    files, bundle_id = found
    history, decisions = History(read_records(files.records)), read_decisions(files.decisions)
    outcome = conclude(history, decisions)
    bundle = as_the_run_read_it(outcome.bundles[bundle_id], outbox, open_bundle(project.bundle.root, bundle_id))
    if changed_files(outcome.bundles[bundle_id], bundle):  # repriced in memory only, as a chat changes no run
        added = {each.appraisal.id: each.appraisal for each in outcome.standings if each.appraisal.author}
        history.add(Revalidation(bundle, history, outbox, added).of_all(outcome))
        outcome = conclude(history, decisions)
    title = f"# The latest run on this project: {files.run_id}" + ("" if history.completed else " (unfinished)")
    return "\n".join([title, *_findings(outcome, bundle_id, room)])


def _find_latest(outbox: Path, project: Project) -> tuple[RunFiles, str] | None:
    """The run's files, and the id that the project's bundle had in it."""
    today = seen_today(project.bundle, project.facts)
    for files in latest_runs(outbox):
        started = read_start(files.records)
        for facts in started.bundles if started and not started.settings.offline else ():
            if identity_of(facts, outbox, files.records).is_now(*today):
                return files, facts.id
    return None


def _findings(outcome: Outcome, bundle_id: str, room: int) -> Iterator[str]:
    currency = outcome.bundles[bundle_id].currency
    for totals in (each for each in outcome.totals if each.bundle_id == bundle_id):
        yield f"Selected saving: {show_money(totals.saving, currency)}"
        if totals.saving:
            yield about_forecast(totals)
        if totals.budget:
            yield from about_budget(totals.budget, currency)
    own = [each for each in outcome.standings if each.appraisal.bundle_id == bundle_id]
    rows = rows_that_fit((_row(each, currency) for each in sorted(own, key=lambda s: s.status != "selected")), room)
    yield from rows or ["It has no proposals."]
    if len(own) > len(rows):
        yield f"… and {len(own) - len(rows)} more."
    if questions := rows_that_fit(questions_text(outcome.questions_of(bundle_id), currency), room // 3):
        yield from ("Questions:", *questions)


def _row(standing: Standing, currency: str | None) -> str:
    proposal, saving, decision = standing.appraisal.proposal, standing.placing.saving, standing.decision
    figure = "no price" if saving is None else show_money(saving, currency)
    parts = [
        f"- {standing.appraisal.id}, {standing.status}, {figure}{about_odds(standing.likelihood)}:",
        proposal.model_dump_json(
            exclude_defaults=True, include={"title", "kind", "remove", "add", "implementation_cost"}
        ),
        one_line(proposal.rationale, 300),
        "Some of its evidence was read by a model from a picture, and is unchecked." * standing.appraisal.read_by_model,
        "" if decision and decision.decision in ("reject", "defer") else one_line(standing.reason, 300),
        f"Decision in review: {decision.decision}. {one_line(decision.why, 300)}" if decision else "",
    ]
    return " ".join(filter(None, parts))
