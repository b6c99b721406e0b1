"""Schedules as estimators in several countries lay them out."""

from decimal import Decimal
from pathlib import Path

import pytest

from costscout.base.errors import UserError
from schedules.samples import with_rivals

FORMS = Path(__file__).parent / "forms"
HEADER = "Item,Description,Unit,Quantity,Rate,Amount\n"
WORK = "1,Trench,m,120,10.00,1200.00\n2,Screed,m2,50,16.00,800.00\n"

# The text, the amounts of its lines, and the total that it states.
BILLS = {
    "French DPGF with an option below the total": (
        """
DPGF - Lot 02 Gros œuvre;;;;;
N°;Désignation des ouvrages;U;Qté;P.U. HT (€);Montant HT (€)
2.1;TERRASSEMENTS;;;;
2.1.1;Fouilles en rigoles;m3;42,50;38,00;1 615,00
2.1.2;Évacuation des déblais;Ft;1;900,00;900,00
2.1.3;Blindage;PM;;;
;Sous-total 2.1;;;;2 515,00
2.2;FONDATIONS;;;;
2.2.1;Semelles filantes;ml;64;95,50;6 112,00
;Sous-total 2.2;;;;6 112,00
;TOTAL HT;;;;8 627,00
;TVA 20 %;;;;1 725,40
;TOTAL TTC;;;;10 352,40
;PSE 1 : drainage;;;;
2.3.1;Drain périphérique;ml;70;22,00;1 540,00
""",
        "1615 900 6112",
        "8627",
    ),
    "Dutch with markups below the subtotal": (
        """
Bestekpost;Omschrijving;Eenheid;Hoeveelheid;Prijs per eenheid;Totaal bedrag
110010;Opbreken klinkers;m2;1.250,00;€ 4,20;€ 5.250,00
220010;Grond ontgraven;m3;800,00;€ 5,00;€ 4.000,00
;Subtotaal;;;;€ 9.250,00
929990;Uitvoeringskosten;%;6;€ 9.250,00;€ 555,00
918870;Korting;;;;€ 305,00
;Inschrijvingssom, excl. btw;;;;€ 9.500,00
""",
        "5250 4000 555 -305",
        "9500",
    ),
    "Italian with take-off rows": (
        """
Nr.;Tariffa;Designazione dei lavori;U.M.;Quantità;Prezzo unitario;Importo
1;E.01.010;Scavo di sbancamento;mc;300,00;6,50;1.950,00
;;corpo A 20 x 10;;200,00;;
;;corpo B 10 x 10;;100,00;;
2;E.03.020;Calcestruzzo C25/30;mc;40,00;135,00;5.400,00
;;A RIPORTARE;;;;7.350,00
;;RIPORTO;;;;7.350,00
3;E.09.001;Oneri di discarica;a corpo;;;1.000,00
;;TOTALE euro;;;;8.350,00
""",
        "1950 5400 1000",
        "8350",
    ),
    "Spanish with totals on the chapter headings": (
        """
Código;Nat;Ud;Resumen;CanPres;PrPres;ImpPres
01;Capítulo;;MOVIMIENTO DE TIERRAS;1;1.700,00;1.700,00
E02AM010;Partida;m2;Desbroce;1.000,00;0,50;500,00
E02EM030;Partida;m3;Excavación en zanjas;80,00;15,00;1.200,00
;;;Total 01;1;1.700,00;1.700,00
02;Capítulo;;CIMENTACIONES;1;4.500,00;4.500,00
E04CM040;Partida;m3;Hormigón de limpieza;50,00;90,00;4.500,00
;;;Total 02;1;4.500,00;4.500,00
;;;Total presupuesto;1;6.200,00;6.200,00
""",
        "500 1200 4500",
        "6200",
    ),
    "Swedish with amounts in whole crowns": (
        """
Kod;Text;Enhet;Mängd;À-pris;Belopp
BED.12;Rivning av beläggning;m²;333;45,50;15 152 kr
CBB.31;Jordschakt;m³;1 205;120,25;144 901 kr
YCD;Relationshandlingar;-;-;-;12 000 kr
;Summa exkl. moms;;;;172 053 kr
""",
        "15152 144901 12000",
        "172053",
    ),
    "Polish with numbered columns and gross amounts": (
        """
Lp.;Podstawa;Opis robót;j.m.;Ilość;Cena jedn. netto;Wartość netto;VAT;Wartość brutto
1;2;3;4;5;6;7;8;9
1;KNR 2-01;Roboty ziemne;m3;100,000;25,00 zł;2 500,00 zł;23%;3 075,00 zł
2;KNR 2-31;Podbudowa;m2;200,000;40,00 zł;8 000,00 zł;23%;9 840,00 zł
Razem;;;;;;10 500,00 zł;;12 915,00 zł
""",
        "2500 8000",
        "10500",
    ),
    "Czech with the total on top and weights beside the prices": (
        """
PČ;Typ;Kód;Popis;MJ;Množství;J.cena [CZK];Cena celkem [CZK];J. hmotnost [t];Hmotnost celkem [t]
Náklady soupisu celkem;;;;;;;47 000,00;;
;D;HSV;Práce a dodávky HSV;;;;47 000,00;;
;D;1;Zemní práce;;;;12 000,00;;
1;K;131251100;Hloubení jam;m3;30,000;400,00;12 000,00;0,5;15
;VV;;5*3*2;;30,000;;;;
;D;2;Zakládání;;;;35 000,00;;
2;K;273321411;Základové desky;m3;10,000;3 500,00;35 000,00;2,45;24,5
""",
        "12000 35000",
        "47000",
    ),
    "UK bill with a collection and a summary": (
        """
Ref,Description,Qty,Unit,Rate,£
,SUBSTRUCTURE,,,,
A,Excavate trenches,,,,
,not exceeding 2 m deep,100,m3,12.50,"1,250.00"
B,Disposal of surface water,Item,,,300.00
,Carried to collection,,,,"1,550.00"
Ref,Description,Qty,Unit,Rate,£
A,Concrete in foundations,20,m3,110.00,"2,200.00"
B,Provisional sum for soft spots,,,,500.00
C,Credit for salvaged bricks,2,t,50.00,(100.00)
,Carried to collection,,,,"2,600.00"
,COLLECTION,,,,
,Page 1,,,,"1,550.00"
,Page 2,,,,"2,600.00"
,Carried to summary,,,,"4,150.00"
,SUMMARY,,,,
1,Substructure,,,,"4,150.00"
,Contingency 10%,,,,415.00
,TOTAL TO FORM OF TENDER,,,,"4,565.00"
""",
        "1250 300 2200 500 -100 415",
        "4565",
    ),
    "header over two rows": (
        "Item,Description,Estimated,,Unit,Total\nNo.,,Quantity,Unit,Price,Price\n1,Trench,120,m,10,1200\n2,Set-up,1,LS,5,5",
        "1200 5",
        None,
    ),
    "no header": (WORK + "3,Set-up,LS,1,500.00,500.00", "1200 800 500", None),
    "header in a language that we do not know": (
        "Α/Α,Περιγραφή,Μονάδα,Ποσότητα,Τιμή,Δαπάνη\n" + WORK,
        "1200 800",
        None,
    ),
    "material and labour with a total": (
        """
Description,Qty,Unit,Material,,Labour,,Total
,,,Rate,Amount,Rate,Amount,
Cable tray,100,m,8.00,800.00,4.00,400.00,1200.00
Luminaire,10,nr,90.00,900.00,15.00,150.00,1050.00
""",
        "1200 1050",
        None,
    ),
    "two rates and one amount": (
        "Description,Qty,Unit,Material rate,Labour rate,Amount\nTray,100,m,8,4,1200\nLight,10,nr,90,15,1050",
        "1200 1050",
        None,
    ),
    "work whose name begins like a sum": (
        HEADER
        + WORK
        + "3,Total station survey,LS,1,300,300\n4,Sum for testing,,,,200\n5,Total demolition of shed,,,,150\n"
        + ",Sump pump,nr,1,50,50\n6,Tax office signage,nr,2,5,10",
        "1200 800 300 200 150 50 10",
        None,
    ),
    "an uncoded lump sum that begins like a sum": (
        HEADER + WORK + ",Total demolition of shed,,,,150\n,Total,,,,2150",
        "1200 800 150",
        "2150",
    ),
    "lump sums that happen to add up": (
        HEADER + "1,Design,,,,100\n2,Survey,,,,100\n3,Permits,,,,200\n4,Trench,m,10,30,300",
        "100 100 200 300",
        None,
    ),
    "subtotals without a word for it": (
        HEADER + WORK + ",Groundworks,,,,2000\n3,Roof,m2,10,30,300\n4,Gutter,m,10,5,50\n,,,,,350\n,,,,,2350",
        "1200 800 300 50",
        "2350",
    ),
    "parents with a unit": (
        HEADER + "1,Drains,LS,1,2000,2000\n1.1,Trench,m,120,10,1200\n1.2,Pipe,m,50,16,800\n2,Set-up,LS,1,70,70",
        "1200 800 70",
        None,
    ),
    "a summary ahead of the bill": (
        HEADER + ",Drains,,,,2000\n,Roof,,,,300\n,Total,,,,2300\n,Drains,,,,\n" + WORK + ",Total drains,,,,2000\n"
        ",Roof,,,,\n3,Tiles,m2,10,30,300\n,Total roof,,,,300",
        "1200 800 300",
        "2300",
    ),
    "optional items without an amount": (
        HEADER + WORK + "3,Rock,m3,10,90,rate only\n4,Pumping,h,10,20,\n,Total,,,,2000",
        "1200 800",
        "2000",
    ),
    "an alternative with an amount": (HEADER + WORK + "2a,Alternative: resin,m2,50,30,1500", "1200 800", None),
    "an option that the total takes in": (
        HEADER + WORK + "3,Option: sealer,m2,50,2,100\n,Total,,,,2100",
        "1200 800 100",
        "2100",
    ),
    "figures below the total": (
        HEADER + WORK + ",Total,,,,2000\n,Total per m2,,,,40\n,Deposit,,,,200",
        "1200 800",
        "2000",
    ),
    "tax as a quantity at a rate": (
        HEADER + WORK + ",Net total,,,,2000\n,VAT,%,25,2000,500\n,Total,,,,2500",
        "1200 800",
        "2000",
    ),
    "a total that adds every column": (HEADER + WORK + ",Total,,170,26.00,2000.00", "1200 800", "2000"),
    "lump sums only": ("Activity,Price\nDesign,100\nBuild,60\nTest,40\nTotal,200", "100 60 40", "200"),
    "whole amounts with thousands": (HEADER + '1,Trench,m,"1,200",450,"540,000"\n2,Pit,nr,2,30,60', "540000 60", None),
    "an amount that is no number": (HEADER + WORK + "3,Pit,nr,2,30,n/a", "1200 800 60", None),
    "a broken formula": (HEADER + WORK + "3,Pit,nr,2,30,#REF!", "1200 800 60", None),
    "units beside the quantities": (
        "Description,Quantity,Rate,Amount\nTrench,120 m,10,1200\nPit,2 nr,30,60",
        "1200 60",
        None,
    ),
    "Italian with the figures below the take-off": (
        """
Num. Ord.;Designazione dei lavori;U.M.;Quantità;Unitario;Totale
1;Scavo di sbancamento;;;;
;corpo A;;200,00;;
;corpo B;;100,00;;
;SOMMANO;mc;300,00;6,50;1.950,00
2;Rinterro;;;;
;;;40,00;;
;SOMMANO;mc;40,00;5,00;200,00
;Parziale LAVORI A MISURA;;;;2.150,00
;T O T A L E;;;;2.150,00
""",
        "1950 200",
        "2150",
    ),
    "a summary of chapters that have no subtotals": (
        HEADER
        + ",Drains,,,,\n"
        + WORK
        + ",Roof,,,,\n3,Tiles,m2,10,30,300\n,Summary,,,,\n,Drains,,,,2000\n,Roof,,,,300",
        "1200 800 300",
        None,
    ),
    "a total in the code column that adds every column": (HEADER + WORK + "Total,,,170,26,2000", "1200 800", "2000"),
    "a total with its currency for a unit": (HEADER + WORK + ",Total,EUR,,,2000", "1200 800", "2000"),
    "tax as a lump sum": (HEADER + WORK + ",Sales tax 8%,LS,1,160,160\n,Total,,,,2160", "1200 800", "2000"),
    "alternatives named in a column of their own": (
        "OZ;Art der Position;Kurztext;ME;Menge;EP;Bewertung\n1;;Alt-Belag entfernen;m2;10;5;\n2;;Fliesen;m2;10;40;\n"
        "3;;Parkett;m2;10;60;Alternativ",
        "50 400",
        None,
    ),
    "a discount on each line": (
        "Description,Unit,Qty,Unit price,Discount,Amount\nPipe,m,100,10,10%,900\nBend,nr,4,25,20%,80",
        "900 80",
        None,
    ),
    "a discount and no amounts": ("Description,Unit,Qty,Unit price,Discount %\nPipe,m,100,10,10", "900", None),
    "'amount' for the quantity": ("Description,Unit,Amount,Unit price\nPipe,m,100,10", "1000", None),
    "codes and no descriptions": ("Item,Unit,Quantity,Rate,Amount\n1.10,m,120,10,1200\nTotal,,,,1200", "1200", "1200"),
    "an item that is priced within another": (HEADER + WORK + "3,Bedding,m,120,incl. in 1,", "1200 800", None),
    "a numbered lump sum that equals the lines below": (HEADER + "0,Set-up,,,,2000\n" + WORK, "2000 1200 800", None),
    "a numbered lump sum that equals the lines above": (HEADER + WORK + "3,Set-up,,,,2000", "1200 800 2000", None),
    "a lump sum that equals a subtotal": (
        HEADER + WORK + ",Subtotal,,,,2000\n7.1,Testing,,,,2000",
        "1200 800 2000",
        None,
    ),
    "markups with a sum of their own, then tax": (
        HEADER + WORK + ",Subtotal,,,,2000\n,Overhead,,,,260\n,Profit,,,,120\n,Sum markups,,,,380\n"
        ",VAT,,,,499.80\n,Total,,,,2879.80",
        "1200 800 260 120",
        "2380",
    ),
    "a markdown table": (
        "| Description | Unit | Qty | Rate |\n|---|---|---|---|\n| Trench | m | 120 | 10 |",
        "1200",
        None,
    ),
}


