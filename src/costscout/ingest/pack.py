"""The tender pack as a flat list: every readable file with its checksum, with zips and attachments unpacked."""

import errno
import hashlib
import re
import shutil
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from costscout.base.errors import UserError
from costscout.base.file_names import BASELINE, TERMS, is_clutter
from costscout.base.files_in_use import IN_USE, is_held
from costscout.base.text import one_line
from costscout.bundles.folder import Unread
from costscout.ingest import limits
from costscout.ingest.archives import Member, attachments, read_mail, zip_members
from costscout.ingest.formats import Format, format_of, suffix_of, why_unknown
from costscout.ingest.paths import slug
from costscout.ingest.sources import FoundFile, cannot_open


@dataclass(frozen=True, slots=True)
class SourceFile:
    name: str
    """Such as `addenda.zip/letter.eml/prices.xlsx`."""
    path: Path
    format: Format
    size: int
    sha256: str


class Pack:
    def __init__(self, scratch: Path) -> None:
        self.files: list[SourceFile] = []
        self.unread: list[Unread] = []
        self.carried: dict[str, bytes] = {}
        """The owner's terms and a ready-made baseline, which go into the bundle as they are."""
        self._carried_from: dict[str, str] = {}
        self._scratch = scratch
        self._uses: Counter[str] = Counter()
        self._unpacked_bytes = 0
        self._unpacked_files = 0

    def add(self, found: Sequence[FoundFile], *, is_whole_pack: bool = False) -> None:
        """A zip that is the whole pack gives its members no prefix."""
        for file in found:
            name = self._unique(file.name)
            if problem := file.problem or self._why_unreadable(name, file.status.st_size if file.status else 0):
                self.unread.append(Unread(name, problem))
            else:
                self._take(name, file.path, depth=0, is_whole_pack=is_whole_pack)

    def holds(self, name: str | None) -> bool:
        return name in self._uses

    def _take(self, name: str, path: Path, depth: int, *, is_whole_pack: bool = False) -> None:
        kind = None if _carried_as(name) else format_of(name)
        if kind is Format.ZIP:
            with self._reading(name), zipfile.ZipFile(path) as archive:
                members = list(zip_members(archive))
                if limits.expands_too_far(path.stat().st_size, sum(member.size for member in members)):
                    raise UserError(f"{name} would unpack to over {limits.MAX_EXPANSION} times its size, the limit")
                self._unpack(name, members, depth + 1, is_whole_pack=is_whole_pack)
            return
        with self._reading(name), path.open("rb") as file:
            if kind is None:
                self._carry(name, file.read())
                return
            checksum = hashlib.file_digest(file, "sha256").hexdigest()
            self.files.append(SourceFile(name, path, kind, file.tell(), checksum))
            if kind is Format.MAIL:
                self._unpack(name, attachments(read_mail(path)), depth + 1)

    def _carry(self, name: str, content: bytes) -> None:
        own_name = _carried_as(name) or name
        first = self._carried_from.setdefault(own_name, name)
        if self.carried.setdefault(own_name, content) != content:
            raise UserError(f"{first} and {name} differ, and a project has one {own_name}; make one file of them")

    def _unpack(self, container: str, members: Iterable[Member], depth: int, *, is_whole_pack: bool = False) -> None:
        wanted = [member for member in members if not any(map(is_clutter, member.name.split("/")))]
        self._check_limits(container, wanted, depth)
        # A zipped folder is read just as the folder would be.
        prefix, top = ("", _common_folder(wanted)) if is_whole_pack else (f"{container}/", "")
        for member in sorted(wanted, key=lambda member: member.name):
            name = self._unique(prefix + member.name.removeprefix(top))
            if problem := member.problem or self._why_unreadable(name, member.size):
                self.unread.append(Unread(name, problem))
                continue
            path = self._scratch / str(len(self._uses)) / (slug(PurePosixPath(name).stem) + suffix_of(name))
            path.parent.mkdir(parents=True)
            with self._reading(name):
                with member.open() as content, path.open("xb") as copy:
                    shutil.copyfileobj(content, copy)
                self._take(name, path, depth)

    def _check_limits(self, container: str, members: Sequence[Member], depth: int) -> None:
        """Checks the limits before anything is unpacked."""
        self._unpacked_files += len(members)
        self._unpacked_bytes += sum(member.size for member in members if format_of(member.name))
        if members and depth > limits.MAX_NESTING:
            excess = f"{limits.MAX_NESTING} levels of zips and e-mails within each other"
        elif self._unpacked_files > limits.MAX_FILES:
            excess = f"{limits.MAX_FILES:,} unpacked files"
        elif self._unpacked_bytes > limits.MAX_UNPACKED_BYTES:
            excess = f"{limits.show_size(limits.MAX_UNPACKED_BYTES)} of unpacked files"
        else:
            return
        raise UserError(f"{container} goes past the limit of {excess}; unpack the part that you need")

    def _why_unreadable(self, name: str, size: int) -> str | None:
        kind = format_of(name)
        if kind is None and not _carried_as(name):
            return why_unknown(name)
        limit = limits.MAX_FILE_BYTES if kind and kind.is_binary else limits.MAX_TEXT_BYTES
        if size > limit and kind is not Format.ZIP:
            raise UserError(f"{name} is larger than the limit of {limits.show_size(limit)}; split it or leave it out")
        return None if size else "empty"

    def _unique(self, name: str) -> str:
        """The name, numbered if it is taken. A zip, an e-mail or two sources can hold two files of one name."""
        name = name if name.isprintable() else one_line(name)
        path = PurePosixPath(name)
        wish = name
        while name in self._uses:
            self._uses[wish] += 1
            name = f"{wish.removesuffix(path.suffix)} ({self._uses[wish]}){path.suffix}"
        self._uses[name] = 1
        return name

    @contextmanager
    def _reading(self, name: str) -> Iterator[None]:
        """Lists a file as unread if the block fails on its content."""
        try:
            yield
        except UserError:
            raise
        except PermissionError as error:
            if error.filename and is_held(Path(error.filename)):  # Left out, it would count as taken from the pack.
                raise UserError(f"{name} {IN_USE}, and cannot be read. Close it there, then try again") from error
            self.unread.append(Unread(name, cannot_open(error)))
        except Exception as error:  # `zipfile` and `email` report damage with a dozen unrelated classes.
            if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
                raise  # The disk is at fault, not the file.
            self.unread.append(Unread(name, f"damaged ({one_line(str(error), 120)})"))


def _carried_as(name: str) -> str | None:
    """The name under which the file goes into the bundle unchanged, if it is the terms or a baseline.

    They count wherever the user keeps them, but not as an attachment, which somebody else has sent.
    """
    *folders, file = name.casefold().split("/")
    own_name = re.sub(r" \(\d+\)(?=\.)", "", file)  # as `_unique` or a browser numbers a second copy
    own_name = own_name.removesuffix(".txt")  # Notepad adds it, and Explorer hides it.
    is_attachment = any(format_of(folder) is Format.MAIL for folder in folders)
    return own_name if own_name in (TERMS, BASELINE) and not is_attachment else None


def _common_folder(members: Sequence[Member]) -> str:
    tops = {"".join(member.name.partition("/")[:2]) for member in members}
    return top if len(tops) == 1 and (top := tops.pop()).endswith("/") else ""
