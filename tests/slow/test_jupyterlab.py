"""A newcomer's first hour, in real JupyterLab."""

import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import time

import pytest

pytestmark = pytest.mark.slow


@pytest.fixture
def lab(root, tmp_path):
    """JupyterLab on a fresh clone whose notebooks look newer than their text."""
    clone, token = tmp_path / "clone", secrets.token_hex()
    subprocess.run(["git", "clone", "-q", root, clone], check=True)
    for text in clone.glob("lessons/*.py"):
        os.utime(text, (time.time() - 60,) * 2)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    options = ["--allow-root", "--no-browser", "--ip=127.0.0.1", f"--port={port}"]
    options += ["--LabApp.expose_app_in_browser=True", "--LabApp.news_url=None"]
    options += ["--LabApp.extension_manager=readonly"]
    options += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    private = {"JUPYTER_TOKEN": token, "JUPYTER_CONFIG_DIR": str(tmp_path / "config")}
    command = [sys.executable, "-m", "jupyterlab", *options]
    with subprocess.Popen(command, cwd=clone, env=os.environ | private) as server:
        while True:
            assert server.poll() is None
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.2)
        yield clone, f"http://127.0.0.1:{port}/lab/tree/notebooks/06_attention.ipynb?token={token}"
        server.terminate()


def opened(playwright, address):
    """The page once its kernel is idle, and ways to use its menus and to find a cell."""
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium")
    browser = playwright.chromium.launch(executable_path=chromium)
    page = browser.new_page(viewport={"width": 1300, "height": 1400})
    page.goto(address)

    def menu(name, item):
        page.get_by_role("menuitem", name=name, exact=True).click()
        page.locator(".lm-Menu-itemLabel").get_by_text(item, exact=True).click()

    def show(source):
        """Scroll to the cell that holds this text: those out of sight are not drawn."""
        page.evaluate(
            """async text => {
                const notebook = window.jupyterapp.shell.currentWidget.content;
                const at = notebook.widgets.findIndex(
                    cell => cell.model.sharedModel.getSource().includes(text));
                notebook.activeCellIndex = at;
                await notebook.scrollToItem(at, "start");
            }""",
            source,
        )
        return page.locator(".jp-Cell.jp-mod-active")

    page.get_by_text("| Idle").wait_for()
    return page, menu, show


def test_run_all_answer_explore_and_save(lab, tmp_path):
    from playwright.sync_api import expect, sync_playwright

    clone, address = lab
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        page, menu, show = opened(playwright, address)

        def answer(body):
            show("check(score)").locator(".cm-content").fill(
                f"def score(queries, keys):\n    return {body}\n\n\ncheck(score)"
            )
            page.keyboard.press("Control+Enter")
            return show("check(score)").locator(".jp-OutputArea")

        menu("Run", "Run All Cells")
        expect(page.get_by_text("| Busy")).to_be_visible()
        expect(show("snapshot(models").locator(".jp-OutputArea img")).to_be_attached(
            timeout=400_000
        )

        expect(show("check(score)")).to_contain_text("not attempted")
        expect(answer("queries @ keys.mT")).to_contain_text("not divided by √D")
        page.screenshot(path=tmp_path / "wrong.png")
        expect(answer("queries @ keys.mT / keys.shape[2] ** 0.5")).to_contain_text("score: passed")

        explorer = show("explore(models")
        explorer.get_by_placeholder("Type a sentence").fill("Anna likes <b>tea</b> for $5 or $6.")
        page.keyboard.press("Enter")
        expect(explorer).to_contain_text("Anna likes <b>tea</b> for $5 or $6.")
        expect(explorer).to_contain_text("Unknown words: <")
        expect(explorer.locator("img")).to_be_in_viewport(ratio=0.9)
        assert explorer.locator("td b, td mjx-container").count() == 0

        typed = explorer.get_by_placeholder("Type a sentence")
        typed.fill(long := "Tom and my older sister walked in the park " * 3 + "for an hour.")
        page.keyboard.press("Enter")
        expect(explorer).to_contain_text(long)
        expect(typed).to_be_in_viewport()
        expect(explorer.locator("img")).to_be_in_viewport(ratio=0.5)
        page.screenshot(path=tmp_path / "long.png")

        page.evaluate(
            "jupyterapp.commands.execute('apputils:change-theme', {theme: 'JupyterLab Dark'})"
        )
        page.wait_for_timeout(3000)
        page.screenshot(path=tmp_path / "dark.png")
        menu("File", "Save Notebook")
        expect(page.get_by_text("Saving completed")).to_be_visible()

    subprocess.run([sys.executable, "-m", "wordbyword", "rebuild", "06", "--no-run"], cwd=clone)
    changed = subprocess.check_output(["git", "diff", "--numstat", "lessons"], cwd=clone, text=True)
    assert changed.split() == ["1", "2", "lessons/06_attention.py"]
    assert "keys.shape[2] ** 0.5" in (clone / "lessons/06_attention.py").read_text(encoding="utf-8")


def test_stop_ends_run_all_and_names_the_cell(lab):
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        page, menu, show = opened(playwright, lab[1])
        menu("Run", "Run All Cells")
        expect(show("epochs = 1 if").locator(".jp-OutputArea")).to_contain_text("step")
        menu("Kernel", "Interrupt Kernel")
        expect(show("epochs = 1 if")).to_contain_text("Run that cell again")
        expect(page.get_by_text("| Idle")).to_be_visible()
        expect(show("Attention gains").locator(".jp-InputPrompt")).not_to_contain_text(
            re.compile(r"\d")
        )
        page.keyboard.press("Control+Enter")
        output = show("Attention gains").locator(".jp-OutputArea")
        expect(output).to_contain_text("Not run. The cell that begins “epochs = 1 if")
