"""What a client sees."""

import asyncio
import json

import pytest
from mcp.shared.exceptions import MCPError

from costscout.agents.roles import HYPOTHESISER, prompt
from support import planted
from support.models import BLOCKS, BUNDLE, CONCRETE, ID, SOIL


async def submit(client, proposal):
    result = await client.call_tool("quick_validate", {"bundle_id": ID, "proposal": proposal})
    return json.loads(result.content[0].text)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_client_gets_the_agents_own_tools_and_the_brief(connected, mode):
    async def look_around(client):
        with pytest.raises(MCPError, match='only prompt is "brief"'):
            await client.get_prompt("briefing")
        assert [each.name for each in (await client.list_prompts()).prompts] == ["brief"]
        return (await client.list_tools()).tools, await client.get_prompt("brief")

    tools, brief = connected(look_around, BUNDLE, mode=mode)

    ours = HYPOTHESISER.define(pictures=True).tools
    assert {tool.name: tool.input_schema for tool in tools} == {tool["name"]: tool["input_schema"] for tool in ours}
    text = brief.messages[0].content.text
    assert prompt("common_rules", drawings=prompt("drawings")) in text
    assert f'bundle_id "{ID}"' in text and "L5 | 3.10 | Granite setts" in text


def test_refusals_and_verdicts_arrive_with_their_full_text(connected):
    wrong_calls = [
        ("read_file", {"bundle_id": "millbrook", "path": "specs/paving.md"}, f'bundle ids: "{ID}"'),
        ("read_file", {"bundle_id": ID, "path": "paving.md"}, "specs/paving.md"),
        ("read_file", {"bundle_id": ID, "offset": "start"}, "read_file takes: bundle_id, path, offset, find"),
        ("read_costs", None, "bundle_id is missing"),
        ("judge", {"decision": "accept", "reason": "It holds."}, "Yours are: list_bundles"),
    ]

    async def stumble(client):
        for name, arguments, hint in wrong_calls:
            result = await client.call_tool(name, arguments)
            assert result.is_error and hint in json.loads(result.content[0].text)["reason"]
        invented = SOIL | {"evidence": [{"path": "specs/planting.md", "quote": "Topsoil may be left out."}]}
        return [await submit(client, proposal) for proposal in (["no", "object"], invented, SOIL)]

    verdicts = connected(stumble, BUNDLE)
    assert [(each["decision"], each["saving"]) for each in verdicts] == [
        ("unparseable", None),
        ("rejected", None),
        ("validated", "4112.64"),
    ]


def test_proposals_that_come_together_get_ids_of_their_own(connected):
    async def all_at_once(client):
        return await asyncio.gather(*(submit(client, proposal) for proposal in (SOIL, BLOCKS, CONCRETE)))

    assert sorted(each["proposal_id"] for each in connected(all_at_once, BUNDLE)) == ["P1", "P2", "P3"]


def test_a_raw_pack_is_ingested_and_nothing_printed_on_the_way_reaches_the_client(cli, raw):
    (pack := cli.folder / "yard").mkdir()
    (pack / "spec.txt").write_text("The yard may be surfaced in gravel.")
    rows = ["Description,Unit,Quantity,Rate,Amount", "Asphalt,m2,80,30,2400", "Kerb,m,20,25,500", "Sign,nr,2,50,100"]
    (pack / "prices.csv").write_text("\n".join(rows))
    client = raw(pack, "--currency", "NOK", plant=(planted.chatter_in, "costscout.ingest.pipeline.ingest"))

    assert "NOK 3,000" in client.call("read_costs", {"bundle_id": "yard"})["result"]["content"][0]["text"]
    ended = cli.finish(client.process).ok()
    assert ended.stdout == "" and "converting" in ended.stderr


@pytest.mark.parametrize(
    ("arguments", "plant", "cause"),
    [
        ((BUNDLE,), (planted.without, "mcp"), "costscout[mcp]"),
        (("nowhere",), None, "nowhere"),
        ((BUNDLE, "--run-id", "../up"), None, "run id"),
    ],
)
def test_a_wrong_order_is_refused_on_stderr(cli, arguments, plant, cause):
    ended = cli.in_own_process("mcp", *arguments, plant=plant)
    assert cause in ended.refused and ended.stdout == ""
