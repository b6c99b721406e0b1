"""The brief's lists of what a pack holds: its drawing sheets, its other files, and what could not be read."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from os.path import commonprefix
from posixpath import dirname

from costscout.agents.project_view import ProjectView
from costscout.base.text import alphanumeric, counted, listed, one_line
from costscout.bundles.kinds import DocumentKind, kind_of
from costscout.bundles.sheets import Sheet

_FOLDER_OF_PARTS = re.compile(r"-(?:pdf|docx?|pptx|xls[xmb]?|ods|odt|csv|txt|html?|eml)\Z")
_LISTED_IN_FULL = 30
_LISTED_FIRST = (
    DocumentKind.ADDENDA,
    DocumentKind.SPECIAL,
    DocumentKind.SCOPE,
    DocumentKind.GROUND,
    DocumentKind.PAYMENT,
)


def sheet_index(sheets: Sequence[Sheet]) -> tuple[str, list[str]]:
    """The title and rows of the list of drawings. The start and end that all their paths share are given once."""
    current = [sheet for sheet in sheets if not sheet.superseded_by]
    paths = [sheet.path for sheet in current]
    before = re.sub(r"[^/-]*\Z", "", _common_prefix(paths))
    after = re.sub(r"\A[^.-]*", "", _common_prefix([path.removeprefix(before)[::-1] for path in paths])[::-1])
    if len(current) < 4:
        before = after = ""

    def name(sheet: Sheet) -> str:
        short = sheet.path.removeprefix(before).removesuffix(after)
        is_plain = alphanumeric(sheet.number) in alphanumeric(short)
        about = ["" if is_plain else one_line(sheet.number, 20), "little read" * sheet.little_read]
        return short + (f" ({', '.join(filter(None, about))})" if any(about) else "")

    rows = [
        f"{', '.join(map(name, group))}: {title or 'title not read'}"
        for title, group in groupby(current, lambda sheet: one_line(sheet.title, 80))
    ]
    superseded = f", without {len(sheets) - len(current):,} superseded" if len(sheets) > len(current) else ""
    pattern = f". Put a name for the * in {before}*{after} to get its path" if before or after else ""
    return f"Drawings: {counted(len(current), 'sheet')}{superseded}{pattern}", rows


def file_list(project: ProjectView) -> list[str]:
    """One row for each file, however many parts it has. Files that govern the others, such as addenda, come first."""
    sheets, parts = {sheet.path for sheet in project.sheets}, Counter[str]()
    for path in project.paths():
        if path not in sheets:
            parts[f"{folder}/" if _FOLDER_OF_PARTS.search(folder := dirname(path)) else path] += 1
    folders: defaultdict[str, list[str]] = defaultdict(list)
    leading, contract_forms = list[str](), 0
    for path, count in parts.items():
        row, kind = path + (f" ({count:,} parts)" if count > 1 else ""), kind_of(path)
        if kind is DocumentKind.CONTRACT:
            contract_forms += 1
        elif kind in _LISTED_FIRST and len(leading) < _LISTED_IN_FULL:
            leading.append(row)
        else:
            folders[dirname(path.rstrip("/"))].append(row)
    rows = leading
    for folder, files in sorted(folders.items(), key=lambda each: (each[0].count("/"), each[0])):
        if folder == "schedule":
            rows.append("schedule/ has the cost lines' own texts")
        elif len(files) <= _LISTED_IN_FULL:
            rows += files
        else:
            rows.append(
                f"{folder or '.'}/ holds {len(files):,} files, such as {', '.join(files[:: len(files) // 3 + 1])}"
            )
    return rows + (
        [f"Not listed: {counted(contract_forms, 'file')} of {DocumentKind.CONTRACT}"] if contract_forms else []
    )


def reading_notes(project: ProjectView) -> list[str]:
    """The problems in reading the pack. Files with the same problem share a note."""
    unread = _grouped_by_remark((each.file, each.reason) for each in project.facts.unread)
    about_files = [notice.partition(": ") for notice in project.facts.notices]
    general = ["".join(each) for each in about_files if not _is_file_name(each[0])]
    notices = _grouped_by_remark((file, notice) for file, _, notice in about_files if _is_file_name(file))
    return [*(f"Not read in full: {each}" for each in unread), *general, *notices]


def _grouped_by_remark(remarks: Iterable[tuple[str, str]]) -> Iterator[str]:
    files = defaultdict(list)
    for file, remark in remarks:
        files[remark].append(one_line(file, 80))
    return (f"{listed(names, 3)}: {one_line(remark, 200)}" for remark, names in files.items())


def _is_file_name(text: str) -> bool:
    return bool(re.search(r"\.\w{2,4}\Z", text))


def _common_prefix(texts: list[str]) -> str:
    return commonprefix(texts)  # noqa: RUF071 (letter by letter is what is meant)
