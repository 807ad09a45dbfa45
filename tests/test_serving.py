"""`serve`: its requests, its writing beside the command line, and the page in a real browser."""

import csv
import io
import json
import re
import shutil
import socket
import subprocess

import numpy as np
import pytest
from fastapi.testclient import TestClient
from PIL import Image
from support import COMMAND, run

from mentalrot import Recogniser, load, save
from mentalrot.experiments._scenes import drawn_things, scatter
from mentalrot.web import _server, _workspace
from mentalrot.web._album import search_next
from mentalrot.web._guard import Guard

MARKUP = '=<img src=x onerror="alert(1)">é'


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    "Pictures of four things, a catalogue of the carton and the fish, and a photo of those two and the key."
    root, things = tmp_path_factory.mktemp("serving"), drawn_things()
    for label, picture in things.items():
        picture.save(root / f"{label}.png")
    shown = [(things[label], {"label": label}) for label in ("carton", "fish", "key")]
    photo, truths = scatter(Image.new("RGB", (64, 48), "#b8c0c8"), shown, np.random.default_rng(0), (150, 170))
    (root / "photos").mkdir()
    photo.crop((0, 0, 640, 240)).save(root / "photos" / "table.png")
    (root / "boxes.json").write_text(json.dumps({each["label"]: each["box"] for each in truths}))
    recogniser = Recogniser("gradients").enrol("carton", root / "carton.png").enrol("fish", root / "fish.png")
    save(recogniser, root / "things.mrot")
    return root


@pytest.fixture
def folder(samples, tmp_path):
    return shutil.copytree(samples, tmp_path / "work")


class Page(TestClient):
    "A fresh start of the server, with no socket. It searches only when told to."

    def __init__(self, folder, catalogue="things.mrot", photos="photos"):
        shared = _workspace.SharedCatalogue(folder / catalogue, None)
        super().__init__(
            _server.make_app(shared, photos and folder / photos, Guard("127.0.0.1", None)), "http://127.0.0.1"
        )

    def state(self):
        return self.get("/api/state").json()

    def do(self, path, json=None, **options):
        reply = self.post(f"/api/{path}", json=json, **options)
        assert reply.status_code == 200, reply.text
        return reply.json()

    def undo(self):
        self.do("undo", {"number": self.state()["undo"]["number"]})

    def search(self):
        while search_next(self.app.state.album):
            pass
        return self

    def counts(self):
        rows = csv.DictReader(io.StringIO(self.get("/api/counts.csv").content.decode("utf-8-sig")))
        return {row["label"]: int(row["count"]) for row in rows}


def test_a_program_gets_the_json_of_find(folder, monkeypatch):
    monkeypatch.chdir(folder / "photos")
    page, photo = Page(folder), {"photo": ("table.png", (folder / "photos/table.png").read_bytes())}
    printed = run("find", folder / "things.mrot", "table.png", "--json", "--only", "fish").json
    assert page.post("/find?only=fish", files=photo).json() == printed and printed[0]["found"][0]["label"] == "fish"
    assert _server.Searched(**printed[0]).model_dump(mode="json", exclude_unset=True) == printed[0]
    assert list(page.get("/openapi.json").json()["paths"]) == ["/find"]
    assert "no label 'fist'" in page.post("/find?only=fist", files=photo).json()["detail"]
    broken = page.post("/find", files={"photo": ("broken.jpg", b"?")})
    assert broken.status_code == 400 and broken.json()["detail"].startswith("broken.jpg: cannot be read")


def test_corrections_are_counted_kept_and_undone(folder):
    page, boxes, start = (
        Page(folder).search(),
        json.loads((folder / "boxes.json").read_text()),
        load(folder / "things.mrot"),
    )
    photo = f"photos/{page.state()['photos'][0]['id']}"
    assert page.do(f"{photo}/explain", {"box": boxes["fish"]})["reason"] == "listed"
    steps = [
        ("carton", "carton", "carton", {"carton": 1, "fish": 1}),
        ("fish", None, "fish", {"carton": 1, "fish": 0}),
        (None, "fish", "fish", {"carton": 1, "fish": 1}),
        (None, "key", "key", {"carton": 1, "fish": 1, "key": 1}),
        ("carton", MARKUP, "carton", {"carton": 0, "fish": 1, "key": 1, f"'{MARKUP}": 1}),
    ]
    earlier, negatives = [], []
    for label, name, place, counts in steps:
        earlier.append((page.state()["things"], page.counts()))
        page.do(f"{photo}/verdicts", [{"label": label, "name": name, "box": boxes[place]}])
        assert page.counts() == counts
        negatives.append(list(load(folder / "things.mrot").negatives))
    assert negatives == [[], ["fish"], [], [], ["carton"]]

    page = Page(folder)
    coco = page.get("/api/coco.json").json()
    assert page.counts() == counts and len(coco["annotations"]) == 3 and coco["images"][0]["file_name"] == "table.png"
    for before in reversed(earlier):
        page.undo()
        assert (page.state()["things"], page.counts()) == before
    assert load(folder / "things.mrot")._summary() == start._summary() and page.state()["undo"] is None

    assert run("enrol", "-o", folder / "things.mrot", "--rename", "fish", "trout").status == 0
    assert page.counts() == {"carton": 1, "trout": 1} and page.state()["photos"][0]["current"]


