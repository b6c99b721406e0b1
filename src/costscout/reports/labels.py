"""What every report calls a status, a decision, a kind of proposal and the origin of a rate."""

from dataclasses import dataclass
from typing import Literal

from costscout.costing.appraisal import AppliedMarkup, PricedItem
from costscout.costing.following import ChangeEffect
from costscout.costing.measures.money import round_money
from costscout.costing.terms import DIRECT, Terms
from costscout.records.decisions import Decision, Disposition
from costscout.records.events import Status
from costscout.results.questions import QuestionStatus
from costscout.results.standings import Standing

Tone = Literal["", "good", "warn", "bad"]


@dataclass(frozen=True)
class Label:
    text: str
    tone: Tone = ""


STATUSES: dict[Status, Label] = {
    "selected": Label("Counted", "good"),
    "excluded": Label("Not counted"),
    "undebated": Label("Not debated", "warn"),
    "unpriced": Label("No price", "warn"),
    "rejected": Label("Rejected", "bad"),
}
DISPOSITIONS: dict[Disposition, Label] = {
    "accept": Label("Accepted", "good"),
    "modify": Label("Accepted as modified", "good"),
    "conditional": Label("Conditional", "warn"),
    "defer": Label("Deferred"),
    "reject": Label("Rejected", "bad"),
}
QUESTION_STATUSES: dict[QuestionStatus, Label] = {
    "open": Label("Open", "warn"),
    "answered": Label("Answered", "good"),
    "closed": Label("Closed"),
    "confirmed": Label("Confirmed", "good"),
}


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + ("" if not text or text.endswith((".", "!", "?", '."')) else ".")


def kind_label(kind: str) -> str:
    return kind.replace("life_", "life-").replace("_", " ").capitalize()


def label_of(decision: Decision) -> Label:
    return DISPOSITIONS["modify" if decision.decision == "accept" and decision.modified else decision.decision]


def disposition_label(disposition: Disposition | None) -> Label:
    return DISPOSITIONS[disposition] if disposition else Label("Undecided")


def about_effect(standing: Standing) -> str:
    """How changes to the project affect a proposal. Empty if the reason for its status already says so."""
    effect = standing.effect
    if not effect or standing.status == "rejected" or str(effect) == standing.reason:
        return ""
    return sentence(
        effect_in_words(effect) if effect.kind == "holds" else f"since the project changed, {effect_in_words(effect)}"
    )


def effect_in_words(effect: ChangeEffect) -> str:
    if effect.kind == "holds":
        return f"the changes to the project leave its saving as it was. {effect.text}".rstrip()
    # Only our own opening words lose their capital: the text may also begin with an id or a file's name.
    runs_on = effect.text.startswith(("Its ", "It ", "The "))
    return str(effect.model_copy(update={"text": effect.text[0].lower() + effect.text[1:]}) if runs_on else effect)


def reason_of(standing: Standing) -> str:
    """Why a proposal has its status, as a sentence."""
    effect = standing.effect
    return sentence(effect_in_words(effect) if effect and str(effect) == standing.reason else standing.reason)


def status_label(standing: Standing) -> Label:
    if standing.is_in_the_bill and standing.status == "excluded":
        return Label("In the bill", "good")
    if standing.fault and standing.status == "unpriced":
        return Label("No longer valid", "warn")
    if standing.status == "undebated" and (standing.objection or standing.modified):
        return Label("Objected to" if standing.objection else "To decide again", "warn")
    return STATUSES[standing.status]


def remarks_on(standing: Standing) -> list[str]:
    """What a reader of the ranking must know, without turning to the sheet."""
    appraisal = standing.appraisal
    added = appraisal.pricing.added if appraisal.pricing else ()
    remarks = {
        f"Added by {appraisal.author}": appraisal.author,
        "Accepted against the checker": standing.overrules_checker,
        "Assumed rate": any(item.is_assumed and not item.is_stated for item in added),
        "Unchecked quotation": any(item.is_stated for item in added),
        "Evidence read by the model": appraisal.read_by_model,
    }
    return [remark for remark, holds in remarks.items() if holds]


def base_of(markup: AppliedMarkup, terms: Terms) -> str:
    base = next((each.base for each in terms.markups if each.name == markup.name), (DIRECT,))
    return " + ".join("the direct saving" if name == DIRECT else name for name in base)


def decision_label(standing: Standing) -> Label:
    if standing.decision:
        return label_of(standing.decision)
    return Label("Reopened", "warn") if standing.reopened else disposition_label(None)


def origin_of(item: PricedItem) -> str:
    """Which line an item removes, or where an added item's rate comes from."""
    if item.line_id:
        return f"Line {item.line_id}" + (f", item {item.code}" if item.code and item.code != item.line_id else "")
    if item.derivation:
        return item.derivation
    if item.basis == "assumption":
        return "Assumed rate"
    if item.is_stated:
        return f"Quotation from {item.source}, as its author states it"
    return f"Rate of line {item.source}" if item.basis == "line" else f"Rate quoted in {item.source}"


def has_own_amount(item: PricedItem, currency: str | None) -> bool:
    """Whether the amount is not quantity × rate, as when a schedule rounds oddly or prices per hundred."""
    return item.amount != round_money(item.quantity * item.rate, currency)
