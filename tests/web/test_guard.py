import json
import shutil
from urllib.parse import quote

from support.models import ID

MARKUP = '<script>alert(1)</script><img src=x onerror="alert(1)">'


def test_a_request_without_the_token_from_elsewhere_or_under_another_name_gets_403(finished, visitor):
    address, data = visitor.open("/runs/r").filled("Accept", "[id='P2.1']")
    port = visitor.origin.rpartition(":")[2]
    strangers = [
        {"Host": f"localhost:{port}"},
        {"Host": f"example.test:{port}"},
        {"Origin": "http://example.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ]
    paths = ("/", "/static/view.css", "/runs/r/reports/page", "/nothing")
    for method, url in [("POST", address), *(("GET", visitor.at(path)) for path in paths)]:
        attempts = [(url, headers) for headers in strangers]
        attempts += ((url.replace(visitor.token, wrong), {}) for wrong in ("", visitor.token[:-1], "%C3%A9"))
        statuses = {visitor.client.request(method, each, headers=own, data=data).status_code for each, own in attempts}
        assert statuses == {403}
    assert not finished.path("decisions.jsonl").exists()

    own = visitor.client.post(address, data=data, headers={"Origin": visitor.origin, "Sec-Fetch-Site": "same-origin"})
    assert own.status_code == 200 and finished.path("decisions.jsonl").exists()
    assert not visitor.client.cookies and own.headers["Referrer-Policy"] == "same-origin"
    assert "default-src 'none'; script-src 'self';" in own.headers["Content-Security-Policy"]


def test_a_large_request_is_refused(finished, visitor):
    address, data = visitor.open("/runs/r").filled("Accept", "[id='P2.1']")
    announced = visitor.client.post(address, data=data | {"why": "x" * 1_100_000})
    assert announced.status_code == 413
    assert visitor.client.post(address, data=data | {"why": "x" * 11_000}).status_code == 422
    assert not finished.path("decisions.jsonl").exists()


def test_no_name_and_no_link_leads_out_of_the_outbox_or_a_bundle(finished, visitor):
    outbox, private = finished.folder / "outbox", finished.folder / "private"
    shutil.copytree(outbox, private)
    (secret := private / "secret.md").write_text("The private words.")
    (private / "conversation.jsonl").write_text(json.dumps({"turn": 1, "role": "user", "content": "private words"}))
    for folder in ("chat", ".pictures"):
        (outbox / folder).mkdir(exist_ok=True)
    finished.path("report.html").unlink()
    links = {
        outbox / "linked-records.jsonl": private / "r-records.jsonl",
        outbox / "linked-portfolio.json": secret,
        outbox / ".pictures" / "abc": secret,
        outbox / "chat" / "linked": private,
        finished.path("report.html"): secret,
        finished.folder / ID / "linked.md": secret,
    }
    for link, target in links.items():
        link.symlink_to(target)

    names = [quote(each, safe="") for each in ("../private/secret.md", str(secret), "linked.md", "a\0b", "x" * 5000)]
    paths = ["/runs/linked", "/runs/..%2Fprivate%2Fr", "/portfolios/linked", "/pictures/abc", "/chats/linked"]
    paths += ["/chats/%2E%2E", "/static/base.html", "/runs/r/reports/records"]
    for route in ("runs/", "pictures/", "portfolios/", "chats/", "runs/r/document?path=", "runs/r/original/file?file="):
        paths += (f"/{route}{name}" for name in names)
    assert {path: status for path in paths if (status := visitor.open(path).status) != 404} == {}
    assert "linked" not in visitor.open("/").text()
    assert b"private words" not in visitor.open("/runs/r/reports/page").response.content


def test_text_stays_text(finished, visitor):
    (finished.folder / ID / "note.md").write_text(
        f"# Note\n\n{MARKUP} [a](javascript:alert(1)) ![b](//example.test/b)\n"
    )
    typed = {"title": MARKUP, "kind": "scope_cut", "rationale": MARKUP, "remove.0.line_id": "L12", "who": MARKUP}
    sheet = visitor.open("/runs/r/add").press("Add it", typed=typed)
    shown = [sheet, sheet.follow("Edit the whole"), visitor.open("/runs/r"), visitor.open(f"/?q={quote(MARKUP)}")]
    for page in [*shown, visitor.open("/runs/r/document?path=note.md")]:
        assert "&lt;script&gt;alert(1)" in page.response.text
        assert not page.soup.select("body script, img, [href^=javascript]")

    report = visitor.open("/runs/r/reports").follow("The report").response
    assert report.headers["Content-Type"] == "application/octet-stream"
    assert report.headers["Content-Disposition"].startswith("attachment")
    assert "sandbox" in report.headers["Content-Security-Policy"]