def test_the_page_and_the_command_line_lose_nothing_of_each_other(folder):
    page, catalogue = Page(folder), folder / "things.mrot"
    page.do("things", data={"label": " fish "}, files={"views": ("key.png", (folder / "key.png").read_bytes())})
    assert run("enrol", folder / "bracket.png", "-o", catalogue, "--add", "--label", "fish").status == 0
    page.do("remove", {"label": "fish", "mark": page.state()["things"][1]["views"][0][1]})
    page.do("rename", {"label": "carton", "name": "fish"})
    assert run("enrol", folder / "key.png", "-o", catalogue, "--add").status == 0
    page.do("remove", {"label": "fish"})
    assert load(catalogue).labels == ["key"]
    for _ in range(4):
        page.undo()
    views = {label: sorted(names) for label, names in load(catalogue).views.items()}
    assert views == {"carton": ["carton.png"], "fish": ["bracket.png", "fish.png"], "key": ["key.png"]}


def test_a_change_that_cannot_be_written_leaves_nothing(folder, monkeypatch):
    def full(*_):
        raise OSError("No space left on device")

    page = Page(folder)
    with monkeypatch.context() as patch:
        patch.setattr(_workspace.SharedCatalogue, "write", full)
        assert "No space" in page.post("/api/remove", json={"label": "fish"}).json()["detail"]
    page.do("rename", {"label": "carton", "name": "box"})
    with monkeypatch.context() as patch:
        patch.setattr(_workspace.SharedCatalogue, "write", full)
        assert page.post("/api/undo", json={"number": page.state()["undo"]["number"]}).status_code == 500
    page.undo()
    assert load(folder / "things.mrot").labels == ["carton", "fish"] and page.state()["undo"] is None


def test_uploads_are_limited_and_only_the_photos_are_served(folder, monkeypatch):
    monkeypatch.setattr(_server, "MOST_BYTES", 100_000)
    (folder / "photos/link.png").symlink_to(folder / "key.png")
    page, key, uploads = Page(folder), (folder / "key.png").read_bytes(), folder / "things.mrot.serve/photos"
    added = page.do("photos", files={"photo": ("../../table.png", key)})["photo"]
    assert page.post("/api/photos", files={"photo": ("page.html", b"<script>")}).status_code == 400
    assert page.post("/find", files={"photo": ("large.png", bytes(100_001))}).status_code == 413
    streamed = page.post("/api/undo", content=iter([b" " * 60_000] * 2), headers={"Content-Type": "application/json"})
    assert streamed.status_code == 413 and [each.name for each in uploads.iterdir()] == ["table (2).png"]
    assert [each["name"] for each in page.state()["photos"]] == ["table (2).png", "table.png"]
    for path in ("api/photos/key.png/picture", "api/photos/..%2Fkey.png/picture", "static/..%2F__init__.py"):
        assert page.get(f"/{path}").status_code == 404
    for path in ("/", "/api/state", "/static/page.js", "/docs"):
        assert page.get(path, headers={"Host": "other.example"}).status_code == 400

    page.do(f"photos/{added}/remove")
    assert page.get(f"/api/photos/{added}/picture").status_code == 404
    page.undo()
    assert page.get(f"/api/photos/{added}/picture").status_code == 200
    page.undo()
    assert not list(uploads.iterdir())


