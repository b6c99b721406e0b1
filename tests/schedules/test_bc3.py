from decimal import Decimal

import pytest

from costscout.base.errors import UserError
from schedules.samples import BC3
from schedules.test_exchange_formats import figures


def test_bc3_rates_carry_the_indirect_cost(read_one):
    budget = read_one(BC3, "obra.bc3")
    assert figures(budget) == [("ADO", 50, Decimal("30.6"), 1530), ("TIERRA", 10, Decimal("15.3"), 153)]
    assert (budget.stated_total, budget.currency, budget.baseline().origin.price_date) == (1683, "EUR", "2026-03-15")


def test_bc3_rates_that_already_hold_the_indirect_cost_do_not_get_it_twice(read_one):
    assert read_one(BC3.replace("1683.00", "1650.00"), "obra.bc3").total == 1650


def test_bc3_items_keep_their_text_build_up_and_take_off(read_one):
    budget = read_one(BC3, "obra.bc3")
    paving = budget.baseline().lines[0]
    assert [(part.code, part.quantity) for part in paving.build_up] == [("PEON", 0.5), ("PIEDRA", 1), ("%AUX", 20)]
    assert [(row.description, row.quantity) for row in paving.take_off] == [
        ("Paseo norte (2 × 10 × 2)", 40),
        ("Paseo sur (1 × 10)", 10),
    ]
    [concept] = budget.item_documents()
    assert paving.document == concept.path
    assert all(text in concept.body for text in ("<!-- at: item 1.1 -->\n", "incluso base de zahorra.", "| Granito |"))


def test_a_bc3_rate_that_is_missing_is_built_up(read_one):
    assert read_one(BC3.replace("Adoquín|30.00", "Adoquín|"), "obra.bc3").total == 1683


@pytest.mark.parametrize(
    ("declared", "actual"), [("ANSI", "cp1252"), ("850", "cp850"), ("850", "utf-8"), ("", "cp850"), ("", "cp1252")]
)
def test_bc3_encodings(read_one, declared, actual):
    budget = read_one(BC3.replace("ANSI", declared).encode(actual), "obra.bc3")
    assert budget.baseline().lines[0].description == "Adoquín"


def test_a_bc3_difference_is_traced_to_its_chapter(read):
    [budget] = read(BC3.replace("TIERRA\\2", "TIERRA\\3"), "obra.bc3")
    assert "chapter 2 (it states 153.00" in budget.discrepancy


def test_a_bc3_price_list_is_a_rate_book(read_one):
    assert "rate book" in read_one("~C|A|m2|Solado|30||0|\n~C|B|m|Bordillo|12||0|", "base.bc3").why_unpriced


def test_a_bc3_chapter_that_contains_itself_is_refused(read):
    with pytest.raises(UserError, match="contains itself"):
        read(BC3 + "~Y|01#|01#\\1\\1\\|", "obra.bc3")


def budget(*records):
    return "\n".join(["~V||FIEBDC-3/2016|Test||ANSI|", "~C|R##||Obra|||", *records])


def take_offs(price_set):
    return [[(row.description, row.quantity) for row in line.take_off] for line in price_set.baseline().lines]


def test_the_dos_end_mark_is_not_part_of_the_last_field(read_one):
    assert read_one(budget(r"~D|R##|A\1\2\|", "~C|A|m|Muro|30\r\n\x1a"), "obra.bc3").total == 60


def test_sub_chapters_need_no_hash_and_an_item_needs_no_unit(read_one):
    records = [r"~D|R##|01\\\|", "~C|01||Red|||", r"~D|01|02\\\|", "~C|02||Pozos|||", r"~D|02|A\1\4\|"]
    found = read_one(budget(*records, "~C|A||Pozo|||", r"~D|A|P\1\2\|", "~C|P|h|Peón|20||1|"), "obra.bc3")
    assert figures(found) == [("A", 4, 40, 160)]
    assert found.baseline().lines[0].section == "Red > Pozos"


def test_parts_without_a_price_are_built_up_from_their_own_parts(read_one):
    records = [r"~D|R##|A\1\10\|", "~C|A|m2|Muro|||", r"~D|A|M\1\0.5\|", "~C|M|m3|Mortero|||", "~C|C|t|Cemento|100||3|"]
    [line] = read_one(budget(*records, r"~D|M|C\1\0.3\|"), "obra.bc3").baseline().lines
    assert (line.amount, line.build_up[0].rate) == (150, 30)
    with pytest.raises(UserError, match="contains itself"):
        read_one(budget(*records, r"~D|M|A\1\1\|"), "obra.bc3")


