"""The HTML report, used as a person would use it."""

import json
import random
import re

from browser import DOWN, ENTER, ESCAPE, LEFT, RIGHT, SHIFT, TAB, UP
from page_case import PageCase
from profiles import native, profile, python, scan, scanned, site, with_stacks
from support import BUILD, CC, EVERY_CALL, ROOT
from test_html import HOSTILE, hostile_profile
from test_titles import SHOP

SELECT_ALL = "\ue009a\ue000"
NAMES = ["main", "serve", "reply", "archive", "load"]


def named_frames(names):
    return [{"module": 0, "offset": 1 + i, "function": name, "file": f"src/{name}.c", "line": 7} for i, name in enumerate(names)]


def service():
    return profile(frames=named_frames(NAMES), sites=[
        site(stack=[2, 1, 0], time_ns=6e9, calls=1000, labels={"tenant": "blue"}, call_sizes=[0] * 10 + [750, 250],
             ratio_uncompressed_bytes=4, ratio_compressed_bytes=1),
        site(stack=[3, 0], time_ns=3e9, calls=100, codec="xz", algorithm="xz:6", level=6, compressed_bytes=1 << 18),
        site(stack=[4, 1, 0], time_ns=1e9, calls=8900, samples=12, direction="decompress", algorithm="zstd", level=None, compressed_bytes=1 << 21)])


def shop():
    """Two programs. `store` has a finding, and two sites that differ only far from the codec."""
    def timed(seconds, stack, wasted=0, **changes):
        waste = {"incompressible": {"count": 500, "uncompressed_bytes": 9999, "time_ns": wasted * 1e9, "stderr_ns": 1e7}} if wasted else {}
        return site(stack=stack, cpu_ns=seconds * 1e9, time_ns=seconds * 1e9, judged_time_ns=seconds * 1e9, waste=waste,
                    stderr={**site()["stderr"], "cpu_ns": 3e7}, **{"ratio_uncompressed_bytes": 4, "ratio_compressed_bytes": 1, "call_sizes": [0] * 10 + [9], **changes})

    totals = [{**profile()["totals"][0], **changes} for changes in ({}, {"codec": "zlib", "calls": 700}, {"direction": "decompress", "calls": 90000})]
    frames = named_frames(["main", "upload", "backup", "save", "store", "reply", "load"])
    frames[4]["function"] = "Shop<std::vector<char> >::store(char const*, unsigned long)"
    return profile(comptrace=2, meta={"command": "db", "cpu_ns": 40 * 10**9}, totals=totals, frames=frames, sites=[
        timed(4, [4, 3, 1, 0], wasted=3, labels={"tenant": "blue", "thread": "io-*"}),
        timed(2, [4, 3, 2, 0], wasted=1, labels={"tenant": "red", "thread": "io-*"}, ratio_uncompressed_bytes=8),
        timed(3, [5, 0], codec="zlib", level=1, program="web", calls=700, labels={"pid": "7"}, call_sizes=[0] * 14 + [700], ratio_uncompressed_bytes=2),
        timed(1, [6, 0], direction="decompress", level=None, calls=90000, labels={"tenant": "blue"}, ratio_uncompressed_bytes=3)])


class ReportCase(PageCase):
    def show(self, content):
        (self.folder / "p.json").write_text(json.dumps(content))
        self.comptrace("report", "--format", "html", "-o", "p.html", "p.json")
        self.browser.open(self.folder / "p.html")
        self.assert_sound()

    def visit(self, url):
        """As in a new tab."""
        for each in "about:blank", url:
            self.browser.ask("/url", url=each)
        self.assert_sound()

    def widths(self):
        """Of each frame, in percent of the graph."""
        return self.browser.run("""return Object.fromEntries([...document.querySelectorAll('.frame')].map(frame =>
            [frame.ariaLabel, Math.round(100 * frame.offsetWidth / frame.parentNode.offsetWidth)]))""")

    def leaves(self):
        return [text.split(" ← ")[0] for text in self.browser.texts(".site code")]

    def ranks(self):
        return [int(rank) for rank in self.browser.texts(".site .rank")]

    def choose(self, menu, text):
        self.browser.click(f"{menu} option", text)

    def printed(self, format="text", *flags):
        return " ".join(self.comptrace("report", "--format", format, *flags, "p.json").stdout.split())


