"""Each kind of finding, raised by a wasteful program and not by its healthy variant."""

import random
import shutil
import sys
import unittest

from support import EVERY_CALL, PROGRAMS, Case, functions, log_text, total

WASTEFUL = PROGRAMS / "wasteful"
TWINS = PROGRAMS / "twins"
WORKLOADS = {"store_photos": ("already-compressed", "measured"), "stream_archives": ("already-compressed", "measured"),
          "store_secrets": ("incompressible", "measured"), "guess_sizes": ("failed-calls", "measured"),
          "send_events": ("tiny-inputs", "upper-bound"), "squeeze_logs": ("costly-level", "upper-bound"),
          "answer_requests": ("context-churn", "upper-bound"), "send_stylesheet": ("repeated-input", "measured")}


class Findings(Case):
    def test_each_kind_is_raised_at_its_function(self):
        for workload, (kind, saving) in WORKLOADS.items():
            with self.subTest(workload):
                profile = self.profile(WASTEFUL, workload)
                self.assertEqual({finding["kind"] for finding in profile["findings"]}, {kind})
                first = profile["findings"][0]
                self.assertIn(workload, functions(profile, profile["sites"][first["site"]]))
                self.assertEqual(first["saving"], saving)
                self.assertRegex(first["advice"], r"\A[A-Z].*\.\Z")
                self.assertEqual(self.report("comptrace.json")["findings"][0]["evidence"], first["evidence"])
                text = self.result.stderr
                self.assertLess(text.index(f"1.  {kind}: saves"), text.index(workload))
                self.assertLess(text.index(workload), text.index("Costliest sites"))

    def test_the_healthy_variants_raise_nothing(self):
        for workload in WORKLOADS:
            for options in (), ("--warmup", "0", "--period", "30000"):
                with self.subTest(workload, options=options):
                    self.assertEqual(self.profile(WASTEFUL, workload, "healthy", options=options)["findings"], [])

    def test_samples_are_enough_and_too_few_are_not(self):
        for workload in "store_photos", "stream_archives", "store_secrets", "send_stylesheet":
            profile = self.profile(WASTEFUL, workload, options=("--warmup", "0", "--period", "100000"))
            self.assertEqual(profile["findings"][0]["kind"], WORKLOADS[workload][0])
        profile = self.profile(WASTEFUL, "store_secrets", options=("--warmup", "0", "--mode", "calls", "--period", "20", "--seed", "1"))
        self.assertTrue(any("waste" in site for site in profile["sites"]))
        self.assertEqual(profile["findings"], [])

    def test_a_mixed_site_is_reported_with_its_share(self):
        profile = self.profile(WASTEFUL, "store_secrets")
        finding = profile["findings"][0]
        site = profile["sites"][finding["site"]]
        waste = site["waste"]["incompressible"]
        self.assertEqual((waste["count"], waste["uncompressed_bytes"]), (50, 50 << 16))
        self.assertAlmostEqual(finding["share"], waste["time_ns"] / site["cpu_ns"], places=3)
        self.assertLess(finding["share"], 1)

    def test_findings_are_ranked_by_their_saving(self):
        profile = self.profile("sh", "-c", 'for workload in guess_sizes store_secrets store_photos; do "$0" $workload; done', WASTEFUL)
        savings = [finding["wasted_ns"] for finding in profile["findings"]]
        self.assertGreaterEqual(len(savings), 3)
        self.assertEqual(savings, sorted(savings, reverse=True))
        self.assertIn("(JPEG)", "".join(finding["evidence"] for finding in profile["findings"]))

    def test_streams_that_never_end_cost_no_total_and_no_level(self):
        profile = self.profile(WASTEFUL, "leave_streams_open", options=("--warmup", "30000"))
        self.assertEqual(total(profile, "uncompressed_bytes"), (100 << 16) + 20000 * 100)
        self.assertEqual({site["algorithm"] for site in profile["sites"] if site["codec"] == "zlib"}, {"zlib:2,9"})

    @unittest.skipUnless(shutil.which("mksquashfs"), "needs squashfs-tools")
    def test_mksquashfs_over_text_and_random_files(self):
        (self.folder / "tree").mkdir()
        for number in range(4):
            (self.folder / f"tree/{number}.log").write_bytes(log_text(1 << 19, number))
            (self.folder / f"tree/{number}.bin").write_bytes(random.Random(number).randbytes(1 << 19))
        for codec in "gzip", "zstd":
            profile = self.profile("mksquashfs", "tree", f"{codec}.img", "-comp", codec, "-quiet", "-no-progress")
            finding = next(each for each in profile["findings"] if each["kind"] in ("failed-calls", "incompressible"))
            self.assertTrue(0 < finding["share"] < 1, finding)
            self.assertIn("looks random", finding["evidence"])
            wasted = sum(waste["uncompressed_bytes"] for site in profile["sites"] for waste in site.get("waste", {}).values())
            self.assertAlmostEqual(wasted / (4 << 19), 1, delta=0.05)


