"""The page of `advise`, in a browser. Every test also requires an empty console."""

import json
import os
import re

from browser import Browser
from support import PROGRAMS, Case


class AdviceInChromium(Case):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser(cls.addClassCleanup)

    def tearDown(self):
        self.assertEqual(self.browser.console(), [])

    def show(self):
        """Returns the data that the page was given."""
        self.comptrace("advise", "--budget", "2", "--format", "html", "-o", "a.html", "comptrace.rec")
        self.browser.open(self.folder / "a.html")
        return json.loads(self.browser.texts("#advice")[0])

    def test_every_choice_is_in_the_table_and_the_plot(self):
        self.comptrace("record", "--", PROGRAMS / "service", input="200\n")
        sites = self.show()["sites"]
        self.assertCountEqual([title.split()[1] for title in self.browser.texts(".advice h2")], ["zstd:1", "zlib:2"])
        self.assertCountEqual([re.sub(r" \S*service\.c:\d+$", " and its line", text) for text in self.browser.texts(".stack li:first-child")],
                              [f"{name} and its line" for name in ("render_page", "write_row")])
        for number, site in enumerate(sites, 1):
            section, choices = f".advice:nth-child({number})", site["choices"]
            self.assertEqual(self.browser.texts(f"{section} td:first-child"),
                             ["* " * each["pareto"] + each["name"] + " (now)" * each["current"] for each in choices])
            self.assertEqual(self.browser.texts(f"{section} .current td:nth-child(n + 6)"), ["+0.0%", "–"])
            self.assertEqual(self.browser.texts(f"{section} .goals dd"), [goal["text"] for goal in site["goals"]])
            marks, ring, front = self.browser.run("""const section = document.querySelector(arguments[0]);
                const centre = circle => ['cx', 'cy'].map(name => Number(circle.getAttribute(name)));
                return [[...section.querySelectorAll('.mark')].map(centre), centre(section.querySelector('.ring')),
                        section.querySelector('.front').points.length];""", section)
            plotted = [each for each in choices if each["name"] != "no compression"]
            points = list(zip(plotted, marks, strict=True))
            self.assertEqual([ring], [mark for each, mark in points if each["current"]])
            self.assertEqual(front, sum(each["pareto"] for each in plotted))
            # Faster is further right, and smaller is higher up.
            self.assertEqual(sorted(points, key=lambda point: point[1][0]), sorted(points, key=lambda point: point[0]["compress_bytes_per_second"]))
            self.assertEqual(sorted(points, key=lambda point: -point[1][1]), sorted(points, key=lambda point: point[0]["ratio"]))
        self.assertNotRegex(self.browser.texts("main")[0], "NaN|Infinity|undefined|null")
        self.browser.hover(".mark")
        self.assertEqual(self.browser.texts("#tooltip dt"), ["Ratio", "Compress", "Decompress", "Time", "Bytes", "Change"])

    def test_a_programs_name_stays_text(self):
        os.symlink(PROGRAMS / "service", self.folder / "<!--<script>&")
        self.comptrace("record", "--", "./<!--<script>&", input="20\n")
        self.show()
        self.assertRegex(self.browser.texts(".advice > p")[0], "^<!--<script>&: ")

    def test_it_says_what_the_recording_lacks(self):
        self.comptrace("record", "--", "true")
        recording = self.folder / "comptrace.rec"
        recording.write_bytes(recording.read_bytes()[:-1])
        self.show()
        self.assertRegex("\n".join(self.browser.texts("#remarks li")), r"there is no advice\.\nThe recording was cut off\.")
