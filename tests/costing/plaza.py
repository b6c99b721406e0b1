"""A small baseline with the figures of a Spanish public square, and short ways to propose changes to it."""

from decimal import Decimal

from costscout.costing.baseline import Baseline, CostLine
from costscout.costing.citation import Citation, Miss
from costscout.costing.measures.money import round_money
from costscout.costing.terms import Terms
from costscout.costing.validation.validator import validate

PERMISSION = "Paths may be finished in polished concrete."


def line(id, description, unit, quantity, rate, amount=None, **more):
    amount = round_money(Decimal(quantity) * Decimal(rate)) if amount is None else amount
    return CostLine(id=id, description=description, unit=unit, quantity=quantity, rate=rate, amount=amount, **more)


def baseline_of(*lines, currency="EUR", **more):
    return Baseline(currency=currency, lines=lines, **more)


PLAZA = baseline_of(
    line("L1", "Topsoil", "m3", "106.599", "16.00", code="TERRNATU"),
    line("L2", "Topsoil", "m3", "106.599", "16.00", code="TERRNATU"),
    line("L3", "Sub-base", "m3", "400", "15.30"),
    line("L4", "Site set-up", "LS", "1", "20000"),
    line("L5", "Liquidated damages", "$", "1", "1"),
    line("L6", "Benches by others", "ud", "4", "0"),
    line("L7", "Riprap", "TON", "620", "80"),
    line("L8", "Guardrail", "m", "100", "50"),
    line("L9", "Contingency", "LS", "1", "9000"),
    line("L12", "Granite setts", "m2", "503", "68.64", reference_rates=[{"label": "Second bid", "rate": "55"}]),
    line("L14", "Polished concrete", "m²", "900", "20.81"),
    line("L20", "Pavilion", "m2", "1000", "550"),
)


class Documents:
    """Stands in for a bundle: finds a quote if it is in the text, letter for letter."""

    def __init__(self, texts):
        self.texts = texts

    def cite(self, path, quote):
        before, found, after = self.texts.get(path, "").partition(quote or "\0")
        if not found:
            return Miss(reason="The quote is not there.")
        return Citation(path=path, quote=quote, before=before, after=after, place="paving.pdf, page 3")


def concrete(**changes):
    item = {"description": "Polished concrete", "unit": "m2", "quantity": 500, "rate": 20.81}
    return item | {"basis": "line", "source": "L14"} | changes


def assumed(**changes):
    return concrete(basis="assumption", source=None) | changes


def paths(**changes):
    """The proposal to lay 500 m2 of paths in concrete, not granite."""
    return {
        "title": "Concrete paths in place of granite setts",
        "kind": "design_change",
        "rationale": "Both finishes are priced in the same chapter.",
        "remove": [{"line_id": "L12", "quantity": 500}],
        "add": [concrete()],
        "evidence": [{"path": "specs/paving.md", "quote": PERMISSION}],
    } | changes


def omit(line_id, quantity, **changes):
    removal = [{"line_id": line_id, "quantity": quantity}]
    return paths(title=f"Omit {line_id}", kind="scope_cut", remove=removal, add=[]) | changes


def check(raw, *, id="P1", baseline=PLAZA, terms=None, texts=None, known=(), **more):
    return validate(
        raw,
        proposal_id=id,
        bundle_id="plaza",
        baseline=baseline,
        terms=Terms.model_validate(terms or {}),
        documents=Documents({"specs/paving.md": PERMISSION} | (texts or {})),
        known={each.id: each for each in known},
        **more,
    )


def appraise(raw, **context):
    validation = check(raw, **context)
    assert validation.verdict.decision == "validated", validation.verdict.reason
    return validation.appraisal


def rejection(raw, **context):
    validation = check(raw, **context)
    assert validation.verdict.decision == "rejected", validation.verdict.reason
    assert (validation.appraisal, validation.verdict.saving, validation.verdict.proposal_id) == (None, None, None)
    return validation.verdict.reason
