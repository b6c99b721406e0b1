from decimal import Decimal

import pytest

from costscout.base.errors import UserError
from schedules.samples import GAEB, category, gaeb, position, with_rivals
from schedules.test_exchange_formats import figures


def test_gaeb_applies_discounts_and_lump_sums_and_leaves_alternatives_out(read_one):
    order = read_one(GAEB, "lv.X86")
    assert figures(order) == [
        ("01.10", 100, 18, 1800),
        ("01.20", 10, 20, 200),
        (None, 1, -100, -100),
        (None, 1, 500, 500),
    ]
    assert order.stated_total == 2400
    assert "Splitt,\nBoden laden." in order.item_documents()[0].body


def test_a_gaeb_alternative_counts_once_it_is_accepted(read_one):
    base = position(10, "Kies", ALNGroupNo=1, ALNSerNo=0, Accepted="BasReject", Qty=10, QU="t", UP=20)
    alternative = position(11, "Splitt", ALNGroupNo=1, ALNSerNo=1, Accepted="AltAccept", Qty=10, QU="t", UP=30)
    assert read_one(gaeb(86, category(1, base, alternative)), "lv.x86").total == 300


def test_a_gaeb_bid_is_joined_to_its_own_tender_and_knows_its_rivals(read, read_one, tmp_path):
    def bid(rate, bidder):
        return gaeb(84, category("1", position("10", UP=rate)), bidder=bidder)

    def tender(quantity, name):
        return gaeb(83, category("01", position("0010", "Aushub", Qty=quantity, QU="m3")), name=name)

    (tmp_path / "another.x83").write_text(tender(7, "LV 2"))
    with pytest.raises(UserError, match="Put the X83 or X86 file of the same tender beside it"):
        read(bid(25, "Bolt"), "bolt.x84")

    assert read_one(tender(100, "LV 1"), "lv.x83").total is None
    [line] = with_rivals(read_one(bid(20, "Acme"), "acme.x84")).lines
    assert (line.description, line.amount) == ("Aushub", 2000)
    assert [(rival.label, rival.rate) for rival in line.reference_rates] == [("Bolt", 25)]


def test_a_flag_is_no_part_of_the_description(read_one):
    order = read_one(GAEB.replace("<OutlineText>", "<OutlineText><OutlTSA>No</OutlTSA>"), "lv.x86")
    assert order.baseline().lines[0].description == "Aushub"


def test_a_withdrawn_section_is_left_out(read_one):
    item = position(10, "Kies", Qty=10, QU="t", UP=20)
    sections = category(1, item) + category(2, item, extra="<NotApplBoQ>Yes</NotApplBoQ>")
    assert figures(read_one(gaeb(86, sections), "lv.x86")) == [("1.10", 10, 20, 200)]


def test_positions_with_one_number_keep_their_own_prices(read_one):
    items = (position(10, "Kies", Qty=10, QU="t", UP=rate) for rate in (20, 30))
    assert read_one(gaeb(86, category(1, *items)), "lv.x86").total == 500


def test_a_percentage_bid_applies_to_the_owners_rates(read_one, tmp_path):
    items = (position(number, "Kies", Qty=10, QU="t", UP=20) for number in (10, 20))
    (tmp_path / "lv.x83z").write_text(gaeb(83, category(1, *items)))
    bid = gaeb("84Z", category(1, position(20, BidUpDownPct=5), extra="<BidUpDownPct>-10</BidUpDownPct>"))
    assert figures(read_one(bid, "bid.x84z")) == [("1.10", 10, 18, 180), ("1.20", 10, 21, 210)]


@pytest.mark.parametrize("amount", ["", 180, 200])
def test_a_percentage_bid_is_applied_once(read_one, amount):
    item = position(10, "Kies", Qty=10, QU="t", UP=20, IT=amount, BidUpDownPct=-10)
    assert figures(read_one(gaeb(86, category(1, item)), "lv.x86")) == [("1.10", 10, 18, 180)]


