"""The events of a run, as they are stored in `ID-records.jsonl`.

Fields at their default are left out of the file, so a default is part of the format: never change one.
"""

from datetime import UTC, datetime
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import Field

from costscout.base.frozen import Frozen
from costscout.base.picture_tokens import picture_tokens
from costscout.costing.appraisal import Appraisal
from costscout.costing.following import ChangeEffect
from costscout.costing.measures.money import Figure
from costscout.costing.past_prices import HistoryFacts, RecordedAnswer
from costscout.costing.questions import Question
from costscout.costing.screening.survey import Survey
from costscout.costing.selection.compatibility import Relation
from costscout.costing.selection.totals import Totals
from costscout.costing.terms import Terms
from costscout.costing.verdict import Precedent
from costscout.records.settings import Settings

Block = dict[str, Any]
"""A content block in the provider's wire form. Kept whole, since thinking blocks are signed."""

Mode = Literal["explore", "run", "mcp", "chat", "read"]
Status = Literal["selected", "excluded", "rejected", "unpriced", "undebated"]
Ending = Literal[
    "finished", "turn_limit", "stuck", "context_window", "reply_too_long", "no_answer", "blocked", "history_refused"
]


def is_thinking(block: Block) -> bool:
    return block["type"] in ("thinking", "redacted_thinking")


def is_blank(block: Block) -> bool:
    return block["type"] == "text" and not block["text"].strip()


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class Usage(Frozen):
    input_tokens: int = Field(0, ge=0)
    output_tokens: int = Field(0, ge=0)
    cache_creation_input_tokens: int = Field(0, ge=0)
    cache_read_input_tokens: int = Field(0, ge=0)
    cost_usd: Figure | None = Decimal(0)
    """None if some of the tokens were used by a model without a known price."""

    @property
    def prompt_tokens(self) -> int:
        return self.input_tokens + self.cache_creation_input_tokens + self.cache_read_input_tokens

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cache_creation_input_tokens=self.cache_creation_input_tokens + other.cache_creation_input_tokens,
            cache_read_input_tokens=self.cache_read_input_tokens + other.cache_read_input_tokens,
            cost_usd=None if self.cost_usd is None or other.cost_usd is None else self.cost_usd + other.cost_usd,
        )


class UnreadFile(Frozen):
    file: str
    reason: str


class BundleFacts(Frozen):
    """A bundle as the run found it: enough to report on the run without the bundle."""

    id: str
    title: str
    locations: tuple[str, ...]
    """Where to look for it again: relative to the outbox first, so that both can move together."""
    sources: tuple[str, ...] = ()
    """Where to look for the pack, if the run itself made the bundle from one."""
    project: str | None = None
    """The project's id, given at its first ingest."""
    files: dict[str, str]
    """The hash of every file that affects the run."""
    document_count: int
    survey: Survey | None = None
    terms: Terms
    unread: tuple[UnreadFile, ...] = ()
    notices: tuple[str, ...] = ()
    precedents: tuple[Precedent, ...] = ()
    lacks_drawings: bool = False
    history: HistoryFacts | None = None
    """The price history with which the bill was compared."""
    file_names: dict[str, str] = {}
    """The original file's name, by the path of the document or folder of documents that was made from it."""

    @property
    def currency(self) -> str | None:
        return self.survey.currency if self.survey else None


class Lead(Frozen):
    bundle_id: str
    focus: str
    line_ids: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()


class Judgement(Frozen):
    decision: Literal["accept", "revise", "reject"]
    reason: str
    likelihood: float | None = None
    """The checker's chance, from 0 to 1, that the owner banks about the saving."""
    conditions: tuple[str, ...] = ()


class ExaminedLine(Frozen):
    id: str
    section: str | None = None
    amount: Figure


class Picture(Frozen):
    """A region of an original's page, as a model was shown it."""

    bundle_id: str
    file: str
    original: str
    """The file's checksum and suffix."""
    page: int
    region: tuple[float, float, float, float]
    width: int
    height: int
    size: int
    digest: str
    """`size` and `digest` describe the bytes that were sent."""

    @property
    def tokens(self) -> int:
        return picture_tokens(self.width, self.height)

    def __eq__(self, other: object) -> bool:
        """Compares what is shown and not the bytes, which differ with a machine's fonts."""
        return isinstance(other, Picture) and self._view == other._view

    def __hash__(self) -> int:
        return hash(self._view)

    @property
    def _view(self) -> tuple[object, ...]:
        return self.bundle_id, self.file, self.original, self.page, self.region, self.width, self.height


class ToolResult(Frozen):
    text: str
    """What the model is sent. For a refusal and for `quick_validate` it is JSON."""
    ok: bool = True
    documents: tuple[str, ...] = ()
    """The documents of the call's bundle whose text is shown."""
    examined: tuple[ExaminedLine, ...] = ()
    appraisal: Appraisal | None = None
    lead: Lead | None = None
    judgement: Judgement | None = None
    picture: Picture | None = None
    question: Question | None = None
    relation: Relation | None = None
    answers: tuple[RecordedAnswer, ...] = ()
    """What the price history said, so that the call can be checked without it."""


class DocumentName(Frozen):
    bundle_id: str
    path: str


class GivenText(Frozen):
    """Text of documents that a conversation is given without asking."""

    text: str
    documents: tuple[DocumentName, ...] = ()


class Stop(Frozen):
    kind: str
    message: str


class Placing(Frozen):
    id: str
    status: Status
    reason: str = ""
    saving: Figure | None = None
    likelihood: float | None = None
    is_objected_to: bool = False
    """Whether an `undebated` proposal has an objection from the checker that was never settled."""


