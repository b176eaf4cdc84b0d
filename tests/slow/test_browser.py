"""The slides and the site, measured in Chromium."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

from wordbyword.authoring.export import export

pytestmark = pytest.mark.slow
LESSONS = sorted(Path(__file__).parents[2].glob("notebooks/[0-9]*.ipynb"))

# Whatever is on the current slide, and lies outside the screen, is cut short, or is too small.
FAULTS = """() => {
    const slide = document.querySelector(".current"), faults = [];
    for (const part of slide.querySelectorAll(":not(svg *, style)")) {
        const box = part.getBoundingClientRect(), style = getComputedStyle(part);
        const size = parseFloat(style.fontSize) * part.currentCSSZoom;
        const outside = box.left < 0 || box.top < 0 || box.right > 1280 || box.bottom > 720;
        const cut = part.matches("pre") && part.scrollWidth > part.clientWidth;
        const tiny = part.matches("p, li, td, pre") && size < 14.5
            || part.matches(".figure") && Math.max(box.width / 600, box.height / 300) < 1;
        const alone = part.matches(".figure") && !part.nextElementSibling;
        const unread = part.matches("[data-mml-node=merror], .math:not(:has(svg))");
        if (outside || cut || tiny || alone || unread)
            faults.push([location.hash, outside, cut, tiny, alone, part.outerHTML.slice(0, 80)]);
    }
    return slide.querySelector(".page > *") ? faults : [location.hash, "is empty"];
}"""
# What is wider than the room that it has: the page itself, and tables of sentences.
TOO_WIDE = """() => [...document.querySelectorAll("html, .text_html:has(.wordy)")]
    .filter(part => part.scrollWidth > part.clientWidth + 1)
    .map(part => part.innerText.slice(0, 60))"""
CLIPPED = """() => [...document.querySelectorAll("div.math")].filter(maths => {
    const box = maths.getBoundingClientRect();
    const width = maths.querySelector("mjx-math").getBoundingClientRect().width;
    if (innerWidth > 720 && width > box.width + 1) return true;
    return maths.scrollHeight > maths.clientHeight || [...maths.querySelectorAll("mjx-c")]
        .some(sign => sign.getBoundingClientRect().top < box.top);
}).map(maths => maths.innerText.slice(0, 60))"""


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        chromium = os.environ.get("CHROMIUM") or shutil.which("chromium")
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    """It is offline, and an error in a script or a call to any host fails the test."""
    page, trouble = browser.new_page(viewport={"width": 1280, "height": 720}, offline=True), []
    page.on("pageerror", trouble.append)
    page.on("request", lambda asked: asked.url.startswith("http") and trouble.append(asked.url))
    yield page
    page.close()
    # Search results quote each page, which a browser lets them do only from a server.
    assert [one for one in trouble if "Failed to fetch" not in str(one)] == []


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("lesson", LESSONS, ids=lambda path: path.stem)
def test_the_right_arrow_shows_every_slide_whole(page, lesson, language, tmp_path):
    (deck,) = export("slides", lesson, tmp_path / "deck.html", language=language)
    page.goto(deck.as_uri())
    page.wait_for_selector(".current")
    slides, answers = page.locator(".slide").count(), page.locator(".slide .answer").count()
    seen, faults = set(), []
    for _ in range(slides + answers):
        seen.add(page.evaluate("location.hash"))
        faults += page.evaluate(FAULTS)
        page.keyboard.press("ArrowRight")
    assert faults == [] and len(seen) == slides > 10
    assert page.locator(".slide .answer:not(.revealed)").count() == 0
    written = deck.read_text(encoding="utf-8")
    assert page.locator(".slide .figure").count() == written.count('<img class="figure"')
    assert page.locator(".slide pre > div").count() == written.partition("<script>")[0].count(
        "<div>"
    )


@pytest.fixture(scope="module")
def site(root, tmp_path_factory):
    """Built by `make site`'s own steps, beside a notebook that is no lesson."""
    clone = tmp_path_factory.mktemp("site")
    for name in ("data", "docs", "lessons", "notebooks"):
        shutil.copytree(root / name, clone / name)
    for name in ("README.md", "README.zh.md", "CHANGELOG.md", "Makefile"):
        shutil.copy(root / name, clone)
    nbformat.write(nbformat.v4.new_notebook(), clone / "notebooks/Untitled.ipynb")
    command = ["make", "site", "-o", ".venv/.with-site", f"BIN={Path(sys.executable).parent}"]
    address = {"WORDBYWORD_ADDRESS": "https://github.com/school/nlp"}
    subprocess.run(command, cwd=clone, env=os.environ | address, check=True)
    (clone / "notebooks/00_toolkit.ipynb").write_text("{")
    assert subprocess.run(command, cwd=clone).returncode, "and the good site is kept"
    return clone / "site"


@pytest.mark.parametrize("edition", [".", "zh"])
@pytest.mark.parametrize("width", [1280, 375])
def test_every_page_fits_a_laptop_and_a_phone(page, site, width, edition):
    site /= edition
    page.set_viewport_size({"width": width, "height": 720})
    faults = {}
    for path in [site / "index.html", *site.glob("docs/*.html"), *site.glob("notebooks/*.html")]:
        page.goto(path.as_uri())
        page.evaluate(
            "window.MathJax?.startup?.promise.then(() => document.fonts.ready).then(() => 0)"
        )
        faults[path.stem] = page.evaluate(TOO_WIDE) + page.evaluate(CLIPPED)
        assert page.locator("a.edition").bounding_box()["y"] >= 0
        switch = page.locator("a.edition").evaluate("link => link.href")
        other = site / "zh" if edition == "." else site.parent
        assert switch == (other / path.relative_to(site)).as_uri()
        for alt in page.locator("article img").evaluate_all("all => all.map(one => one.alt)"):
            assert len(alt) > 25 and ".png" not in alt
    assert {name: found for name, found in faults.items() if found} == {} and len(faults) > 20


@pytest.mark.parametrize("words", ["帽", "喜欢", "我喜欢"])
def test_search_finds_chinese(page, site, words):
    page.goto(f"{(site / 'search.html').as_uri()}?q={words}")
    page.locator("ul.search a[href*='06_attention']").first.wait_for(timeout=10_000)
    assert page.locator("ul.search a[href*='00_toolkit']").count() == 0


def test_the_chinese_edition_has_its_own_search_and_colab_notebooks(page, site):
    page.goto(f"{(site / 'zh/search.html').as_uri()}?q=缩放点积注意力")
    page.locator("ul.search a[href*='06_attention']").first.click()
    link = page.get_by_role("link", name="在 Colab 中打开").get_attribute("href")
    assert "注意力" in (site.parent / link.partition("/blob/main/")[2]).read_text(encoding="utf-8")


def test_a_lesson_leads_to_the_glossary_and_back_and_to_colab(page, site):
    page.goto((site / "notebooks/06_attention.html").as_uri())
    link = page.get_by_role("link", name="Open in Colab").get_attribute("href")
    assert (site.parent / link.partition("github/school/nlp/blob/main/")[2]).is_file()
    page.locator("strong").get_by_role("link", name="query", exact=True).first.click()
    page.locator("tr:has(#term-query:target)").get_by_role("link").click()
    assert "06_attention.html" in page.url and not (site / "notebooks/Untitled.html").exists()