def test_a_quantity_split_by_percentage_is_a_take_off(read_one):
    split = "<QtyPcnt>25</QtyPcnt><CtlgAssign><CtlgCode>Haus A</CtlgCode></CtlgAssign>"
    order = read_one(gaeb(86, category(1, position(10, "Kies", Qty=80, QU="t", UP=20, QtySplit=split))), "lv.x86")
    assert [(row.description, row.quantity) for row in order.baseline().lines[0].take_off] == [("Haus A", 20)]


def test_the_bidders_entries_and_comments_can_be_quoted(read_one, tmp_path):
    def text(before, entry):
        gap = f'<TextComplement Kind="Bidder" MarkLbl="61"><ComplBody>{entry}</ComplBody></TextComplement>'
        return f"<DetailTxt><Text>{before}</Text>{gap}</DetailTxt>"

    tender = position(10, Qty=2, QU="St", Description=text("Fenster, Fabrikat", "..."))
    (tmp_path / "lv.x83").write_text(gaeb(83, category(1, tender)))
    offer = position(10, UP=20, Description=text("", "Nordlicht 70"), BidComm="<p>Lieferzeit 12 Wochen</p>")
    body = read_one(gaeb(84, category(1, offer)), "bid.x84").item_documents()[0].body
    assert "Fabrikat [61] ...\n\nBidder's entries: [61] Nordlicht 70\n\nBidder's comment: Lieferzeit 12 Wochen" in body


def test_the_totals_of_lots_stand_in_for_a_missing_total(read):
    item = position(10, "Kies", Qty=10, QU="t", UP=20)
    lots = (category(n, item, extra=f"<Totals><Total>{total}</Total></Totals>") for n, total in [(1, 200), (2, 250)])
    [order] = read(gaeb(86, "".join(lots)), "lv.x86")
    assert (order.total, order.stated_total) == (400, 450)


def test_a_blank_form_counts_its_options_as_items(read_one):
    items = position(10, "Kies", Qty=10, QU="t"), position(20, "Pumpe", Provis="WithoutTotal", Qty=5, QU="h")
    form = read_one(gaeb(83, category(1, *items)), "lv.x83")
    assert form.line_count == 2
    assert "provisional item" in form.item_documents()[0].body


def gaeb_90(phase, *records):
    head = [f"00        {phase}L".ljust(62) + "1122PPPPI90", "01" + "Kanalbau".ljust(40) + "03.05.26", "08EUR   Euro"]
    return "".join(f"{line:74}{n:06}\r\n" for n, line in enumerate([*head, *records], 1)).encode("cp850")


POSITIONS_90 = [
    "11 1       N",
    "12Entwässerung",
    "20",
    "26   Grundwasser ab 2 m",
    "21 1    10 NNN         00000100500m³",
    "25Aushub für",
    "25Gräben",
    "26   Boden laden.",
    "24 1",
    "25Unterbeschreibung",
    "21 1    10ANNN         00000002000St",
    "25Gutschrift",
    "21 1    20 ANN0011     00000010000t",
    "25Splitt",
    "21 1    30 NEN         00000005000h",
    "25Pumpe",
]
PRICES_90 = [
    "23 1    10  00000020005 000000201050",
    "23 1    10A-0000000525 -000000001050",
    "23 1    20  0000003000  000000030000",
    "23 1    30  0000004000",
    "32 1        0000002000000950000",
    "99000000190000".ljust(37) + "-000000010000",
]
LINES_90 = [
    ("1.10", Decimal("100.5"), Decimal("20.005"), Decimal("2010.50")),
    ("1.10.A", 2, Decimal("-5.25"), Decimal("-10.50")),
    (None, 1, -100, -100),
    (None, 1, -100, -100),
]