class InChromium(ReportCase):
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
        self.assertEqual((self.leaves(), self.text("#selection")), (["reply", "load"], "2 sites, with 70.0% of the time in codecs"))
        self.browser.click("#reset-zoom")
        self.assertEqual(self.widths()["archive"], 30)
        self.browser.type(".frame", ENTER, "archive")
        self.assertEqual(self.leaves(), ["archive"])
        self.browser.type(".frame.zoomed", ESCAPE)
        self.assertEqual(len(self.leaves()), 3)

    def test_search(self):
        self.show(service())
        for query, marked, leaves in (("ARCH", ["archive"], ["archive"]), ("load.c:7", ["load"], ["load"]), ("=blue", ["tenant=blue"], ["reply"]),
                                      ("zstd", ["zstd decompress", "zstd level 3 compress"], ["reply", "load"]),
                                      ("zstd:3,21", [], ["reply"]), ("([*", [], [])):
            self.browser.type("#search", SELECT_ALL + query)
            self.assertEqual((sorted(self.browser.texts(".frame.match")), self.leaves()), (marked, leaves), query)
        self.assertEqual(self.text("#selection"), "No site matches")

    def test_a_site_is_titled_by_the_users_frame(self):
        self.show(with_stacks(SHOP, *([*SHOP[:3], python("pack", f"/srv/{name}/io/util.py"), *SHOP[5:]] for name in "ab"), labels={"thread": "io-*"}))
        self.assertEqual(self.browser.texts(".site code"), [f"{name} ← <module>" for name in ("Shop.send", "pack (a/io/util.py)", "pack (b/io/util.py)")])
        self.assertIn("b/io/util.py:7 · zstd level 3 compress · db", self.text(".site"))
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
        (in_codecs, in_all), share = self.browser.texts("#headline dd")[:2], self.text("#share-of-cpu a")
        self.assertIn(f"{self.browser.texts('#headline dt')[0]}: {in_codecs}, {share} of the {in_all} of CPU time", text)
        self.assertIn(self.text(".warnings li"), text.replace("`", ""))
        self.browser.type("#search", "archive")
        self.browser.click(".site")
        self.assertEqual(self.browser.texts(".stack code"), ["reply", "main", "archive", "main"])
        self.assertIn(self.text(".other-stack").lower(), text)

    def test_details_tooltips_and_charts(self):
        self.show(service())
        self.browser.hover(".frame", "load")
        self.assertIn("load.c:7~10.0% of the time · 1 siteElapsed time~1.00 s ±5.9%", self.text("#tooltip"))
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

    def test_a_real_program_has_the_findings_of_the_summary_and_they_lead_to_their_lines(self):
        self.call(*CC, "-g", "-o", "shop", ROOT / "tests/tools/shop.c", "-lzstd", "-lz", "-llz4", "-lbrotlienc")
        self.show(self.profile("./shop", options=EVERY_CALL))
        self.assertEqual(sorted(self.browser.texts("#legend .codec")), ["brotli", "lz4", "zlib", "zstd"])
        summary = self.printed("summary").replace("`", "")
        parts = self.browser.texts(".finding :is(.saving strong, .saving > .quiet, .line, .evidence, .fix)")[:15]
        self.assertEqual(len(parts), 15)
        self.assertRegex(summary, ".*".join(map(re.escape, parts)))
        self.browser.click(".finding .where a", "upload_photo")
        self.assertRegex(self.text(".stack li"), r"^store_blob shop.c:\d+\nupload_photo shop.c:\d+\n")
        self.browser.click("#show-all")
        self.browser.type("#search", "already compressed")
        self.assertEqual(self.leaves(), ["store_blob"])

    def test_savings_read_as_in_the_text_report_and_all_can_be_listed(self):
        def wasteful(n):
            kind = "tiny-inputs" if n % 2 else "incompressible"
            return site(stack=[n], waste={kind: {"count": 500, "uncompressed_bytes": 9999, "time_ns": 2e9 - n * 1e7, "stderr_ns": n * 9e6}})

        self.show(profile(frames=named_frames([f"f{n}" for n in range(40)]), sites=[wasteful(n) for n in range(40)]))
        for count in 5, 35:
            self.assertEqual(len(self.browser.texts(".finding")), count)
            self.browser.click("#more-findings")
        savings = re.findall(r"(saves .*) \(", self.comptrace("report", "--top", "0", "p.json").stdout)
        self.assertEqual((self.browser.texts(".saving strong"), len(savings)), (savings, 40))

    def test_hostile_text_stays_text(self):
        content = hostile_profile()
        content["frames"][2]["file"] = "a\u202eb\033[2J"
        self.show(content)
        self.assertIn(HOSTILE[1], self.leaves())
        names = []
        for rank, text in enumerate(HOSTILE, 1):
            self.browser.click(f"#site-{rank}")
            self.browser.hover(f"#site-{rank} + .details .stack a")
            names.append(self.text("#tooltip code"))
            self.browser.hover(".frame", f"{text}={text}")
            self.assertEqual(self.text("#tooltip code"), f"{text}={text}")
        self.assertCountEqual(names, HOSTILE)
        self.assertIn(r"a\xe2\x80\xaeb\x1b[2J", self.text(".stack"))
        self.browser.type("#search", HOSTILE[1])
        self.assertEqual(self.leaves(), [HOSTILE[1]])
        self.assertEqual(self.browser.texts(".warnings li"), sorted(HOSTILE))
        self.browser.click("#show-all")
        self.choose("#group-by", "label")
        self.browser.click(".group a", HOSTILE[1])
        self.browser.ask("/refresh")
        self.assertEqual((self.leaves(), self.text(".chip")), ([HOSTILE[1]], f"Label {HOSTILE[1]}={HOSTILE[1]} ×"))
        self.assertEqual(self.browser.run("return [window.hacked, document.scripts.length, document.querySelectorAll('img, b').length]"), [None, 3, 0])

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
        self.browser.type("#search", "r_4321_" + ENTER)
        self.assertEqual(self.leaves(), ["handler_4321_"])

    def test_any_of_many_neighbours_can_be_reached(self):
        count = 8000
        self.show(profile(frames=named_frames([f"f{n}" for n in range(count)]), sites=[site(stack=[n], time_ns=1e9 - n) for n in range(count)]))
        for _ in range(2):
            self.browser.click(".frame.closed:nth-child(2 of .closed)")
        leaves = self.leaves()
        self.browser.ask("/refresh")
        self.assertEqual(self.leaves(), leaves)
        self.browser.click(f".frame[aria-label={leaves[0]}]")
        self.assertEqual((self.widths()[leaves[0]], self.leaves()), (100, leaves[:1]))

    def test_the_deepest_stack_and_a_huge_name(self):
        self.show(profile(frames=named_frames(["again", "x" * 500_000]), sites=[site(stack=[1] + [0] * 16_000)]))
        self.browser.click(".frame.closed")
        self.browser.click(".site")
        self.assertEqual(self.browser.texts(".stack li")[-1], "15,701 more frames")
        self.assertTrue(self.browser.run("return document.documentElement.scrollWidth <= innerWidth"))

    def test_a_page_without_sites_says_why_and_what_to_do(self):
        for content, heading, reason, step in (
                (profile(totals=[], sites=[]), "No compression call was seen", "statically linked", "comptrace doctor"),
                (profile(totals=[], sites=[], meta={"notes": ["Not seen: zstd in db, which is static."]}), "No compression call was seen", "which is static", "comptrace scan"),
                (scan(), "No compression was seen", "under load", "comptrace scan"),
                (profile(meta={"options": {"mode": "count"}}, sites=[]), "Calls were counted, but their time is unknown", "mode=count", "comptrace run")):
            self.show(content)
            self.assertEqual(self.text("#share-of-cpu"), heading)
            self.assertRegex(self.browser.run("return document.body.innerText"), f"(?s){reason}.*{step}|{step}.*{reason}")
        self.assertIn("60,000", self.browser.texts("#totals td"))

    def test_a_page_with_partial_sight_says_why_and_what_to_do(self):
        self.show(profile(meta={"notes": ["Not seen: lz4 in db, which is stripped. Install its debug file."]}))
        self.assertIn("may well be waste", self.text("#no-findings"))
        self.browser.click("#partial-sight button")
        self.assertIn("lz4 in db, which is stripped. Install", self.browser.run("return document.activeElement.innerText"))
        self.show(with_stacks([native(None), native(None)]))
        self.assertRegex(self.text("#unseen"), "missing in db.*--debug-dir")
        self.show(profile(sites=[site(stack=[])]))
        self.assertIn("No site has a stack", self.text("#unseen"))
        self.show(profile(sites=[site(time_ns=None, stack=[], overflow=True)], dropped={"samples": 400}))
        self.assertEqual((self.text("[aria-pressed=true]"), self.widths()["[table full]"]), ("Uncompressed", 100))
        self.assertIn("unknown", self.browser.texts(".site td"))
        self.assertIn("400 samples", self.text(".warnings"))
        self.browser.click("#measures button", "CPU time")
        self.assertIn("Nothing is known here of the time", self.text("#flame"))

    def test_a_scan_has_no_calls_bytes_or_findings(self):
        self.show(scan(scanned(), scanned(stack=[], cpu_ns=1e9)))
        self.assertEqual(self.browser.texts("#headline dt"), ["CPU time in codecs", "CPU time in all"])
        self.assertIn(f"{self.text('#share-of-cpu a')} of the 8.00 s", self.printed("summary"))
        self.assertEqual(self.text("#steps .command"), "sudo comptrace attach 7")
        self.assertEqual(self.browser.texts("#site-1 td")[2:], ["66.7%", "2.00 s ±5.9%", *["–"] * 5])
        self.assertIn("A scan cannot tell waste", self.text("#no-findings"))
        self.assertEqual(self.widths()["[whole program]"], 33)
        self.browser.click("#site-1 button")
        self.assertNotRegex(self.text(".details"), "Elapsed|Speed|ratio")
        self.show(scan(scanned(stack=[], stack_cut=True)))
        self.assertEqual(self.text(".entry .where"), "[cut inside the codec]")

    def test_long_names_leave_room_for_what_matters(self):
        self.browser.use_screen(360, 700)
        self.show(profile(meta={"command": "c" * 3000}, frames=named_frames(["rocksdb::DBImpl::Flush", "rocksdb::BlockFetcher::Read"]),
                          sites=[site(stack=[0], time_ns=8e9), site(stack=[1], time_ns=2e9)]))
        self.assertLess(self.browser.run("return document.getElementById('share-of-cpu').getBoundingClientRect().bottom"), 700)
        self.assertEqual(self.browser.texts(".frame[aria-label^=rocksdb]"), ["rocksdb::DBImpl::Flush", "Read"])


