"""The pages in Chromium."""

import os
import shutil
from importlib.util import find_spec
from urllib.parse import urlencode

import pytest

pytestmark = pytest.mark.slow

DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 320, "height": 640}


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")) or not find_spec("playwright"):
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("the browser tests need Chromium and the playwright extra")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as it:
        yield it


@pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_every_page_fits_and_loads_only_our_own_files(browser, front, world, size):
    busy = urlencode({"id": world.small.url("/busy"), "query": "weasel"})
    paths = ["/", "/?query=weasel+OR+otter", "/?query=otter&hitsPerSite=0&hitsPerPage=2&start=10"]
    paths += [f"/{name}.jsp?{busy}" for name in ("cached", "explain", "anchors")]
    paths += ["/submit", "/status", f"/status?url={world.big.url('/' + 'long' * 50)}"]
    with browser.new_context(viewport=size) as context:
        tab, requested, complaints = context.new_page(), [], []
        tab.on("request", lambda request: requested.append(request.url))
        tab.on("console", lambda message: complaints.append(message.text))
        for path in paths:
            assert tab.goto(front.url + path).ok
            assert tab.evaluate("document.documentElement.scrollWidth") <= size["width"], path
            assert tab.evaluate("getComputedStyle(document.body).display") == "flex", path
    assert [url for url in requested if not url.startswith(front.url)] == complaints == []


@pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_by_keyboard_without_javascript(browser, front, size):
    with browser.new_context(viewport=size, java_script_enabled=False) as context:
        tab = context.new_page()

        def reach(selector):
            for _ in range(80):
                tab.keyboard.press("Tab")
                if tab.locator(f"{selector}:focus-visible").count():
                    return
            pytest.fail(f"Tab never reaches {selector}")

        def enter(typed=""):
            with tab.expect_navigation():
                tab.keyboard.type(f"{typed}\n")

        tab.goto(front.url)
        tab.wait_for_selector("input:focus")
        enter("otter")
        reach("a.more")
        enter()
        reach("a[rel=next]")
        enter()
        assert tab.inner_text(".count") == "Hits 11–20 of 24 matching pages"
        for selector, key in (("select[name=site]", "Home"), ("select[name=lang]", "D")):
            reach(selector)
            tab.keyboard.press(key)
        reach(".filters button")
        enter()
        assert tab.locator("h2").all_inner_texts() == ["Fischotter"]
        reach("a[href^='/cached']")
        enter()
        assert tab.inner_text("article") == "Der Otter grüßt"
        reach("input")
        enter("stoat")
        assert tab.locator("h2").count() == 2
        for path, answer in (("/status", "not in the crawldb"), ("/submit", "Thank you")):
            reach(f"a[href='{path}']")
            enter()
            reach("#url")
            enter("site.test")
            assert answer in tab.inner_text("main")


@pytest.mark.parametrize("without_policy", [False, True])
def test_a_cached_page_neither_runs_nor_loads_anything(browser, front, world, without_policy):
    """The sanitizer is enough by itself, and the policy takes away the origin besides."""
    with browser.new_context(bypass_csp=without_policy) as context:
        tab = context.new_page()
        tab.goto(f"{front.url}/cached.jsp?id={world.small.url('/busy')}")
        tab.get_by_text("Weasel words").click()
        tab.get_by_text("trap").click()
        assert tab.title().startswith("Weasel")
        assert tab.get_by_text("onward").get_attribute("href") == world.elsewhere.url("/base/next")
        assert tab.evaluate("origin") == (front.url if without_policy else "null")
        assert world.elsewhere.hits == []