@pytest.mark.parametrize(("text", "amounts", "stated"), BILLS.values(), ids=BILLS)
def test_every_row_is_accounted_for(read_one, text, amounts, stated):
    baseline = read_one(text).baseline()
    assert [line.amount for line in baseline.lines] == list(map(Decimal, amounts.split()))
    assert baseline.stated_total == (stated and Decimal(stated))
    assert all(abs(line.quantity * line.rate - line.amount) <= Decimal("0.5") for line in baseline.lines)


@pytest.mark.parametrize("form", sorted(FORMS.glob("[a-z]*")), ids=lambda form: form.name)
def test_one_schedule_saved_in_seven_ways(read_one, form):
    assert read_one(form.read_bytes(), form.name).total == Decimal("527155.20")


def test_a_line_keeps_its_code_section_and_place(read_one):
    baseline = read_one((FORMS / "norwegian-excel.csv").read_bytes()).baseline()
    trench, _, set_up = baseline.lines
    assert (trench.code, trench.description, trench.section) == ("1.10", "Grøft for drensrør", "1 Grunnarbeider")
    assert trench.source == "bill.csv, row 5"
    assert (set_up.unit, set_up.quantity, set_up.rate) == ("RS", 1, 85000)
    assert baseline.origin.tax_basis == "excluding tax"
    assert len(baseline.lines) + sum(baseline.origin.rows_left_out.values()) == 8


