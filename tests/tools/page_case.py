"""What the tests of the advice, diff and live pages share."""

import re
import time

from browser import Browser
from support import Case

HOME, END = "\ue011", "\ue010"
MARKUP = "<!--<script>&<img src=x>"


class PageCase(Case):
    """Every test also requires an empty console."""

    @classmethod
    def setUpClass(cls):
        cls.browser = Browser(cls.addClassCleanup)

    def setUp(self):
        super().setUp()
        self.browser.use_screen(1280, 800)

    def tearDown(self):
        self.browser.ask("/url", url="about:blank")
        self.assertEqual(self.browser.console(), [])

    def text(self, selector):
        return "\n".join(self.browser.texts(selector))

    def cells(self, selector):
        """Of each row of the tables there, as a person reads them."""
        return self.browser.run("""return [...document.querySelectorAll(`${arguments[0]} > tbody > tr:first-child`)]
            .map(row => [...row.cells].map(cell => cell.innerText.replace(/\\s+/g, ' ').trim()))""", selector)

    def wait_for(self, selector, pattern):
        deadline = time.monotonic() + 60
        while not re.search(pattern, self.text(selector)) and time.monotonic() < deadline:
            time.sleep(0.1)
        self.assertRegex(self.text(selector), pattern)

    def tap(self, element, x=0, y=0):
        steps = [{"type": "pointerMove", "origin": element, "x": x, "y": y}, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}]
        self.browser.ask("/actions", actions=[{"type": "pointer", "id": "finger", "parameters": {"pointerType": "touch"}, "actions": steps}])

    def assert_sound(self):
        self.assertNotRegex(self.text("main"), r"NaN|Infinity|undefined|null|\[object")
        self.assertEqual(self.browser.texts("main :is(img, script)"), [])

    def assert_fits_a_phone_in_both_schemes(self):
        self.browser.use_screen(360, 700)
        self.browser.run("return new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
        self.assertEqual(self.browser.run("""return [document.documentElement, ...document.querySelectorAll('.panel')]
            .filter(node => node.scrollWidth > node.clientWidth).map(node => node.textContent.slice(0, 80))"""), [])
        for scheme in "dark", "light":
            self.browser.use_scheme(scheme)
            page, faint = self.browser.run("""
                const luminance = colour => colour.match(/[\\d.]+/g).slice(0, 3).reduce((sum, part, i) =>
                    sum + [.2126, .7152, .0722][i] * ((part / 255 + .055) / 1.055) ** 2.4, .05);
                const behind = node => (colour => colour.endsWith(', 0)') ? behind(node.parentNode) : colour)(getComputedStyle(node).backgroundColor);
                const contrast = node => Math.exp(Math.abs(Math.log(luminance(getComputedStyle(node).color) / luminance(behind(node)))));
                return [luminance(behind(document.body)), [...document.querySelectorAll('main :not(svg *)')]
                    .filter(node => node.firstChild?.nodeType === Node.TEXT_NODE && contrast(node) < 4.5).map(node => node.textContent)]""")
            self.assertEqual((page < 0.5, faint), (scheme == "dark", []))
