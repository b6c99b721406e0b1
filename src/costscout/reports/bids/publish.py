"""Writing a comparison's page and workbook."""

import re
from collections.abc import Sequence
from pathlib import Path

from costscout.base.digests import digest
from costscout.costing.bids import findings
from costscout.costing.bids.analysis import BidAnalysis
from costscout.reports.bids import summary
from costscout.reports.bids.workbook import workbook
from costscout.reports.rendering import render
from costscout.reports.writing import write_report

_CREATED = "2000-01-01T00:00:00+00:00"
"""A fixed date, so that the same bids give the same bytes."""


def publish_bids(analyses: Sequence[BidAnalysis], outbox: Path) -> list[Path]:
    """The names end in a digest, so that other bids from files of the same name overwrite nothing."""
    page = render("bids.html", analyses=analyses, words=summary, figures=findings)
    title = analyses[0].tender.name if len(analyses) == 1 else Path(analyses[0].tender.offers[0].file).stem
    slug = "-".join(re.findall(r"[^\W_]+", title.lower()))[:40].strip("-").removeprefix("bids-of-")
    paths = [outbox / f"bids-{slug}-{digest(page)[:6]}{suffix}" for suffix in (".html", ".xlsx")]
    write_report(paths[0], page)
    write_report(paths[1], workbook(analyses, _CREATED))
    return paths
