"""The report, in a real browser."""

from support import photos, run, write_views


def opened(browser, path):
    page, problems = browser.new_page(), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url.startswith(("data:", path.as_uri())) or problems.append(request.url))
    page.goto(path.as_uri())
    assert not problems
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    return page


def test_a_thousand_queries(browser, project, tmp_path):
    queries = write_views(tmp_path / "queries", range(20, 25), range(200))  # the gallery lacks the last thing
    assert (
        run("classify", project / "orbit.mrot", project / "gallery", queries, "--report", tmp_path / "r.html").status
        == 0
    )
    page = opened(browser, tmp_path / "r.html")
    assert (tmp_path / "r.html").stat().st_size < 30e6
    assert "80.0%" in page.inner_text("#accuracy")
    assert page.locator("#matrix .hit").all_inner_texts() == ["200"] * 4
    margins = [int(text.split()[1][:-1]) for text in page.locator(".margin").all_text_contents()]
    assert len(margins) == 1000 and margins == sorted(margins) and margins[0] < margins[-1]
    assert "wrong" in page.inner_text("article") and "degrees" in page.inner_text("article")
    page.check("#mistakes")
    assert page.inner_text("#shown") == "200 shown"
    page.uncheck("#mistakes")
    page.fill("#filter", "thing 21/199")
    assert page.locator("article:visible").count() == 1


def test_names_stay_text(browser, project, tmp_path):
    names = ["<img src=x onerror=alert(1)>", '"><script>alert(2)', "=1+1 & {{7*7}}", "東京 café"]
    for number, name in enumerate(names):
        (tmp_path / "gallery" / name).mkdir(parents=True)
        photos(number).save(tmp_path / "gallery" / name / f"{name}.png")
    run("search", project / "orbit.mrot", tmp_path / "gallery", tmp_path / "gallery", "--report", tmp_path / "r.html")
    page = opened(browser, tmp_path / "r.html")
    assert sorted(page.locator("h3").all_text_contents()) == sorted(names)
    assert sorted(page.locator("#matrix tbody th").all_text_contents()) == sorted(names)