def test_gaeb_90_order(read_one):
    order = read_one(gaeb_90(86, *POSITIONS_90, *PRICES_90), "lv.d86")
    assert figures(order) == LINES_90
    baseline = order.baseline()
    first = baseline.lines[0]
    assert (first.description, first.unit, first.section) == ("Aushub für Gräben", "m³", "1 Entwässerung")
    assert (order.stated_total, order.currency, baseline.origin.price_date) == (1800, "EUR", "2026-05-03")
    assert all(text in order.item_documents()[0].body for text in ("Grundwasser ab 2 m", "Boden laden."))


def test_a_gaeb_90_bid_is_joined_to_its_tender_in_a_pack(costscout, tmp_path):
    pack = tmp_path / "pack"
    pack.mkdir()
    (pack / "bid.D84").write_bytes(gaeb_90(84, "04Acme", *PRICES_90))
    assert "Put the D83 or D86 file" in costscout("schedules", "pack/bid.D84").stderr
    (pack / "tender").mkdir()
    (pack / "tender" / "lv.D83").write_bytes(gaeb_90(83, *POSITIONS_90, "99"))
    assert "1,800.00" in costscout("ingest", "pack", "--out", "bundle").ok().stdout


def test_a_priced_gaeb_90_file_that_is_cut_off_is_refused(read):
    with pytest.raises(UserError, match="no closing record"):
        read(gaeb_90(86, *POSITIONS_90, *PRICES_90[:2]), "lv.d86")


GAEB_2000 = r"""#begin[GAEB]
#begin[GAEBInfo]1 [Datum]13.02.2026[end] #end[GAEBInfo]1
#begin[Vergabe] [DP]86[end] #begin[VergabeInfo] [Wae]EUR[end] #end[VergabeInfo]
#begin[LV] #begin[LVInfo] [Bez]Dach[end] [Summe]171,00[end]
 #begin[LVGlied] [Typ]LVStufe[end] [Laenge]2[end] #end[LVGlied]
 #begin[LVGlied] [Typ]Position[end] [Laenge]3[end] #end[LVGlied] #end[LVInfo]
 #begin[LVBEREICH] [OZ]01[end] [BEZTX]Holz[end] [Summe]180[end] [NachlassProz]5[end]
  #begin[Position] [Oz]01010[end] [Menge]2,500[end] [ME]m³[end] [EP]80,000[end] [NachlassProz]10[end]
   #begin[Beschreibung] [Kurztext]Träger [GL24h&#93;[end]
    [Langtext]{\rtf1\ansi{\fonttbl{\f0 Arial;}}Balken f\'FCr\par
    \plain Pergola}[end] #end[Beschreibung] #end[Position]
  #begin[Position] [Oz]01020[end] [Menge]1[end] [EP]9[end] [Bedarf]E[end] #end[Position]
  #begin[Position] [Oz]01030[end] [Menge]1[end] [EP]9[end] [Entf]J[end] #end[Position]
 #end[LVBEREICH]
#end[LV] #end[Vergabe] #end[GAEB]"""


@pytest.mark.parametrize("name", ["lv.p86", "misnamed.x86"])
def test_gaeb_2000_order(read_one, name):
    order = read_one(GAEB_2000.encode("cp1252"), name)
    assert figures(order) == [("01.010", Decimal("2.5"), 72, 180), (None, 1, -9, -9)]
    baseline = order.baseline()
    assert (baseline.lines[0].description, baseline.lines[0].section) == ("Träger [GL24h]", "01 Holz")
    assert (order.label, order.stated_total, baseline.origin.price_date) == ("Dach", 171, "2026-02-13")
    assert "Balken für\nPergola" in order.item_documents()[0].body


@pytest.mark.parametrize(
    ("text", "message"),
    [(GAEB_2000[:-60], "damaged"), (GAEB_2000.replace("80,000", "achtzig"), "line 8, UP: 'achtzig' is not a number")],
)
def test_a_damaged_gaeb_2000_file_is_refused(read, text, message):
    with pytest.raises(UserError, match=message):
        read(text, "lv.p86")