def test_a_formula_with_variables_holds_until_the_next(read_one):
    rows = [
        r"\Muro\2\3\0\0",
        r"3\a*p*(b/2)^2\\\\",
        r"\Pozo\2\4\\",
        r"1\\\\\ ",
        r"3\(1+2)*4\\\\",
        r"\Resto\5\\\ ",
        r"3\a/b\1\\\ ",
    ]
    found = read_one(budget(r"~D|R##|A\1\48\|", "~C|A|m2|Muro|1|", "~M|R\\A|1|48|" + "\\".join(rows) + "|"), "obra.bc3")
    assert take_offs(found) == [
        [("Muro (2 × 3)", 6), ("Pozo (2*p*(4/2)^2)", Decimal("25.132741")), ("((1+2)*4)", 12), ("Resto (5)", 5)]
    ]
    assert "cannot be worked out, (1/0)" in found.item_documents()[0].body


@pytest.mark.parametrize("formula", ["9^9^9^9^9", "a.b", "a(b)", "(" * 90 + "1", "-" * 5000 + "1", "..."])
def test_a_formula_is_only_ever_arithmetic(read_one, formula):
    found = read_one(budget(r"~D|R##|A\1\2\|", "~C|A|m|Muro|1|", rf"~M|R\A|1|2|3\{formula}\1\1\\\|"), "obra.bc3")
    assert (take_offs(found), found.total) == ([[]], 2)


def test_take_offs_of_a_repeated_item_go_by_position_and_can_be_replaced_or_extended(read_one):
    records = [r"~M|R\A|3\|9|\old\9\\\\|", r"~M|R\A|3\|4|\sur\4\\\\|", r"~N|R\A|3\|3|\este\3\\\\|"]
    records += [r"~M|R\A|2\|5|\norte\5\\\\|", r"~D|R##|A\1\2\A\\\A\\\|", "~C|A|m|Muro|10|"]
    found = read_one(budget(*records), "obra.bc3")
    assert take_offs(found) == [[], [("norte (5)", 5)], [("sur (4)", 4), ("este (3)", 3)]]
    assert found.total == 140


def test_a_concept_can_be_renamed_or_deleted(read_one):
    renamed = read_one(BC3 + "~B|ADO|GRANITO|~C|GRANITO||Adoquín gris|", "obra.bc3").baseline().lines[0]
    assert (renamed.code, renamed.description, len(renamed.take_off)) == ("GRANITO", "Adoquín gris", 2)
    records = [r"~D|R##|A\1\2\B\1\3\|", "~C|A|m|Muro|10|", "~C|B|m|Valla|7|", "~B|A||"]
    assert figures(read_one(budget(*records), "obra.bc3")) == [("B", 3, 7, 21)]


def test_specifications_and_chapter_texts_can_be_quoted(read_one):
    records = r"~L|ADO|EJE\Juntas de 8 mm\|~L||EJE\Ejecución\|~T|01|Todo el granito es nacional.|"
    body = read_one(BC3 + records, "obra.bc3").item_documents()[0].body
    assert "Ejecución: Juntas de 8 mm" in body
    assert "Todo el granito es nacional." in body


def test_chapter_totals_stand_in_for_a_missing_total(read_one):
    assert read_one(BC3.replace("1683.00", ""), "obra.bc3").stated_total == 1683


def test_the_direct_rate_is_rounded_before_the_indirect_cost_is_added(read_one):
    records = [r"~K|\2\3\4\4\3\2\2\EUR\|6|", r"~D|R##|A\1\100\|", "~C|A|m|Muro|8.8638|"]
    assert read_one(budget(*records), "obra.bc3").total == 939


def test_a_budget_in_pesetas_has_whole_amounts(read_one):
    records = ["~C|R##||Obra|3000|", "~D|R##|" + "A\\1\\1\\" * 30 + "|", "~C|A|m|Muro|100.4|"]
    assert [
        amount for *_, amount in figures(read_one(budget(*records).replace("\\1\\1\\", "\\1\\0.999\\"), "o.bc3"))
    ] == [100] * 30


@pytest.mark.parametrize(("stated", "quantity"), [("6181.03", "1346.63"), ("6181.01", "1346.625"), ("", "1346.625")])
def test_quantities_are_rounded_only_if_the_stated_total_shows_it(read_one, stated, quantity):
    found = read_one(budget(f"~C|R##||Obra|{stated}|", r"~D|R##|A\1\1346.625\|", "~C|A|m|Muro|4.59|"), "obra.bc3")
    assert figures(found)[0][1] == Decimal(quantity)


@pytest.mark.parametrize(
    ("written", "date"), [("1032026", "2026-03-01"), ("722", "2022-07"), ("0", None), ("20260702", "20260702")]
)
def test_dates(read_one, written, date):
    assert read_one(BC3.replace("150326", written), "obra.bc3").baseline().origin.price_date == date