def test_wrapped_text_and_take_offs_go_with_their_item(read_one):
    first = read_one(BILLS["UK bill with a collection and a summary"][0]).baseline().lines[0]
    assert (first.code, first.description) == ("A", "Excavate trenches not exceeding 2 m deep")
    first = read_one(BILLS["Italian with take-off rows"][0]).baseline().lines[0]
    assert [(row.description, row.quantity) for row in first.take_off] == [
        ("corpo A 20 x 10", 200),
        ("corpo B 10 x 10", 100),
    ]
    first = read_one(BILLS["Italian with the figures below the take-off"][0]).baseline().lines[0]
    assert (first.code, first.description, len(first.take_off)) == ("1", "Scavo di sbancamento", 2)


def test_the_amount_wins_over_a_rounded_quantity_and_the_difference_is_reported(read_one):
    baseline = read_one((FORMS / "hidden-decimals.csv").read_bytes()).baseline()
    assert baseline.lines[1].amount == Decimal("388155.20")
    assert "row 3 (1251 × 310.4 is 388,310.40, not 388,155.20)" in baseline.origin.notes[0]


@pytest.mark.parametrize(
    ("rows", "named"),
    [
        (WORK + "3,Pit,nr,2,30,60\n,Total,,,,2000", ["2,060.00", "2,000.00", "row 4 (its amount is the difference)"]),
        (WORK + "3,Pit,nr,2,30,600\n,Total,,,,2060", ["row 4 (2 × 30 is 60.00, not 600.00)"]),
        (WORK + ",Total,,,,2000\n,Contract total,,,,2300", ["2,000.00", "2,300.00"]),
        (WORK + ",Total,,,,2000.40", ["2,000.00", "2,000.40"]),
        (WORK + ",Subtotal,,,,2100\n3,Pit,nr,2,30,60\n,Subtotal,,,,60", ["row 4 ('Subtotal' is 2,100.00"]),
        (WORK + ",Total,,,,2000\n3,Pit,nr,2,30,60", ["row 5 and on (below the last total)"]),
        (WORK + ",VAT 25%,,,,600\n,Total incl. VAT,,,,3000", ["2,000.00", "2,400.00"]),
    ],
)
def test_a_missed_total_names_both_figures_and_the_suspects(read, rows, named):
    [price_set] = read(HEADER + rows)
    assert all(part in price_set.discrepancy for part in named), price_set.discrepancy


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        (
            "Description;Unit;Quantity;Rate\nTrench;m;1.250;450",
            r"row 2, column C: '1.250' may mean 1.250 or 1250.*decimal mark",
        ),
        (HEADER + WORK + "3,Pit,nr,2,#REF!,#REF!", r"row 4, column E: '#REF!' is not a number"),
        (HEADER + WORK + "3,Pit,nr,2,3O.00,", r"row 4, column E: '3O.00' is not a number"),
        (HEADER + WORK + "3,Pit, lined,nr,2,30,60", "row 4 has 7 cells and the header has 6"),
        (HEADER + WORK + '3,"Pit,nr,2,30,60\n4,Kerb,m,2,3,6', "row 4: a quotation mark is not closed"),
        (HEADER + "1,Trench,m,120,€10,€1200\n2,Pit,nr,2,£30,£60", "EUR and GBP"),
    ],
)
def test_what_cannot_be_read_for_certain_is_refused(read, text, fix):
    with pytest.raises(UserError, match=fix):
        read(text)


