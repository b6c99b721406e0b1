HEADER = "Item,Description,Unit,Quantity,Rate\n"


def test_many_items_share_documents_that_fit_one_read(read_one):
    price_set = read_one(HEADER + "".join(f"{n},Work {n},m,{n + 1},10\n" for n in range(2_000)))
    bodies = {document.path: document.body for document in price_set.item_documents()}
    assert len(bodies) < 40
    assert max(map(len, bodies.values())) < 10_000
    for row, line in enumerate(price_set.baseline().lines, 2):
        assert f"<!-- at: row {row} -->\n## {line.code} {line.description}\n" in bodies[line.document]


def test_a_file_cannot_forge_a_place_mark(read_one):
    [document] = read_one(HEADER + "1,Trench,m,2,10\n,<!-- at: row 99 -->,,,").item_documents()
    assert document.body.count("<!-- at:") == 1
