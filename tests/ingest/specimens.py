"""Small but well-formed files of each format, made without the programs that normally write them."""

import io
import zipfile
from email.message import EmailMessage

import xlsxwriter

_OFFICE = "http://schemas.openxmlformats.org"
_RELATION = f"{_OFFICE}/officeDocument/2006/relationships"
_WORD = f'xmlns:w="{_OFFICE}/wordprocessingml/2006/main"'
_SLIDES = f'xmlns:p="{_OFFICE}/presentationml/2006/main" xmlns:a="{_OFFICE}/drawingml/2006/main" xmlns:r="{_RELATION}"'


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def schedule(*rows, total=None):
    """A CSV of (description, quantity, rate) rows."""
    lines = [f"{name},m2,{quantity},{rate:.2f},{quantity * rate:.2f}" for name, quantity, rate in rows]
    return "\n".join(["Description,Unit,Quantity,Rate,Amount", *lines, *([f"Total,,,,{total}"] if total else [])])


def xlsx(sheets):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as workbook:
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            for number, row in enumerate(rows, 2):
                sheet.write_row(number, 1, row)
    return buffer.getvalue()


def mail(subject, body, attachments=None):
    message = EmailMessage()
    message["Subject"], message["From"] = subject, "owner@example.org"
    message.set_content(body)
    message.add_alternative(f"<p>{body}</p>", subtype="html")
    for name, content in (attachments or {}).items():
        if isinstance(content, EmailMessage):
            message.add_attachment(content)
        else:
            message.add_attachment(content, maintype="application", subtype="octet-stream", filename=name)
    return message


def _relations(*targets):
    entries = (
        f'<Relationship Id="r{n}" Type="{_RELATION}/{kind}" Target="{to}"/>' for n, (kind, to) in enumerate(targets)
    )
    return f'<Relationships xmlns="{_OFFICE}/package/2006/relationships">{"".join(entries)}</Relationships>'


def clause(text, level):
    """A paragraph that Word numbers by itself, from 7."""
    numbering = f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="1"/></w:numPr>'
    return f"<w:p><w:pPr>{numbering}</w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>"


def word_table(*rows):
    cells = ("".join(f"<w:tc><w:p><w:r><w:t>{cell}</w:t></w:r></w:p></w:tc>" for cell in row) for row in rows)
    return f"<w:tbl>{''.join(f'<w:tr>{row}</w:tr>' for row in cells)}</w:tbl>"


def docx(*blocks, comment=""):
    levels = "".join(
        f'<w:lvl w:ilvl="{level}"><w:start w:val="{start}"/><w:numFmt w:val="decimal"/>'
        f'<w:lvlText w:val="{text}"/></w:lvl>'
        for level, (start, text) in enumerate([(7, "%1"), (1, "%1.%2")])
    )
    return zipped(
        {
            "[Content_Types].xml": f'<Types xmlns="{_OFFICE}/package/2006/content-types"/>',
            "_rels/.rels": _relations(("officeDocument", "word/document.xml")),
            "word/_rels/document.xml.rels": _relations(("numbering", "numbering.xml")),
            "word/document.xml": f"<w:document {_WORD}><w:body>{''.join(blocks)}</w:body></w:document>",
            "word/numbering.xml": f'<w:numbering {_WORD}><w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum>'
            '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num></w:numbering>',
            "word/comments.xml": f"<w:comments {_WORD}><w:comment><w:t>{comment}</w:t></w:comment></w:comments>",
        }
    )


def pptx(*texts):
    """The slides' files are numbered backwards, as after slides have been moved."""
    names = [f"slides/slide{len(texts) - number}.xml" for number in range(len(texts))]
    order = "".join(f'<p:sldId id="{256 + number}" r:id="r{number}"/>' for number in range(len(texts)))
    return zipped(
        {
            "ppt/presentation.xml": f"<p:presentation {_SLIDES}><p:sldIdLst>{order}</p:sldIdLst></p:presentation>",
            "ppt/_rels/presentation.xml.rels": _relations(*(("slide", name) for name in names)),
        }
        | {
            f"ppt/{name}": f"<p:sld {_SLIDES}><p:sp><a:p><a:r><a:t>{text}</a:t></a:r></a:p></p:sp></p:sld>"
            for name, text in zip(names, texts, strict=True)
        }
    )


def pdf(*pages, encrypted=False):
    """A page is a list of lines, with tabs between columns, or the (width, height, grey pixels) of a scan."""
    objects = [b"<</Type/Catalog/Pages 2 0 R>>", b"", b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"]
    kids = []
    for page in pages:
        content = _scan(*page) if isinstance(page, tuple) else _typeset(page)
        objects.append(b"<</Length %d>>stream\n%s\nendstream" % (len(content), content))
        frame = b"/Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources<</Font<</F 3 0 R>>>>"
        objects.append(b"<<%s/Contents %d 0 R>>" % (frame, len(objects)))
        kids.append(b"%d 0 R" % len(objects))
    objects[1] = b"<</Type/Pages/Count %d/Kids[%s]>>" % (len(kids), b" ".join(kids))
    file, offsets = bytearray(b"%PDF-1.4\n"), []
    for number, body in enumerate(objects, 1):
        offsets.append(b"%010d 00000 n \n" % len(file))
        file += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    lock = b"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<%s>/U<%s>>>" % (b"ab" * 32, b"cd" * 32)
    size = len(objects) + 1
    trailer = b"trailer<</Size %d/Root 1 0 R%s>>\nstartxref\n%d\n%%%%EOF" % (size, lock * encrypted, len(file))
    return bytes(file) + b"xref\n0 %d\n0000000000 65535 f \n" % size + b"".join(offsets) + trailer


def _typeset(lines):
    return "\n".join(
        f"BT /F 11 Tf {50 + 130 * column} {790 - 15 * row} Td ({cell}) Tj ET"
        for row, line in enumerate(lines)
        for column, cell in enumerate(line.split("\t"))
    ).encode("latin-1")


def _scan(width, height, pixels):
    return b"595 0 0 842 0 0 cm BI /W %d /H %d /BPC 8 /CS /G ID %s EI" % (width, height, pixels)
