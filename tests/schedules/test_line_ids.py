from costscout.ingest.schedules.line_ids import keep_ids

HEADER = "Item,Description,Unit,Quantity,Rate\n"


def ids(baseline):
    return [line.id for line in baseline.lines]


def test_ids_survive_inserting_removing_repricing_and_renumbering(read_one):
    before = read_one(HEADER + "1,Trench,m,120,10\n2,Screed,m2,50,16\n3,Pit,nr,2,30").baseline()
    after = read_one(HEADER + "1,Fence,m,9,7\n2,Trench,m,130,11\n3,Pit,nr,2,30").baseline()
    assert ids(after) == ["L1", "L2", "L3"]
    assert ids(keep_ids(after, before)) == ["L4", "L1", "L3"]


def test_repeated_items_are_told_apart_by_their_quantities(read_one):
    before = read_one(HEADER + "A,Soil,m3,10,5\nA,Soil,m3,20,5").baseline()
    assert ids(keep_ids(read_one(HEADER + "A,Soil,m3,20,6").baseline(), before)) == ["L2"]


def test_an_id_is_never_given_to_other_work(read_one):
    before = read_one(HEADER + "1,Trench,m,120,10").baseline()
    after = read_one(HEADER + "1,Fence,m,120,7").baseline()
    assert ids(keep_ids(after, before, highest_used=8)) == ["L9"]
