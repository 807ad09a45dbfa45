"""The site, built with Quarto and read in Chromium."""

import functools
import http.server
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path
from urllib.parse import unquote, urldefrag

import pytest
from support import ROOT

PAGES = [
    path.relative_to(ROOT / "nbs").with_suffix(".html").as_posix()
    for pattern in ("*.ipynb", "manual/*.ipynb", "manual/*.md")
    for path in sorted((ROOT / "nbs").glob(pattern))
]

FACTS = """() => {
    const all = selector => [...document.querySelectorAll(selector)];
    const prose = document.querySelector("main").cloneNode(true);
    prose.querySelectorAll("pre, code, math").forEach(node => node.remove());
    return {
        links: all("a[href]").map(link => link.href),
        ids: all("[id]").map(node => node.id),
        sidebar: all("#quarto-sidebar a.sidebar-link[href]").map(link => link.pathname.slice(1)),
        images: all("main img").map(image => image.naturalWidth),
        formulas: all("main math").map(formula => formula.getBoundingClientRect().height),
        prose: prose.textContent,
        overflow: document.documentElement.scrollWidth - innerWidth,
    };
}"""


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    if shutil.which("quarto") is None:
        pytest.skip("needs Quarto on the PATH")
    copy = tmp_path_factory.mktemp("site")
    for name in ("nbs", "mentalrot"):
        shutil.copytree(ROOT / name, copy / name)
    shutil.copy(ROOT / "pyproject.toml", copy)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(["nbdev-docs"], cwd=copy, env=os.environ | {"PATH": path}, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    handler = functools.partial(QuietHandler, directory=copy / "_docs")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/", copy / "_docs"
        server.shutdown()


def test_the_site(browser, site):
    (address, folder), page, facts, elsewhere = site, browser.new_page(), {}, []

    def stay_here(route):
        if route.request.url.startswith(address):
            return route.continue_()
        elsewhere.append(route.request.url)
        route.abort()

    page.route("**/*", stay_here)
    for name in PAGES:
        assert page.goto(address + name).ok, name
        found = facts[name] = page.evaluate(FACTS)
        assert all(found["images"]) and all(found["formulas"]), name
        assert "$" not in found["prose"] and "| ---" not in found["prose"], name
        assert found["overflow"] <= 0, name
    assert not elsewhere, "the site must work offline"
    assert len(facts["10_energy.html"]["formulas"]) > 5 and facts["52_norb.html"]["images"]

    for name, found in facts.items():
        for link in (link for link in found["links"] if link.startswith(address)):
            target, anchor = map(unquote, urldefrag(link.removeprefix(address)))
            assert (folder / target).exists(), (name, link)
            assert target in facts or not target, (name, link)
            assert not anchor or anchor in facts[target or "index.html"]["ids"], (name, link)

    sidebar = [name or "index.html" for name in facts["index.html"]["sidebar"]]
    assert sorted(sidebar) == sorted(PAGES) and sidebar[:2] == ["index.html", "manual/tutorial.html"]
    assert [name for name in sidebar if name[0].isdigit()] == [name for name in PAGES if name[0].isdigit()]

    page.goto(address)
    page.locator("input.aa-Input").first.press_sequentially("Shepard")
    page.locator(".aa-Panel a[href*='58_shepard_metzler']").first.wait_for()
