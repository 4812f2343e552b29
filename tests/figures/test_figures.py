"""Estimates against the truth that the programs of this folder work out for themselves."""

import hashlib
import math
import time

from support import BUILD, LIBRARY, Case, functions

FIGURES = BUILD / "tests/figures"
KINDS_OF_CALL = ("short_calls", "long_calls", "calls_after_sleep", "uneven_stream")
WITH_WORKERS = ("zstd_workers_streamed", "zstd_workers_in_one_call", "xz_workers")


def under(profile, *names):
    return [site for site in profile["sites"] if set(names) <= set(functions(profile, site))]


def true_times(result):
    return {name: int(ns) for name, ns in map(str.split, result.stdout.splitlines())}


class CpuTime(Case):
    def assert_true_times(self, profile, names, sigmas=0):
        for name in names:
            with self.subTest(name):
                sites, truth = under(profile, name), true_times(self.result)[name]
                error = math.hypot(*(site["stderr"]["cpu_ns"] for site in sites))
                self.assertAlmostEqual(sum(site["cpu_ns"] for site in sites), truth, delta=truth / 10 + sigmas * error)

    def test_every_kind_of_call_on_a_starved_core(self):
        profile = self.profile(FIGURES / "timed", "starved", "warm_up", *KINDS_OF_CALL)
        self.assert_true_times(profile, KINDS_OF_CALL)
        starved = under(profile, "long_calls")[0]
        self.assertGreater(starved["time_ns"], 2 * starved["cpu_ns"])
        self.assertRegex(self.result.stderr, r"CPU time in codecs: .*% of the .* of CPU time in all")

    def test_the_same_with_the_librarys_budget_and_without_rseq(self):
        for tunables in "", "glibc.pthread.rseq=0":
            env = {"LD_PRELOAD": str(LIBRARY), "COMPTRACE_OUTPUT": "out.json", "GLIBC_TUNABLES": tunables}
            self.result = self.call(FIGURES / "timed", "starved", "warm_up", *KINDS_OF_CALL, env=env)
            self.assert_true_times(self.report("out.json"), KINDS_OF_CALL, sigmas=2)

    def wasted_by_default(self, *words):
        self.result = self.preloaded(FIGURES / "shortcuts", *words, warmup=0, output="out.json")
        profile = self.report("out.json")
        self.assert_true_times(profile, true_times(self.result), sigmas=2)
        return {(name, finding["kind"]): finding["wasted_ns"] / truth for name, truth in true_times(self.result).items()
                for finding in profile["findings"] if profile["sites"][finding["site"]] in under(profile, name)}

    def test_a_stream_of_small_feeds_that_mostly_go_untimed(self):
        self.assertAlmostEqual(self.wasted_by_default("feed")["feed_noise", "incompressible"], 0.95, delta=0.2)

    def test_keys_are_not_trusted_for_long_once_they_mislead(self):
        shares = self.wasted_by_default()
        self.assertGreater(shares["same_frames", "repeated-input"], 0.7)
        self.assertLess(shares.get(("similar_frames", "repeated-input"), 0), 0.02)

    def test_no_saving_exceeds_the_cpu_that_was_used(self):
        for options in (), ("--clock", "elapsed"):
            profile = self.profile(FIGURES / "timed", "starved", "many_threads", options=options)
            self.assertEqual([finding["kind"] for finding in profile["findings"]], ["incompressible"])
            saving = profile["findings"][0]["wasted_ns"]
            self.assertLessEqual(saving, profile["meta"]["cpu_ns"])
            if options:
                self.assertIsNone(profile["sites"][0]["cpu_ns"])
                self.assertIn("Elapsed time in codecs", self.result.stderr)
            else:
                self.assertAlmostEqual(saving / true_times(self.result)["many_threads"], 1, delta=0.1)

    def test_worker_threads_belong_to_the_site_that_started_the_work(self):
        for before in (), ("warm_up",):
            profile = self.profile(FIGURES / "timed", *before, *WITH_WORKERS)
            self.assert_true_times(profile, WITH_WORKERS)
            self.assertEqual({site["cpu_ns"] for site in profile["sites"] if site.get("worker")}, {0})
            self.assertEqual(profile["meta"]["notes"], [])

    def test_a_faked_clock_changes_nothing(self):
        for fake in "2001-02-03 04:05:06", "-400d", "+0 x50":
            with self.subTest(fake):
                before = time.time_ns()
                profile = self.profile("faketime", "-f", fake, FIGURES / "timed", "warm_up", *KINDS_OF_CALL[:2])
                after = time.time_ns()
                self.assert_true_times(profile, KINDS_OF_CALL[:2])
                site = under(profile, "long_calls")[0]
                self.assertTrue(0.9 * site["cpu_ns"] < site["time_ns"] < after - before, site)

                self.preloaded("faketime", "-f", fake, FIGURES / "timed", "warm_up", output="own.json")
                meta = self.load("own.json")["meta"]
                self.assertTrue(after < meta["start_unix_ns"] < meta["start_unix_ns"] + meta["duration_ns"] < time.time_ns())
                self.assertEqual(meta["start_unix_ns"] % 1024, 0)
                self.assertIn("CPU time in codecs", self.preloaded("faketime", "-f", fake, FIGURES / "timed", "warm_up").stderr)


