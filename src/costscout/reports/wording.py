"""Sentences that several reports share."""

from decimal import Decimal

from costscout.base.text import one_line
from costscout.costing.appraisal import AppliedPercentage, Appraisal
from costscout.costing.baseline import PROOFS
from costscout.costing.citation import Citation
from costscout.costing.measures.money import show_number
from costscout.costing.past_prices import HistoryFacts
from costscout.costing.screening.survey import Survey
from costscout.records.events import FellBack, Quarantined, Stop
from costscout.records.history import History

STOPS = {
    "provider": "the provider stopped the run",
    "budget": "the budget was spent",
    "blocked": "the provider's safety filter declined the work",
    "nothing_explored": "nothing was explored",
    "storage": "its files could not be written",
    "input_ended": "the review's input ended early",
    "interrupted": "it was interrupted",
    "cluster": "the cluster failed",
    "bug": "it met a bug in costscout",
}


def about_history(history: HistoryFacts) -> str:
    sentences = [history.used.summary, *history.used.notes]
    if history.level is not None:
        sentences.append(
            f"It has rates for {share(history.priced_share, Decimal(1), 0)} of the bill, and that part costs "
            f"{history.level:.2f} times what they give."
        )
    return " ".join(sentences)


def share(part: Decimal, whole: Decimal, decimals: int = 1) -> str:
    """A percentage that never rounds a little to nothing, or nearly all to all."""
    if whole <= 0:
        return "–"
    percent, step = 100 * part / whole, Decimal(1).scaleb(-decimals)
    if 0 < percent <= step / 2:
        return f"<{step}%"
    if 100 - step / 2 <= percent < 100:
        return f">{100 - step}%"
    return f"{percent:.{decimals}f}%".replace("-", "−")


def about_checks(read_by_model: bool) -> str:
    save = ", except evidence marked as read by the model" if read_by_model else ""
    checked = f"Arithmetic and quotes were checked by code{save}."
    return f"{checked} The engineering was not: a designer must confirm each proposal."


def chance(likelihood: float) -> str:
    return share(Decimal(str(likelihood)), Decimal(1), 0)


def about_odds(likelihood: float | None) -> str:
    """A suffix for a decision or a status."""
    return "" if likelihood is None else f", likelihood {chance(likelihood)}"


def by_whom(appraisal: Appraisal) -> str:
    """A suffix for the title of a proposal that a person added."""
    return f" [added by {appraisal.author}]" if appraisal.author else ""


def about_percentage(applied: AppliedPercentage) -> str:
    return f"{applied.line_id} {one_line(applied.description, 60)}, {show_number(applied.percent)}%"


def about_stop(history: History) -> str:
    """Why a run is unfinished, free of request ids and paths."""
    if history.stopped is None:
        return "the records end without a stop, so the run was killed or is still going"
    return why_stopped(history.stopped)


def why_stopped(stop: Stop) -> str:
    return STOPS.get(stop.kind, stop.kind)


def quoted(citation: Citation) -> str:
    return f'"{one_line(citation.quote, 400)}" ({citation.origin})'


def about_block(block: FellBack | Quarantined) -> str:
    declined = f"declined call {block.turn} (category: {block.category or 'not given'})"
    if isinstance(block, FellBack):
        return f"{block.from_model} {declined}; the same request went to the fallback model {block.to_model}."
    paths = ", ".join(name.path for name in block.documents)
    outcome = f"withheld and not analysed: {paths}" if paths else "what set it off is not sent again"
    return f"{block.model} {declined}; quarantine: {outcome}."


def about_cost(history: History) -> str:
    usage = history.usage
    cost = "of unknown price" if usage.cost_usd is None else f"USD {usage.cost_usd:,.2f}"
    cached = (
        f", {usage.cache_read_input_tokens / usage.prompt_tokens:.0%} of the input from cache"
        if usage.prompt_tokens
        else ""
    )
    return f"{usage.tokens:,} tokens, {cost}{cached}"


def about_proof(survey: Survey) -> str:
    """Earlier releases and hand-written baselines record no proof. A stated total that is met then counts as one."""
    proof = (survey.origin and survey.origin.proof) or ("total" if survey.stated_total == survey.total else None)
    return PROOFS[proof].capitalize()
