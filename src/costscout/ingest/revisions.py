"""Which issue of a sheet or document counts, where a pack holds several.

A superseded document cannot be quoted, so a wrong mark hides evidence. Two issues are therefore ranked only if their
revisions can be compared and their text is alike. Otherwise both stay, and the user is told.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import pairwise
from pathlib import PurePosixPath

from costscout.base.errors import UserError
from costscout.base.text import listed, one_line
from costscout.ingest.manifest import ConvertedFile

LATEST, ALL = "latest", "all"

_IN_NAME = re.compile(
    r"""(?<![^\W_])
        (?: (?:revision|rev|version|ver|issue) [ ._-]* ([a-z]?\d{1,3})
          | rev(?:ision)? (?:[ ._-]+|(?=(?-i:[A-Z]))) ([a-z])  # RevB, but not Revs
          | [rv] (\d{1,2}) )
        (?![^\W_]|\.\d)""",
    re.IGNORECASE | re.VERBOSE,
)
_UP_TO = re.compile(r"rev[ .]*([a-z]?\d{1,3}|[a-z])", re.IGNORECASE)
_STAGES = "PTC"  # Preliminary, tender and construction issues, as in P02 and C01.
_LEAST_LIKENESS = 0.5


@dataclass(frozen=True, slots=True)
class _Issue:
    file: str
    paths: tuple[str, ...]
    name: str
    revision: str

    def __str__(self) -> str:
        return self.file if self.name == self.file else f"{self.name} in {self.file}"


@dataclass(slots=True)
class Revisions:
    superseded: dict[str, str] = field(default_factory=dict)
    """For each concept that does not count, the one that does."""
    notices: list[str] = field(default_factory=list)


def sheet_key(number: str) -> str:
    """`CR-5`, `CR05` and `cr_05` are one sheet."""
    return " ".join(part.lstrip("0") or "0" for part in re.findall(r"\d+|[^\W\d_]+", number.casefold()))


def revision_in_name(file: str) -> str:
    """`1` for "CR-05_rev01.pdf"."""
    marks = _IN_NAME.findall(PurePosixPath(file).stem)
    return re.sub(r"^0+(?=\d)", "", "".join(marks[-1])).upper() if marks else ""


def check_tendered(tendered: str, files: Sequence[str]) -> None:
    for term in _terms(tendered):
        if not (tendered in (LATEST, ALL) or _UP_TO.fullmatch(term) or any(_names(term, file) for file in files)):
            raise UserError(
                f'"{one_line(term, 100)}" is neither a revision, such as rev0, nor a file or folder of the pack, '
                f"such as {one_line(listed(files, 3))}",
                options=["tendered"],
            )


def rank_revisions(
    documents: Sequence[ConvertedFile], tendered: str | None, text_of: Callable[[str], str]
) -> Revisions:
    groups: defaultdict[tuple[str, str], list[_Issue]] = defaultdict(list)
    for document in documents if tendered != ALL else ():
        for key, issue in _issues(document):
            groups[key].append(issue)
    result = Revisions()
    replaced: list[str] = []
    late: list[str] = []
    undecided = []
    for (kind, _), issues in groups.items():
        chosen = [issue for issue in issues if any(_is_tendered(issue, term) for term in _terms(tendered or ""))]
        if len({issue.file for issue in issues}) < 2 or not (
            kind == "sheet" or chosen or any(i.revision for i in issues)
        ):
            continue
        current = max(chosen or issues, key=lambda issue: (_rank(issue.revision)[::-1], issue.file))
        for issue in issues:
            if issue.file == current.file:
                continue
            is_set_aside = bool(chosen) and issue not in chosen
            is_later = precedes(current.revision, issue.revision)
            is_ranked = is_set_aside or precedes(issue.revision, current.revision)
            is_alike = _are_alike(*((current, issue) if is_later else (issue, current)), text_of)
            if is_ranked and is_alike:
                result.superseded |= {path: _counterpart(path, current) for path in issue.paths}
                (late if is_later else replaced).append(str(issue))
            elif (kind == "sheet" and is_alike) or issue.revision != current.revision:
                undecided.append(f"{issue} and {current}")
    sentences = (
        ("Superseded, and no longer evidence", replaced),
        ("Later than the tendered set, and so not evidence", late),
        ("These may be issues of one sheet or document, but neither clearly replaces the other", undecided),
    )
    result.notices = [f"{opening}: {listed(items, 8, '; ')}" for opening, items in sentences if items]
    return result


def _issues(document: ConvertedFile) -> Iterator[tuple[tuple[str, str], _Issue]]:
    """The file's sheets and its other text, each with a key that its other issues share.

    A priced file is left out, since the user chooses which prices count.
    """
    file, others = document.file, []
    for card in document.cards:
        if card.sheet and card.sheet.number:
            issue = _Issue(file, (card.path,), card.sheet.number, card.sheet.revision)
            yield ("sheet", sheet_key(card.sheet.number)), issue
        else:
            others.append(card.path)
    if others and not document.is_priced:
        name = " ".join(re.findall(r"[^\W_]+", _IN_NAME.sub("", PurePosixPath(file).name).casefold()))
        yield ("document", name), _Issue(file, tuple(others), file, revision_in_name(file))


def _terms(tendered: str) -> list[str]:
    return [term.strip() for term in tendered.split(",") if term.strip()]


def _names(term: str, file: str) -> bool:
    """Whether the term names the file, or a folder or archive that holds it. Wildcards are allowed."""
    term = term.replace("\\", "/").removeprefix("./").strip("/").casefold().replace("[", "[[]")
    return fnmatchcase(f"/{file.casefold()}/", f"*/{term}/*")


def _is_tendered(issue: _Issue, term: str) -> bool:
    if limit := _UP_TO.fullmatch(term):
        return _rank(issue.revision or "0") == _rank(limit[1].upper()) or precedes(issue.revision, limit[1].upper())
    return _names(term, issue.file)


def _rank(revision: str) -> tuple[str, int]:
    """A revision's series, and its place in that. Having no revision comes first in every series."""
    if not (parts := re.fullmatch(r"([A-Z]*)(\d{0,9})", revision)) or not revision:
        return revision, -1
    letters, digits = parts.groups()
    if not digits:
        return "letters", int(letters, 36)
    if len(letters) == 1 and letters in _STAGES:
        return _STAGES, 1000 * _STAGES.index(letters) + int(digits)
    return letters or "numbers", int(digits)


def precedes(one: str, other: str) -> bool:
    """Whether `one` is the earlier revision.

    Some offices go from A and B to 0, and others from 0 to A, so letters and numbers are not compared.
    """
    (series, place), (other_series, other_place) = _rank(one), _rank(other)
    # Revision 0 is the first issue, so beside it a blank is a mark that was not read.
    return series in ("", other_series) and place < other_place and (one, other) != ("", "0")


def _are_alike(earlier: _Issue, later: _Issue, text_of: Callable[[str], str]) -> bool:
    """Whether the later keeps much of the earlier, which a second volume or a few replaced pages would not."""

    def phrases(issue: _Issue) -> set[tuple[str, str]]:
        return {pair for path in issue.paths for pair in pairwise(re.findall(r"\w+", text_of(path).casefold()))}

    before = phrases(earlier)
    return len(before & phrases(later)) >= _LEAST_LIKENESS * len(before)


def _counterpart(path: str, current: _Issue) -> str:
    name = PurePosixPath(path).name
    return next((other for other in current.paths if PurePosixPath(other).name == name), current.paths[0])