def test_the_user_settles_the_decimal_mark_the_columns_and_the_encoding(read_one):
    assert read_one("Description;Unit;Quantity;Rate\nTrench;m;1.250;450", decimal=",").total == 562500
    assert read_one("a,b,c\nTrench,120,10\nPit,2,30", columns="description=A,quantity=B,rate=C").total == 1260
    polish = "Opis;j.m.;Ilość;Cena\nŁawa;m;2;30".encode("cp1250")
    assert read_one(polish, encoding="cp1250").baseline().lines[0].description == "Ława"


@pytest.mark.parametrize("options", [{"columns": "price=B"}, {"columns": "rate=B,amount=B"}, {"encoding": "klingon"}])
def test_a_wrong_option_is_refused(read, options):
    with pytest.raises(UserError) as refusal:
        read(HEADER + WORK, **options)
    assert refusal.value.options == tuple(options)


@pytest.mark.parametrize(
    ("rows", "count", "reason"),
    [
        ("1,Trench,m,120,,\n2,Pit,nr,2,,\n,Total,,,,", 2, "unpriced form"),
        ("1,Trench,m,120,0,0\n2,Pit,nr,2,0,0\n,Total,,,,0", 2, "unpriced form"),
        ("1,Trench,m,120,,\n" * 9 + "2,Provisional sum,LS,1,5000,5000", 10, "only 1 of its 10 items"),
        ("1,Trench,m,1,10,10\n2,Screed,m2,1,16,16\n3,Rock,m3,1,90,90", 3, "rate book"),
        ("1,Trench,m,,10,\n2,Screed,m2,,16,", 2, "rate book"),
    ],
)
def test_forms_and_rate_books_give_no_baseline_but_can_be_read(read_one, rows, count, reason):
    form = read_one(HEADER + rows)
    assert (form.line_count, form.total, form.baseline()) == (count, None, None)
    assert reason in form.why_unpriced
    assert "Trench" in form.item_documents()[0].body


