"""The HTML report, used as a person would use it. Every test also requires an empty console."""

import json
import random
import re

from browser import ENTER, ESCAPE, Browser
from profiles import profile, python, scan, scanned, site, with_stacks
from support import BUILD, CC, EVERY_CALL, ROOT, Case
from test_html import HOSTILE, hostile_profile
from test_titles import SHOP

NAMES = ["main", "serve", "reply", "archive", "load"]


def named_frames(names):
    return [{"module": 0, "offset": 1 + i, "function": name, "file": f"src/{name}.c", "line": 7} for i, name in enumerate(names)]


def service():
    return profile(frames=named_frames(NAMES), sites=[
        site(stack=[2, 1, 0], time_ns=6e9, calls=1000, labels={"tenant": "blue"}, call_sizes=[0] * 10 + [750, 250],
             ratio_uncompressed_bytes=4, ratio_compressed_bytes=1),
        site(stack=[3, 0], time_ns=3e9, calls=100, codec="xz", algorithm="xz:6", level=6, compressed_bytes=1 << 18),
        site(stack=[4, 1, 0], time_ns=1e9, calls=8900, samples=12, direction="decompress", algorithm="zstd", level=None, compressed_bytes=1 << 21)])


class InChromium(Case):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser(cls.addClassCleanup)

    def tearDown(self):
        self.assertEqual(self.browser.console(), [])

    def show(self, content):
        (self.folder / "p.json").write_text(json.dumps(content))
        self.comptrace("report", "--format", "html", "-o", "p.html", "p.json")
        self.browser.open(self.folder / "p.html")

    def widths(self):
        """Of each frame, in percent of the graph."""
        return self.browser.run("""return Object.fromEntries([...document.querySelectorAll('.frame')].map(frame =>
            [frame.ariaLabel, Math.round(100 * frame.offsetWidth / frame.parentNode.offsetWidth)]))""")

    def leaves(self):
        return [text.split(" ← ")[0] for text in self.browser.texts(".site code")]

    def text(self, selector):
        return "\n".join(self.browser.texts(selector))

    def test_widths_follow_the_chosen_measure(self):
        self.show(service())
        for measure, expected in (("Elapsed time", [100, 70, 60, 30, 10]), ("Calls", [100, 99, 10, 1, 89]),
                                  ("Uncompressed", [100, 67, 33, 33, 33]), ("Compressed", [100, 92, 31, 8, 62])):
            self.browser.click("#measures button", measure)
            self.assertEqual([self.widths()[name] for name in NAMES], expected, measure)

    def test_zoom(self):
        self.show(service())
        self.browser.click(".frame", "serve")
        self.assertEqual([self.widths().get(name) for name in NAMES], [100, 100, 86, None, 14])
        self.assertEqual((self.leaves(), self.text("#selection")), (["reply", "load"], "2 sites, with 70.0% of the time"))
        self.browser.click("#reset-zoom")
        self.assertEqual(self.widths()["archive"], 30)
        self.browser.type(".frame", ENTER, "archive")
        self.assertEqual(self.leaves(), ["archive"])
        self.browser.type(".frame.zoomed", ESCAPE)
        self.assertEqual(len(self.leaves()), 3)

    def test_search(self):
        for query, marked, leaves in (("ARCH", ["archive"], ["archive"]), ("load.c:7", ["load"], ["load"]), ("=blue", ["tenant=blue"], ["reply"]),
                                      ("zstd", ["zstd decompress", "zstd:3 compress"], ["reply", "load"]), ("([*", [], [])):
            self.show(service())
            self.browser.type("#search", query)
            self.assertEqual((sorted(self.browser.texts(".frame.match")), self.leaves()), (marked, leaves), query)
        self.assertEqual(self.text("#selection"), "No site matches")

    def test_a_site_is_titled_by_the_users_frame(self):
        self.show(with_stacks(SHOP, *([*SHOP[:3], python("pack", f"/srv/{name}/io/util.py"), *SHOP[5:]] for name in "ab"), labels={"thread": "io-*"}))
        self.assertEqual(self.browser.texts(".site code"), [f"{name} ← <module>" for name in ("Shop.send", "pack (a/io/util.py)", "pack (b/io/util.py)")])
        self.assertIn("b/io/util.py:7 · db", self.text(".site"))
        self.assertEqual(self.browser.texts(".frame")[:6], ["all", "db", "thread=io-*", "__libc_start_main", "[runtime]", "<module>"])
        self.browser.click(".site")
        self.assertEqual((self.text(".title-frame"), self.browser.texts(".stack summary")), ("Shop.send shop.py:4", ["3 frames of the runtime", "2 frames of the runtime"]))
        self.browser.click(".stack summary")
        self.assertEqual(self.browser.texts(".stack [open] code"), ["zlib_compress", "python3.11+0x10", "_PyEval_EvalFrameDefault"])
        self.browser.type("#search", "/srv/a/")
        self.assertEqual(self.leaves(), ["pack (a/io/util.py)"])

    def test_sorting(self):
        self.show(service())
        self.assertEqual(self.leaves(), ["reply", "archive", "load"])
        for heading, expected in ("Calls", ["load", "reply", "archive"]), ("Calls", ["archive", "reply", "load"]), ("Ratio", ["archive", "reply", "load"]):
            self.browser.click("#sites th", heading)
            self.assertEqual(self.leaves(), expected, heading)

    def test_estimates_read_as_in_the_text_report(self):
        rng = random.Random(1)
        sites = [site(labels={"n": str(n // 2)}, algorithm=f"zstd:3,{20 + n % 2}", samples=rng.randrange(10, 20), time_ns=10 ** rng.uniform(2, 13),
                      calls=10 ** rng.uniform(0, 9), uncompressed_bytes=int(10 ** rng.uniform(2, 13)),
                      compressed_bytes=int(10 ** rng.uniform(2, 13)))
                 for n in range(50)]
        for each in sites:
            each["stderr"] = {field: each[field] * rng.choice((0, 1e-4, 0.02, 0.11, 0.3)) for field in each["stderr"]}
        self.show(profile(sites=sites))
        text = re.sub(r"\s{2,}", "|", self.comptrace("report", "--top", "0", "p.json").stdout)
        rows = re.findall(r"(\S+%) of the time\|zstd:3,20-21 .*?\|elapsed (.*?)\|calls (.*?)\|in (.*?)\|out (.*?)\|ratio (.*?)\|", text.replace("\n", "|"))
        cells = self.browser.texts(".site .number")
        self.assertEqual([tuple(cells[start:start + 6]) for start in range(0, len(cells), 7)],
                         [(share.rpartition("|")[2], *rest) for share, *rest in rows])
        self.assertEqual(len(rows), 25)
        self.assertIn(f"Elapsed time in codecs: {self.browser.texts('#headline dd')[0]}", text)

    def test_cpu_time_streams_and_a_full_table_read_as_in_the_text_report(self):
        def timed(cpu_ns, **changes):
            own = {"calls": 100, "uncompressed_bytes": 3e4, "compressed_bytes": 0, "time_ns": 3e7, "cpu_ns": 2e7}
            return site(cpu_ns=cpu_ns, sampled=None, sampling_stderr=own, stderr={**own, "calls": 900, "cpu_ns": 5e7}, **changes)

        stream = {"streamed": True, "stream_group": 7, "ratio": None}
        self.show(profile(comptrace=2, meta={"cpu_ns": 20 * 10**9}, frames=named_frames(NAMES), dropped={"samples": 400}, sites=[
            timed(4e9, stack=[2, 0], time_ns=4e9, ratio_uncompressed_bytes=900, ratio_compressed_bytes=1, **stream),
            timed(1e9, stack=[3, 0], time_ns=1e9, ratio_uncompressed_bytes=100, ratio_compressed_bytes=199, **stream),
            timed(3e9, stack=[4, 0], time_ns=50e9, incomplete=True),
            timed(2e9, stack=[], time_ns=2e9, overflow=True)]))
        text = " ".join(self.comptrace("report", "p.json").stdout.split())
        self.assertEqual(self.leaves(), ["reply", "load", "[table full]"])
        cells = self.browser.texts(".site .number")
        self.assertEqual([cells[0], cells[5], cells[7]], ["50.0%", "5.00x", "~30.0%"])
        self.assertEqual(cells[1::7], re.findall(r"CPU (~?[\d.]+ s ±[\d.]+%)", text))
        self.assertEqual(cells[2::7], re.findall(r"calls (~?[\d,]+ ±[\d.]+%)", text))
        in_codecs, in_all, share = self.browser.texts("#headline dd")[:3]
        self.assertIn(f"{self.browser.texts('#headline dt')[0]}: {in_codecs}, {share} of the {in_all} of CPU time", text)
        self.assertIn(self.text(".warnings li").removesuffix("the memory option."), text)
        self.browser.type("#search", "archive")
        self.browser.click(".site")
        self.assertEqual(self.browser.texts(".stack code"), ["reply", "main", "archive", "main"])
        self.assertIn(self.text(".other-stack").lower(), text)

    def test_details_tooltips_and_charts(self):
        self.show(service())
        self.browser.hover(".frame", "load")
        self.assertIn("~10.0% of the time · 1 siteElapsed time~1.00 s ±5.9%", self.text("#tooltip"))
        self.browser.hover("#sizes .bar")
        self.assertEqual(self.text("#tooltip"), "512 B up to 1 KiB~750 calls (75.0%)")
        places = self.browser.run("return [...document.querySelectorAll('.mark')].map(mark => mark.getBoundingClientRect()).map(box => [box.x + box.width / 2, box.y + box.height / 2])")
        reply, archive, load = places
        self.assertTrue(reply[0] < archive[0] < load[0] and archive[1] < reply[1] < load[1], places)
        self.browser.click("rect.mark")
        self.assertEqual(self.browser.texts(".stack li"), ["load load.c:7", "serve serve.c:7", "main main.c:7"])
        self.browser.click(".site", "load")
        self.assertEqual(self.browser.texts(".stack li"), [])

    def test_a_real_profile_that_is_exact_has_no_marks(self):
        self.show(self.profile(BUILD / "examples/printer", options=EVERY_CALL))
        self.assertLessEqual({"send_replies", "store_photos", "archive_log"}, set(self.leaves()))
        self.assertNotRegex(self.text("#headline, #sites, #totals, #sizes"), "[~±]")
        self.assertIn("2,356", self.browser.texts("#totals td"))

    def test_findings_come_first_and_lead_to_their_sites(self):
        self.call(*CC, "-g", "-o", "shop", ROOT / "tests/tools/shop.c", "-lzstd", "-lz", "-llz4", "-lbrotlienc")
        saved = self.profile("./shop", options=EVERY_CALL)
        self.show(saved)
        self.assertEqual(self.browser.texts("h2")[0], "Findings")
        self.assertEqual(sorted(self.browser.texts("#legend li")), ["brotli", "lz4", "zlib", "zstd"])
        self.assertEqual(self.browser.texts(".finding p"), [finding[part] for finding in saved["findings"][:4] for part in ("evidence", "advice")])
        self.browser.type("#search", "cache_session")
        self.browser.click(".finding button", "upload_photo")
        self.assertEqual(self.browser.texts(".stack code")[:2], ["store_blob", "upload_photo"])
        self.browser.type("#search", "already compressed")
        self.assertEqual(self.leaves(), ["store_blob"])

    def test_savings_read_as_in_the_text_report_and_all_can_be_listed(self):
        def wasteful(n):
            kind = "tiny-inputs" if n % 2 else "incompressible"
            return site(labels={"n": str(n)}, waste={kind: {"count": 500, "uncompressed_bytes": 9999, "time_ns": 2e9 - n * 1e7, "stderr_ns": n * 9e6}})

        self.show(profile(sites=[wasteful(n) for n in range(40)]))
        for count in 4, 34:
            self.assertEqual(len(self.browser.texts(".finding")), count)
            self.browser.click("#more-findings")
        savings = re.findall(r"saves (.*) \(", self.comptrace("report", "--top", "0", "p.json").stdout)
        self.assertEqual((self.browser.texts(".saving strong"), len(savings)), (savings, 40))

    def test_hostile_text_stays_text(self):
        content = hostile_profile()
        content["frames"][2]["file"] = "a\u202eb\033[2J"
        self.show(content)
        self.assertCountEqual(self.leaves(), HOSTILE)
        for rank, text in enumerate(HOSTILE, 1):
            self.browser.click(f"#site-{rank}")
            self.browser.hover(".frame", f"{text}={text}")
            self.assertEqual(self.text("#tooltip code"), f"{text}={text}")
        self.assertIn(r"a\xe2\x80\xaeb\x1b[2J", self.text(".stack"))
        self.browser.type("#search", HOSTILE[1])
        self.assertEqual(self.leaves(), [HOSTILE[1]])
        self.assertEqual(self.browser.texts(".warnings li"), sorted(HOSTILE))
        self.assertEqual(self.browser.run("return [window.hacked, document.scripts.length, document.querySelectorAll('img, b').length]"), [None, 2, 0])

    def test_the_policy_stops_markup_that_got_in_anyway(self):
        self.show(service())
        page = self.folder / "p.html"
        page.write_text(page.read_text().replace("<main", "<script>window.hacked=1</script><main"))
        self.browser.open(page)
        self.assertIsNone(self.browser.run("return window.hacked"))
        self.assertRegex(" ".join(self.browser.console()), "Content Security Policy")

    def test_ten_thousand_sites(self):
        rng = random.Random(2)
        names = [f"handler_{n}_" for n in range(10_000)] + [f"layer_{n}" for n in range(40)]
        self.show(profile(frames=named_frames(names), sites=[
            site(stack=[n] + [10_000 + rng.randrange(40) for _ in range(30)], time_ns=1e6 + n, calls=20_000 - n, call_sizes=[0] * (n % 30) + [5])
            for n in range(10_000)]))
        self.assertEqual((self.leaves()[0], self.text("#page-range")), ("handler_9999_", "1–25 of 10,000"))
        self.assertLess(self.browser.run("return document.querySelectorAll('*').length"), 8000)
        self.browser.click("#next-page")
        self.assertEqual(self.leaves()[0], "handler_9974_")
        self.browser.click("#sites th", "Calls")
        self.assertEqual(self.leaves()[0], "handler_0_")
        self.browser.click(".frame[aria-label^=layer]")
        self.assertRegex(self.text("#selection"), r"^[23]\d\d sites")
        self.browser.click("#reset-zoom")
        self.browser.type("#search", "r_4321_")
        self.assertEqual(self.leaves(), ["handler_4321_"])

    def test_any_of_ten_thousand_neighbours_can_be_reached(self):
        self.show(profile(frames=named_frames([f"f{n}" for n in range(10_000)]), sites=[site(stack=[n]) for n in range(10_000)]))
        self.browser.type("#search", "f7777")
        for _ in range(2):
            self.browser.click(".frame.hides-match")
        self.browser.click(".frame.match")
        self.assertEqual(self.widths()["f7777"], 100)

    def test_the_deepest_stack_and_a_huge_name(self):
        self.show(profile(frames=named_frames(["again", "x" * 500_000]), sites=[site(stack=[1] + [0] * 16_000)]))
        self.browser.click(".frame.closed")
        self.browser.click(".site")
        self.assertEqual(self.browser.texts(".stack li")[-1], "15,701 more frames")
        self.assertTrue(self.browser.run("return document.documentElement.scrollWidth <= innerWidth"))

    def test_profiles_that_lack_something_say_so(self):
        self.show(profile(totals=[], sites=[]))
        self.assertEqual(self.text("#no-findings"), "No compression call was seen.")
        self.show(profile(meta={"options": {"mode": "count"}}, sites=[]))
        self.assertIn("mode=count", self.text("#no-findings"))
        self.assertIn("60,000", self.browser.texts("#totals td"))
        self.show(profile(sites=[site(time_ns=None, stack=[], overflow=True)], dropped={"samples": 400}))
        self.assertEqual((self.text("[aria-pressed=true]"), self.widths()["[table full]"]), ("Uncompressed bytes", 100))
        self.assertIn("unknown", self.browser.texts(".site td"))
        self.assertIn("400 samples", self.text(".warnings"))
        self.browser.click("#measures button", "CPU time")
        self.assertIn("Nothing is known here of the time", self.text("#flame"))

    def test_a_scan_has_no_calls_bytes_or_findings(self):
        self.show(scan(scanned(), scanned(stack=[], cpu_ns=1e9)))
        self.assertEqual(self.browser.texts("#headline dt"), ["CPU time in codecs", "CPU time in all", "Codecs’ share"])
        self.assertEqual(self.browser.texts("#site-1 td")[2:], ["66.7%", "2.00 s ±5.9%", *["–"] * 5])
        self.assertIn("A scan cannot tell waste", self.text("#no-findings"))
        self.assertEqual(self.widths()["[whole program]"], 33)
        self.browser.click("#site-1 button")
        self.assertNotRegex(self.text(".details"), "Elapsed|Speed|ratio")

    def test_text_is_readable_in_light_and_dark(self):
        self.show(service())
        for scheme in "dark", "light":
            self.browser.use_scheme(scheme)
            page, *contrasts = self.browser.run("""
                const luminance = colour => colour.match(/[\\d.]+/g).slice(0, 3).reduce((sum, part, i) =>
                    sum + [.2126, .7152, .0722][i] * ((part / 255 + .055) / 1.055) ** 2.4, .05);
                const behind = node => (colour => colour.endsWith(', 0)') ? behind(node.parentNode) : colour)(getComputedStyle(node).backgroundColor);
                return [luminance(behind(document.body)), ...[...document.querySelectorAll('.frame, .quiet, td, button:enabled')].map(node =>
                    Math.exp(Math.abs(Math.log(luminance(getComputedStyle(node).color) / luminance(behind(node))))))]""")
            self.assertEqual(page < 0.5, scheme == "dark")
            self.assertGreater(min(contrasts), 4.5)
