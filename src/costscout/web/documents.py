"""A project's documents and drawings, and each piece of evidence where it stands in them."""

from pathlib import PurePosixPath
from typing import get_args

from starlette.responses import Response

from costscout.base.text import one_line
from costscout.bundles.bundle import Bundle, Document, NoSuchPath
from costscout.bundles.document import page_number
from costscout.bundles.lookup import look_up
from costscout.bundles.sheets import list_sheets
from costscout.bundles.words import plain
from costscout.costing.citation import Citation, Spot
from costscout.records.pictures import PictureStore
from costscout.web.document_text import as_html, parts_of
from costscout.web.requests import PageRequest, attachment, picture, route
from costscout.web.runs import RunPage
from costscout.workflows.view.contents import NotThere, is_inside
from costscout.workflows.view.originals import PageSize, page_of, page_picture, page_shape

_ENTRIES, _HITS, _SHEETS = 100, 30, 24
_WIDEST_TEXT_PAGE = 850  # points


def documents(request: PageRequest) -> Response:
    run, query, folder = RunPage.of(request), request.asked("q")[:500], request.asked("folder")
    try:
        entries = run.bundle.entries(folder)
    except NoSuchPath as error:
        raise NotThere(f"the project has no folder {one_line(folder, 200)}") from error
    searched = look_up(run.bundle, query, _HITS) if query.strip() else None
    return run.show("documents.html", paging=request.paged(entries, _ENTRIES), folder=folder, searched=searched)


def document(request: PageRequest) -> Response:
    run, start = RunPage.of(request), request.number("at", 0)
    return _text(run, _document(run.bundle, request.asked("path")), start, start + request.number("length", 0))


def _document(bundle: Bundle, path: str) -> Document:
    try:
        return bundle.document(path)
    except NoSuchPath as error:
        raise NotThere(f"the project has no document {one_line(path, 200)}") from error


def _text(run: RunPage, read: Document, start: int, end: int, cited: Citation | None = None) -> Response:
    parts = parts_of(read.text)
    paging = run.request.paged(parts, 1, "part", max(sum(first <= start for first, _ in parts), 1))
    ((first, last),) = paging.items
    return run.show(
        "document.html",
        document=read,
        paging=paging,
        text=as_html(read.text[first:last], (start - first, end - first)),
        original=run.bundle.original_of(read),
        page=page_number(read.marker_at(min(max(start, first), last))) or 1,
        cited=cited,
        is_found=end > start,
    )


def evidence(request: PageRequest) -> Response:
    """On its original page if the bundle has that, or else in the document's text."""
    citation = _citation(run := RunPage.of(request))
    spot, originals = _spot(request, citation), run.bundle.originals
    if spot and spot.file in originals and originals[spot.file].kept_as == spot.original and not request.asked("as"):
        return _page(run, spot.file, request.number("page", spot.page), citation)
    read = _document(run.bundle, citation.path)
    start = read.text.find(citation.before + citation.quote)
    start = start + len(citation.before) if start >= 0 else read.text.find(citation.quote)
    return _text(run, read, max(start, 0), start + len(citation.quote) if start >= 0 else 0, citation)


def _citation(run: RunPage) -> Citation:
    citations, number = run.findings[run.request.named("finding")].citations, run.request.named("number")
    if number not in map(str, range(1, len(citations) + 1)):
        raise NotThere(f"{run.request.named('finding')} has no such evidence")
    return citations[int(number) - 1]


def _spot(request: PageRequest, citation: Citation) -> Spot | None:
    """For a quote that runs over several pages, the part on the page that is asked for."""
    return next(
        (each for each in citation.spots if each.page == request.number("page", 0)), next(iter(citation.spots), None)
    )


def original_page(request: PageRequest) -> Response:
    return _page(RunPage.of(request), request.asked("file"), request.number("page"))


def _page(run: RunPage, file: str, number: int, cited: Citation | None = None) -> Response:
    shape = page_shape(page_of(run.bundle, file, number, _spot(run.request, cited) if cited else None))
    parts = run.bundle.parts_of(file)
    shown = next((e for e in parts if any(page_number(marker) == number for _, marker in e.places)), None)
    return run.show(
        "original.html",
        file=file,
        number=number,
        shape=shape,
        is_sheet=max(shape.width, shape.height) > _WIDEST_TEXT_PAGE,
        cited=cited,
        document=shown or (parts[0] if len(parts) == 1 else None),
        edition=run.bundle.originals[file].kept_as,
    )


def page_as_picture(request: PageRequest) -> Response:
    run = RunPage.of(request)
    spot = _spot(request, _citation(run)) if "finding" in request.http.path_params else None
    size: PageSize = next((each for each in get_args(PageSize) if each == request.asked("size")), "screen")
    return picture(page_picture(page_of(run.bundle, request.asked("file"), request.number("page"), spot), size))


def original_file(request: PageRequest) -> Response:
    path = page_of(RunPage.of(request).bundle, file := request.asked("file"), 1).path
    return attachment(path.read_bytes(), PurePosixPath(file).name)


def drawings(request: PageRequest) -> Response:
    run, words = RunPage.of(request), plain(request.asked("q")).split()
    sheets = list_sheets(run.bundle)
    originals = {each.path: run.bundle.original_of(run.bundle.document(each.path)) for each in sheets}
    matching = [
        each
        for each in sheets
        if (request.asked("superseded") or not each.superseded_by)
        and all(word in plain(f"{each.number} {each.title} {each.path}") for word in words)
    ]
    paging = request.paged(matching, _SHEETS)
    drawn = {each.file for each in originals.values() if each}
    others = [
        file
        for file in sorted(run.bundle.originals)
        if all(word in plain(file) for word in words) and file not in drawn
    ]
    return run.show(
        "drawings.html",
        paging=paging,
        sheets=[(each, originals[each.path]) for each in paging.items],
        others=request.paged(others, _ENTRIES, "others"),
        superseded=sum(bool(each.superseded_by) for each in sheets),
    )


def stored_picture(request: PageRequest) -> Response:
    """A crop of evidence, or what a model was shown."""
    store, key = PictureStore(request.server.outbox), request.named("key")
    if is_inside(store.outbox, store.path_of(key)) and (content := store.get(key)):
        return picture(content)
    raise NotThere("the outbox has no such picture")


ROUTES = [
    route("/runs/{run}/documents", documents),
    route("/runs/{run}/document", document),
    route("/runs/{run}/drawings", drawings),
    route("/runs/{run}/original", original_page),
    route("/runs/{run}/original/picture", page_as_picture),
    route("/runs/{run}/original/file", original_file),
    route("/runs/{run}/evidence/{finding}/{number}", evidence),
    route("/runs/{run}/evidence/{finding}/{number}/picture", page_as_picture),
    route("/pictures/{key}", stored_picture),
]