@pytest.mark.parametrize(("sign", "currency"), [("€", "EUR"), ("NOK ", "NOK"), ("$", None), ("kr ", None), ("", None)])
def test_a_currency_is_never_guessed(read_one, sign, currency):
    assert read_one(f"{HEADER}1,Trench,m,120,{sign}10.00,{sign}1200.00").currency == currency


@pytest.mark.parametrize(
    "text",
    [
        "The quantity, rate, and amount of each item, its description, and its unit, are agreed.\nSee 1, 2, and 3.",
        "Room,Length,Width,Area\nHall,4,5,20\nOffice,3,6,18\nStore,2,3,6",
        "Description,Unit,Length,Width,Area\nSlab,m2,4,5,20\nRamp,m2,3,6,18",
        "No,Description,Revision,Date\n1,Site plan,3,2026-01-05\n2,Sections,2,2026-02-01",
        "Description,Value\nSnow load,2.5\nWind speed,26",
        "Description,Value,Unit\nSnow load,2.5,kN/m2\nSpan,26,m",
        "Ref,Description,Likelihood,Impact,Score\n1,Flooding,2,4,8\n2,Late permit,3,3,9\n3,Strike,2,5,10",
        "Bidder,Total price\nAcme,2000\nBolt,2100",
        "",
    ],
)
def test_prose_and_other_tables_are_no_schedules(read, text):
    assert read(text) == []


