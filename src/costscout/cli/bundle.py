"""`search` and `validate`, which work on a bundle without a model."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from costscout.base.decoding import decode
from costscout.base.errors import UserError
from costscout.base.text import listed, one_line
from costscout.cli.console import show, show_json, tell
from costscout.cli.options import AsJson, Rates

if TYPE_CHECKING:
    from costscout.bundles.hits import Hit

BundleArgument = Annotated[Path, Argument(metavar="BUNDLE", help="A folder that `ingest` made.")]

_LARGEST_PROPOSAL = 1_000_000


def search(
    bundle: BundleArgument,
    query: Annotated[str, Argument(metavar="QUERY", help='Words, a "phrase", an item code or a clause number.')],
    limit: Annotated[int, Option(min=1, max=1000, metavar="N", help="How many passages to show.")] = 10,
    as_json: AsJson = False,
) -> None:
    """Search a bundle's documents, best match first.

    Example: costscout search bundle/ "epoxy coated bars"
    """
    from dataclasses import asdict

    from costscout.bundles.bundle import open_bundle
    from costscout.bundles.lookup import look_up

    found = look_up(open_bundle(bundle), query, limit)
    for note in found.notes:
        tell(note)
    if as_json:
        show_json([asdict(hit) for hit in found.hits])
    elif not found.hits:
        tell("No passage matches.")
    else:
        show("\n\n".join(map(_hit_text, found.hits)))


def _hit_text(hit: "Hit") -> str:
    region = hit.region and f"region {', '.join(f'{edge:.3f}' for edge in hit.region)}"
    title = " | ".join(filter(None, [hit.path, hit.place, region, hit.heading, "SUPERSEDED" * hit.superseded]))
    copies = listed((copy.path + copy.remark for copy in hit.copies), 3, "; ")
    rows = [title, hit.snippet, copies and f"Much the same: {copies}"]
    return "\n  ".join(map(one_line, filter(None, rows)))


def validate(
    bundle: BundleArgument,
    proposal: Annotated[Path, Argument(metavar="PROPOSAL.json", help="A file with one proposal.")],
    rates: Rates = None,
) -> None:
    """Check a proposal's lines, rates and quotes, and compute its saving. Exits 0 only when it is validated.

    Example: costscout validate bundle/ concrete-paths.json
    """
    from costscout.bundles.bundle import open_bundle
    from costscout.cli.config import rates_from
    from costscout.costing.validation import validator
    from costscout.costing.verdict import Verdict
    from costscout.workflows.price_history import open_history

    try:
        opened = open_bundle(bundle)
        opened.check()
        prices = open_history(str(store), opened, None) if (store := rates_from(rates)) else None
    except UserError as error:
        show_json(Verdict(decision="refused", reason=str(error), anchored=False).model_dump(mode="json"))
        raise
    verdict = validator.validate(
        read_proposal(proposal),
        proposal_id="P1",
        bundle_id=opened.id,
        baseline=opened.baseline,
        terms=opened.terms,
        documents=opened,
        history=prices,
    ).verdict
    show_json(verdict.model_dump(mode="json"))
    if verdict.decision != "validated":
        raise Exit(1)


def read_proposal(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(_LARGEST_PROPOSAL + 1)
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from error
    if len(data) > _LARGEST_PROPOSAL:
        raise UserError(f"{path} is larger than a proposal can be ({_LARGEST_PROPOSAL:,} bytes)")
    return decode(data).text
