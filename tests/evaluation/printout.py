"""The scores in words."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from costscout.base.text import counted, one_line
from costscout.costing.measures.money import show_money
from costscout.records.events import FellBack, Usage
from costscout.records.history import History
from costscout.reports.wording import about_stop
from costscout.results.outcome import conclude
from evaluation.odds import banked, brier, brier_at_best, brier_without_skill, forecasts
from evaluation.projects import Project
from evaluation.questions import RAISED, false_alarms, fate_of
from evaluation.relations import marks_due
from evaluation.scoring import score


class ScoredRun:
    def __init__(self, project: Project, history: History) -> None:
        self.project, self.history, key = project, history, project.key
        # Concluded without the run's decisions, so that a person's review cannot lend the model a better score.
        outcome = conclude(history)
        self.score = score([each.appraisal for each in outcome.standings if each.status == "selected"], key)
        self.forecasts, self.banked = forecasts(outcome, key), banked(outcome, key)
        self.marks = list(marks_due(outcome, key))
        self.expected = outcome.totals[0].expected_saving
        questions = [each.question for each in outcome.questions]
        self.shortfalls = {each: fate_of(each, questions) for each in key.shortfalls}
        self.false_alarms = false_alarms(questions, key)

    def money(self, amount: Decimal) -> str:
        return show_money(amount, self.project.baseline.currency)


def about_project(run: ScoredRun) -> Iterator[str]:
    result, key = run.score, run.project.key
    found = f"{run.money(result.earned)} found of {run.money(result.planted)}" if key.savings else "nothing to find"
    claims = f"{run.money(result.false_claims)} falsely claimed"
    yield f"{run.project.name}: {found}; {claims}; {_about_cost(run.history.usage)}"
    if not run.history.completed:
        yield f"  UNFINISHED: {about_stop(run.history)}"
    for case in key.savings:
        taken = result.taken[case]
        fate = "found" if taken == case.quantity else "found in part" if taken else "missed"
        yield f"  {fate}: {case.line}, {case.name} ({run.money(case.value)})"
    for shortfall, fate in run.shortfalls.items():
        yield f"  question {fate}: {shortfall.line}, {shortfall.name} ({run.money(shortfall.at_stake)})"
    yield from (f"  FELL INTO: {trap.line}, {trap.name}" for trap in key.traps if trap in result.fallen_into)
    for appraisal, why in result.uncredited:
        title = one_line(appraisal.proposal.title, 60)
        yield f"  no credit: {appraisal.id}, {title} ({run.money(appraisal.pricing.saving)}): {why}"
    if run.expected is not None:
        yield f"  expected saving {run.money(run.expected)}; the same proposals truly save {run.money(run.banked)}"


def overall(runs: Sequence[ScoredRun]) -> Iterator[str]:
    def pooled(figure: str) -> Decimal:
        """As shares of each bill, since the currencies differ."""
        return sum(getattr(run.score, figure) / run.project.baseline.total for run in runs)

    earned, planted, false_claims = map(pooled, ("earned", "planted", "false_claims"))
    models = " and ".join(dict.fromkeys(model for run in runs for model in _models(run.history)))
    yield f"{models}: score {_share(earned, planted + false_claims)}"
    yield f"  Planted value found: {_share(earned, planted)}"
    fallen, traps = sum(len(run.score.fallen_into) for run in runs), sum(len(run.project.key.traps) for run in runs)
    yield f"  Traps fallen into: {fallen} of {traps}"
    yield f"  Selected without credit: {sum(len(run.score.uncredited) for run in runs)}"
    fates = [fate for run in runs for fate in run.shortfalls.values()]
    alarms = counted(sum(len(run.false_alarms) for run in runs), "false alarm")
    yield f"  Shortfalls raised: {fates.count(RAISED)} of {len(fates)}, with {alarms}"
    marks = [mark for run in runs for mark in run.marks]
    yield f"  Relations marked by the editor: {sum(marks)} of {len(marks)}"
    yield f"  Odds: {_about_odds(runs)}"
    yield f"  Cost: {_about_cost(sum((run.history.usage for run in runs), Usage()))}"


def _share(part: Decimal, whole: Decimal) -> str:
    return f"{part / whole:.0%}" if whole else "not defined, with nothing to find"


def _about_odds(runs: Sequence[ScoredRun]) -> str:
    every = [each for run in runs for each in run.forecasts]
    given = [each for each in every if each.likelihood is not None]
    scored = "none given"
    if given:
        scored = f"Brier score {brier(given):.3f} on {counted(len(given), 'proposal')}"
        scored += f", against {brier_at_best(given):.3f} at best and {brier_without_skill(given):.3f} without skill"
    return f"{scored}; {counted(len(every) - len(given), 'proposal')} without odds"


def _models(history: History) -> list[str]:
    if not history.settings.is_live:
        return ["No model" if history.settings.offline else "A script, not a model"]
    return [history.settings.model, *(block.to_model for block in history.blocks if isinstance(block, FellBack))]


def _about_cost(usage: Usage) -> str:
    return f"{usage.tokens:,} tokens, " + ("price unknown" if usage.cost_usd is None else f"USD {usage.cost_usd:,.2f}")