def test_a_long_table_is_split_by_contract_and_bidder(read):
    first, second, other = read(
        "Contract,Bidder,Description,Unit,Quantity,Rate\n"
        "C1,Acme,Trench,m,100,10\nC1,Acme,Pit,nr,2,30\nC1,Bolt,Pit,nr,2,35\nC1,Bolt,Trench,m,100,12\nC2,Acme,Kerb,m,5,8"
    )
    assert [(s.label, s.total) for s in (first, second, other)] == [
        ("C1, Acme", 1060),
        ("C1, Bolt", 1270),
        ("C2, Acme", 40),
    ]
    assert [[(r.label, r.rate) for r in line.reference_rates] for line in with_rivals(first).lines] == [
        [("Bolt", 12)],
        [("Bolt", 35)],
    ]
    assert with_rivals(other).lines[0].reference_rates == ()


def test_the_suppliers_of_one_job_are_not_bidders(read_one):
    assert read_one("Supplier,Description,Unit,Quantity,Rate\nAcme,Trench,m,100,10\nBolt,Pit,nr,2,30").total == 1060


def test_bidders_side_by_side_are_price_sets(read):
    price_sets = read(
        ",,,Acme,,Bolt,,,\nDescription,Unit,Qty,Rate,Amount,Rate,Amount,Rate,Amount\n"
        "Trench,m,100,10,1000,12,1200,,\nPit,nr,2,30,60,35,70,,\nTotal,,,,1060,,1270,,"
    )
    assert [(s.label, s.total, s.stated_total) for s in price_sets] == [("Acme", 1060, 1060), ("Bolt", 1270, 1270)]


def test_bids_below_one_another_are_price_sets(read):
    price_sets = read(f"Acme\n{HEADER}{WORK}\nBolt\n{HEADER}{WORK.replace('10.00,1200', '11.00,1320')}")
    assert [(s.label, s.total) for s in price_sets] == [("Acme", 2000), ("Bolt", 2120)]


@pytest.mark.parametrize(
    ("title", "currency"), [("All prices in NOK excl. VAT", "NOK"), ("See the CAD drawings", None)]
)
def test_a_title_may_state_the_currency(read_one, title, currency):
    assert read_one(f"{title}\n{HEADER}{WORK}").currency == currency


def test_rates_under_the_bidders_names_are_known_by_their_totals(read):
    price_sets = read("Description,Unit,Qty,Acme,Bolt\nTrench,m,120,10,11\nPit,nr,2,30,31\nTotal,,,1260,1382")
    assert [(s.label, s.total, s.stated_total) for s in price_sets] == [("Acme", 1260, 1260), ("Bolt", 1382, 1382)]


