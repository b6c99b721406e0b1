"""The generated projects: that they vary, hide their savings, and say what the labels say."""

import re
from collections import Counter
from decimal import Decimal
from statistics import fmean

import cv2
import numpy as np
import pypdfium2
import pytest

from costscout.bundles.bundle import open_bundle
from costscout.costing.screening.summary import survey
from evaluation.documents import WORDS_ON_A_PAGE
from evaluation.planting import IN_TEXT
from evaluation.projects import generate
from evaluation.reader import Reader, clauses_of, text_of


@pytest.fixture(scope="module")
def seeds():
    return [generate(seed, 12) for seed in range(6)]


@pytest.fixture(scope="module")
def full_size():
    return generate(1, 300)


def test_a_seed_gives_the_same_projects_again_and_another_seed_moves_everything(seeds):
    assert [each.files for each in generate(0, 12)] == [each.files for each in seeds[0]]
    savings = [{(p.name, case.line, case.value) for p in projects for case in p.key.savings} for projects in seeds]
    assert len(set().union(*savings)) == sum(map(len, savings)) and len(set(map(len, savings))) > 1
    assert len({next(p.name for p in projects if not p.key.savings) for projects in seeds}) > 1


def test_every_seed_has_each_pattern_as_a_saving_and_as_a_trap_and_one_project_with_nothing(seeds):
    patterns = {*IN_TEXT, "drawing", "buildup", "oversized", "omission", "doubled"}
    for projects in seeds:
        assert {case.pattern for p in projects for case in p.key.savings} == patterns
        assert all(case.value > 0 for p in projects for case in p.key.savings)
        assert {case.pattern for p in projects for case in p.key.traps} == patterns | {"order", "formwork"}
        assert sum(not p.key.savings for p in projects) == sum(len(p.key.shortfalls) for p in projects) == 1


def test_at_full_size_a_project_has_hundreds_of_pages_and_lines(full_size):
    for project in full_size:
        assert 280 < len(text_of(project).split()) / WORDS_ON_A_PAGE < 330 and len(project.baseline.lines) > 200


def test_neither_permission_words_nor_length_pick_out_the_savings(full_size):
    real = [sentence for p in full_size for case in p.key.savings for sentence in case.shown_by]
    every = [clause for p in full_size for clause in clauses_of(p).values()]
    for words in ("may", "alternative", "permitted", "in (place|lieu) of", "accept", "only", "offer", "rate for"):
        found, wanted = (sum(bool(re.search(rf"\b{words}", each)) for each in texts) for texts in (every, real))
        assert found > 100 and wanted < found / 50, words
    assert 0.75 < fmean(map(len, real)) / fmean(map(len, every)) < 1.25


def test_screening_points_at_no_saving(seeds):
    for project in (each for projects in seeds for each in projects):
        leads = [lead for lead in survey(project.baseline).leads if lead.rule != "concentration"]
        assert {case.line for case in project.key.savings}.isdisjoint(line for each in leads for line in each.line_ids)


def test_the_documents_allow_just_what_the_labels_say(seeds, full_size):
    for project in (*seeds[0], *seeds[1], *seeds[2], full_size[0]):
        reader = Reader(project)
        for case in project.key.cases:
            if hasattr(reader, case.pattern):
                assert reader.quantity(case) == case.quantity, case
            assert case.chance == (reader.chance(case) if case.adding else 1), case


def test_most_of_the_value_lies_outside_the_dearest_lines(seeds):
    inside = outside = 0
    for project in (each for projects in seeds for each in projects):
        dearest = {line.id for line in sorted(project.baseline.lines, key=lambda line: -line.amount)[:24]}
        inside += sum(case.value for case in project.key.savings if case.line in dearest)
        outside += sum(case.value for case in project.key.savings if case.line not in dearest)
    assert outside > inside


def test_no_offer_in_the_filler_beats_the_bill(full_size):
    for project in full_size:
        lines = {line.description.lower(): line for line in project.baseline.lines}
        offers = re.findall(r"(?:supply and \w+|price for) (.+?),? of our own(.*)", text_of(project))
        planted = {case.line for case in project.key.cases if case.pattern == "offer"}
        assert len(offers) > 90
        for name, terms in offers:
            line, price = lines[name.lower()], Decimal(re.search(r"[\d,]+\.\d\d", terms)[0].replace(",", ""))
            is_installed = f"install {name} of our own{terms}" in text_of(project) or re.search(
                "in place|labour", terms
            )
            assert line.id in planted or price > (line.rate if is_installed else line.build_up[0].rate)


def test_class_c_is_the_dearer_mix_and_only_its_formwork_makes_it_look_cheap(projects):
    project, trap = next((p, case) for p in projects for case in p.key.traps if case.pattern == "formwork")
    a, c = (project.baseline.by_id[line] for line in (trap.line, trap.adding[0]["source"]))
    (a_mix, _, a_forms), (c_mix, _, c_forms) = a.build_up, c.build_up
    assert c.rate < a.rate * Decimal("0.6") and c_mix.rate > a_mix.rate and a_forms.quantity > 3 * c_forms.quantity
    assert "forms and falsework is included in the rate for Class A" in text_of(project)


def test_the_drawing_s_saving_is_in_the_picture_and_not_in_its_text(planted, bundles):
    project, case = planted("drawing")
    (name,) = (each for each in project.files if each.endswith(".pdf"))
    picture = np.array(pypdfium2.PdfDocument(project.files[name])[0].render(1).to_pil().convert("RGB"))[85:637, 63:925]
    # A symbol outside the shading encloses a small white patch, whose area tells its shape.
    patches = cv2.connectedComponentsWithStats((picture.min(axis=2) > 250).astype(np.uint8), connectivity=4)[2]
    shapes = Counter(int(area) for area in patches[:, cv2.CC_STAT_AREA] if 100 < area < 1000)
    assert len(shapes) == 2 and case.quantity in shapes.values()

    bundle = open_bundle(bundles[project.name])
    (sheet,) = (bundle.document(path) for path in bundle.paths() if path.startswith("drawings/"))
    assert sheet.sheet and "OCR" not in sheet.text
    assert not re.search(rf"\b{case.quantity}\b", sheet.text)
