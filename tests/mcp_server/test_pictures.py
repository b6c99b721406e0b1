import base64
import io
import json

from PIL import Image

from support.drawings import share_of, view, write_pack


def test_a_client_is_shown_a_region_unless_pictures_are_off(cli, connected):
    async def look(client):
        names = [tool.name for tool in (await client.list_tools()).tools]
        return names, await client.call_tool("view_page", view(region=[0.75, 0.125, 0.8333, 0.25])["input"])

    pack = write_pack(cli.folder / "job")
    names, result = connected(look, pack, "--run-id", "r")
    label, picture = result.content
    assert "view_page" in names and "sheet.pdf, page 1 of 1: region [0.75" in label.text
    assert picture.mime_type == "image/png"
    assert share_of(Image.open(io.BytesIO(base64.b64decode(picture.data))), (255, 0, 0)) > 0.98
    assert picture.data[:40] not in cli.path("records.jsonl").read_text()
    cli("replay", "r", "--check").ok()

    names, result = connected(look, pack, "--no-pictures")
    assert "view_page" not in names and result.is_error and len(result.content) == 1

    async def guess(client):
        return json.loads((await client.call_tool("look", {})).content[0].text)["reason"]

    assert connected(guess, pack, "--no-pictures").endswith(f"Yours are: {', '.join(names)}.")
