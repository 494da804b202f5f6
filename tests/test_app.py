"""The review app in a real browser."""

import base64
import contextlib
import re
import shutil
import socket
import threading

import httpx
import openpyxl
import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

from benchmarks.service import running
from tests import served

TOKEN = "0123456789abcdef"
PATIENCE = 90_000  # Milliseconds.
DROP = """files => {
  const dataTransfer = new DataTransfer();
  for (const [name, content] of files) {
    dataTransfer.items.add(new File([Uint8Array.from(atob(content), c => c.charCodeAt(0))], name));
  }
  dispatchEvent(new DragEvent("drop", { dataTransfer }));
}"""


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium: apt install chromium")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser):
    """Opens the app. No page may have a fault, or ask anything of another address."""
    faults = []
    with contextlib.ExitStack() as stack:

        def open_page(client):
            address = str(client.base_url)
            page = stack.enter_context(browser.new_page(viewport={"width": 1280, "height": 720}))
            page.set_default_timeout(PATIENCE)
            page.on("pageerror", faults.append)
            page.on("request", lambda x: x.url.startswith(address) or faults.append(x.url))
            page.goto(address)
            return page

        yield open_page
    assert not faults


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    """With ByCaption as its model, and a token."""
    store = tmp_path_factory.mktemp("app") / "store"
    with served.app_on(store, token=TOKEN) as app, socket.create_server(("127.0.0.1", 0)) as port:
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
        (thread := threading.Thread(target=server.run, args=([port],))).start()
        address, headers = f"http://127.0.0.1:{port.getsockname()[1]}", {"x-reviewer": "Bo"}
        headers["authorization"] = f"Bearer {TOKEN}"
        with httpx.Client(base_url=address, headers=headers, trust_env=False) as client:
            yield client
        server.should_exit = True
        thread.join()


