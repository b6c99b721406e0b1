from runs.test_price_history import swap, write_works
from support.histories import write_history


def test_a_client_prices_from_the_history_and_its_run_is_checked_without_it(cli, connected):
    write_works(cli.folder / "works")
    store = write_history(cli.folder / "rates.db")

    async def job(client):
        priced = await client.call_tool("price_item", {"bundle_id": "works", "line_id": "L1"})
        validated = await client.call_tool("quick_validate", {"bundle_id": "works", "proposal": swap()})
        return priced.content[0].text, validated.content[0].text

    priced, validated = connected(job, "works", "--rates", store, "--run-id", "r")
    assert "L1 is above that interval." in priced and '"decision":"validated"' in validated
    store.unlink()
    cli("replay", "r", "--check").ok()
