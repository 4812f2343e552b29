"""comptrace run, on real programs."""

import os
import random
import resource
import shutil
import signal
import unittest
from pathlib import Path

from support import (CC, COMMAND, EVERY_CALL, HOSTS, NOBODY, Case, log_text, needs_root, total)
from test_children import ChildCase
from test_lists import OPTIONS


class RealPrograms(Case):
    def setUp(self):
        super().setUp()
        (self.folder / "in").mkdir()
        for number in range(3):
            (self.folder / f"in/{number}.log").write_bytes(log_text(1_000_000, number))

    def size(self, *names):
        return sum((self.folder / name).stat().st_size for name in names)

    def assert_bytes(self, profile, direction, uncompressed, compressed):
        self.assertEqual([(row["direction"], row["uncompressed_bytes"], row["compressed_bytes"])
                          for row in profile["totals"]], [(direction, uncompressed, compressed)])

    def test_bsdtar_both_ways(self):
        profile = self.profile("bsdtar", "--zstd", "-cf", "out.tar.zst", "in")
        summary = self.result.stderr
        self.call("zstd", "-qd", "out.tar.zst")
        self.assert_bytes(profile, "compress", self.size("out.tar"), self.size("out.tar.zst"))
        self.assert_sites_equal_totals(profile)  # all within the warm-up
        top = profile["sites"][0]
        self.assertEqual((top["algorithm"], top["level"], top["program"]), ("zstd:3,21", 3, "bsdtar"))
        self.assertAlmostEqual(top["ratio"] * self.size("out.tar.zst") / self.size("out.tar"), 1, delta=0.05)
        self.assertEqual(profile["meta"]["codec_versions"], {"zstd": self.call("zstd", "-qV").stdout.strip()})
        self.assertRegex(summary, r"CPU time in codecs: [\d.]+ .?s, [\d.]+% of the [\d.]+ .?s of CPU time")
        self.assertRegex(summary, r"[\d.]+%  libarchive.*\n +zstd level 3 compress, ")
        self.assertRegex(summary, r"libarchive\.so\.13\+0x[0-9a-f]+")
        self.assertNotIn("comptrace", " ".join(module["path"] for module in profile["modules"]))

        profile = self.profile("bsdtar", "-xf", "out.tar.zst")
        self.assert_bytes(profile, "decompress", self.size("out.tar"), self.size("out.tar.zst"))

    @unittest.skipUnless(shutil.which("dpkg-deb"), "needs dpkg-deb")
    def test_dpkg_deb_with_worker_threads_in_child_processes(self):
        (self.folder / "in/DEBIAN").mkdir(0o755)
        (self.folder / "in/DEBIAN/control").write_text(
            "Package: logs\nVersion: 1\nArchitecture: all\nMaintainer: none\nDescription: logs\n")
        profile = self.profile("dpkg-deb", "-Zzstd", "-z1", "--threads-max=2", "--build", "in", "out.deb")
        self.call("ar", "x", "out.deb")
        self.call("zstd", "-qd", "control.tar.zst", "data.tar.zst")
        self.assert_bytes(profile, "compress", self.size("control.tar", "data.tar"),
                          self.size("control.tar.zst", "data.tar.zst"))

    @unittest.skipUnless(shutil.which("mksquashfs"), "needs squashfs-tools")
    def test_mksquashfs_whose_calls_fail_on_noise(self):
        (self.folder / "in/noise").write_bytes(random.Random(1).randbytes(5 * 131072))
        profile = self.profile("mksquashfs", "in", "out.sqfs", "-comp", "zstd", "-Xcompression-level", "2", "-noI",
                               "-noId", "-no-fragments", "-no-xattrs", "-no-exports", "-quiet", "-no-progress")
        self.assertEqual(total(profile, "uncompressed_bytes"), 3_000_000 + 5 * 131072)
        self.assertEqual(total(profile, "errors"), 5)
        self.assertIn("failed calls 5, taking", self.comptrace("report", "comptrace.json").stdout)

    def test_a_built_in_codec_gets_the_likely_reasons(self):
        profile = self.profile("gzip", "-k", "in/0.log")
        self.assertEqual((profile["totals"], profile["sites"]), ([], []))
        self.assertIn("No compression call was seen", self.result.stderr)
        self.assertIn("built in", self.result.stderr)