class Intervals(Case):
    def test_they_hold_just_after_the_warm_up_and_for_uneven_calls(self):
        self.call(FIGURES / "intervals", "13000")

    def test_a_tenth_of_a_short_run_is_known_to_a_tenth(self):
        profile = self.profile(FIGURES / "timed", "warm_up", "long_calls", "long_calls", "short_calls", "uneven_stream")
        for site in profile["sites"]:
            if site["cpu_ns"] > sum(each["cpu_ns"] for each in profile["sites"]) / 20:
                self.assertLess(site["stderr"]["cpu_ns"], site["cpu_ns"] / 10)
        self.assertEqual(profile["meta"]["options"]["overhead"], 2)
        self.assertLess(under(profile, "short_calls")[0]["samples"], 30000)

    def test_no_site_is_exact_once_a_call_of_its_codec_went_unsampled(self):
        profile = self.profile(FIGURES / "timed", "warm_up", "short_calls")
        certain = under(profile, "warm_up")[0]
        self.assertEqual((certain["samples"], certain["calls"]), (10000, 10000))
        self.assertGreater(certain["stderr"]["calls"], 0)
        self.assertEqual(set(self.profile(FIGURES / "timed", "warm_up")["sites"][0]["stderr"].values()), {0})


class Streams(Case):
    def test_a_split_stream_is_one_entry_with_one_ratio_and_one_finding(self):
        # A sampled ratio has an error. A seed fixes it in `calls` mode; `cost` follows the clock, and needs a long run.
        sampled = ("--warmup", "0", "--seed", "1")
        cases = [(codec, "12", ()) for codec in ("zlib", "zstd", "xz", "lz4")]
        cases += [("zlib", "600", (*sampled, "--period", "10000000")), ("zlib", "150", (*sampled, "--mode", "calls", "--period", "3"))]
        for codec, frames, options in cases:
            with self.subTest(codec=codec, options=options):
                profile = self.profile(FIGURES / "streams", "split", codec, frames, options=options)
                noise, text = under(profile, "send_noise"), under(profile, "send_text")
                self.assertEqual([len({(site["stream_group"], site["ratio"]) for site in sites}) for sites in (noise, text)], [1, 1])
                self.assertNotEqual(noise[0]["stream_group"], text[0]["stream_group"])
                self.assertAlmostEqual(noise[0]["ratio"], 1, delta=0.01)
                self.assertGreater(text[0]["ratio"], 2)
                finding, = profile["findings"]
                self.assertEqual((finding["kind"], profile["sites"][finding["site"]]), ("incompressible", noise[0]))
                self.assertIn("feed", functions(profile, noise[0]))
                self.assertAlmostEqual(finding["wasted_ns"] / sum(site["cpu_ns"] for site in noise), 1, delta=0.4 if options else 0.01)
                self.assertEqual(self.comptrace("report", "comptrace.json").stdout.count(" of the time "), 2)

    def test_merging_keeps_an_entry_whole(self):
        for name in "a.json", "b.json":
            self.comptrace("run", "-o", name, "--", FIGURES / "streams", "split", "zlib", "4")
        merged = self.report("a.json", "b.json")
        self.assertEqual(len({site["stream_group"] for site in under(merged, "send_noise")}), 1)
        self.assertEqual(len(merged["findings"]), 1)

    def test_100_000_open_streams_keep_their_level_and_findings(self):
        profile = self.profile(FIGURES / "streams", "open", "100000")
        self.assertEqual({site["algorithm"] for site in profile["sites"]}, {"zlib:9,9"})
        self.assertEqual({finding["kind"] for finding in profile["findings"]}, {"incompressible"})
        self.assertEqual(profile["meta"]["notes"], [])

    def test_past_the_limit_the_profile_says_so(self):
        profile = self.profile(FIGURES / "streams", "abandoned", "400000")
        self.assertRegex(" ".join(profile["meta"]["notes"]), "zlib had more open streams .*100,000")
        self.assertEqual([site["level"] for site in profile["sites"]], [9])


class Deploys(Case):
    def test_a_year_of_daily_deploys_on_one_live_file(self):
        # Each day brings 7 new modules and 277 new sites. Every call is a sample, to make a day short.
        plugin, costly_day = (FIGURES / "release").read_bytes(), 3
        for day in range(365):
            arguments = []
            for number in range(7):
                path = self.folder / f"day{day}-{number}.so"
                path.write_bytes(plugin.replace(b"A" * 20, hashlib.sha1(path.name.encode()).digest()))
                arguments += [path, "46", "1"] if number else [path, "1", "100000" if day == costly_day else "300"]
            self.preloaded(FIGURES / "day", *arguments, live="service.live", mode="calls", period=1, unwinder="libgcc")
            if day not in (costly_day, 364):
                for path in self.folder.glob("*.so"):
                    if not path.name.startswith(f"day{costly_day}-"):
                        path.unlink()
        profile = self.report("service.live")

        def module_of(site):
            return profile["modules"][profile["frames"][site["stack"][0]]["module"]]["path"].rpartition("/")[2]

        named = [site for site in profile["sites"] if site["stack"]]
        self.assertEqual((module_of(named[0]), named[0]["calls"]), (f"day{costly_day}-0.so", 100000))
        self.assertIn("descend", functions(profile, named[0])[0])
        today = [site for site in named if module_of(site).startswith("day364-")]
        self.assertEqual((module_of(today[0]), today[0]["calls"]), ("day364-0.so", 300))
        self.assertGreater(len(today), 0.95 * 277)
        self.assert_sites_equal_totals(profile)
        self.assertRegex(" ".join(self.comptrace("report", "service.live").stdout.split()),
                         r"The table was full, so [\d,]+ samples with [\d.]+% of the time were dropped")
