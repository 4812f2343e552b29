"""Processes with the library of release 0.1.0, beside today's, on one live path."""

import json
import os
import signal
import unittest

from fleet import needs_duckdb
from live import LiveCase
from support import BUILD, COMMAND, NOBODY, PROGRAMS, needs_root, total

RELEASE = BUILD / "tests/release/build/libcomptrace.so"


@unittest.skipUnless(RELEASE.exists(), "release 0.1.0 is built from the git history, which this tree lacks")
class RollingDeploy(LiveCase):
    def setUp(self):
        super().setUp()
        self.old = self.start_service(library=RELEASE)
        self.work(100)

    def deploy(self):
        self.new = self.start_service()
        self.work(10)

    def work_in_both(self, pages):
        for self.service in self.old, self.new:
            self.work(pages)

    def calls(self, *paths):
        return total(self.report(*paths or ["web.live"]), "calls")

    def test_old_writers_keep_counting_and_a_rollback_starts(self):
        before = (self.folder / "web.live").read_bytes()
        self.deploy()
        self.assertTrue((self.folder / "web.live").read_bytes() == before)
        self.work_in_both(20)
        self.start_service(library=RELEASE)
        self.work(1000)
        profile = self.report("web.live")
        self.assert_sites_equal_totals(profile)
        self.assertEqual([sum(site["calls"] for site in profile["sites"] if (site["cpu_ns"] is None) == old) for old in (True, False)], [1680, 45])

    def test_every_reader_adds_the_two_up_once(self):
        self.deploy()
        for paths in ["web.live"], ["web.live", "web.live.v2"], ["web.live.v2", "web.live"]:
            self.assertEqual(self.calls(*paths), 165)
        self.assertEqual(self.calls("web.live.v2"), 15)
        for words, listed in (["web.live"], None), (["."], None), (["-"], "./web.live.v2\n./web.live\n"):
            self.assertEqual(total(json.loads(self.comptrace("merge", *words, input=listed).stdout), "calls"), 165, words)
        self.assertEqual((self.ctl("stats.calls"), self.ctl("stats.samples"), self.ctl("stats.sites")), ("165", "165", "6"))
        self.assertEqual(self.ctl().splitlines().count("stats.zstd.compress.calls 110"), 1)
        self.assertRegex(self.comptrace("top", "--every", "0.01", "web.live").stdout, r"(?s)CPU or elapsed time.*zstd compress [^\n]* 110\n")
        samples = list(map(json.loads, self.comptrace("tail", "web.live").stdout.splitlines()))
        self.assertEqual([(sample["cpu_ns"] is None, "stack" in sample) for sample in samples], [(True, True)] * 150 + [(False, True)] * 15)
        saved = self.comptrace("save", "-o", "out", "web.live").stdout.strip()
        self.assertEqual(self.calls(saved), 165)
        self.assertEqual(*(self.comptrace("diff", "--format", "json", saved, other).stdout.count("440000") for other in (saved, "web.live")))
        self.assertIn("440000", self.comptrace("diff", "--format", "json", "web.live", "web.live").stdout)
        self.start_server("web.live", "web.live.v2")
        self.assertIn(b'comptrace_calls_total{codec="zstd",direction="compress"} 110\n', self.get("/metrics"))
        self.assertEqual(total(self.profile(PROGRAMS / "service", options=["--live", "web.live"], input="2\n"), "calls"), 168)

    @needs_duckdb
    def test_export(self):
        self.deploy()
        self.comptrace("export", "-o", "dataset", "web.live", "web.live.v2")
        self.assertEqual(json.loads(self.comptrace("query", "--format", "json", "dataset", "SELECT sum(calls) AS n FROM totals").stdout), [{"n": 165}])

    def test_watchers_notice_the_successor(self):
        tail = self.start(COMMAND, "tail", "-f", "web.live")
        saver = self.start(COMMAND, "save", "--every", "0.05", "-o", "out", "web.live")
        self.assertEqual({json.loads(tail.stdout.readline())["pid"] for _ in range(150)}, {self.old.pid})
        saver.stdout.readline()
        self.deploy()
        self.assertEqual({json.loads(tail.stdout.readline())["pid"] for _ in range(15)}, {self.new.pid})
        for _ in range(3):
            self.work_in_both(2)
            saver.stdout.readline()
        saver.send_signal(signal.SIGINT)
        saver.communicate(timeout=60)
        parts = sorted((self.folder / "out").iterdir())
        self.assertEqual(self.calls(*parts), 33)
        self.assert_intervals_join(parts)

    def test_an_interval_survives_the_end_of_the_upgrade(self):
        self.deploy()
        self.start_server("web.live")
        change = self.change_during(lambda: (os.rename(self.folder / "web.live.v2", self.folder / "web.live"), self.work(4)))
        self.assertEqual((total(change, "calls"), change["meta"]["notes"], self.calls()), (6, [], 21))

    def test_an_interval_survives_a_reset_of_one_file(self):
        self.deploy()
        self.start_server("web.live")
        change = self.change_during(lambda: (self.comptrace("ctl", "web.live.v2", "reset"), self.work_in_both(4)))
        self.assertEqual(total(change, "calls"), 12)
        self.assert_sites_equal_totals(change)

    def test_ctl_acts_on_both(self):
        self.assertIn("version 1", self.refused("ctl", "web.live", "overhead", "1"))
        self.deploy()
        for words, calls in (["disable"], 165), (["enable"], 195), (["codecs", "zlib"], 205), (["codecs", "all"], 235), (["reset"], 30):
            self.ctl(*words)
            self.work_in_both(10)
            self.assertEqual(self.calls(), calls, words)
        self.assert_sites_equal_totals(self.report("web.live"))
        self.ctl("overhead", "1")
        self.ctl("period", "777")
        self.assertEqual((self.ctl("overhead"), self.ctl("period")), ("1", "777"))
        (self.folder / "web.live.v2").unlink()
        self.assertEqual(self.ctl("period"), "777")
        self.ctl("period", "auto")
        self.assertEqual(self.ctl("period"), "4000000")

    @needs_root
    def test_another_users_successor_is_left_out(self):
        self.deploy()
        os.chown(self.folder / "web.live.v2", NOBODY, NOBODY)
        before = (self.folder / "web.live.v2").read_bytes()
        self.assertEqual(self.calls(), 150)
        self.assertIn("belongs to another user", self.comptrace("ctl", "web.live", "disable").stderr)
        self.assertTrue((self.folder / "web.live.v2").read_bytes() == before)
        (self.folder / "web.live").chmod(0o666)  # now that user is one of its writers
        self.assertEqual(self.calls(), 165)

    def test_a_link_is_no_successor_and_a_damaged_one_is_named(self):
        self.preloaded(PROGRAMS / "service", live="other.live", input="2\n")
        successor = self.folder / "web.live.v2"
        successor.symlink_to("other.live")
        self.assertEqual(self.calls(), 150)
        successor.unlink()
        successor.write_text("something else")
        self.assertIn("web.live.v2: not a comptrace live file", self.refused("report", "web.live"))

    def test_a_file_of_version_2_has_no_successor_and_a_rollback_runs_beside_it(self):
        for name in "new.live", "new.live.v2":
            self.preloaded(PROGRAMS / "service", live=name, input="2\n")
        rollback = self.call(PROGRAMS / "service", input="2\n", env={"LD_PRELOAD": str(RELEASE), "COMPTRACE_LIVE": "new.live"})
        self.assertEqual((rollback.stdout, self.calls("new.live")), ("done\n", 3))
        self.assertIn("another version", rollback.stderr)
