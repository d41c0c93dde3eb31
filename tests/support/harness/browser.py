# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Drives the chromium on PATH, through Selenium."""

import os
import shutil
from contextlib import contextmanager
from typing import Any, Iterator

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

from .waiting import wait_for

DESKTOP, PHONE = (1280, 800), (390, 800)
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--no-proxy-server",
         "--disable-dev-shm-usage", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


class Browser:
    def __init__(self, driver: Any) -> None:
        self.driver = driver
        self.resize(*DESKTOP)

    def run(self, script: str, *arguments: object) -> Any:
        return self.driver.execute_script(script, *arguments)

    def resize(self, width: int, height: int) -> None:
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})

    def open(self, link: str) -> None:
        self.driver.get("about:blank")
        self.driver.get(link)
        self.settle()

    def settle(self) -> None:
        """Waits until the view and all its sections are there."""
        wait_for(lambda: self.count("main:not([aria-busy]) h1") and not self.count(".waiting"),
                 "the view")

    def go(self, address: str) -> str:
        """To another view than the present one. Gives its text."""
        self.driver.execute_async_script("""addEventListener("hashchange", () => arguments[1]());
            location.hash = arguments[0]""", address)
        self.settle()
        return self.text()

    def count(self, selector: str) -> int:
        return int(self.run("return document.querySelectorAll(arguments[0]).length", selector))

    def texts(self, selector: str) -> list[str]:
        return list(self.run("""return [...document.querySelectorAll(arguments[0])].map(
            (each) => each.innerText.replace(/\\s+/g, " ").trim())""", selector))

    def text(self, selector: str = "main") -> str:
        return " ".join(self.texts(selector))

    def wait_text(self, text: str, selector: str = "main") -> None:
        wait_for(lambda: text in self.text(selector), f"{text!r} in {selector}")
        self.settle()

    def find(self, selector: str) -> Any:
        return self.driver.find_element("css selector", selector)

    def press(self, *keys: str) -> None:
        self.driver.switch_to.active_element.send_keys(*keys)

    def complaints(self) -> list[str]:
        """The console's new errors, but for HTTP statuses, which the page handles."""
        return [entry["message"] for entry in self.driver.get_log("browser")
                if entry["level"] == "SEVERE" and entry["source"] != "network"]


@contextmanager
def browsing() -> Iterator[Browser]:
    chromium, chromedriver = shutil.which("chromium"), shutil.which("chromedriver")
    assert chromium and chromedriver, "install chromium and chromium-driver"
    options: Any = webdriver.ChromeOptions()
    options.binary_location = chromium
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    with webdriver.Chrome(service=Service(chromedriver), options=options) as driver:
        yield Browser(driver)
