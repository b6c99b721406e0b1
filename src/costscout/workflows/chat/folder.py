"""Finding the folder under `chat/` that holds a project's chat. Each has a file that names its project."""

import shutil
from contextlib import suppress
from pathlib import Path

import orjson
from pydantic import ValidationError

from costscout.agents.inputs import Project
from costscout.base.files import replace_atomically, writing_to
from costscout.base.files_in_use import patiently
from costscout.base.paths import extended
from costscout.base.text import numbered
from costscout.bundles.bundle import Bundle
from costscout.bundles.identity import Identity
from costscout.records.events import BundleFacts, Opened
from costscout.records.log import read_records, read_start
from costscout.records.outbox import RunFiles, latest_runs
from costscout.workflows.chat.store import ChatStore, log_in
from costscout.workflows.project_identity import identity_of, seen_today

_OWNER = "project.json"
_KEPT_BY_NAME = "0.1.0"
"""That release gave all projects of one name one chat."""


def claim_chat_folder(outbox: Path, project: Project) -> Path:
    """Finds or makes the project's folder. It takes a lock, as two projects of one name may begin chats at once."""
    from filelock import FileLock

    with writing_to(outbox / "chat"):
        (outbox / "chat").mkdir(parents=True, exist_ok=True)
        with FileLock(outbox / "chat" / ".lock"):
            (folder := chat_folder(outbox, project.bundle, project.facts)).mkdir(exist_ok=True)
            replace_atomically(folder / _OWNER, project.facts.model_dump_json(exclude={"precedents"}).encode())
    return folder


def chat_folder(outbox: Path, bundle: Bundle, known: BundleFacts | None = None) -> Path:
    """The project's folder, which may not exist yet."""
    chats, (places, content) = extended(outbox) / "chat", seen_today(bundle, known)
    own: list[tuple[bool, bool, Path]] = []
    shared = None
    for folder in sorted(chats.glob("[!.]*/")):
        if owner := _owner(folder, outbox):
            own += [(owner.place not in places, False, folder)] if owner.is_now(places, content) else []
            continue
        uses = _uses(folder, outbox)
        ours = {files: identity for files, identity in uses.items() if identity.is_now(places, content)}
        if ours and len(ours) < len(uses):
            shared = folder, list(ours)
        elif ours or (not uses and folder.name == bundle.id):  # such as a history from another tool
            own.append((not any(each.place in places for each in ours.values()), not ours, folder))
    if own:
        return min(own)[-1]
    names = numbered(bundle.id.lstrip(".") or "project")
    folder = next(chats / name for name in names if not (chats / name).exists())
    if shared:
        _copy_own_turns(*shared, folder)
    return folder


def _owner(folder: Path, outbox: Path) -> Identity | None:
    with suppress(OSError, ValidationError):
        return identity_of(BundleFacts.model_validate_json((folder / _OWNER).read_bytes()), outbox, folder / _OWNER)
    return None


def _uses(folder: Path, outbox: Path) -> dict[RunFiles, Identity]:
    """The projects of a chat that names none: that of its last use, or of every use if it may have been shared."""
    uses = {}
    for files in latest_runs(folder / "records"):
        if started := read_start(files.records):
            uses[files] = identity_of(started.bundles[0], outbox, files.records)
            if started.version != _KEPT_BY_NAME:
                break
    return uses


def _copy_own_turns(shared: Path, uses: list[RunFiles], folder: Path) -> None:
    """Copies one project's turns and their marks out of a shared chat, which stays. The memory is distilled anew."""
    events = (event for files in uses for event in read_records(files.records).events)
    names = {event.conversation for event in events if isinstance(event, Opened)}
    store, draft = ChatStore(shared, 0), shared.with_name(f".{folder.name}")
    turns = {turn.number for turn in store.turns if f"turn-{turn.number}" in names}
    lines = (line for line in store.lines.whole if line.strip() and orjson.loads(line)["turn"] in turns)
    with writing_to(folder):
        (draft / "records").mkdir(parents=True, exist_ok=True)
        replace_atomically(log_in(draft), b"".join(line + b"\n" for line in lines))
        store.copy_marks(turns, draft)
        for files in uses:
            shutil.copy2(files.records, draft / "records")
        patiently(lambda: draft.rename(folder))
