"""The page of `advise`, used as a person would use it."""

import json
import os
import re

from browser import RIGHT, TAB
from page_case import END, HOME, MARKUP, PageCase
from support import PROGRAMS

FIRST = ".site-advice:first-child"


class AdviceInChromium(PageCase):
    def show(self, budget):
        """Returns the data that the page was given, and the same advice as text."""
        self.comptrace("advise", "--budget", budget, "--format", "html", "-o", "a.html", "comptrace.rec")
        self.browser.open(self.folder / "a.html")
        text = re.search("(?s)<noscript><pre>(.*)</pre>", (self.folder / "a.html").read_text())[1]
        return json.loads(self.text("#advice"))["sites"], " ".join(text.split())

    def picked(self):
        return self.text(f"{FIRST} .readout h3").split(" → ")[-1].removesuffix(", as today")

    def check_plot(self, section, choices):
        points, ring, front = self.browser.run("""const section = document.querySelector(arguments[0]);
            const centre = node => (box => [box.x + box.width / 2, box.y + box.height / 2].map(value => Math.round(100 * value)))(node.getBBox());
            return [[...section.querySelectorAll('.point')].map(centre), centre(section.querySelector('.today-ring')),
                    [...section.querySelector('.front-line').points].map(({ x, y }) => [x, y].map(value => Math.round(100 * value)))];""", section)
        pairs = list(zip(choices, points, strict=True))
        for drawn, wanted in zip([ring, *front], [point for key in ("current", "pareto") for each, point in pairs if each[key]], strict=True):
            self.assertLessEqual(max(abs(drawn[0] - wanted[0]), abs(drawn[1] - wanted[1])), 1)
        # More time is further right, and more bytes are higher up.
        for key, axis, sign in ("cost_ns", 0, 1), ("bytes", 1, -1):
            places = [sign * point[axis] for each, point in sorted(pairs, key=lambda pair: pair[0][key])]
            self.assertTrue(places[0] < places[-1] and all(one <= next + 1 for one, next in zip(places, places[1:])), key)

    def check_against_text(self, section, site, text):
        self.browser.click(f"{section} .more")
        rows = self.cells(f"{section} .choice-table")
        self.assertEqual(len(rows), len(site["choices"]))
        for row in rows:
            self.assertIn(" ".join(row).replace("–", "-"), text)
        for goal in self.browser.texts(f"{section} .goal-list dd"):
            self.assertIn(goal, text)
            if said := re.search(r"→ (.+?) saves (.+?) of (.+?) \((.+?)\) and (?:(adds|takes off) (\S+))?", goal):
                self.browser.ask(f"/element/{self.row_of(section, said[1])}/click")
                time, span, size, _ = self.browser.texts(f"{section} .readout dd")
                self.assertEqual((time.replace("~", ""), span.split(" → ")[0]), (f"Saves {said[2]} ({said[4]})", said[3]))
                if said[5] and said[6] != "0.0%":
                    self.assertRegex(size, rf"^{'Adds' if said[5] == 'adds' else 'Saves'} ~?[\d.]+ \w?i?B \({said[6].replace('&lt;', '<')}\)$")

    def row_of(self, section, name):
        names = [text.removeprefix("* ") for text in self.browser.texts(f"{section} .link")]
        return next(iter(self.browser.find(f"{section} tbody:nth-of-type({names.index(name) + 1}) .link").values()))

    def test_the_plot_says_what_any_choice_would_save(self):
        self.comptrace("record", "--", PROGRAMS / "service", input="200\n")
        sites, text = self.show("2")
        self.assertCountEqual([re.sub(r"^#\d | \S*service\.c:\d+", "", title) for title in self.browser.texts("h2")],
                              ["zstd level 1 compress in render_page ← main", "zlib level 2 compress in write_row ← main"])
        for number, site in enumerate(sites, 1):
            self.check_plot(f".site-advice:nth-child({number})", site["choices"])
            self.check_against_text(f".site-advice:nth-child({number})", site, text.replace("&lt;", "<"))
        names = [choice["name"] for choice in sites[0]["choices"]]

        with self.subTest("by keyboard"):
            self.browser.type(f"{FIRST} .plot-zoom button", TAB)
            self.browser.press(END)
            self.assertEqual(self.picked(), names[-1])
            self.assertRegex(self.text(f"{FIRST} .readout .costs"), r"^Adds ~?[\d.]+ [mµ]?s \([\d.]+%\)")
            self.browser.press(HOME, RIGHT)
            self.assertEqual(self.picked(), names[1])
        with self.subTest("by pointer"):
            self.browser.hover(f"{FIRST} .point")
            self.assertEqual(self.picked(), "no compression")
            self.assertRegex(self.text(f"{FIRST} .readout dd"), r"^Saves .* \(100%\)\n.* → 0 ns\nAdds .*iB \(.*%\)\n")
            self.browser.hover(f"{FIRST} h2")
            self.assertEqual(self.picked(), names[1])
        with self.subTest("in the URL"):
            self.browser.click(f"{FIRST} .plot-zoom button")
            self.browser.ask("/refresh")
            self.assertEqual(self.picked(), names[1])
            self.assertLess(len(self.browser.texts(f"{FIRST} .point")), len(names))
            self.browser.ask("/back")
            self.assertEqual(len(self.browser.texts(f"{FIRST} .point")), len(names))
        with self.subTest("by touch"):
            self.assert_fits_a_phone_in_both_schemes()
            self.tap(self.browser.find(f"{FIRST} .point"), x=-8)
            self.wait_for(f"{FIRST} .readout h3", "no compression")
        self.assert_sound()

    def test_a_programs_name_stays_text_and_any_url_will_do(self):
        os.symlink(PROGRAMS / "service", self.folder / MARKUP)
        self.comptrace("record", "--", f"./{MARKUP}", input="20\n")
        self.show("0.2")
        self.browser.run("location.hash = '#pick=1.nothing&pick=9&near=1&near=2&all=%'")
        self.assertRegex(self.text(".site-advice > p"), f"^{MARKUP}: ")
        self.assert_sound()

    def test_it_says_what_the_recording_lacks_and_what_to_do(self):
        self.comptrace("record", "--", "true")
        recording = self.folder / "comptrace.rec"
        recording.write_bytes(recording.read_bytes()[:-1])
        self.show("1")
        self.assertRegex(self.text("#losses"), r"The recording was cut off\.")
        self.assertRegex(self.text(".empty"), r"there is no advice\..*comptrace record.*comptrace doctor")
