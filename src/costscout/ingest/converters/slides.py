"""PowerPoint files. They are read from their XML, as anydoc does not tell where one slide ends and the next begins."""

import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from costscout.ingest.converters import ooxml
from costscout.ingest.converters.ooxml import Element
from costscout.ingest.passages import Extraction, Passage, picture, table

_PRESENTATION = "ppt/presentation.xml"
_TITLES = ("title", "ctrTitle")
_NOT_CONTENT = ("sldNum", "sldImg", "dt")


def extract(path: Path, encoding: str | None) -> Extraction:
    ooxml.check(path)
    with zipfile.ZipFile(path) as archive:
        extraction = Extraction(unread=ooxml.embedded_objects(archive))
        parts = {key: part for key, _, part in ooxml.relations(archive, _PRESENTATION)}
        for number, entry in enumerate(ooxml.parse(archive, _PRESENTATION).findall("{*}sldIdLst/{*}sldId"), 1):
            key = next((str(value) for name, value in entry.items() if str(name).endswith("}id")), "")
            if key in parts:
                extraction.passages += (replace(each, place=f"slide {number}") for each in _slide(archive, parts[key]))
            else:
                extraction.unread.append(f"slide {number}: damaged")
    return extraction


def _slide(archive: zipfile.ZipFile, part: str) -> Iterator[Passage]:
    slide = ooxml.parse(archive, part)
    yield from sorted(_contents(slide), key=lambda passage: not passage.level)
    if slide.get("show") in ("0", "false"):
        yield Passage("This slide is hidden.")
    for _, kind, related in ooxml.relations(archive, part):
        if kind == "notesSlide":
            yield from (Passage(f"Notes: {note.text}") for note in _contents(ooxml.parse(archive, related)))
        elif kind == "diagramData":
            yield from _contents(ooxml.parse(archive, related))
        elif kind == "chart":
            yield from table(_chart_rows(ooxml.parse(archive, related)))


def _contents(element: Element) -> Iterator[Passage]:
    for child in element:
        placeholder = child.find("{*}nvSpPr/{*}nvPr/{*}ph")
        role = None if placeholder is None else placeholder.get("type")
        if role in _NOT_CONTENT or ooxml.tag(child) == "Fallback":
            continue
        if role in _TITLES or ooxml.tag(child) == "p":
            if text := ooxml.text_of(child):
                yield Passage(text, level=1 if role else 0)
        elif ooxml.tag(child) == "tbl":
            yield from table([list(map(ooxml.text_of, row.findall("{*}tc"))) for row in child.findall("{*}tr")])
        elif (label := child.find("{*}nvPicPr/{*}cNvPr")) is not None:
            yield Passage(picture(label.get("descr")))
        else:
            yield from _contents(child)


def _chart_rows(chart: Element) -> list[list[str]]:
    """The categories, then each series with its values."""

    def points(series: Element, role: str) -> list[str]:
        return [value.text or "" for value in series.findall(f"{{*}}{role}//{{*}}v")]

    every = list(chart.iter("{*}ser"))
    head = [["Series", *points(series, "cat")] for series in every[:1]]
    return head + [[" ".join(points(series, "tx")), *points(series, "val")] for series in every]