class Transparency(ChildCase):
    def test_stdio_and_exit_status(self):
        self.profile("sh", "-c", "cat; echo problem >&2; exit 7", input="text\n", status=7)
        self.assertEqual(self.result.stdout, "text\n")
        self.assertTrue(self.result.stderr.startswith("problem\ncomptrace: sh on "))

    def test_death_by_signal(self):
        profile = self.profile("sh", "-c", f"{HOSTS}/plain; kill -KILL $$", status=-signal.SIGKILL)
        self.assertEqual(total(profile, "calls"), 207)

    def test_signals_are_passed_on(self):
        for number in signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGUSR1:
            script = (f"import signal, sys; signal.pthread_sigmask(signal.SIG_BLOCK, [{int(number)}]);"
                      f"print(flush=True); signal.sigwait([{int(number)}]); sys.exit(5)")
            process = self.start(COMMAND, "run", "--", "python3", "-c", script)
            process.stdout.readline()
            process.send_signal(number)
            self.assertEqual(process.wait(60), 5)
            self.assertIn("saved comptrace.json", process.communicate()[1])

    def test_the_command_inherits_what_we_did(self):
        def set_up():
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)
            signal.signal(signal.SIGHUP, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGUSR2})
            os.close(0)

        for probe in ("grep", "^Sig[BI]", "/proc/self/status"), ("ls", "/proc/self/fd"):
            self.profile(*probe, preexec_fn=set_up)
            self.assertEqual(self.result.stdout, self.call(*probe, preexec_fn=set_up).stdout)

    def test_a_command_that_cannot_start(self):
        (self.folder / "data").write_text("")
        self.assertEqual(self.comptrace("run", "--", "no-such-command", status=127).stderr,
                         "comptrace: cannot run no-such-command: No such file or directory\n")
        self.assertIn("Permission denied", self.comptrace("run", "--", "./data", status=126).stderr)
        self.assertEqual(self.files(), ["data"])

    def test_the_live_file_is_secret_and_is_removed(self):
        self.profile("sh", "-c", 'echo "$COMPTRACE_LIVE"; stat -c %a "$COMPTRACE_LIVE" "${COMPTRACE_LIVE%/*}"')
        live, file_mode, folder_mode = self.result.stdout.split()
        self.assertEqual((file_mode, folder_mode), ("666", "711"))
        self.assertRegex(Path(live).name, r"^[0-9a-f]{32}\.live$")
        self.assertFalse(Path(live).parent.exists())

    def test_a_run_inside_a_run_keeps_its_calls(self):
        outer = self.profile("sh", "-c", f"{HOSTS}/plain; {COMMAND} run -o inner.json -- {HOSTS}/plain")
        self.assertEqual((total(outer, "calls"), total(self.load("inner.json"), "calls")), (207, 207))

    def test_from_a_path_that_ld_preload_cannot_hold(self):
        self.call(*self.copy_of_build("my tools:1", 0o755), "run", "--", HOSTS / "plain")
        self.assertEqual(total(self.load(), "calls"), 207)

    @needs_root
    def test_a_child_that_changes_user_and_cannot_read_our_folder(self):
        (self.folder / "data").write_bytes(log_text(100_000, 1))
        result = self.call(*self.copy_of_build("private", 0o700), "run", "--", "setpriv", f"--reuid={NOBODY}",
                           f"--regid={NOBODY}", "--clear-groups", "bsdtar", "--zstd", "-cf", "-", "data")
        self.assertNotIn("ld.so", result.stderr)
        self.assertGreater(total(self.load(), "uncompressed_bytes"), 100_000)


