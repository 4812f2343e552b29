"""The page of `diff`, used as a person would use it."""

import json
import re

from browser import DOWN, ENTER, ESCAPE
from page_case import MARKUP, PageCase
from profiles import profile, scan, scanned, site


def run(**sites):
    """A site under main for each name, with its changes. Every call was sampled."""
    names = ["main", *sites]
    sites = [site(**{"stack": [names.index(name), 0], "samples": 1000, "calls": 1000, "cpu_ns": 1e9, "stderr": {},
                     "ratio_uncompressed_bytes": changes.get("uncompressed_bytes", 4 << 20),
                     "ratio_compressed_bytes": changes.get("compressed_bytes", 1 << 20), **changes}) for name, changes in sites.items()]
    total = {"codec": "zstd", "direction": "compress", "errors": 0,
             **{field: sum(each[field] for each in sites) for field in ("calls", "uncompressed_bytes", "compressed_bytes")}}
    return profile(comptrace=2, sites=sites, totals=[total] * bool(sites),
                   frames=[{"module": 0, "offset": 16 + i, "function": name} for i, name in enumerate(names)])


class DiffInChromium(PageCase):
    def show(self, old, new, *flags, status=0):
        """Each side is a list of runs. Returns the text."""
        for side, runs in ("old", old), ("new", new):
            (self.folder / side).mkdir(exist_ok=True)
            for number, each in enumerate(runs):
                (self.folder / side / f"{number}.json").write_text(json.dumps(each))
        self.comptrace("diff", *flags, "--format", "html", "-o", "d.html", "old", "new", status=status)
        self.browser.open(self.folder / "d.html")
        return self.comptrace("diff", *flags, "old", "new", status=status).stdout

    def show_repeats(self, *flags, status=0):
        drift = (1, 1.01, 0.99, 1.005)
        old = [run(slower={"cpu_ns": 1e9 * k}, faster={"cpu_ns": 2e9 * k}, noisy={"cpu_ns": 1e9 * noise}, dropped={"cpu_ns": 1e9 * k})
               for k, noise in zip(drift, (0.5, 1.5, 0.7, 1.3))]
        new = [run(slower={"cpu_ns": 3e9 * k, "level": 9, "algorithm": "zstd:9"}, faster={"cpu_ns": 1e9 * k, "compressed_bytes": 2 << 20},
                   noisy={"cpu_ns": 1e9 * noise}, added={"cpu_ns": 1.5e9 * k}) for k, noise in zip(drift, (2, 0.6, 1.9, 1.5))]
        return self.show(old, new, *flags, status=status)

    def boxes(self):
        """Of each function: its colour as drawn, whether that is striped, what it is marked as, and its width in percent."""
        return self.browser.run("""return Object.fromEntries([...document.querySelectorAll('.frame')].map(frame => {
            const image = getComputedStyle(frame).backgroundImage, [red, , blue] = image.match(/(?:rgba?\\(|srgb )([^)]*)/)[1].split(/[ ,]+/).map(Number);
            return [frame.ariaLabel, [red > blue ? 'red' : blue > red ? 'blue' : 'grey', image.startsWith('repeating'), frame.dataset.status ?? '',
                                      Math.round(100 * frame.offsetWidth / frame.parentNode.offsetWidth)]];
        }))""")

    def colours(self, *names):
        boxes = self.boxes()
        return [boxes[name][0] + " stripes" * boxes[name][1] for name in names]

    def listed(self):
        return [text.split(" <")[0] for text in self.browser.texts("#tables .opener code")]

    def test_it_has_the_verdict_figures_and_status_of_the_text(self):
        text = self.show_repeats("--fail-above", "5", status=1)
        lines = [" ".join(line.split()) for line in text.splitlines()]
        self.assertEqual([self.text("h1"), *self.browser.texts("#notes li")], [lines[0], *text.split("\n\n")[-1].splitlines()])
        details = " ".join(self.comptrace("diff", "--details", "old", "new").stdout.split())
        rows = self.cells("#tables .rows")
        self.assertCountEqual(self.listed(), ["slower", "faster", "noisy", "dropped", "added"])
        for name, time, *_ in rows:
            figures, interval = re.fullmatch(r"(.+? → \S+ \w+(?: \S+%~?)?) ?(.*)", time).groups()
            self.assertTrue(any(figures in line and name.split()[0] in line for line in lines), time)
            self.assertIn(interval, details)
        self.assertRegex(rows[0][0] + rows[0][1], r"^slower < main zstd level 3 → zstd level 9.*\+200.0% \+\d+\.\d% to \+\d+\.\d%$")
        failures = self.cells("#failures .rows")
        self.assertIn(f"above 5%: {len(failures)}.", text)
        for _, *figures in failures:
            self.assertIn(" ".join(figures), " ".join(lines))
        self.browser.click("#tables .opener", "faster")
        for figures in self.cells(".row-details .rows"):
            self.assertIn(" ".join(figures).replace(" FAILS", ""), details)
        self.assert_sound()
        self.assert_fits_a_phone_in_both_schemes()

    def test_the_graph_colours_what_is_proven_and_shows_what_came_and_went(self):
        self.show_repeats()
        boxes = self.boxes()
        self.assertEqual([boxes[name] for name in ("slower", "faster", "noisy", "added", "dropped")],
                         [["red", False, "", 33], ["blue", False, "", 22], ["grey", False, "", 17], ["red", False, "new", 17], ["blue", False, "gone", 11]])
        self.browser.hover(".frame", "noisy")
        self.assertRegex(self.text("#tooltip"), r"1.00 s → 1.50 s \+50.0%~ \(-\d+.\d% to \+\d+.\d%\)")
        self.browser.click("#diff-measures button", "Ratio")
        self.assertEqual(self.colours("slower", "faster"), ["grey", "red"])
        self.browser.click("#widths button", "Old")
        self.assertEqual({"added", "dropped"} & self.boxes().keys(), {"dropped"})

    def test_single_runs_prove_no_time_and_sampling_error_has_no_colour(self):
        rough = {"stderr": {"cpu_ns": 4e8}}
        self.show([run(halved={}, drifted={}, sampled=rough)], [run(halved={"cpu_ns": 5e8}, drifted={"cpu_ns": 1.15e9}, sampled={"cpu_ns": 1.6e9, **rough})])
        self.assertEqual(self.colours("halved", "drifted", "sampled"), ["blue stripes", "grey", "grey"])
        self.assertIn("-50.0%?needs repeats", self.text("#tables"))
        self.assertIn("several runs", self.text("#advice-to-repeat"))

    def test_the_same_time_for_more_bytes_is_coloured_by_the_time_for_each(self):
        self.show([run(reply={})], [run(reply={"uncompressed_bytes": 12 << 20, "compressed_bytes": 3 << 20})])
        self.assertEqual((self.text("#diff-measures [aria-pressed=true]"), self.colours("reply")), ("Time per byte", ["blue stripes"]))

    def test_search_filter_and_zoom_narrow_the_page_and_live_in_the_url(self):
        self.show_repeats()
        self.browser.click("#filters button", "Gone")
        self.assertEqual((self.listed(), self.boxes()["dropped"][3]), (["dropped"], 100))
        self.browser.ask("/back")
        self.browser.type("#find", "er")
        self.assertEqual((self.listed(), "noisy" in self.boxes()), (["slower", "faster"], False))
        self.browser.type(".frame", DOWN)
        self.browser.press(DOWN, DOWN, ENTER)
        self.browser.type("#tables .opener", ENTER)
        self.browser.ask("/refresh")
        self.assertEqual((self.listed(), self.boxes()["slower"][3], len(self.browser.texts(".row-details"))), (["slower"], 100, 1))
        self.browser.type(".frame", ESCAPE, "slower")
        self.assertEqual(self.listed(), ["slower", "faster"])
        self.browser.type("#find", "x")
        self.assertEqual(self.text("#graph"), "No site matches.")
        self.browser.click(".narrowed button")
        self.assertEqual(len(self.listed()), 5)
        self.browser.run("location.hash = '#measure=constructor&width=%&zoom=a_b.c&show=1&rows=-4'")
        self.assertEqual(len(self.listed()), 5)

    def test_thousands_of_sites_keep_their_width(self):
        many = run(**{f"f{number}": {} for number in range(4000)})
        self.show([many], [many])
        self.assertEqual(self.boxes()["1,995 cheaper sites, not in this page"], ["grey", False, "", 50])
        self.browser.click("#tables .more")
        self.assertEqual(len(self.listed()), 105)

    def test_names_stay_text_and_an_empty_page_says_what_to_do(self):
        self.show([run()], [run()])
        self.assertRegex(self.text("h1, #nothing"), r"No run called a codec\.\n.*comptrace run.*comptrace doctor")
        self.show([run()], [run(**{"pack": {"labels": {"tenant": MARKUP}, "program": MARKUP}})])
        self.browser.click("#tables .opener")
        self.assertEqual(self.boxes()[f"{MARKUP} tenant={MARKUP}"][2], "new")
        self.assert_sound()
        self.show([scan(scanned())], [scan(scanned(cpu_ns=1e9))])
        self.assertEqual(self.browser.texts("#diff-measures button"), ["CPU time"])
        self.assert_sound()