def test_mistakes_in_the_command_are_named(folder, monkeypatch):
    def error(*arguments):
        outcome = run("serve", *arguments, "--no-browser")
        assert outcome.status == 1
        return outcome.err

    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Name another --port" in error(folder / "things.mrot", "--port", taken.getsockname()[1])
    monkeypatch.delenv("MENTALROT_TOKEN", raising=False)
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it tried to listen"))
    assert "needs a token" in error(folder / "things.mrot", "--host", "0.0.0.0")
    assert "not a mentalrot file" in error(folder / "key.png")
    assert "no such file or folder" in error(folder / "things.mrot", folder / "absent")


@pytest.fixture
def server(folder):
    command = [*COMMAND, "serve", folder / "new.mrot", "--features", "gradients", "--port", "0", "--no-browser"]
    with subprocess.Popen([*command, "--token", "sesame"], stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process, re.search(r"http://127\.0\.0\.1:\S+", process.stderr.readline())[0]
        finally:
            process.kill()


def test_from_nothing_to_counts_in_a_browser_and_through_a_kill(folder, server, browser):
    from playwright.sync_api import expect

    expect.set_options(timeout=60_000)  # a search on a busy machine
    (process, address), faults, boxes = server, [], json.loads((folder / "boxes.json").read_text())
    context = browser.new_context(viewport={"width": 360, "height": 740}, reduced_motion="reduce")
    page = context.new_page()
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("dialog", lambda dialog: faults.append(dialog.message))
    page.on("request", lambda request: request.url.startswith((address[:16], "data:")) or faults.append(request.url))

    def press(name, role="button"):
        page.get_by_role(role, name=name, exact=True).first.press("Enter")

    def shows(selector, text=""):
        expect(page.locator(selector).first).to_be_visible()
        expect(page.locator(selector).first).to_contain_text(text)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360

    def name_it(label):
        page.locator("dialog[open] [name=label]").fill(label)
        page.keyboard.press("Enter")
        expect(page.locator("dialog[open]")).to_have_count(0)

    page.goto(address)
    shows("#things", "Start by showing it one thing")
    with page.expect_file_chooser() as chooser:
        press("Choose pictures")
    chooser.value.set_files(folder / "photos/table.png")
    shows("#draft .marker")
    page.locator("#draft .marker").focus()  # the cross starts in the middle, and the fish is in the middle third
    box = ["ArrowLeft"] * 6 + ["ArrowUp"] * 3 + ["Space"] + ["ArrowRight"] * 12 + ["ArrowDown"] * 9 + ["Space"]
    for key in box + ["ArrowLeft"] * 7 + ["ArrowUp"] * 5 + ["Enter"]:
        page.keyboard.press(key)
    expect(page.locator("#draft rect, #draft .dot")).to_have_count(2)
    name_it(MARKUP)
    shows("#thing-list h2", MARKUP)

    press("Photos", "link")
    press("Use the camera")
    press("Take the picture")
    shows("#photo h1", "camera 20")
    press("Undo")
    shows("#photos")
    content = list((folder / "photos/table.png").read_bytes())
    drop = "bytes => { const data = new DataTransfer(); data.items.add(new File([new Uint8Array(bytes)], 'table.png'));"
    page.dispatch_event(
        "#photos .drop", "drop", {"dataTransfer": page.evaluate_handle(drop + "return data }", content)}
    )
    shows("#answers li", MARKUP)
    assert page.locator("#answers .turn").count() == 1
    press("Right")
    shows("#answers li", "Checked by you")
    assert page.evaluate("document.activeElement.textContent") == "Rename"

    press("Something was missed")
    scale = page.locator("#scene .marker").bounding_box()["width"] / 640
    for x, y in np.reshape(boxes["key"], (2, 2)) + [[-4], [4]]:
        page.locator("#scene .marker").click(position={"x": min(x, 636) * scale, "y": np.clip(y, 8, 232) * scale})
    shows("#naming .note")
    name_it("key")
    press("Counts", "link")
    shows("#totals tbody", f"{MARKUP}11key11")
    with page.expect_download() as download:
        press("Download counts for a spreadsheet", "link")
    assert "table.png,key,1" in download.value.path().read_text("utf-8-sig") and not faults

    process.kill()
    shows("#problem", "not answering")
    context.close()
    again = Page(folder, "new.mrot", None)
    assert again.counts() == {f"'{MARKUP}": 1, "key": 1}
    again.undo()
    (answer,) = again.get(f"/api/photos/{again.state()['photos'][0]['id']}").json()["answers"]
    assert answer["checked"] and np.allclose(answer["box"], boxes["fish"], atol=8)