@pytest.fixture
def desk(service, visit, tmp_path):
    """The page, on a document whose rows do not add up. A sound one comes next."""
    for document in service.get("/api/documents?view=all").json():
        service.delete(f"/api/documents/{document['id']}")
    served.add(service, served.invoice(tmp_path / "sound.pdf"))
    served.add(service, served.invoice(tmp_path / "<img src=x>.pdf", "<b>B-2", total="3000"))
    page = visit(service)
    page.get_by_label("The service's token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(page.locator("#name")).to_have_text("<img src=x>.pdf")
    return page


def value(page, name):
    return page.get_by_role("main").get_by_label(name, exact=True)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def saved(page):
    expect(page.locator("#saved")).to_have_text("Saved")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_the_whole_loop_from_an_empty_folder(visit, tmp_path):
    paths = [served.invoice(tmp_path / f"{n}.pdf", f"00{n}-7", f"1{n}.50") for n in range(1, 5)]
    with running.service(cwd=tmp_path) as (_, client):
        page = visit(client)
        button(page, "Define the fields").click()
        page.get_by_label("Name", exact=True).fill("Total")
        page.get_by_label("Type").select_option("amount")
        button(page, "Add a field").click()
        page.keyboard.type("Ledger key")  # No caption says so, so only training can find it.
        button(page, "Save").click()
        expect(page.get_by_text("Drop documents here")).to_be_visible()

        files = [(x.name, x.read_bytes()) for x in paths] + [("cut.pdf", b"%PDF")]
        files.append(("again.pdf", files[0][1]))
        page.evaluate(DROP, [(name, base64.b64encode(x).decode()) for name, x in files])
        expect(page.get_by_role("alert")).to_contain_text("again.pdf is a copy of 1.pdf")
        running.settle(client)
        expect(page.locator("#queue")).to_contain_text("the file is damaged")
        expect(page.locator("#queue")).not_to_contain_text("Waiting")
        page.locator("#queue").get_by_text("1.pdf").click()
        expect(page.locator("#name")).to_have_text("1.pdf")
        queued = page.locator("#queue .unsure span, #queue .clear span").all_inner_texts()
        start = queued.index("1.pdf")
        for name in [*queued[start:], *queued[:start]]:
            expect(page.locator("#name")).to_have_text(name)
            expect(value(page, "Total")).to_have_value(f"1{name[0]}.50")
            value(page, "Ledger key").fill(f"00{name[0]}-7")
            press(page, "Control+Enter")
            expect(page.locator("#queue")).not_to_contain_text(name)

        new = served.add(client, served.invoice(tmp_path / "5.pdf", "005-7", "15.50"))
        assert "ledger_key" not in new["slots"][""]
        page.locator("#queue").get_by_text("5.pdf").click()
        expect(value(page, "Total")).to_have_value("15.50")
        value(page, "Total").fill("99")
        button(page, "Train").click()
        button(page, "Train a new model").click()
        scores = page.get_by_role("row").filter(has_text="Ledger key")
        expect(scores.get_by_role("cell")).to_have_text(["Ledger key", "0 of 1", "▲ 1 of 1"])
        expect(page.locator("#value-1")).to_have_value("")
        button(page, "Use model 1").click()
        button(page, "Close").click()
        expect(value(page, "Ledger key")).to_have_value("005-7")
        expect(value(page, "Total")).to_have_value("99")

        button(page, "Export").click()
        with page.expect_download() as download:
            page.get_by_text("Excel workbook").click()
        download.value.save_as(tmp_path / "values.xlsx")
    rows = sorted(row[:3] for row in openpyxl.load_workbook(tmp_path / "values.xlsx").active.values)
    assert rows[:4] == [(f"{n}.pdf", 10.5 + n, f"00{n}-7") for n in range(1, 5)]


def test_words_are_clicked_and_dragged_over_at_any_zoom_and_on_any_page(desk, service):
    def middle(number, word):
        """Brings the word onto the screen, and says where it is."""
        found = service.get(f"/api/documents/{desk.url.split('#')[1]}/pages/{number}").json()
        left, top, right, bottom = found["boxes"][found["words"].index(word)]
        sheet = desk.locator(".page").nth(number - 1)
        sheet.evaluate("x => x.scrollIntoView({ block: 'start', inline: 'start' })")
        box = sheet.bounding_box()
        x, y = (left + right) / 2000, (top + bottom) / 2000
        return box["x"] + x * box["width"], box["y"] + y * box["height"]

    expect(desk.get_by_alt_text("Page 1")).to_be_visible()
    value(desk, "Issued").click()
    desk.mouse.click(*middle(1, "14.03.2024"))
    expect(value(desk, "Issued")).to_have_value("2024-03-14")

    button(desk, "Zoom in").click()
    button(desk, "Next page").click()
    expect(desk.locator("#page-number")).to_have_text("Page 2 of 2")
    value(desk, "Payee").click()
    desk.mouse.move(*middle(2, "Larkfield"))
    desk.mouse.down()
    desk.mouse.move(*middle(2, "Tools"))
    desk.mouse.up()
    desk.keyboard.down("Shift")
    desk.mouse.click(*middle(2, "Mill"))
    desk.keyboard.up("Shift")
    saved(desk)
    expect(value(desk, "Payee")).to_have_value("Larkfield Tools Mill")

    button(desk, "History").click()
    expect(desk.get_by_role("dialog")).to_contain_text("Issued: “2024-03-14”")
    press(desk, "Escape")
    button(desk, "Delete the document").click()
    button(desk, "Delete for good").click()
    expect(desk.locator("#queue li")).to_have_text([re.compile("sound.pdf")])


def test_a_whole_review_from_the_keyboard(desk):
    items = desk.get_by_label(re.compile("^Item, row"))
    assert desk.evaluate("[...document.querySelectorAll('input, button, a')]"
        ".filter(x => x.checkVisibility() && !(x.ariaLabel || x.labels?.length || x.innerText))"
    ) == []  # fmt: skip
    expect(value(desk, "Number")).to_have_value("<b>B-2")
    expect(value(desk, "Total")).to_be_focused()
    press(desk, "Alt+o")
    expect(value(desk, "Total")).to_have_value("30.00")
    expect(desk.locator("#problems li")).to_have_count(0)

    press(desk, "Alt+r")
    desk.keyboard.type("Washers\nfive\n")
    expect(desk.locator("#row-notes")).to_contain_text('"five" is no valid amount')
    press(desk, "Control+Enter")
    expect(desk.locator("#notices")).to_contain_text("A value is not saved")
    desk.keyboard.type("5\n")
    expect(desk.locator("#problems")).to_contain_text("35.00 against 30.00")
    press(desk, "Alt+Shift+ArrowUp")
    expect(items.nth(1)).to_have_value("Washers")
    press(desk, "Alt+Shift+R")
    expect(items).to_have_count(2)
    press(desk, "Control+z")
    expect(items.nth(1)).to_have_value("Washers")
    press(desk, "Control+Shift+Z")
    expect(items).to_have_count(2)

    press(desk, "ArrowUp", "ArrowUp", "Alt+x")
    expect(value(desk, "Payee")).to_have_attribute("placeholder", "Absent")
    press(desk, "ArrowUp", "ArrowUp", "Alt+w")
    expect(desk.locator("#picked")).to_contain_text("Number")
    press(desk, "ArrowDown", "ArrowRight", "Enter")
    expect(value(desk, "Issued")).to_have_value("2024-03-14")

    press(desk, "Control+Enter")
    expect(desk.locator("#name")).to_have_text("sound.pdf")
    press(desk, "Control+Enter")
    expect(desk.get_by_text("All reviewed")).to_be_visible()
    press(desk, "Control+z")
    expect(desk.locator("#approve")).to_contain_text("Approve")


def test_a_late_answer_does_not_reopen_a_document_that_was_left(desk):
    expect(value(desk, "Number")).to_have_value("<b>B-2")
    assert desk.evaluate("""async () => {
        const source = document.querySelector("script[type=module]").src;
        const [edits, page] = await Promise.all(
            ["edits.js", "state.js"].map((name) => import(new URL(name, source))));
        const [id, send] = [page.state.open.id, fetch];
        let shown = false;
        window.fetch = (address, options) => {
            if (address.endsWith(`documents/${id}`)) {
                window.fetch = send;
                page.show(null);
                page.on("document", () => (shown ||= page.state.open?.id === id));
            }
            return send(address, options);
        };
        await edits.refresh();
        return window.fetch === send && !shown;
    }""")


def test_what_one_types_survives_what_another_saves(desk, service):
    value(desk, "Number").fill("mine")
    address = f"/api/documents/{desk.url.split('#')[1]}/changes"
    for label in ("number", "payee"):
        service.post(address, json={"action": "set", "label": label, "text": "theirs"})
    expect(value(desk, "Payee")).to_have_value("theirs")
    press(desk, "Enter")
    expect(desk.locator("#fields")).to_contain_text('Meanwhile, Bo set this to "theirs"')
    expect(value(desk, "Number")).to_have_value("mine")
    button(desk, "Use mine").click()
    saved(desk)
    assert service.get(address).json()[0]["after"] == "mine"


def test_a_page_of_another_origin_cannot_drive_the_app(browser, service):
    elsewhere = f"http://localhost:{service.base_url.port}/elsewhere"
    with browser.new_page() as page:
        page.route(elsewhere, lambda route: route.fulfill(content_type="text/html", body=""))
        page.goto(elsewhere)
        with page.expect_response("**/api/training") as answer:
            page.set_content(
                f'<form method="post" action="{service.base_url}/api/training"><button>'
            )
            page.get_by_role("button").click()
        assert answer.value.status == 403
