"""Adding what a workbook strikes out and hides to its grids."""

import struct
import zipfile
from collections.abc import Sequence
from pathlib import Path

from costscout.ingest.schedules.grids.grid import Grid

_UNREAD = "Struck-out and hidden rows cannot be told from others in this file, so they count; save it as XLSX."


def add_formatting(path: Path, grids: Sequence[Grid]) -> list[str]:
    """Returns a note if the formatting cannot be read. That is no reason to refuse a file whose figures were read."""
    from costscout.ingest.converters import ooxml
    from costscout.ingest.schedules.grids.formatting import ods, xlsx

    try:
        with path.open("rb") as file:
            is_xls = file.read(4) == ooxml.COMPOUND_FILE
        if is_xls:
            from costscout.ingest.schedules.grids.formatting import xls

            sheets = list(xls.read_formatting(path, grids))
        else:
            with zipfile.ZipFile(path) as archive:
                if not archive.NameToInfo.keys() & {ooxml.WORKBOOK, "content.xml"}:
                    return [_UNREAD]
                reader = xlsx.read_formatting if ooxml.WORKBOOK in archive.NameToInfo else ods.read_formatting
                sheets = list(reader(archive, grids))
    except (ValueError, LookupError, SyntaxError, struct.error, zipfile.BadZipFile):
        return [_UNREAD]
    for grid, formatting in sheets:
        formatting.apply_to(grid)
    return []
