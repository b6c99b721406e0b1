"""The tools and the brief, on a real contract and on bundles far larger than a prompt."""

import json
import re
from decimal import Decimal

import pytest

from costscout.agents.brief import write_brief
from support.models import by_role, judge
from support.server import call, use
from support.tools import caller

BYTES_PER_TOKEN = 2.4
"""Fewer than tables of figures take, which are the densest text that we send."""

CONCRETE = "specifications/702-structural-concrete.md"
CLASS_C = {
    "title": "Class C in place of Class A substructure concrete",
    "kind": "specification",
    "rationale": "702.02 allows the substitution, and this bid prices Class C substructure at half the rate.",
    "remove": [{"line_id": "L69", "quantity": 47.4}],
    "add": [
        {
            "description": "CONCRETE, C, SUBSTRUCTURE",
            "unit": "C.Y.",
            "quantity": 47.4,
            "rate": 1050,
            "basis": "line",
            "source": "L72",
        }
    ],
    "evidence": [{"path": CONCRETE, "quote": "When Class A is specified, Class C may be used as a substitution."}],
}
"""It validates and saves nothing: Class C is the richer mix, and the rates differ by their members' formwork."""
FORMWORK = "702.28 puts forms and falsework in each rate. The piers need theirs whatever the mix, so nothing is saved."


def test_on_a_real_bridge_a_swap_that_only_borrows_a_rate_is_rejected_and_counts_for_nothing(cli, server, corpus):
    def on_bridge(name, **arguments):
        return call(name, bundle_id="indot-b42780", **arguments)

    server.model = by_role(
        navigator=[
            use(on_bridge("add_lead", focus="Class A costs twice Class C", line_ids=["L69", "L72"], paths=[CONCRETE]))
        ],
        hypothesiser=[
            use(on_bridge("read_costs", line_ids=["L69"]), on_bridge("search", query="class C concrete substitution")),
            use(on_bridge("quick_validate", proposal=CLASS_C)),
        ],
        checker=[use(on_bridge("read_file", path=CONCRETE, find="The cost of forms")), judge("reject", FORMWORK)],
    )
    ended = cli("run", corpus / "indot-b42780", "--run-id", "r").ok()

    costs, passages = server.requests[3].results
    assert "like it: L72" in costs and CLASS_C["evidence"][0]["quote"] in passages
    assert re.search(r"specifications/707-\S+: L84@\d+", server.requests[0].messages[0]["content"][0]["text"])
    assert "shall be included in the cost of the pay items" in server.requests[-1].results[0]
    assert "judge: reject" in ended.stdout
    result = cli.artefact("result")
    (swap,) = result["proposals"]
    assert swap["status"] == "rejected" and FORMWORK in swap["reason"]
    assert Decimal(result["totals"][0]["saving"]) == 0


def pages(ask, name, **arguments):
    offset = 0
    while offset is not None:
        result = ask(name, offset=offset, **arguments)
        assert result.ok, result.text
        yield result.text
        offset = int(more[1]) if (more := re.search(r"call again with offset=(\d+)", result.text)) else None


def test_on_a_real_contract_nothing_is_too_large_and_paging_loses_nothing(corpus, tmp_path):
    inputs, ask = caller([corpus / "indot-b42780"], tmp_path)
    bundle = inputs.projects["indot-b42780"].bundle
    read = {path: list(pages(ask, "read_file", path=path)) for path in bundle.paths()}
    listing, lines = list(pages(ask, "read_dir", path="specifications")), list(pages(ask, "read_costs"))
    detail = list(pages(ask, "read_costs", line_ids=list(bundle.baseline.by_id)))
    others = [ask("read_bundle").text, ask("search", query="concrete").text]

    assert len(write_brief(inputs).encode()) < 6000 * BYTES_PER_TOKEN
    everything = [*(page for each in read.values() for page in each), *listing, *lines, *detail, *others]
    assert max(len(text.encode()) for text in everything) < 5000 * BYTES_PER_TOKEN
    for path, parts in read.items():
        assert "".join(part.partition("\n\n")[2] for part in parts) == bundle.document(path).text
    assert re.findall(r"^specifications/\S*", "\n".join(listing), re.M) == list(bundle.paths())
    for texts in (lines, detail):
        assert sorted(re.findall(r"^L\d+", "\n".join(texts), re.M)) == sorted(bundle.baseline.by_id)


@pytest.mark.parametrize("window", [8000, 1_000_000])
@pytest.mark.parametrize("bundle_count", [1, 40])
def test_the_brief_and_results_have_a_cap_however_large_the_bundles(tmp_path, window, bundle_count):
    long = "Blåbærsyltetøy på 漢字 " * 40
    lines = [
        {
            "id": f"L{n}",
            "description": f"{long}{n % 9}",
            "section": f"{n}{long}",
            "unit": "m",
            "quantity": "7",
            "rate": "3",
            "amount": "21",
        }
        for n in range(60)
    ]
    paths = [tmp_path / f"project-{n}" for n in range(bundle_count)]
    for path in paths:
        for number in range(120 // bundle_count):
            (folder := path / f"part-{number}-{'x' * 60}").mkdir(parents=True)
            (folder / "text.md").write_text(f"# {long}\n\n{long * 12}", "utf-8")
        (path / "cost-baseline.json").write_text(json.dumps({"format": 1, "lines": lines}))
    inputs, ask = caller(paths, tmp_path, window)

    assert 'bundle_id "project-0"' in write_brief(inputs) and len(write_brief(inputs).encode()) <= inputs.sizes.brief
    document = inputs.projects["project-0"].bundle.paths()[0]
    results = [
        *pages(ask, "read_dir"),
        *pages(ask, "read_file", path=document),
        *pages(ask, "read_costs", line_ids=["L1", "L2"]),
    ]
    results += [ask("read_bundle").text, ask("search", query="blåbærsyltetøy").text, *pages(ask, "read_costs")]
    assert max(len(text.encode()) for text in results) <= inputs.sizes.last_page


def test_find_goes_to_the_words_and_names_their_other_places(tmp_path):
    (bundle := tmp_path / "b").mkdir()
    (bundle / "a.md").write_text(
        "Intro\nBasis of\npayment is by area.\nMore.\nBasis of payment again, and basis of payment.\n"
    )
    _, ask = caller([bundle], tmp_path)
    header, _, text = ask("read_file", path="a.md", find="basis of payment").text.partition("\n\n")
    assert text.startswith("Basis of\npayment is") and "also stand at offsets 41." in header
    assert not ask("read_file", path="a.md", find="retention").ok
