"""A small pack with a drawing and a specification, written here so that tests know where everything is printed."""

from support.server import call

SHEET, SPEC = "sheet-pdf.md", "spec-pdf.md"
CLAUSE = "Pipe is paid by the metre laid, measured between manholes."
BILL = "Description,Unit,Quantity,Rate,Amount\nSewer pipe,m,400,100,40000\nManhole,each,4,3000,12000\n"
RED_SQUARE = "1 0 0 rg 900 600 100 100 re f 0 g"
"""On a sheet of 1200 by 800 points: from 0.75 to 0.83 across, and from 0.125 to 0.25 down."""


def lettering(*lines, x=50, y=780):
    return " ".join(f"BT /F 11 Tf {x} {y - 15 * row} Td ({line}) Tj ET" for row, line in enumerate(lines))


def pdf_of(*contents, size=(595, 842), more=""):
    """Each page is a content stream. `more` goes into each page's dictionary."""
    objects = ["<</Type/Catalog/Pages 2 0 R>>", "", "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"]
    for content in contents:
        objects.append(f"<</Length {len(content)}>>stream\n{content}\nendstream")
        frame = f"/MediaBox[0 0 {size[0]} {size[1]}]{more}/Resources<</Font<</F 3 0 R>>>>"
        objects.append(f"<</Type/Page/Parent 2 0 R{frame}/Contents {len(objects)} 0 R>>")
    kids = " ".join(f"{5 + 2 * number} 0 R" for number in range(len(contents)))
    objects[1] = f"<</Type/Pages/Count {len(contents)}/Kids[{kids}]>>"
    file, offsets = "%PDF-1.4\n", ""
    for number, body in enumerate(objects, 1):
        offsets += f"{len(file):010} 00000 n \n"
        file += f"{number} 0 obj\n{body}\nendobj\n"
    count = len(objects) + 1
    table = f"xref\n0 {count}\n0000000000 65535 f \n{offsets}"
    return f"{file}{table}trailer<</Size {count}/Root 1 0 R>>\nstartxref\n{len(file)}\n%%EOF".encode("latin-1")


def sheet(drawn=RED_SQUARE):
    return pdf_of(f"{drawn} {lettering('PLAN OF THE SEWER IN MILL LANE', y=400)}", size=(1200, 800))


def write_pack(folder):
    folder.mkdir(parents=True)
    (folder / "sheet.pdf").write_bytes(sheet())
    (folder / "spec.pdf").write_bytes(pdf_of(lettering("Sewers are of vitrified clay."), lettering(CLAUSE, y=421)))
    (folder / "notes.md").write_text("The lane is closed on market days.\n")
    (folder / "bill.csv").write_text(BILL)
    return folder


def view(path=SHEET, page=1, **more):
    return call("view_page", bundle_id="job", path=path, page=page, **more)


def share_of(image, colour):
    """Of the picture's pixels, those near this colour."""
    counts = image.convert("RGB").getcolors(2**24)
    near = (count for count, each in counts if all(abs(a - b) < 30 for a, b in zip(each, colour, strict=True)))
    return sum(near) / (image.width * image.height)