class Options(Case):
    def test_flags_and_variables_reach_the_profile(self):
        profile = self.profile(HOSTS / "plain", env={"COMPTRACE_DEPTH": "2", "COMPTRACE_PERIOD": "99"},
                               options=("--mode=calls", "--period", "5", "--warmup", "0", "--seed", "12",
                                        "--unwinder", "libgcc", "--codecs", "zstd,xz"))
        self.assertEqual(profile["meta"]["options"], {"enabled": 1, "mode": "calls", "period": 5, "warmup": 0,
                                                      "seed": 12, "unwinder": "libgcc", "depth": 2,
                                                      "codecs": "zstd,xz", "overhead": 2})
        for site in profile["sites"]:
            self.assertEqual(site["calls"], 5 * site["samples"])
            self.assertTrue(site["stack_cut"])
        self.assertIn("the stack is cut", self.comptrace("report", "comptrace.json").stdout)

    def test_wrong_values_are_refused_before_the_command_runs(self):
        for words, expected in ((("--mode", "fast"), "--mode 'fast' is not allowed; expected cost, calls or count"),
                                (("--period", "0"), "a whole number from 1 to"),
                                (("--memory", "1K"), "a size from 128K to 1G"),
                                (("--codecs", "zip"), "zstd, zlib"),
                                (("--speed", "1"), "unknown option --speed"),
                                (("--sysroot", "nowhere"), "nowhere: No such file"),
                                (("-o", "no/such.json"), "no/such.json: No such file"),
                                (("-o", "."), "Is a directory"),
                                (("-o", "same", "--live", "same"), "both the output and the live file")):
            self.assertIn(expected, self.refused("run", *words, "--", "touch", "ran"))
        self.assertIn("COMPTRACE_DEPTH=deep", self.refused("run", "touch", "ran", env={"COMPTRACE_DEPTH": "deep"}))
        self.assertIn("no command", self.refused("run"))
        self.assertIn("needs a value", self.refused("run", "--mode"))
        self.assertIn("unknown subcommand", self.refused("walk"))
        self.assertEqual(self.files(), [])

    def test_help_has_every_option_and_fits_a_terminal(self):
        text = self.comptrace("run", "--help").stdout
        flags = [line.split("--")[1].split()[0] for line in text.splitlines() if line.startswith("  -")]
        self.assertEqual(flags[:len(OPTIONS)], list(OPTIONS))
        for page in text, self.comptrace("report", "--help").stdout, self.comptrace("--help").stdout:
            self.assertLessEqual(max(map(len, page.splitlines())), 80)

    def test_a_named_live_file_is_kept_and_added_to(self):
        self.profile(HOSTS / "plain", options=("--live", "kept.live", *EVERY_CALL))
        profile = self.profile(HOSTS / "plain", options=("--live", "kept.live", "--period", "9"))
        self.assertIn("keeps its own value of `period`", self.result.stderr)
        self.assertEqual(total(profile, "calls"), 414)
        self.assertNotIn("cpu_ns", profile["meta"])
        self.assertEqual(self.report("kept.live")["totals"], profile["totals"])

    def test_a_full_table_drops_stacks_and_no_bytes(self):
        (self.folder / "sites.c").write_text(
            "#include <zstd.h>\nchar out[99];\nint main(void) {\n" + 'ZSTD_compress(out, 99, "abc", 3, 1);\n' * 500 + "}")
        self.call(*CC, "sites.c", "-lzstd", "-o", "sites")
        profile = self.profile("./sites", options=("--memory", "128K"))
        self.assert_sites_equal_totals(profile)
        self.assertEqual(total(profile, "calls"), 500)
        self.assertEqual(profile["dropped"]["samples"], 501 - len(profile["sites"]))
        self.assertIn("Raise `memory`", self.result.stderr)

    def test_a_profile_that_cannot_be_saved_is_not_lost(self):
        (self.folder / "out").mkdir()
        result = self.comptrace("run", "-o", "out/p.json", "--", "sh", "-c", f"{HOSTS}/plain; rmdir out", status=2)
        live = Path(result.stderr.split("kept in ")[1].split(";")[0])
        self.addCleanup(shutil.rmtree, live.parent)
        self.assertEqual(total(self.report(live), "calls"), 207)

    def test_a_file_is_written_whole_or_not_at_all(self):
        self.profile(HOSTS / "plain")
        (self.folder / "old.json").write_text("precious")
        error = self.refused("report", "--format", "json", "-o", "old.json", "comptrace.json",
                             preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)))
        self.assertIn("old.json: File too large", error)
        self.assertEqual((self.folder / "old.json").read_text(), "precious")
        self.assertEqual(self.files(), ["comptrace.json", "old.json"])
