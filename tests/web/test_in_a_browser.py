import pytest

FOCUS = "document.activeElement.id"
TOP = "id => Math.round(document.getElementById(id).getBoundingClientRect().top)"


def tab_to(tab, text, within):
    wanted = "([text, id]) => document.activeElement.innerText === text && !!document.activeElement.closest(id)"
    for _ in range(60):
        tab.keyboard.press("Tab")
        if tab.evaluate(wanted, [text, within]):
            return
    pytest.fail(f"the keyboard does not reach {text}")


def send(tab):
    with tab.expect_navigation():
        tab.keyboard.press("Enter")


@pytest.mark.parametrize("has_script", [True, False])
def test_a_meeting_by_keyboard_keeps_its_place(finished, visitor, browser, has_script):
    tab = browser(visitor.at("/runs/r"), height=420, java_script_enabled=has_script)
    complaints = []
    tab.on("console", lambda message: message.type == "error" and complaints.append(message.text))
    tab.on("pageerror", complaints.append)

    tab_to(tab, "Accept", "[id='P2.1']")
    before = tab.evaluate(TOP, "P2.1")
    assert tab.evaluate("scrollY") > 0
    send(tab)
    assert (tab.inner_text("#accepted"), tab.evaluate(FOCUS)) == ("EUR\xa04,112.64", "P2.1")
    assert tab.evaluate(TOP, "P2.1") == before if has_script else 0 < tab.evaluate(TOP, "P2.1") < 350

    tab.keyboard.press("Tab")
    send(tab)
    tab.fill("textarea", "Both layers are wanted")
    tab.press("[name=who]", "Enter")
    tab_to(tab, "Reject", "#decide")
    send(tab)
    assert (tab.inner_text("#accepted"), tab.evaluate(FOCUS)) == ("EUR\xa00.00", "decide")
    assert len(finished.path("decisions.jsonl").read_text().splitlines()) == 2

    tab_to(tab, "Edit the whole proposal", "#decide")
    send(tab)
    tab.fill("[name='remove.0.quantity']", "9999")
    send(tab)
    assert "cannot go" in tab.inner_text(".fault") and tab.evaluate(FOCUS) == "verdict"
    assert len(finished.path("decisions.jsonl").read_text().splitlines()) == 2
    assert [each for each in complaints if "422" not in each] == []


def test_a_form_keeps_what_was_typed_over_a_look_at_the_bill(finished, visitor, browser):
    tab = browser(visitor.at("/runs/r/add"))
    tab.fill("[name=title]", "Fewer columns")
    for _ in ("as it came", "as it was sent back"):
        with tab.expect_navigation():
            tab.click(".tabs >> text=Bill")
        tab.go_back()
        assert tab.input_value("[name=title]") == "Fewer columns"
        tab.focus("[name=title]")
        send(tab)


def test_no_page_is_wider_than_a_phone(finished, visitor, browser):
    typed = {"title": "Unbroken" * 12, "kind": "scope_cut", "rationale": "Not wanted.", "remove.0.line_id": "L5"}
    visitor.open("/runs/r/add").press("Add it", typed=typed | {"who": "Name" * 20})
    tab = browser(visitor.address, width=360)
    pages = ["", "/proposals/A1", "/proposals/P1.1r1/edit", "/questions", "/bill", "/evidence/P2.1/1", "/activity"]
    for path in ["/", *(f"/runs/r{page}" for page in pages)]:
        tab.goto(visitor.at(path))
        tab.evaluate("document.querySelector('details')?.setAttribute('open', '')")
        assert tab.evaluate("document.documentElement.scrollWidth") == 360, path


def test_progress_moves_on_without_a_reload(finished, visitor, browser):
    whole = (records := finished.path("records.jsonl")).read_bytes()
    records.write_bytes(b"".join(whole.splitlines(keepends=True)[:5]))
    tab, complaints = browser("about:blank"), []
    tab.on("console", lambda message: complaints.append(message.text))
    tab.clock.install()
    tab.goto(visitor.at("/runs/r/activity"))
    assert "Running" in tab.inner_text("h1")
    records.write_bytes(whole)
    tab.clock.fast_forward(3000)
    tab.wait_for_selector("h1 .tag.good")
    assert tab.inner_text("#identified") == "EUR\xa030,819.84" and complaints == []


def test_another_sites_form_is_refused_even_with_the_token(finished, visitor, browser):
    address, data = visitor.open("/runs/r").filled("Accept", "[id='P2.1']")
    fields = "".join(f'<input name="{name}" value="{value}">' for name, value in data.items())
    (other := finished.folder / "other.html").write_text(f'<form method="post" action="{address}">{fields}<button>Go')
    tab = browser(other.as_uri())
    with tab.expect_navigation() as sent:
        tab.click("button")
    assert sent.value.status == 403 and not finished.path("decisions.jsonl").exists()
