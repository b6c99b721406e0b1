from decimal import Decimal

import pytest

from costscout.base.errors import UserError
from schedules.samples import GAEB, NS3459


def figures(price_set):
    return [(line.code, line.quantity, line.rate, line.amount) for line in price_set.baseline().lines]


def test_ns3459_posts(read_one):
    offer = read_one(NS3459, "tilbud.xml")
    assert figures(offer) == [("02.2", 1, 85000, 85000), ("02.3.1", Decimal("120.5"), 450, 54225)]
    assert (offer.currency, offer.baseline().lines[0].section) == ("NOK", "02 Grunnarbeid")
    body = offer.item_documents()[0].body
    assert "Lokalisering: Byggeplass" in body
    assert "Generelt om grunnen" in body
    assert "rtf1" not in body


def test_xml_entities_are_not_expanded(read, tmp_path):
    (tmp_path / "private.txt").write_text("private")
    doctype = f'<!DOCTYPE NS3459 [<!ENTITY x SYSTEM "{(tmp_path / "private.txt").as_uri()}">]>'
    with pytest.raises(UserError, match="entities"):
        read(doctype + NS3459.replace("RIGG", "&x;"), "tilbud.xml")


def test_other_xml_is_no_schedule_and_damaged_xml_is_refused(read):
    assert read("<drawing><Item/></drawing>", "plan.xml") == []
    with pytest.raises(UserError, match="damaged"):
        read(GAEB[:-20], "lv.x86")


def test_kros_items_take_their_texts_from_the_catalogue(read_one):
    estimate = read_one(
        """<unixml><stavba><nazev_stavby>Dům</nazev_stavby><mena_rozpocet>CZK</mena_rozpocet><objekty><objekt>
        <kod_objektu>SO 1</kod_objektu>
        <kryci_list><vrn_1><nazev>Zařízení staveniště</nazev><naklad>500,00</naklad></vrn_1></kryci_list>
        <zdroje><zdroje_dily><zdroj_dil><kod_dilu>1</kod_dilu><nazev_dilu>Zemní práce</nazev_dilu></zdroj_dil>
        </zdroje_dily><zdroje_konstrukce><zdroj_konstrukce><kod_polozky>121</kod_polozky>
        <zkraceny_popis_polozky>Sejmutí ornice</zkraceny_popis_polozky><merna_jednotka>m2</merna_jednotka>
        </zdroj_konstrukce></zdroje_konstrukce></zdroje>
        <dily><dil><kod_dilu>1</kod_dilu><polozky><polozka><kod_polozky>121</kod_polozky><mnozstvi>120,00</mnozstvi>
        <jednotkova_cena>29,10</jednotkova_cena></polozka></polozky></dil></dily></objekt></objekty></stavba></unixml>""",
        "soupis.xml",
    )
    assert figures(estimate) == [("121", 120, Decimal("29.1"), 3492), (None, 1, 500, 500)]
    line = estimate.baseline().lines[0]
    assert (line.description, line.unit, line.section) == ("Sejmutí ornice", "m2", "SO 1 > Zemní práce")


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("lv.onlv", "<onlv/>", "ÖNORM A 2063"),
        ("computo.xml", "<PweDocumento/>", "PriMus"),
        ("obra.presto", "data", "export it as BC3"),
        ("lv.x83", "<GAEB><Vergabe/></GAEB>", "GAEB DA XML 2"),
        ("rechnung.xml", "<GAEB><Invoice/></GAEB>", "no tender, bid or order"),
        ("lv.d83", "Dear bidder", "no version of GAEB"),
        ("plan.xml", "<drawing/>", "no price schedule in a known format"),
    ],
)
def test_a_format_that_is_not_read_is_named_without_advice_on_columns(costscout, tmp_path, name, content, said):
    (tmp_path / name).write_text(content)
    message = " ".join(costscout("schedules", name).stderr.split())
    assert said in message
    assert "--columns" not in message
