"""Evidence that points at a region of a page. Its words are checked against the text where there is any."""

from collections.abc import Callable

from costscout.bundles import quotes
from costscout.bundles.bundle import Bundle, NoSuchPath
from costscout.bundles.citing import citation_of, struck_out_in, why_superseded
from costscout.bundles.document import Document
from costscout.bundles.folder import is_reserved
from costscout.bundles.folding import fold_document
from costscout.bundles.pages import OriginalPage, pages_of
from costscout.bundles.regions import Region
from costscout.bundles.sheets import place_of_span
from costscout.costing.citation import Citation, Miss, Spot
from costscout.costing.proposal import Evidence, show_region


def cite_region(
    bundle: Bundle,
    evidence: Evidence,
    read: Callable[[str], Document],
    find_page: Callable[[str, int | None], OriginalPage],
) -> Citation | Miss:
    """Words that the text lacks count as the model's own reading. `read` and `find_page` may refuse a path."""
    assert evidence.region
    try:
        if evidence.path not in bundle.originals and (found := _matched(bundle, read(evidence.path), evidence)):
            return found
        page = find_page(evidence.path, evidence.page)
        documents = [read(path) for path in page.shows if path in bundle.paths()]
    except NoSuchPath as error:
        return Miss(reason=str(error))
    own = [each for each in documents if bundle.original_of(each) == page.original]
    if found := next(filter(None, (_matched(bundle, each, evidence, page.number) for each in own)), None):
        return found
    if not quotes.fold_quote(evidence.quote):
        return Miss(reason="The quote is empty. Give the words that stand in the region, or say what it shows.")
    file = page.original.file
    return Citation(
        path=own[0].path if own else file,
        quote=evidence.quote.strip(),
        place=f"{file}, page {page.number}, region {show_region(evidence.region)}",
        by_model=True,
        spots=(Spot(file=file, original=page.original.kept_as, page=page.number, region=evidence.region),),
    )


def _matched(
    bundle: Bundle, document: Document, evidence: Evidence, number: int | None = None
) -> Citation | Miss | None:
    """The citation, or None if the words are not in the region. Text without positions need only be on the page."""
    assert evidence.region
    if reason := why_superseded(document):
        return Miss(reason=reason)
    pages, needle = list(pages_of(document)), quotes.fold_quote(evidence.quote)
    if not pages or not needle or is_reserved(document.path):
        return None
    wanted = number or evidence.page or pages[0][0]
    for start, end in quotes.find_quote(fold_document(document.text), needle):
        place = place_of_span(document, start, end)
        is_there = _overlap(place.region, evidence.region) if place else quotes.is_substantial(needle)
        if is_there and any(page == wanted and first <= start < last for page, first, last in pages):
            if quotes.is_struck_out(document.text, (start, end)):
                return struck_out_in(document)
            return citation_of(document, start, end, bundle.original_of(document), evidence.region)
    return None


def _overlap(one: Region, other: Region) -> bool:
    return one[0] < other[2] and other[0] < one[2] and one[1] < other[3] and other[1] < one[3]
