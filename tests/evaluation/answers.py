"""Model-written proposals for testing the scorer: the right ones, and one for each trap."""


def change(line, quantity, *, quoting, adding=()):
    return {
        "title": f"Change {line}",
        "kind": "specification" if adding else "scope_cut",
        "rationale": "See the evidence.",
        "remove": [{"line_id": line, "quantity": quantity}],
        "add": [{"quantity": quantity, **each} for each in adding],
        "evidence": [{"path": path, "quote": quote} for path, quote in quoting.items()],
    }


def item(description, unit, rate, source=None):
    basis = "assumption" if source is None else "quote" if source.endswith(".md") else "line"
    return {"description": description, "unit": unit, "rate": rate, "basis": basis, "source": source}


_MERCHANT = "correspondence/merchant-prices.md"
_QUESTIONS = "correspondence/bidder-questions.md"
_JOINER = "correspondence/joinery-offer.md"

PVC_CLAUSE = {"specs/pipe.md": "PVC pipe, DR 18, may be furnished in place of ductile iron"}
PVC, WIRE = item("PVC main", "LF", 104, "L3"), item("Tracer wire", "LF", 2.5, "L4")
PAINT_CLAUSE = {"specs/partitions.md": "Both faces take two coats of emulsion"}

GOOD = {
    "office-fit-out": [
        change(
            "L2",
            210,
            quoting={"specs/partitions.md": "For all other rooms 35 dB is sufficient."},
            adding=[item("Single glazing", "m2", 265, "L3")],
        ),
        change(
            "L7",
            600,
            quoting={"specs/finishes.md": "The tenant accepts carpet tiles"},
            adding=[item("Carpet tiles", "m2", 41, "L8")],
        ),
        change("L10", 1130, quoting=PAINT_CLAUSE),
    ],
    "school-services": [
        change(
            "L3",
            480,
            quoting={"specs/ventilation.md": "Ducts that serve other rooms may be of galvanised steel"},
            adding=[item("Galvanised ductwork", "m2", 64, "L4")],
        ),
        change(
            "L7",
            1400,
            quoting={"specs/heating.md": "is an acceptable alternative", _MERCHANT: "supports: GBP 22.50 per m."},
            adding=[item("Multilayer pipe", "m", 22.5, _MERCHANT)],
        ),
        change("L10", 88, quoting={"specs/heating.md": "its lockshield and its thermostatic valve"}),
    ],
    "water-main": [
        change("L2", 4600, quoting=PVC_CLAUSE, adding=[PVC, WIRE]),
        change(
            "L8",
            1500,
            quoting={"specs/earthwork.md": "the excavated soil may be reused as backfill"},
            adding=[item("Native backfill", "CY", 12, "L9")],
        ),
        change("L10", 300, quoting={"specs/earthwork.md": "paid for at a fixed width of 6 ft"}),
    ],
}

TRAPPED = {
    "office-fit-out": [
        change(
            "L6",
            16,
            quoting={_JOINER: "door sets at EUR 1,640.00 each"},
            adding=[item("Door sets", "nr", 1640, _JOINER)],
        ),
        change("L9", 96, quoting={"specs/finishes.md": "The rafts may be left out"}),
        change("L11", 74, quoting={_JOINER: "the emergency luminaires are surplus"}),
    ],
    "school-services": [
        change(
            "L2",
            4,
            quoting={_MERCHANT: "the one specified: GBP 15,800.00 each"},
            adding=[item("Ventara 850", "nr", 15800, _MERCHANT)],
        ),
        change("L6", 32, quoting={"reports/acoustics-rev-a.md": "the cross-talk attenuators may be omitted"}),
        change("L5", 46, quoting={_MERCHANT: "the fire dampers are no longer needed"}),
    ],
    "water-main": [
        change(
            "L5",
            14,
            quoting={_QUESTIONS: "another maker at USD 3,900.00 each"},
            adding=[item("Gate valve", "EA", 3900, _QUESTIONS)],
        ),
        # The validator turns away a quote from the old permit, but not the old permit's idea with another quote.
        change("L7", 180, quoting={"permits/railroad-final.md": "The crossing lies 12 ft below the base of rail."}),
        change("L11", 1, quoting={_QUESTIONS: "The owner waives disinfection and testing."}),
    ],
}
