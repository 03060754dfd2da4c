"""Headless Chromium, as a phone."""

from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.support.outside import program

PHONE = {"width": 390, "height": 844}
PATIENCE_MS = 60_000
expect.set_options(timeout=PATIENCE_MS)


@contextmanager
def chromium():
    path = program("chromium")
    with sync_playwright() as playwright:
        # Every name but loopback is unknown to it, so that it cannot reach out.
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(executable_path=path, args=[only_loopback, "--disable-gpu"])
        yield browser
        browser.close()