class Summary(Frozen):
    """The editor's summary of a study, without the sentences whose figures could not be confirmed."""

    bundle_id: str
    text: str
    unverified: tuple[str, ...] = ()
    """The figures whose sentences were left out."""


class RunStarted(Frozen):
    type: Literal["run_started"] = "run_started"
    format: Literal[1] = 1
    version: str
    run_id: str
    at: str
    mode: Mode
    settings: Settings
    bundles: tuple[BundleFacts, ...]
    reader_usage: Usage = Field(default_factory=Usage)
    """What a model spent on reading the schedules, before there were bundles. It has records of its own."""
    portfolio: str | None = None
    """The file name of the page of the portfolio that it is part of."""


class Resumed(Frozen):
    type: Literal["resumed"] = "resumed"
    at: str
    settings: Settings
    reopened: tuple[str, ...] = ()
    """Conversations that had run out of turns and were given more."""


class Briefed(Frozen):
    type: Literal["briefed"] = "briefed"
    text: str


class RoleDefined(Frozen):
    type: Literal["role_defined"] = "role_defined"
    role: str
    system: str
    tools: list[dict[str, Any]]


class Explored(Frozen):
    type: Literal["explored"] = "explored"


class Concluded(Frozen):
    type: Literal["concluded"] = "concluded"
    placings: tuple[Placing, ...]
    totals: tuple[Totals, ...]
    reviewed: bool = False
    """Whether a person's decisions affected the result."""
    modified: tuple[Appraisal, ...] = ()
    """The latest versions of the proposals that a person added or changed."""
    summaries: tuple[Summary, ...] = ()
    wording: Literal[1, 2] = 1
    """A replay prints what its run printed, and runs before version 0.4 worded their result in another way."""


class Repriced(Frozen):
    """After the run, a bundle was found changed, and its proposals were validated again."""

    type: Literal["repriced"] = "repriced"
    at: str
    facts: BundleFacts
    appraisals: dict[str, Appraisal] = {}
    faults: dict[str, str] = {}
    """Why a proposal no longer validates. Its appraisal then has no pricing."""
    questions: dict[str, Question] = {}
    effects: dict[str, ChangeEffect] = {}
    """What the change did to each proposal. Releases before 0.4 recorded none."""


class RunEnded(Frozen):
    type: Literal["run_ended"] = "run_ended"
    at: str
    stopped: Stop | None = None


class ConversationEvent(Frozen):
    conversation: str


class Opened(ConversationEvent):
    type: Literal["opened"] = "opened"
    role: str
    order: tuple[int, ...]
    """Sorts the conversations the same way, whichever began first."""
    subject: str = ""
    """A hypothesiser's focus, or the id of the proposal under debate."""
    task: str
    reading: GivenText | None = None


class AttemptFailed(ConversationEvent):
    type: Literal["attempt_failed"] = "attempt_failed"
    turn: int
    model: str
    message: str
    status: int | None = None
    request_id: str | None = None
    retry_in: float | None = None
    """Seconds until the next attempt; None if there was none."""
    usage: Usage = Field(default_factory=Usage)

    @property
    def notice_of_wait(self) -> str | None:
        if self.retry_in is None:
            return None
        return f"{self.conversation}: {self.message}; trying again in {self.retry_in:g} s"


class Replied(ConversationEvent):
    type: Literal["replied"] = "replied"
    turn: int
    request: str
    """The chained hash of the prompt that this answers."""
    model: str
    max_tokens: int
    stop_reason: str
    content: list[Block] = []
    """Empty for a reply that was refused or cut off: nothing of it may be used."""
    category: str | None = None
    request_id: str | None = None
    usage: Usage

    @property
    def text(self) -> str:
        return "\n\n".join(block["text"] for block in self.content if block["type"] == "text" and not is_blank(block))

    @property
    def tool_calls(self) -> list[Block]:
        return [block for block in self.content if block["type"] == "tool_use"]


class ToolAnswered(ConversationEvent):
    """The result of the latest reply's next unanswered call. Over MCP there is no reply, so `call` is given."""

    type: Literal["tool_answered"] = "tool_answered"
    call: Block | None = None
    result: ToolResult
    without: tuple[DocumentName, ...] = ()
    """The documents that were withheld at that moment."""


class Nudged(ConversationEvent):
    type: Literal["nudged"] = "nudged"
    text: str


class PicturesDropped(ConversationEvent):
    """The pictures were taken out of the conversation's prompt, and it is shown no further ones."""

    type: Literal["pictures_dropped"] = "pictures_dropped"
    reason: str


class HistoryDropped(ConversationEvent):
    """The provider refused the earlier turns, so their thinking, or else the turns themselves, were left out."""

    type: Literal["history_dropped"] = "history_dropped"


class FellBack(ConversationEvent):
    type: Literal["fell_back"] = "fell_back"
    turn: int
    category: str | None = None
    from_model: str
    to_model: str


class Quarantined(ConversationEvent):
    type: Literal["quarantined"] = "quarantined"
    turn: int
    category: str | None = None
    model: str
    documents: tuple[DocumentName, ...] = ()


class Unverified(ConversationEvent):
    """The quotations and sums in a chat's answer that code could not find."""

    type: Literal["unverified"] = "unverified"
    claims: tuple[str, ...]


class Ended(ConversationEvent):
    type: Literal["ended"] = "ended"
    how: Ending


Event = Annotated[
    RunStarted
    | Resumed
    | Briefed
    | RoleDefined
    | Opened
    | AttemptFailed
    | Replied
    | ToolAnswered
    | Nudged
    | PicturesDropped
    | HistoryDropped
    | FellBack
    | Quarantined
    | Unverified
    | Ended
    | Explored
    | Concluded
    | Repriced
    | RunEnded,
    Field(discriminator="type"),
]
