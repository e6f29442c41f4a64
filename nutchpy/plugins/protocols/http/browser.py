"""A headless Chromium that runs a page's scripts and reaches nothing by itself."""

import asyncio
import contextlib
import os
import shutil
import threading
from collections.abc import Callable
from concurrent.futures import Future

from playwright import async_api as playwright

from nutchpy.config.options import http
from nutchpy.config.settings import Settings
from nutchpy.errors import ConfigError
from nutchpy.fetching.addresses import WEB_SCHEMES, scheme_of
from nutchpy.fetching.resources import start_thread
from nutchpy.model.content import Content, FetchError, header
from nutchpy.plugins.protocols.http.client import user_agent

# Given a URL and whether it is a script, blocks and returns its content if it may be had.
Load = Callable[[str, bool], Content | None]

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "chrome")
_FLAGS = (
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--js-flags=--max-old-space-size=256",
)
_PAGES_AT_ONCE = 2
_MOST_RESOURCES = 50
_CLOSING_SECONDS = 1.5


class Browser:
    """Thread-safe: Playwright lives on an event loop in a thread of its own."""

    def __init__(self, settings: Settings) -> None:
        candidates = [settings[http.RENDER_BROWSER]] if settings[http.RENDER_BROWSER] else _PROGRAMS
        self._program = next(filter(None, map(shutil.which, candidates)), None)
        if self._program is None:
            raise ConfigError(f"no Chromium found: install it, or set {http.RENDER_BROWSER.name}")
        self._user_agent = " ".join(user_agent(settings).split())
        self._time_limit = settings[http.TIME_LIMIT]
        self._slots = asyncio.Semaphore(_PAGES_AT_ONCE)
        self._starting = asyncio.Lock()
        self._driver: playwright.Playwright | None = None
        self._browser: playwright.Browser | None = None
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, name="browser", daemon=True).start()

    def render(self, page: Content, load: Load) -> str:
        try:
            return asyncio.run_coroutine_threadsafe(self._render(page, load), self._loop).result()
        except TimeoutError:
            limit = f"{self._time_limit:g} s ({http.TIME_LIMIT.name})"
            raise FetchError(f"timed out: not rendered in {limit}") from None
        except playwright.Error as error:
            raise FetchError(f"not rendered: {_first_line(error)}") from None

    def close(self) -> None:
        with contextlib.suppress(TimeoutError):
            asyncio.run_coroutine_threadsafe(self._stop(), self._loop).result(_CLOSING_SECONDS)

    async def _stop(self) -> None:
        driver, self._driver, self._browser = self._driver, None, None
        if driver:
            await driver.stop()

    async def _running(self) -> playwright.Browser:
        async with self._starting:
            self._driver = self._driver or await playwright.async_playwright().start()
            if self._browser is None or not self._browser.is_connected():
                try:
                    self._browser = await self._driver.chromium.launch(
                        executable_path=self._program,
                        args=_FLAGS,
                        chromium_sandbox=os.geteuid() != 0,  # it does not run as root
                    )
                except playwright.Error as error:
                    raise ConfigError(f"{self._program}: {_first_line(error)}") from None
            return self._browser

    async def _render(self, content: Content, load: Load) -> str:
        async with self._slots:
            context = await (await self._running()).new_context(
                user_agent=self._user_agent, service_workers="block", accept_downloads=False
            )
            requests = _PageRequests(content, load)
            try:
                async with asyncio.timeout(self._time_limit):
                    await context.route("**/*", requests.answer)
                    page = await context.new_page()
                    await page.goto(content.url, wait_until="networkidle", timeout=0)
                    return await page.content()
            finally:
                await context.close()
                if requests.error:
                    raise requests.error


class _PageRequests:
    """Answers what one page asks for."""

    def __init__(self, page: Content, load: Load) -> None:
        self._page: Content | None = page
        self._load = load
        self._left = _MOST_RESOURCES
        # A failure on our side. The page must not be stored as if its script had been missing.
        self.error: Exception | None = None
        # One at a time, so that nothing more is requested once the page is given up.
        self._turn = asyncio.Lock()

    async def answer(self, route: playwright.Route) -> None:
        request = route.request
        with contextlib.suppress(playwright.Error):  # the page may be closed by now
            if request.is_navigation_request():
                content, self._page = self._page, None
                if content is None:
                    await route.fulfill(status=204)  # keeps the browser on the page
                    return
            else:
                try:
                    content = await self._resource(request)
                except playwright.Error:
                    raise
                except Exception as error:
                    content, self.error = None, error
            if content is None:
                await route.abort()
            else:
                content_type = header(content.headers, "content-type")
                await route.fulfill(body=content.body, content_type=content_type)

    async def _resource(self, request: playwright.Request) -> Content | None:
        kind, url = request.resource_type, request.url
        if request.method != "GET" or kind not in ("script", "xhr", "fetch"):
            return None
        async with self._turn:
            self._left -= 1
            if self._left < 0 or scheme_of(url) not in WEB_SCHEMES or _is_closed(request):
                return None
            result: Future[Content | None] = Future()

            def load() -> None:
                try:
                    result.set_result(self._load(url, kind == "script"))
                except Exception as error:
                    result.set_exception(error)

            # Not the loop's executor, whose threads would hold up the exit after Ctrl-C.
            start_thread(threading.Thread(target=load, daemon=True))
            return await asyncio.shield(asyncio.wrap_future(result))


def _is_closed(request: playwright.Request) -> bool:
    return request.frame.page.is_closed()


def _first_line(error: playwright.Error) -> str:
    return error.message.partition("\n")[0]