class Twins(Case):
    def undisturbed_profile(self, name):
        """One stall of the machine in a sample of great weight rightly leaves a short run's time unsure."""
        for _ in range(4):
            profile = self.profile(TWINS, name)
            if profile["sites"][0]["stderr"]["cpu_ns"] < 0.15 * profile["sites"][0]["cpu_ns"]:
                break
        return profile

    def test_each_waste_is_named_and_its_fixed_twin_gets_nothing(self):
        for name, kind in map(str.split, self.call(TWINS).stdout.splitlines()):
            with self.subTest(name):
                profile = self.undisturbed_profile(name)
                self.assertEqual({finding["kind"] for finding in profile["findings"]}, {kind})
                self.assertIn(name.split("-")[0], functions(profile, profile["sites"][profile["findings"][0]["site"]]))
                self.assertEqual(self.profile(TWINS, name, "fixed")["findings"], [])

    def test_flushes_are_given_in_bytes_too(self):
        finding, = self.profile(TWINS, "flush_zlib-Z_SYNC_FLUSH", options=EVERY_CALL)["findings"]
        self.assertIn("flushed every 64 B on average. The 2,999 flushes add at least 11.7 KiB", finding["evidence"])

    def test_all_readings_after_the_second_are_known_for_repeats(self):
        for name, repeated in ("read_backwards-0", sum(range(23)) * 40000), ("read_blocks_again-0", 24 * 8 * 40000):
            sites = self.profile(TWINS, name, options=EVERY_CALL)["sites"]
            found = sum(site.get("waste", {}).get("repeated-input", {}).get("uncompressed_bytes", 0) for site in sites)
            self.assertAlmostEqual(found / repeated, 1, delta=0.02)

    def python(self, script):
        return self.profile(sys.executable, "-c", f"import zlib\ntext = {log_text(30000, 1)}\n{script}", options=EVERY_CALL)

    def test_streams_that_only_begin_alike_are_no_repeats(self):
        profile = self.python("""for number in range(100):
            writer, reader = zlib.compressobj(1), zlib.decompressobj()
            for message in text[:600], text.replace(b"item", b"%d" % number):
                reader.decompress(writer.compress(message) + writer.flush(zlib.Z_SYNC_FLUSH))""")
        self.assertEqual([site["waste"] for site in profile["sites"] if site["direction"] == "decompress" and "waste" in site], [])
        self.assertEqual([site["waste"]["repeated-input"]["uncompressed_bytes"] for site in profile["sites"] if "waste" in site], [98 * 600])

    def test_a_new_dictionary_for_each_message_is_no_repeat(self):
        profile = self.profile(TWINS, "give_zstd_a_dictionary-5", "changing", options=EVERY_CALL)
        self.assertEqual([site for site in profile["sites"] if "repeated-dictionary" in site.get("waste", {})], [])
        self.assertEqual(profile["findings"], [])

    def test_a_total_counts_shared_time_once_and_the_fix_is_in_the_callers_language(self):
        profile = self.python("for _ in range(40): zlib.compress(text, 9)")
        savings = {finding["kind"]: finding for finding in profile["findings"]}
        self.assertEqual(set(savings), {"costly-level", "repeated-input"})
        # The third call's time also stands for the second's, so a slow one puts that finding a little above the site.
        whole = max(sum(site["cpu_ns"] for site in profile["sites"]), savings["repeated-input"]["wasted_ns"])
        self.assertAlmostEqual(profile["wasted_ns"], whole, delta=2)
        self.assertIn("Together they save up to", self.result.stderr)
        self.assertIn("compresslevel=6", savings["costly-level"]["advice"])