class ViewsInChromium(ReportCase):
    def whole_page(self):
        """Something of each part."""
        return {"headline": self.text("#share-of-cpu"), "savings": self.browser.texts(".saving strong"), "entries": self.browser.texts(".entry .share"),
                "frames": sorted(set(self.widths()) & {"upload", "backup", "reply", "load"}), "sites": self.ranks(),
                "lines": self.browser.texts(".group a"), "histograms": self.browser.texts("#sizes .codec"), "marks": len(self.browser.texts(".mark"))}

    def view(self):
        return self.browser.run("""return [...[...document.querySelectorAll('#narrowing, section')].map(node => node.innerText),
                                           ...[...document.querySelectorAll('input, select')].map(node => node.value),
                                           document.querySelector('[aria-pressed=true]').textContent]""")

    def go(self, steps):
        self.browser.ask("/execute/async", script="addEventListener('hashchange', () => arguments[1](), { once: true }); history.go(arguments[0])", args=[steps])

    def focused(self):
        return self.browser.run("const node = document.activeElement; return node.ariaLabel ?? (node.matches('section, body, select') ? node.id : node.textContent)")

    def test_it_opens_on_the_answer_of_the_summary(self):
        self.show(shop())
        summary = self.printed("summary")
        self.assertEqual(self.browser.texts("#summary h2, #answer > :not([hidden]) h2"), ["Codecs take 25.0% of all CPU time", "Findings", "Costliest sites", "Next step"])
        self.assertEqual(self.browser.texts(".finding :is(.where, .saving)"), ["saves 4.00 s ±0.7% 10.0% of all CPU time", "Shop::store store.c:7 ← save"])
        self.assertEqual(self.browser.texts(".entry .work")[0], "zstd level 3 compress · db · thread=io-* · 2 sites")
        self.assertIn("saves 4.00 s ±0.7%, 10.0% of all CPU time", summary)
        self.assertRegex(summary, ".*".join(map(re.escape, self.browser.texts(".entry :is(.share, .line, .codec, .cost)"))))
        self.assertIn("comptrace diff", self.text("#steps"))
        self.assertLess(self.browser.run("return document.querySelector('#answer').getBoundingClientRect().bottom"), 800)

    def test_it_says_when_nothing_is_worth_fixing(self):
        for content in service(), {**shop(), "meta": {"cpu_ns": 10**14}}:
            self.show(content)
            self.assertRegex(self.text("#no-findings"), "(?i)nothing .*is worth fixing")
            self.assertIn(self.text("#no-findings"), self.printed("summary"))
            self.assertEqual(self.browser.texts(".finding"), [])
        self.browser.click("#more-findings")
        self.assertEqual(self.browser.texts(".finding h3"), ["Incompressible"])

    def test_search_zoom_and_filter_narrow_the_whole_page(self):
        self.show(shop())
        whole = self.whole_page()
        self.assertEqual(whole, {"headline": "Codecs take 25.0% of all CPU time", "savings": ["saves 4.00 s ±0.7%"], "entries": ["60.0%", "30.0%", "10.0%"],
                                 "frames": ["backup", "load", "reply", "upload"], "sites": [1, 2, 3, 4], "lines": ["store.c:7", "reply.c:7", "load.c:7"],
                                 "histograms": ["zstd compress", "zlib compress", "zstd decompress"], "marks": 4})
        for narrow in lambda: self.browser.type("#search", "backup"), lambda: self.browser.click(".frame", "backup"), lambda: self.choose("#filter-label", "red"):
            narrow()
            self.assertEqual(self.whole_page(), {"headline": "This site takes 5.0% of all CPU time", "savings": ["saves ~1.00 s"], "entries": ["20.0%"],
                                                 "frames": ["backup"], "sites": [3], "lines": ["store.c:7"], "histograms": ["zstd compress"], "marks": 1})
            self.assertIn("of all sites", self.text("#totals-hint"))
            self.browser.click(".chip")
            self.assertEqual(self.whole_page(), whole)

    def test_each_filter_and_their_figures_in_the_text(self):
        self.show(shop())
        for name, value, ranks in (("direction", "decompress", [4]), ("program", "web", [2]), ("process", "7", [2]), ("thread", "io-*", [1, 3]),
                                   ("label", "tenant=blue", [1, 4]), ("finding", "incompressible", [1, 3]), ("codec", "zstd", [1, 3, 4])):
            self.choose(f"#filter-{name}", value)
            self.assertEqual(self.ranks(), ranks, name)
            self.browser.click("#show-all")
        self.choose("#filter-codec", "zstd")
        self.assertIn(f"in codecs: {self.browser.texts('#headline dd')[0]}, {self.text('#share-of-cpu a')} of", self.printed("text", "--codec", "zstd"))
        self.assertEqual((self.browser.texts("#headline dd")[2], self.browser.texts("#totals .codec")), ("150,000", ["zstd", "zstd"]))
        self.choose("#filter-program", "web")
        self.assertEqual((self.text("#share-of-cpu"), self.ranks()), ("No site matches", []))

    def test_measure_and_order_arrange_the_whole_page(self):
        def order():
            return (self.ranks(), *(self.browser.texts(part)[0] for part in (".entry .line", ".group a", "#sizes .codec")),
                    self.browser.texts("#totals tbody td")[1], self.browser.texts(".frame")[1])

        self.show(shop())
        self.browser.click("#measures button", "Calls")
        self.assertEqual(order(), ([4, 1, 3, 2], "store.c:7", "store.c:7", "zstd compress", "decompress", "db"))
        self.assertEqual(self.browser.texts("#legend li"), ["zstd 99.6%", "zlib ~0.4%", "of the calls in codecs"])
        self.browser.click("#measures button", "CPU time")
        self.choose("#order", "Ratio, reversed")
        self.assertEqual(order(), ([2, 4, 1, 3], "reply.c:7", "reply.c:7", "zlib compress", "compress", "web"))

    def test_figures_lead_to_their_sites_stacks_and_lines(self):
        self.show(shop())
        for figure, text, ranks in (("#legend a", "zlib", [2]), (".saving a", None, [1, 3]), (".entry a", "load", [4]), (".group", "store.c:7", [1, 3]),
                                    ("#totals tr:last-child a", None, [4]), ("#sizes a[aria-label^='8 KiB']", None, [2]), ("#headline a", "150,700", [4, 1, 3, 2])):
            self.browser.click(figure, text)
            self.assertEqual((self.ranks(), self.focused()), (ranks, "sites-section"), figure)
            self.assertTrue(self.browser.run("const box = document.querySelector('.site').getBoundingClientRect(); "
                                             "return document.elementFromPoint(box.x + 90, box.y + 9).closest('.site') !== null"), figure)
            self.go(-1)
        self.browser.click(".finding .where a")
        self.assertEqual(self.browser.texts(".stack li"), ["Shop::store store.c:7", "save save.c:7", "upload upload.c:7", "main main.c:7"])
        self.assertIn("by way of backup backup.c:7", self.text("#site-3"))
        self.browser.hover(".stack a")
        self.assertEqual(self.browser.texts("#tooltip > *"), [shop()["frames"][4]["function"], "src/store.c:7"])
        self.browser.click(".stack a", "upload.c:7")
        self.assertEqual(self.ranks(), [1])
        self.browser.click("#show-all")
        self.choose("#group-by", "line on the stack")
        self.assertEqual(list(zip(self.browser.texts(".group a"), self.browser.texts(".group .share")))[:4],
                         [("main.c:7", "100%"), ("save.c:7", "60.0%"), ("store.c:7", "60.0%"), ("upload.c:7", "40.0%")])

    def test_a_view_can_be_reloaded_undone_and_sent_on(self):
        self.show(shop())
        views = [self.view()]
        for step in (lambda: self.browser.type("#search", "m" + ENTER), lambda: self.browser.type("#search", "a" + ENTER),
                     lambda: self.browser.click("#measures button", "Calls"), lambda: self.choose("#filter-codec", "zstd"), lambda: self.browser.click(".frame", "io-*"), lambda: self.browser.click("#sites th", "Ratio"),
                     lambda: self.browser.click("#site-3"), lambda: self.choose("#group-by", "label")):
            step()
            self.assertNotIn(self.view(), views)
            views.append(self.view())
        url = self.browser.run("return location.href")
        self.browser.ask("/refresh")
        for view in reversed(views[1:]):
            self.assertEqual(self.view(), view)
            self.go(-1)
        self.assertEqual(self.view(), views[0])
        self.go(2)
        self.assertEqual(self.view(), views[2])
        self.visit(url)
        self.assertEqual(self.view(), views[-1])

    def test_a_damaged_or_stale_link_does_no_harm(self):
        self.show(shop())
        page, whole = (self.folder / "p.html").as_uri(), self.whole_page()
        for fragment in ("%E0%A4%A&&==", "zoom=gone.a_b&measure=constructor&order=-&by=size&__proto__=1", "zoom=_._&page=99&by-page=-1&open=0&open=x&findings=1e9&codec="):
            self.visit(f"{page}#{fragment}")
            self.assertEqual(sorted(self.ranks()), whole["sites"], fragment)
        self.visit(f"{page}#codec=gone&process=<b>")
        self.assertEqual(self.browser.texts("#selection, .chip"), ["No site matches", "Codec gone ×", "Process <b> ×"])
        self.browser.click("#show-all")
        self.assertEqual(self.whole_page(), whole)

    def test_the_keyboard_reaches_everything_and_keeps_its_place(self):
        def tab_to(name, key=TAB):
            for _ in range(80):
                self.browser.press(key)
                self.assertNotEqual(self.browser.run("return getComputedStyle(document.activeElement).outlineStyle"), "none", self.focused())
                if re.search(name, self.focused()):
                    return
            self.fail(f"Tab does not reach {name}")

        self.show(shop())
        tab_to("^all$")
        for key, name in (DOWN, "db"), (RIGHT, "web"), (LEFT, "db"), (DOWN, "thread=io-*"), (DOWN, "main"), (UP, "thread=io-*"), (ENTER, "thread=io-*"):
            self.browser.press(key)
            self.assertEqual(self.focused(), name)
        self.assertEqual(self.ranks(), [1, 3])
        self.browser.press(ESCAPE)
        self.assertEqual((self.ranks(), self.focused()), ([1, 2, 3, 4], "thread=io-*"))
        for name, ranks in ("Calls", [4, 1, 3, 2]), ("load ← main", [4, 1, 3, 2]):
            tab_to(name)
            self.browser.press(ENTER)
            self.assertEqual((self.focused(), self.ranks()), (name, ranks))
        tab_to("load.c:7")
        self.browser.press(ENTER)
        self.assertEqual(self.ranks(), [4])
        self.browser.press("/")
        tab_to("Remove Line on the stack")
        self.browser.press(ENTER)
        self.assertEqual((self.focused(), len(self.ranks())), ("Search", 4))
        self.browser.type("#totals a", "")
        tab_to("4.00x", SHIFT + TAB)
        self.browser.press(RIGHT, ENTER)
        self.assertEqual((self.focused(), self.browser.texts(".stack code")), ("reply ← main", ["reply", "main"]))

    def test_every_control_has_a_name(self):
        self.show(shop())
        self.browser.click(".site")
        nodes = [node for node in self.browser.devtools("Accessibility.getFullAXTree")["nodes"] if not node["ignored"]]
        roles = {"button", "link", "combobox", "searchbox", "table", "navigation", "heading"}
        self.assertEqual({node["role"]["value"] for node in nodes} & roles, roles)
        self.assertEqual([node for node in nodes if node["role"]["value"] in roles and not node["name"]["value"]], [])

    def test_it_works_on_a_phone_in_light_and_dark(self):
        content = {**shop(), "dropped": {"samples": 5}}
        content["frames"][3]["function"] = content["sites"][0]["labels"]["tenant"] = content["meta"]["command"] = "wide_" * 60
        self.browser.use_screen(360, 700)
        self.show(content)
        self.browser.type("#search", "a")
        for step in (lambda: self.browser.click("#settings summary"), lambda: self.choose("#filter-label", "wide_"),
                     lambda: self.browser.click(".finding .where a"), lambda: self.choose("#group-by", "caller")):
            step()
            self.assert_fits_a_phone_in_both_schemes()
        self.assertEqual(self.browser.texts(".stack code")[0], "Shop::store")
