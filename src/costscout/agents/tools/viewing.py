"""The tool that shows a page of an original."""

from pydantic import Field

from costscout.agents.inputs import RunInputs
from costscout.agents.tools.context import Refusal, ToolContext
from costscout.agents.tools.tool import BundleArguments, Tool
from costscout.base.digests import digest
from costscout.base.errors import Unreadable
from costscout.base.text import one_line
from costscout.bundles.originals import Original
from costscout.bundles.pages import OriginalPage
from costscout.bundles.pictures import WHOLE_PAGE, Rendering, View, render
from costscout.bundles.regions import Region
from costscout.costing.proposal import WrittenRegion, show_region
from costscout.providers.protocol import NoPictures
from costscout.records.events import Picture, ToolResult

TURNED_OFF = "the user has turned pictures off"


class ViewPage(BundleArguments):
    """Look at a page of the PDF or picture that a document was made from: for drawings, scans and tables whose text is
    unclear. Small lettering needs a region."""

    path: str = Field(description="The document, or an unread file's name.")
    page: int | None = Field(None, ge=1, description="In the original file; the document's first if left out.")
    region: WrittenRegion | None = None


def view_page(context: ToolContext, arguments: ViewPage) -> ToolResult:
    if context.no_pictures:
        raise Refusal(f"No picture can be shown, as {context.no_pictures}. Go on with the text.")
    page = context.project(arguments.bundle_id).page(arguments.path, arguments.page)
    asked = arguments.region or WHOLE_PAGE
    drawn = _draw(context.inputs, page.original, page.number, asked)
    if isinstance(drawn, str):
        raise Refusal(f"Page {page.number} of {page.original.file} cannot be shown: {drawn}.")
    picture = Picture(
        bundle_id=arguments.bundle_id,
        file=page.original.file,
        original=page.original.kept_as,
        page=page.number,
        region=drawn.region,
        width=drawn.width,
        height=drawn.height,
        size=len(drawn.content),
        digest=digest(drawn.content),
    )
    if full := context.why_no_room(picture):
        raise Refusal(f"No more pictures fit: {full}. Go on with what you have seen, and with the text.")
    if store := context.inputs.pictures:
        store.put(picture.digest, drawn.content)
    return ToolResult(text=_label(context, arguments, page, drawn), documents=page.shows, picture=picture)


def content_of_picture(inputs: RunInputs, picture: Picture) -> bytes:
    """The same bytes that were first sent. The provider rejects the model's later thinking if they differ."""
    content = inputs.pictures.get(picture.digest) if inputs.pictures else None
    if content and digest(content) == picture.digest:
        return content
    original = inputs.projects[picture.bundle_id].bundle.originals.get(picture.file)
    drawn = _draw(inputs, original, picture.page, picture.region) if original else None
    if not isinstance(drawn, Rendering) or digest(drawn.content) != picture.digest:
        raise NoPictures("an earlier picture is no longer in the outbox and cannot be drawn the same")
    if inputs.pictures:
        inputs.pictures.put(picture.digest, drawn.content)
    return drawn.content


def _draw(inputs: RunInputs, original: Original, number: int, region: Region) -> Rendering | str:
    from costscout.ingest import limits
    from costscout.ingest.workers import Died, run_isolated

    try:
        view = View(original.open(), number, region, inputs.sizes.picture)
    except Unreadable as error:
        return str(error)
    ((_, drawn),) = run_isolated(render, [view], patience=limits.MAX_DRAWING_SECONDS)
    return f"it is damaged or too complex (drawing it {drawn.how})" if isinstance(drawn, Died) else drawn


def _label(context: ToolContext, arguments: ViewPage, page: OriginalPage, drawn: Rendering) -> str:
    part = "the whole page, " if drawn.region == WHOLE_PAGE else ""
    notes = [
        f"{one_line(page.original.file, 200)}, page {page.number} of {drawn.pages}: {part}region "
        f"{show_region(drawn.region)} (left, top, right, bottom), {drawn.width} × {drawn.height} pixels."
    ]
    project = context.project(arguments.bundle_id)
    documents = [project.document(path) for path in page.shows if path in project.paths()]
    if documents and not (page.document and page.document.path in page.shows):
        notes.append(f"This page belongs to {documents[0].path}.")
    if documents and all(each.superseded for each in documents):
        notes.append(f"SUPERSEDED by {documents[0].superseded_by or 'a later revision'}: it cannot be evidence.")
    if drawn.is_coarse:
        notes.append("Before you rely on a small figure, view a smaller region.")
    return " ".join(notes)


VIEW_PAGE = Tool("view_page", ViewPage, view_page, needs_pictures=True)
