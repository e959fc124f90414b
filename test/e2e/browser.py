"""Drives the web UI in headless Chromium."""

import os
import shutil
from contextlib import contextmanager, suppress

from harness import wait_until
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver import ActionChains
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

CHROMIUM_FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
                  "--disable-sync", "--disable-background-networking", "--disable-component-update",
                  "--disable-dev-shm-usage"]
FLAME_ROW_PIXELS = 20


@contextmanager
def start_chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    # Chromium's sandbox does not run as root.
    for flag in CHROMIUM_FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
    try:
        yield driver
    finally:
        driver.quit()


class Page:
    """A browser page. Every action returns after the web UI has rendered its effect."""

    def __init__(self, driver):
        self.driver = driver
        self.resize_viewport(1280, 800)

    def resize_viewport(self, width, height):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})

    def open_url(self, url):
        self.driver.get("about:blank")
        self.driver.get(url)
        self.wait_until_idle()

    def close(self):
        """Navigate to about:blank, and return the messages in the browser console."""
        self.driver.get("about:blank")
        return [entry["message"] for entry in self.driver.get_log("browser")]

    def wait_until_idle(self):
        wait_until(lambda: self.driver.execute_async_script("""
            requestAnimationFrame(() => arguments[0](
                document.querySelector("nav") && !document.querySelector("[aria-busy=true]")))"""),
                   "the web UI is rendered")

    def get_texts(self, selector):
        return self.driver.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector)

    def get_text(self, selector):
        return "\n".join(self.get_texts(selector))

    def get_values(self, selector):
        """Return the values of the <data> elements inside the elements that match `selector`."""
        return self.driver.execute_script(
            "return [...document.querySelectorAll(arguments[0] + ' data')].map(e => +e.value)",
            selector)

    def get_rows(self, grid_label):
        """Return the rendered rows of a grid. Each cell is its <data> value, or else its text."""
        return self.driver.execute_script("""
            const rows = document.querySelectorAll(`[aria-label='${arguments[0]}'] .grid-body > *`);
            const readCell = (cell, data) => data ? +data.value : cell.textContent;
            return [...rows].map(row => [...row.children].map(
                cell => readCell(cell, cell.querySelector("data"))))""", grid_label)

    def find_element(self, selector, text=""):
        """Wait for an enabled element that matches `selector` and contains `text`."""
        def find_matching_element():
            with suppress(StaleElementReferenceException):
                for element in self.driver.find_elements(By.CSS_SELECTOR, selector):
                    if text in element.get_attribute("textContent") and element.is_enabled():
                        return element
        return wait_until(find_matching_element, f"an element {selector} contains {text!r}")

    def click_element(self, selector, text=""):
        self.find_element(selector, text).click()
        self.wait_until_idle()

    def open_view(self, title):
        self.click_element("nav a", title)

    def send_keys(self, selector, *keys):
        self.find_element(selector).send_keys(*keys)
        self.wait_until_idle()

    def perform_actions(self, actions):
        actions.perform()
        self.wait_until_idle()

    def press_keys(self, *keys):
        for key in keys:
            self.perform_actions(ActionChains(self.driver).send_keys(key))

    def navigate_to_previous_url(self):
        previous_url = self.driver.current_url
        self.driver.back()
        wait_until(lambda: self.driver.current_url != previous_url, "the URL changes")
        self.wait_until_idle()

    def move_pointer(self, selector, x_fraction, y_pixels, actions=None):
        """Append to `actions` a move to `x_fraction` of an element's width, `y_pixels` down."""
        bounding_box = self.find_element(selector).rect
        actions = actions or ActionChains(self.driver, duration=0)
        actions.w3c_actions.pointer_action.move_to_location(
            int(bounding_box["x"] + x_fraction * bounding_box["width"]),
            int(bounding_box["y"] + y_pixels))
        return actions

    def drag_timeline(self, start_fraction, end_fraction):
        """Select the time range from `start_fraction` to `end_fraction` of the duration."""
        actions = self.move_pointer(".ruler", start_fraction, 8).click_and_hold()
        self.perform_actions(self.move_pointer(".ruler", end_fraction, 8, actions).release())

    def move_to_flame_frame(self, x_fraction, depth):
        return self.move_pointer(".flame-graph canvas", x_fraction,
                                 (depth + 0.5) * FLAME_ROW_PIXELS)

    def get_flame_color(self, x_fraction, depth):
        """Return the RGB value of a flame graph frame, sampled above its label."""
        return self.driver.execute_script("""
            const canvas = document.querySelector(".flame-graph canvas");
            const [xFraction, y] = arguments;
            const pixelContext = new OffscreenCanvas(1, 1).getContext("2d");
            pixelContext.drawImage(canvas, -Math.round(xFraction * canvas.width), -y);
            return [...pixelContext.getImageData(0, 0, 1, 1).data].slice(0, 3)
            """, x_fraction, depth * FLAME_ROW_PIXELS + 3)

    def get_flame_tooltip(self, x_fraction, depth):
        """Hover over a flame graph frame, and return the lines of its tooltip."""
        self.perform_actions(self.move_to_flame_frame(x_fraction, depth))
        return self.get_texts(".tooltip > div")


def start_gui(workspace, *arguments):
    """Start `perfdbg gui`, and return its process and its URL."""
    server = workspace.start_perfdbg("gui", "--no-open", *arguments)
    url = server.stdout.readline().strip()
    assert url.startswith("http://127.0.0.1:"), server.stderr.read()
    return server, url