def test_tendered_and_executed_quantities_are_price_sets(read):
    header = "Description,Unit,Qty,Rate,Amount,Qty to date,Amount to date\n"
    assert [s.total for s in read(header + "Trench,m,120,10,1200,60,600\nPit,nr,4,30,120,2,60")] == [1320, 660]


def test_a_row_that_only_arithmetic_makes_a_sum_is_named(read_one):
    [note] = read_one(HEADER + ",Drains,,,,2000\n" + WORK).baseline().origin.notes
    assert note.startswith("Taken for totals") and "row 2" in note


def test_an_item_without_a_price_is_named(read_one):
    assert read_one(HEADER + WORK + "3,Pit,nr,2,,").baseline().origin.notes == (
        "Left out for lack of a price or a quantity: row 4.",
    )


@pytest.mark.parametrize("fuller_first", [True, False])
def test_each_table_on_a_sheet_is_read_by_its_own_header(read_one, fuller_first):
    tables = [HEADER + WORK, "Description,Rate,Unit,Quantity,Amount\nFloor,80,m2,50,4000\n"]
    lines = read_one("\n".join(tables if fuller_first else tables[::-1])).baseline().lines
    assert {(line.description, line.quantity, line.rate) for line in lines} == {
        ("Trench", 120, 10),
        ("Screed", 50, 16),
        ("Floor", 50, 80),
    }


def test_a_price_per_hundred_becomes_the_rate_of_one(read_one):
    bill = "Text;Menge;Einheit;Preis;PE;Gesamt\nKabel;1000;m;85,00;100;850,00\nDose;100;St;14,00;1;1400,00"
    assert [line.rate for line in read_one(bill).baseline().lines] == [Decimal("0.85"), 14]


@pytest.mark.parametrize("heading", ["Options (not included in total)", "Optional extras"])
def test_options_below_the_total_stay_out(read_one, heading):
    assert read_one(f"{HEADER}{WORK},Total,,,,2000\n,{heading},,,,\n3,Canopy,nr,2,450,900").total == 2000


def test_lump_sums_that_miss_their_total_show_the_difference(read):
    [bill] = read("Description,Amount\nDemolition,12000\nConcrete,30500\nTotal,45000")
    assert "42,500.00, but it states 45,000.00" in bill.discrepancy


def test_a_currency_alone_heads_the_amounts(read_one):
    found = read_one("Ref,Description,Qty,Unit,Rate,£\nA,Site management,,Item,,4000\nB,Scaffolding,,Item,,Included\n")
    assert (found.total, found.currency) == (4000, "GBP")


def test_long_remarks_are_not_the_description(read_one):
    rows = [
        f"{n},{work},As the engineer directs on site and on drawing S-{n},m3,{n}0,25"
        for n, work in enumerate(["Excavation in trenches", "Concrete in footings", "Backfill to trenches"], 2)
    ]
    found = read_one("\n".join(["Item,Work,Remarks,Unit,Qty,Rate", *rows]))
    assert found.baseline().lines[0].description == "Excavation in trenches"


def test_the_sums_below_a_measured_estimate_are_no_bidders(read_one):
    rows = ["No,Description,Quantity,Unit,Rate,Amount"]
    for number, work, rate in (1, "Excavation", 250), (2, "Concrete", 5200), (3, "Brickwork", 6400):
        rows += [
            f"{number},{work} in foundations,,,,",
            ",Long walls,10,,,",
            ",Short walls,5,,,",
            f",,15,cum,{rate},{15 * rate}",
        ]
    rows += [",Total,,,,177750", ",Add 2% contingencies,,,,3555", ",Grand Total,,,,181305", ",Say Rs.,,,,181400"]
    assert read_one("\n".join(rows)).total == 181305


def test_a_total_without_a_label_shows_that_a_blank_amount_does_not_count(read_one):
    rows = [",,,,,10300", "1,Design,m2,4,50,", "2,Fencing,m,60,30,1800", "3,Clearing,m2,1700,5,8500"]
    found = read_one("\n".join(["Item,Description,Unit,Qty,Rate,Amount", *rows]))
    assert (found.total, found.proof) == (10300, "total")


def test_a_mapping_cannot_name_a_column_that_the_table_lacks(read):
    assert read("Item,Description,Unit,Qty,Rate,Amount\n1,Fencing,m,60,30,1800\n", columns="amount=Z") == []
