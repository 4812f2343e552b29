"""ctl, top, tail, save and serve, on a running service."""

import fcntl
import gzip
import itertools
import json
import os
import pty
import re
import shutil
import signal
import socket
import struct
import termios
import time

from live import LiveCase
from profiles import profile, site
from support import COMMAND, FIGURES, LIBRARY, PROGRAMS, total


class Ctl(LiveCase):
    def test_a_service_is_switched_on_and_off_and_reset(self):
        self.start_service(enabled=0)
        self.work(10)
        self.assertEqual((self.ctl("enabled"), self.ctl("stats.calls")), ("0", "0"))
        for on, off, calls in (["enable"], ["disable"], "10"), (["enabled", "on"], ["enabled", "0"], "20"):
            self.ctl(*on)
            self.work(10)
            self.ctl(*off)
            self.work(10)
            self.assertEqual(self.ctl("stats.zstd.compress.calls"), calls)
        self.assertEqual({site["unwinder"] for site in self.report("web.live")["sites"]}, {"libunwind"})
        for line in "mode cost", "memory 16M", "stats.sites 3", "stats.zlib.compress.uncompressed_bytes 10000":
            self.assertIn(line, self.ctl().splitlines())
        self.ctl("reset")
        self.assertEqual((self.ctl("stats.calls"), self.ctl("stats.sites")), ("0", "0"))

    def test_estimates_stay_right_when_the_period_changes(self):
        self.start_service(mode="calls", warmup=0, seed=1)
        for period in 1, 50, 4, 200, 10:
            self.ctl("period", str(period))
            before = int(self.ctl("stats.samples"))
            self.work(4000)
            expected = 6000 / period
            self.assertAlmostEqual(int(self.ctl("stats.samples")) - before, expected, delta=4 * (expected * (1 - 1 / period))**0.5)
        self.ctl("mode", "count")
        self.ctl("mode", "calls")
        sites = self.report("web.live")["sites"]
        error = sum(site["stderr"]["calls"]**2 for site in sites)**0.5
        self.assertAlmostEqual(error, (6000 * (49 + 3 + 199 + 9))**0.5, delta=400)
        self.assertAlmostEqual(sum(site["calls"] for site in sites), 30000, delta=3 * error)

    def test_an_automatic_period_follows_the_overhead(self):
        self.start_service(period=1, warmup=0)
        self.assertEqual((self.ctl("period"), self.ctl("overhead")), ("1", "0.03"))
        self.ctl("period", "auto")
        self.ctl("overhead", "0.5")
        self.work(1000)
        self.assertGreater(int(self.ctl("period")), 1)
        self.assertEqual(self.ctl("overhead"), "0.5")
        listed = self.comptrace("ctl", "--help").stdout
        for line in self.ctl().splitlines():
            self.assertIn(line.split()[0].split(".")[-1], listed)

    def test_what_is_refused_changes_nothing(self):
        self.start_service()
        before = self.ctl()
        for words, cause in ((["period", "0"], "from 1 to"), (["period", "-5"], "from 1 to"), (["mode", "fast"], "cost, calls or count"),
                             (["memory", "1M"], "cannot be set"), (["stats.calls", "1"], "cannot be set"), (["speed"], "no option"),
                             (["reset", "1"], "no value"), (["output"], "each process"), (["clock"], "COMPTRACE_CLOCK"),
                             (["clock", "cpu"], "each process"), (["overhead", "101"], "a percentage")):
            self.assertIn(cause, self.refused("ctl", "web.live", *words))
        self.assertEqual(self.ctl(), before)
        self.comptrace("report", "--format", "json", "-o", "saved.json", "web.live")
        for words in ["ctl"], ["top"], ["tail"], ["save", "-o", "out"]:
            self.assertIn("saved.json: not a comptrace live file", self.refused(*words, "saved.json"))
            self.assertIn("No such file", self.refused(*words, "none"))


class Top(LiveCase):
    def test_into_a_pipe_it_prints_once(self):
        self.start_service()
        self.assertIn("No call has been seen", self.comptrace("top", "--every", "0.01", "web.live").stdout)
        self.work(100)
        idle = self.comptrace("top", "--every", "0.01", "web.live").stdout
        self.assertRegex(idle, r"zstd compress +- +0 +0 +0 B +0 B +- +100\n")
        self.assertRegex(idle, r"(?s)since the start:.*zstd:1 +service tenant=a: render_page < main")
        self.work(10**9, wait=False)
        for _ in range(100):
            busy = self.comptrace("top", "--every", "0.5", "--codec", "zstd", "web.live").stdout
            calls, size, unit = re.search(r"zstd compress +\S+ +([\d,]+) +0 +([\d.]+) (.?)i?B", busy).groups()
            if (calls := int(calls.replace(",", ""))) >= 1000:  # an interval in which the service hardly ran says too little
                break
        self.assertAlmostEqual(float(size) * 1024**" KMG".index(unit) / calls, 4000, delta=100)
        self.assertNotRegex(busy, "\033|zlib")

    def test_in_a_terminal_it_refreshes_until_q(self):
        self.start_service()
        self.work(100)
        master, slave = pty.openpty()
        self.addCleanup(os.close, master)
        self.addCleanup(os.close, slave)
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
        usual = termios.tcgetattr(slave)
        top = self.start(COMMAND, "top", "--every", "0.05", "web.live", stdin=slave, stdout=slave,
                         preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
        shown = b""
        while shown.count(b"\033[H") < 3:
            shown += os.read(master, 4096)
        os.write(master, b"q")
        self.assertEqual(top.wait(60), 0)
        self.assertEqual(termios.tcgetattr(master), usual)
        self.assertLessEqual(max(map(len, shown.decode(errors="ignore").replace("\033[H\033[J", "").splitlines())), 80)


class Tail(LiveCase):
    def test_it_prints_the_ring_and_what_it_missed(self):
        self.start_service(memory="128K")
        self.work(100)
        result = self.comptrace("tail", "web.live")
        samples = list(map(json.loads, result.stdout.splitlines()))
        self.assertEqual([sample["sequence"] for sample in samples], list(range(150 - 64, 150)))
        self.assertEqual(result.stderr, "comptrace: printed 64 samples, missed 86\n")
        self.assertEqual([samples[-2][key] for key in ("algorithm", "uncompressed_bytes", "weight", "pid", "labels")],
                         ["zstd:1,12", 4000, 1, self.service.pid, {"tenant": "a"}])
        self.assertEqual(samples[-1]["stack"][:2], ["write_row", "main"])

    def test_it_follows(self):
        self.start_service()
        tail = self.start(COMMAND, "tail", "-f", "web.live")
        for _ in range(3):
            self.work(1)
            self.assertEqual([json.loads(tail.stdout.readline())["stack"][0] for _ in range(2)], ["render_page", "write_row"])
        tail.terminate()
        self.assertEqual((tail.communicate(timeout=60)[1], tail.returncode), ("comptrace: printed 6 samples, missed 0\n", 0))

    def test_the_documented_layout_can_be_read_from_another_language(self):
        self.start_service()
        self.work(3)
        data = (self.folder / "web.live").read_bytes()
        for sequence, line in enumerate(self.comptrace("tail", "web.live").stdout.splitlines()):
            stamp, check, *words = struct.unpack_from("<16Q", data, 4096 + 128 * sequence)
            self.assertEqual(stamp, sequence + 1)
            for word in words:
                stamp = ((stamp ^ stamp >> 32) * 0x9e3779b97f4a7c15 + word) % 2**64
            self.assertEqual(stamp, check)
            fields, sample = struct.unpack_from("<5Qd3IiII24sQ", data, 4096 + 128 * sequence + 16), json.loads(line)
            self.assertEqual((fields[0], fields[2], fields[6], fields[9], fields[12].rstrip(b"\0").decode(), fields[13]),
                             tuple(sample[key] for key in ("unix_ns", "uncompressed_bytes", "pid", "level", "codec", "cpu_ns")))
        self.assertEqual(struct.unpack_from("<Q", data, 320), (5,))


class Save(LiveCase):
    def start_saver(self, *words):
        self.saver = self.start(COMMAND, "save", "--every", "0.05", "-o", "out/web", *words, "web.live")
        self.await_files(1)

    def await_files(self, count):
        return [self.saver.stdout.readline().strip() for _ in range(count)]

    def stop_saver(self):
        self.saver.send_signal(signal.SIGINT)
        self.saver.communicate(timeout=60)
        self.assertEqual(self.saver.returncode, 0)
        return sorted((self.folder / "out/web").glob("web.live-2*.json"))

    def test_the_intervals_add_up_to_the_whole(self):
        self.start_service(mode="calls", period=3, warmup=0)
        self.start_saver("--tag", "service=web")
        for _ in range(4):
            self.work(3000)
            self.await_files(1)
        parts = self.stop_saver()
        whole, added = self.report("web.live"), self.report(*parts)
        self.assertEqual(added["totals"], whole["totals"])
        self.assertEqual(added["meta"]["tags"], {"service": "web"})
        for one, other in zip(added["sites"], whole["sites"], strict=True):
            self.assertEqual([one[key] for key in (*FIGURES, "samples", "time_ns", "cpu_ns", "call_sizes")],
                             [other[key] for key in (*FIGURES, "samples", "time_ns", "cpu_ns", "call_sizes")])
            self.assertAlmostEqual(one["sampling_stderr"]["calls"], other["sampling_stderr"]["calls"], places=1)
            # Each interval has its own allowance for what went unsampled.
            self.assertGreater(one["stderr"]["calls"], one["sampling_stderr"]["calls"])
        self.assert_intervals_join(parts)

    def test_a_reset_gives_no_negative_change(self):
        self.start_service()
        self.work(100)
        self.start_saver()
        self.ctl("reset")
        self.work(10)
        added = self.report(*self.stop_saver())
        self.assertEqual(total(added, "calls"), 15)
        self.assertIn("reset", added["meta"]["notes"][0])

    def test_only_its_own_oldest_files_are_removed(self):
        self.start_service()
        (self.folder / "out/web").mkdir(parents=True)
        others = [self.folder / "out/web" / name for name in ("notes.json", "web.live-old.json", "db.live-20200101T000000.000000Z.json")]
        for path in others:
            path.touch()
        self.start_saver("--keep", "2")
        fifth = self.await_files(4)[-1]
        kept = self.stop_saver()
        self.assertEqual(len(kept), 2)
        self.assertGreater(kept[1].name, os.path.basename(fifth))
        self.assertTrue(all(path.exists() for path in others))

    def test_without_an_interval_it_saves_everything_once(self):
        self.start_service()
        self.work(10)
        self.assertEqual(total(self.load(self.comptrace("save", "-o", "out", "web.live").stdout.strip()), "calls"), 15)
        for words, cause in (([], "-o DIR"), (["-o", "web.live/x"], "Not a directory"), (["-o", "out", "--every", "0"], "--every"),
                             (["-o", "out", "--tag", "web"], "KEY=VALUE")):
            self.assertIn(cause, self.refused("save", *words, "web.live"))


class Serve(LiveCase):
    def setUp(self):
        super().setUp()
        self.start_service()
        self.work(10)
        self.start_server("web.live")

    def test_its_routes(self):
        self.assertEqual(json.loads(self.get("/profile.json"))["sites"], self.report("web.live")["sites"])
        self.work(10)
        self.assertIn(b'\ncomptrace_uncompressed_bytes_total{codec="zstd",direction="compress"} 80000\n', self.get("/metrics"))
        self.assertIn(b"render_page", gzip.decompress(self.get("/debug/pprof/compression")))
        self.assertIn(b"render_page", self.get("/"))
        self.assertEqual(self.get("/", method="HEAD"), b"")
        self.get("/../web.live", 404)
        self.get("/metrics", 405, "POST")
        for seconds in "301", "-1", "nan", "", "1s":
            self.get(f"/debug/pprof/compression?seconds={seconds}", 400)

    def test_the_root_is_the_live_page_unless_there_are_no_rates_to_show(self):
        self.assertRegex(self.get("/"), b"(?s)connect-src 'self'; .* id=\"live\">")
        self.get("/live.json?after=-1", 400)
        reports = [self.get("/report"), self.get("/?seconds=0")]
        self.comptrace("report", "--format", "json", "-o", "saved.json", "web.live")
        self.start_server("saved.json")
        for page in *reports, self.get("/"):
            self.assertIn(b'id="profile">', page)
            self.assertNotIn(b"connect-src", page)

    def test_it_keeps_intervals_and_tells_a_restart_from_a_reset(self):
        def until(event):
            while not any(event in each["events"] for each in json.loads(self.get("/live.json"))["intervals"]):
                time.sleep(0.05)
            return json.loads(self.get("/live.json"))

        # Stopped, it cannot read in the moment between two processes.
        self.server.send_signal(signal.SIGSTOP)
        self.service.communicate("20\n")
        self.start_service()
        self.server.send_signal(signal.SIGCONT)
        update = until("restarted")
        self.assertEqual([sum(each["codecs"].get(f"{codec} compress", [0] * 4)[3] for each in update["intervals"]) for codec in ("zstd", "zlib")], [20, 10])
        self.assertEqual({update["names"][key]["stack"][0]["name"]: site[3] for each in update["intervals"] for key, site in each["sites"].items()},
                         {"render_page": 20, "write_row": 10})
        self.ctl("reset")
        self.assertNotIn("codecs", next(each for each in until("reset")["intervals"] if each["events"] == ["reset"]))
        end = update["intervals"][-1]["end"]
        self.assertEqual(json.loads(self.get(f"/live.json?after={end}"))["intervals"][0]["start"], end)

    def test_a_process_that_takes_no_lock_is_known_by_its_samples(self):
        def until(*services):
            deadline = time.monotonic() + 60
            while True:
                update = json.loads(self.get("/live.json"))
                if tuple(file["service"] for file in update["files"]) == services:
                    return [event for each in update["intervals"] for event in each["events"]]
                self.assertLess(time.monotonic(), deadline, update["files"])
                time.sleep(0.05)

        self.start_service("idle.live", clock="cpu")
        other = self.start_service("other.live", clock="cpu")
        self.work(10)
        # The copy's pid runs and does not write to it, as if it were of another namespace.
        shutil.copy(self.folder / "other.live", self.folder / "copy.live")
        self.start_server("web.live", "idle.live", "copy.live", "other.live")
        self.assertEqual(until("runs", "unknown", "unknown", "runs"), [])
        other.stdin.close()  # it stays a zombie
        self.assertEqual(until("runs", "unknown", "unknown", "was gone"), ["exited"])
        self.start_service("other.live", clock="cpu")
        self.work(10)
        self.assertEqual(until("runs", "unknown", "unknown", "runs"), ["exited", "started"])
        self.server.terminate()
        self.assertEqual(self.server.wait(60), 0)

    def test_its_pages_say_how_to_get_missing_names(self):
        self.call("strip", "-o", "bare", PROGRAMS / "service")
        self.call("./bare", input="10\n", env={"LD_PRELOAD": str(LIBRARY), "COMPTRACE_LIVE": "web.live"})
        self.start_server("web.live")
        self.assertRegex(json.loads(self.get("/live.json"))["totals"]["caveats"][-1], "^Names are missing in bare.*--debug-dir")
        data = {name: json.loads(text) for name, text in re.findall(rb'(?s)id="(report|profile)">(.*?)</script>', self.get("/report"))}
        self.assertIn("Names are missing in bare", data[b"report"]["caveats"][-1])
        self.assertNotIn("Names are missing", json.dumps(data[b"profile"]))

    def test_the_live_page_has_the_remarks_of_the_text(self):
        self.start_service("other.live", mode="count")
        self.work(10)
        self.start_server("other.live")
        self.assertIn("There are no sites or times, because mode=count keeps totals only.", json.loads(self.get("/live.json"))["totals"]["caveats"])

    def test_seconds_gives_the_change(self):
        self.assertEqual(total(json.loads(self.get("/profile.json?seconds=0.05")), "calls"), 0)
        change = self.change_during(lambda: self.work(4))
        self.assertEqual(total(change, "calls"), 6)
        self.assert_sites_equal_totals(change)

    def test_slow_malformed_and_waiting_clients_stall_nobody(self):
        waiting = [self.ask("/debug/pprof/compression?seconds=300") for _ in range(16)]
        self.wait_until_it_waits()
        self.get("/profile.json?seconds=1", 503)
        for number in range(300):
            client = socket.create_connection(("127.0.0.1", self.port))
            self.addCleanup(client.close)
            client.sendall((b"GET /met", b"", b"\xff\0\r\n\r\n", b"GET / HTTP/1.1\r\nX: " + b"x" * 40000,
                            b"GET / HTTP/1.1\r\nContent-Length: 99\r\n\r\nx")[number % 5])
        self.assertIn(b"comptrace_calls_total", self.get("/metrics"))
        self.assertLess(len(os.listdir(f"/proc/{self.server.pid}/fd")), 150)
        self.server.terminate()
        self.assertEqual(self.server.wait(60), 0)
        self.assertEqual(waiting[0].getresponse().status, 200)

    def test_a_file_that_goes_away_and_comes_back(self):
        (self.folder / "web.live").unlink()
        self.get("/metrics", 503)
        self.start_service()
        self.work(2)
        self.assertEqual(total(json.loads(self.get("/profile.json")), "calls"), 3)

    def test_what_it_refuses(self):
        for words, cause in ((["--listen", f"127.0.0.1:{self.port}", "web.live"], "in use"), (["--listen", "127.0.0.1:99999", "web.live"], "ADDRESS:PORT"),
                             (["none"], "No such file"), (["-"], "pipe")):
            self.assertIn(cause, self.refused("serve", *words))


class Evictions(LiveCase):
    def test_an_interval_has_only_its_own_work(self):
        def work(calls, seed):
            self.preloaded(PROGRAMS / "simulated", str(calls), "400", "0", str(seed), live="web.live", memory="128K", mode="calls", period=1)

        work(3000, 1)
        for seed, calls in enumerate((3000, 300, 30), 2):
            before = self.report("web.live")
            self.start_server("web.live")
            change = self.change_during(lambda: work(calls, seed))
            self.assertEqual(total(change, "calls"), calls)
            self.assert_sites_equal_totals(change)
            self.assertEqual(change["dropped"]["samples"], sum(site["samples"] for site in change["sites"] if site.get("overflow")))
            if calls == 3000:  # some sites with a history were evicted
                self.assertGreater(self.report("web.live")["dropped"]["samples"] - before["dropped"]["samples"], change["dropped"]["samples"])


class WhichTime(LiveCase):
    def setUp(self):
        super().setUp()
        waits = site(program="waits", time_ns=9e9, cpu_ns=1e9, sampled=None)
        works = site(program="works", time_ns=3e9, cpu_ns=2e9, sampled=None)
        (self.folder / "new.json").write_text(json.dumps(profile(comptrace=2, sites=[waits, works])))
        (self.folder / "old.json").write_text(json.dumps(profile(sites=[site(program="works", time_ns=5e9)])))

    def test_groups(self):
        for names, time, rows in ((["new.json"], "CPU time", [("works", 3e9, 2e9), ("waits", 9e9, 1e9)]), (["old.json"], "elapsed time", [("works", 5e9, None)]),
                                  (["old.json", "new.json"], "CPU or elapsed time", [("works", 8e9, None), ("waits", 9e9, 1e9)])):
            self.assertEqual([(row["program"], row["time_ns"], row["cpu_ns"]) for row in self.report("--group-by", "program", *names)["groups"]], rows)
            self.assertIn(f"The time is {time},", " ".join(self.comptrace("report", "--group-by", "program", *names).stdout.split()))
        self.assertRegex(self.comptrace("report", "--group-by", "program", "new.json").stdout, r"works +66.7% +2.00 s")

    def test_folded(self):
        for words, seconds in (["new.json"], [1, 2]), (["--value", "cpu", "new.json"], [1, 2]), (["--value", "time", "new.json"], [9, 3]), (["old.json"], [5]):
            result = self.comptrace("report", "--format", "folded", *words)
            self.assertEqual([int(line.split()[-1]) / 1e9 for line in result.stdout.splitlines()], seconds)
            self.assertEqual("elapsed time" in result.stderr, words == ["old.json"])

    def test_metrics(self):
        self.start_server("new.json", "old.json")
        for name, seconds in (b"seconds", 17), (b"cpu_seconds", 3):
            self.assertIn(b'comptrace_estimated_%s_total{codec="zstd",direction="compress"} %d.000000' % (name, seconds), self.get("/metrics"))

    def test_both_versions_merge_in_any_order_and_survive_jq(self):
        self.start_service(mode="calls", period=3, warmup=0)
        self.work(300)
        self.comptrace("report", "--format", "json", "-o", "real.json", "web.live")
        merged, = {self.comptrace("merge", *names).stdout for names in itertools.permutations(["old.json", "new.json", "real.json"])}
        (self.folder / "merged.json").write_text(merged)
        self.assertIn("CPU or elapsed time in codecs", self.comptrace("report", "merged.json").stdout)
        self.assertEqual(self.report("merged.json")["sites"], json.loads(merged)["sites"])
        self.profile("bsdtar", "--zstd", "-cf", "out.tar.zst", "real.json", COMMAND)
        for name in "real.json", "comptrace.json":
            (self.folder / "jq.json").write_text(self.call("jq", ".", name).stdout)
            self.assertEqual(self.report("jq.json"), self.report(name))


class Selecting(LiveCase):
    def setUp(self):
        super().setUp()
        self.start_service()
        self.work(100)

    def test_filters(self):
        for words, calls in ((["--codec", "zlib"], 50), (["--codec", "zlib", "--codec", "zstd"], 150), (["--direction", "decompress"], 0),
                             (["--program", "service"], 150), (["--program", "serv"], 0), (["--label", "tenant=b"], 25),
                             (["--label", "tenant"], 100), (["--function", "_row"], 50), (["--function", "_row", "--codec", "zstd"], 0)):
            self.assertEqual(sum(site["calls"] for site in self.report(*words, "web.live")["sites"]), calls, words)
        self.assertEqual(total(self.report("--codec", "zlib", "web.live"), "calls"), 50)
        self.assertIn("exact totals of all sites", " ".join(self.comptrace("report", "--label", "tenant=b", "web.live").stdout.split()))
        self.assertIn("none matches the filter", self.comptrace("report", "--codec", "lz4", "web.live").stdout)

    def test_groups(self):
        for key, expected in (("codec", {"zstd": 100, "zlib": 50}), ("direction", {"compress": 150}), ("program", {"service": 150}),
                              ("label", {"tenant=a": 75, "tenant=b": 25, None: 50}), ("label:tenant", {"a": 75, "b": 25, None: 50}),
                              ("function", {"render_page": 100, "write_row": 50}), ("level", {"zstd:1": 100, "zlib:2": 50}),
                              ("size", {"under 4.00 KiB": 100, "under 1.00 KiB": 50})):
            self.assertEqual({row[key]: row["calls"] for row in self.report("--group-by", key, "web.live")["groups"]}, expected)
        self.assertRegex(self.comptrace("report", "--group-by", "codec,label:tenant", "web.live").stdout, r"\nzstd +b +[\d.]+% .* 25 +97.7 KiB")
        self.assertIn("label:KEY", self.refused("report", "--group-by", "colour", "web.live"))
        self.assertIn("text or json", self.refused("report", "--group-by", "codec", "--format", "pprof", "web.live"))
