"""The summary of run, attach and scan, and the groups of `report` that lead on from it."""

import fcntl
import json
import os
import pty
import random
import re
import struct
import termios
import unicodedata

from profiles import native, profile, python, scan, scanned, site, with_stacks
from support import CC, COMMAND, EVERY_CALL, HOSTS, PROGRAMS, Case

WASTEFUL = PROGRAMS / "wasteful"
BUILDER = "rocksdb::Status rocksdb::Table<std::vector<int, std::allocator<int> >, 7>::Flush<char>(std::string const&, int (*)(int)) const"

FORKS = r"""#include <sys/wait.h>
#include <unistd.h>
#include <stdio.h>
#include <zstd.h>
int main(void) {
    for (size_t size = 1; size <= 3; size++) {
        char out[99];
        pid_t child = fork();
        if (!child)
            _exit(ZSTD_isError(ZSTD_compress(out, 99, "abc", size, 1)));
        printf("%d %zu\n", child, size);
        wait(NULL);
    }
}"""


def columns(line):
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in line)


def wasting(kind, cpu_ns, count=1000):
    return {"waste": {kind: {"count": count, "uncompressed_bytes": 10**6, "time_ns": cpu_ns, "stderr_ns": 0}}}


class SummaryCase(Case):
    def save(self, content, name="p.json"):
        (self.folder / name).write_text(json.dumps(content))
        return name

    def summary(self, content):
        return self.fitting(self.comptrace("report", "--format", "summary", self.save(content)).stdout, lines=43)

    def on_terminal(self, width, *words):
        ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 50, width, 0, 0))
        self.start(COMMAND, *words, stdout=theirs, stderr=theirs)
        os.close(theirs)
        shown = b""
        with os.fdopen(ours, "rb", buffering=0) as screen, self.assertRaises(OSError):
            while True:
                shown += screen.read(4096)
        return shown.decode()

    def fitting(self, text, lines=45, width=100):
        self.assertLessEqual(len(text.splitlines()), lines, text)
        self.assertLessEqual(max(map(columns, text.splitlines())), width, text)
        return text

    def assert_in_order(self, text, *parts):
        self.assertRegex(text, "(?s)" + ".*".join(map(re.escape, parts)))


class Summary(SummaryCase):
    def crowd(self, seed):
        """Everything at once, with long and awkward names."""
        rng = random.Random(seed)
        name = lambda: "".join(rng.choices("abc::_<>() 漢\x1b\n", k=rng.choice((3, 40, 400))))
        stacks = [[native(name(), "/opt/" + name(), rng.choice((None, name())), 12345) for _ in range(3)] for _ in range(200)]
        content = with_stacks(*stacks)
        codecs = "zstd zlib lz4 brotli xz snappy bzip2 libdeflate lzo".split()
        for each in content["sites"]:
            each.update(codec=rng.choice(codecs), direction=rng.choice(("compress", "decompress")), level=rng.randrange(20), program=name(),
                        labels={name(): name()}, **wasting(rng.choice(("already-compressed", "repeated-input", "failed-calls")), 5e8))
        content["sites"] += [scanned(program=name(), labels={"pid": str(pid)}) for pid in range(100)]
        content["totals"] = [{**content["totals"][0], "codec": codec, "direction": direction} for codec in codecs for direction in ("compress", "decompress")]
        content["meta"].update(command=name(), cpu_ns=10**12, tags={name(): name()}, notes=[f"Not seen: {i} {name()} {name()}" for i in range(50)])
        content.update(comptrace=2, dropped={"samples": 77})
        return content

    def test_it_fits_one_screen_however_much_there_is(self):
        for seed in range(8):
            text = self.summary(self.crowd(seed))
            self.assert_in_order(text, "comptrace: ", "in codecs", "Findings, by", "Fix: ", "Costliest sites", "Not seen: 0", "more notes", "comptrace report p.json")
            self.assertNotIn("\x1b", text)

    def test_a_terminal_narrows_it_and_never_widens_it(self):
        self.save(self.crowd(1))
        for width in 60, 80, 200:
            shown = self.on_terminal(width, "report", "--format", "summary", "p.json")
            self.assertIn("Next step", self.fitting(shown, lines=43, width=min(width, 100)))

    def test_sites_that_differ_far_from_the_codec_are_one_entry(self):
        pack = native("pack", file="pack.c", line=9)
        text = self.summary(with_stacks(*([pack, native("store"), native(f"job_{i}")] for i in range(30)),
                                        [pack, native("send"), native("job_0")], [native("pack", file="pack.c", line=20), native("store")]))
        self.assertEqual(re.findall(r"%  (pack.*)\n +(.*?),", text),
                         [(where, "zstd level 3 compress in db") for where in ("pack (pack.c:9) < store", "pack (pack.c:9) < send", "pack (pack.c:20) < store")])
        self.assertRegex(text, r"93.8%  pack.*\n.* 30.0 s ±[\d.]+% for 120 MiB.* from 30 sites")
        self.assertNotRegex(text, "job_|zstd:")

    def test_a_label_is_shown_only_if_the_whole_entry_has_it(self):
        text = self.summary(profile(sites=[site(labels={"pool": "io", "tenant": tenant}) for tenant in "ab"]))
        self.assertIn("pool=io", text)
        self.assertNotIn("tenant", text)

    def test_cxx_names_lose_parameters_then_templates_then_scopes(self):
        scopes = "::".join(["a_very_long_namespace"] * 9)
        for function, shown in ((BUILDER, "rocksdb::Table::Flush"), ("bool ns::Key<int>::operator<(ns::Key<int> const&) const", "ns::Key::operator<"),
                                ("ns::Task::operator()(int)", "ns::Task::operator()"), ("main.(*Pool).pack", "main.(*Pool).pack"), ("Zip.<init>", "Zip.<init>"),
                                (f"{scopes}::Block::Write(int)", "a_very_long_namespace::" * 3 + "Block::Write")):
            self.assertIn(f"100%  {shown}\n", self.summary(with_stacks([native(function)])))
        self.assertIn("100%  <module> (job.py:7)\n", self.summary(with_stacks([python("<module>", "/srv/job.py")])))

    def test_operators_return_types_and_import_paths_leave_the_functions_own_name(self):
        names = {"operator<<(std::ostream&, Row const&)": "operator<<", "operator>>(std::istream&, Row&)": "operator>>",
                 "void ns::Task::operator()<std::vector<int> >(int)": "ns::Task::operator()", "ns::operators::Pack<int>::Run(int)": "ns::operators::Pack::Run",
                 "ns::Pack[abi:cxx11](int)": "ns::Pack", "decltype(auto) ns::first<F>(F)": "ns::first", "decltype ({parm#1}({parm#2})) ns::call<F>(F)": "ns::call",
                 "std::enable_if<(sizeof (T))<(8), void>::type ns::put<T>(T)": "ns::put", "void ns::each<void (int)>(int)": "ns::each",
                 "(anonymous namespace)::pack(int)": "(anonymous namespace)::pack", "<a::Gz<W> as io::Write>::write::h0123456789abcdef": "<a::Gz as io::Write>::write"}
        groups = self.report("--group-by", "caller", self.save(with_stacks(*([native(name)] for name in names))))["groups"]
        self.assertEqual([group["caller"] for group in groups], list(names.values()))
        self.assertIn("/pool.(*Writer).Flush\n", self.summary(with_stacks([native("example.org/" + "internal/" * 12 + "pool.(*Writer).Flush")])))

    def test_no_two_entries_look_alike(self):
        pack = native("Pack" * 30, file="p.c", line=3)
        content = with_stacks([pack, native("store")], [pack, native("send")], [pack, native("send")])
        content["sites"][2]["streamed"] = True
        self.assertEqual(re.findall(r"\(p.c:3\) < (\w+)\n +zstd level 3 (.*) in db", self.summary(content)),
                         [("store", "compress"), ("send", "compress"), ("send", "compress as a stream")])

    def test_a_partial_view_gives_no_all_clear(self):
        self.assertIn("too few samples", self.summary(profile(sites=[site(samples=5)])))
        content = profile()
        content["meta"]["options"] = {"codecs": "zstd"}
        self.assertIn("Others were not watched", self.summary(content))
        self.save(with_stacks([native("pack")], [native("send")]))
        self.assertIn("No findings in the sites that match", self.comptrace("report", "--format", "summary", "--function", "pack", "p.json").stdout)

    def test_a_long_name_never_costs_the_line(self):
        self.assertRegex(self.summary(with_stacks([native("f" * 300, file="/src/store.cc", line=412)])), r"fff\.\.\. \(store.cc:412\)\n")

    def test_waste_that_is_spread_over_many_small_sites_is_found(self):
        content = with_stacks(*([native("pack"), native("store"), native(f"job_{i}")] for i in range(100)), level=19)
        self.assertRegex(self.summary(content), r"1.  costly-level: saves up to 100 s.*\(zstd level 19 compress in db\)\n    at pack < store\n")
        report = " ".join(self.comptrace("report", "p.json").stdout.split())
        self.assertIn("--format summary", report)
        self.assertNotIn("No findings", report)

    def test_a_finding_of_one_site_does_not_drown_in_its_entry(self):
        content = with_stacks(*([native("pack"), native("store"), native(f"job_{i}")] for i in range(100)))
        content["sites"][0].update(wasting("already-compressed", 5e8))
        self.assertIn("already-compressed: saves 500 ms", self.summary(content))

    def test_when_nothing_is_worth_fixing_it_says_so(self):
        self.assertIn("nothing is worth fixing", self.summary(profile()))
        content = profile(sites=[site(**wasting("already-compressed", 1e9))])
        for all_cpu_ns, verdict in (10**11, "1.  already-compressed: saves 1.00 s, 1.0% of all CPU time"), (10**13, "Nothing that was seen is worth fixing"):
            content["meta"]["cpu_ns"] = all_cpu_ns
            self.assertIn(verdict, self.summary(content))
        content = profile()
        for note in "Not seen: zlib in gzip.", "lz4 in db is not patched: a function is too short to hold a jump.":
            content["meta"]["notes"] = [note]
            self.assertNotIn("worth fixing", self.summary(content))

    def test_the_fix_names_a_servers_own_setting(self):
        for function, setting in ("ngx_http_output_filter", "gzip_comp_level"), ("rocksdb::BuildTable(int)", "compression_opts.level"), ("pack", "Try level 6"):
            self.assertIn(setting, self.summary(with_stacks([native(None), native(function)], codec="zlib", level=9)))

    def test_a_scan_adds_up_the_workers_of_a_program(self):
        text = self.summary(scan(*(scanned(labels={"pid": str(pid)}, cpu_ns=1e8) for pid in range(100, 140))))
        self.assertRegex(text, r"db +40 pids +zlib +compress +4.00 s ±\d+% +50.0%")
        self.assertNotIn("worth fixing", text)


class NextSteps(SummaryCase):
    def type(self, line):
        return self.call("sh", "-c", line, env={"PATH": f"{COMMAND.parent}:{os.environ['PATH']}"})

    def test_each_can_be_typed_as_it_is_shown(self):
        os.symlink(WASTEFUL, self.folder / "my app")
        text = self.fitting(self.comptrace("run", "-o", "it's $HOME.json", "--", "./my app", "store_photos").stderr)
        self.assert_in_order(text, "comptrace: my app on ", "CPU time in codecs", "already-compressed: saves", "at ", "wasteful.c:", "Fix: ", "Costliest sites")
        report, again, diff = [self.type(line) for line in text.split("Next step:\n")[1].splitlines() if line.startswith("  comptrace ")]
        self.assertIn("store_photos", report.stdout)
        self.assertIn("comptrace diff after.json again.json", again.stderr)
        self.assertIn("zstd", diff.stdout)

    def test_the_run_after_a_fix_has_the_same_options_and_rights(self):
        os.symlink(WASTEFUL, self.folder / "app")
        for started, prefix in ("/usr/bin/comptrace run", "sudo "), ("/bin/sh /srv/comptrace test", ""):
            text = self.comptrace("run", "--threads", "on", "--", "./app", "store_photos", env={"SUDO_COMMAND": started}).stderr
            self.assertIn(f"\n  {prefix}comptrace run --threads 1 -o after.json -- ./app store_photos", text)

    def test_a_crowded_screen_keeps_the_diff_with_its_run(self):
        os.symlink(WASTEFUL, self.folder / "app")
        (self.folder / "job").write_text("./app store_photos; gzip </bin/sh >z; zstd </bin/sh >z; bsdtar -cJf z /bin/sh /etc/passwd 2>z; bsdtar -cjf z /bin/sh 2>z")
        self.assert_in_order(self.fitting(self.on_terminal(60, "run", "--", "sh", "job"), width=60), "-o after.json", "comptrace diff")

    def test_a_healthy_run_is_not_told_to_try_a_fix(self):
        text = self.comptrace("run", "--", WASTEFUL, "store_photos", "fixed").stderr
        self.assertEqual(re.findall(r"(?m)^  comptrace (\w+)", text), ["report"])

    def test_what_cannot_be_shown_on_a_line_is_not_cut(self):
        for argument in "x" * 200, "two\nlines":
            self.assertIn("  comptrace scan -- COMMAND ", self.fitting(self.comptrace("run", "-o", "p" * 200, "--", "true", argument).stderr))

    def test_a_daemon_is_named_as_the_reason_for_no_calls(self):
        os.mkfifo(self.folder / "fifo")
        with open(os.open(self.folder / "fifo", os.O_RDWR)):
            text = self.comptrace("run", "--", "sh", "-c", "exec 3<fifo; (read -r _ <&3) >&- 2>&- &").stderr
        self.assertRegex(" ".join(text.split()), "No compression call was seen. Not seen: later calls .* left running.*comptrace attach PID")
        self.assertNotIn("Not seen", self.comptrace("run", "--", "sh", "-c", "true & wait").stderr)

    def test_diff_says_what_became_of_the_findings(self):
        self.save(profile(sites=[site(level=19, **wasting("repeated-input", 2e9))]), "old.json")
        self.save(profile(sites=[site(**wasting("repeated-input", 1e9)), site(stack=[1], **wasting("failed-calls", 5e8))]), "new.json")
        self.assert_in_order(self.comptrace("diff", "old.json", "new.json").stdout, "No longer found: costly-level (was 3.00 s).",
                             "Still found: repeated-input (2.00 s → 1.00 s).", "Newly found: failed-calls (500 ms).", "compare the folders")
        findings = json.loads(self.comptrace("diff", "--format", "json", "old.json", "new.json").stdout)["findings"]
        self.assertIn({"kind": "costly-level", "old_wasted_ns": 3e9, "new_wasted_ns": 0}, findings)

    def test_diff_does_not_call_it_slower_when_cheap_waste_has_gone(self):
        def run(name, size, **changes):
            content = profile(sites=[site(uncompressed_bytes=size, compressed_bytes=size // 4, **changes)])
            content["totals"][0].update(uncompressed_bytes=size, compressed_bytes=size // 4)
            return self.save(content, name)
        new = run("new", 1 << 20, time_ns=1.5e9)
        for waste, verdict in (wasting("already-compressed", 1.5e9), "Less work: "), ({}, "Seems slower: "):
            self.assertRegex(self.comptrace("diff", run("old", 4 << 20, **waste), new).stdout, rf"\A{verdict}elapsed time -50.0%")

    def test_diff_does_not_call_it_slower_for_a_drift_beside_a_shift_of_work(self):
        for side, cheap_size, drift in ("old", 10**9, 1), ("new", 10**7, 1.03):
            (self.folder / side).mkdir()
            for run in range(3):
                speed, size = drift * (1 + run / 100), cheap_size + 10**8
                content = profile(sites=[site(stack=stack, uncompressed_bytes=part, compressed_bytes=part // 4, time_ns=part * cost * speed)
                                         for stack, part, cost in (([0, 1], cheap_size, 1), ([1], 10**8, 5))])
                content["totals"][0].update(uncompressed_bytes=size, compressed_bytes=size // 4)
                self.save(content, f"{side}/{run}.json")
        self.assertRegex(self.comptrace("diff", "old", "new").stdout, r"\ALess work: elapsed time -65.0%;")

    def test_a_library_that_is_preloaded_by_hand_gives_the_same_summary(self):
        self.assert_in_order(self.fitting(self.preloaded(HOSTS / "plain").stderr), "zstd level 1 compress", "Next step:", "comptrace run -- COMMAND")


class Groups(SummaryCase):
    def calls_by(self, key, *profiles):
        return {group[key]: group["calls"] for group in self.report("--group-by", key, *profiles)["groups"]}

    def test_by_caller(self):
        self.save(with_stacks([native(BUILDER, file="t.cc", line=4), native("a")], [native(BUILDER, file="t.cc", line=4), native("b")], [native("pack")]))
        self.assertEqual(self.calls_by("caller", "p.json"), {"rocksdb::Table::Flush (t.cc:4)": 100000, "pack": 50000})

    def test_no_sites_give_no_empty_table(self):
        self.assertIn("no sites to group", self.comptrace("report", "--group-by", "codec", self.save(profile(sites=[]))).stdout)

    def test_by_tag(self):
        for name, tags in ("a", {"service": "web", "zone": "1"}), ("b", {"service": "web", "zone": "2"}), ("c", {}):
            content = profile(sites=[site(labels={"service": "mine"})])
            content["meta"]["tags"] = tags
            self.save(content, name)
        self.assertEqual(self.calls_by("tag:service", *"abc"), {"web": 100000, None: 50000})
        self.assertEqual(self.calls_by("tag", *"abc"), {"service=web zone=1": 50000, "service=web zone=2": 50000, None: 50000})
        self.assertEqual({group["label"] for group in self.report("--group-by", "tag,label", *"abc")["groups"]}, {"service=mine"})
        self.assertIn("--tag", self.comptrace("report", "--group-by", "tag:rack", *"abc").stderr)

    def test_by_process(self):
        self.call(*CC, "-o", "forks", "-xc", "-", "-lzstd", input=FORKS)
        self.profile("./forks", options=EVERY_CALL)
        self.assertEqual(self.calls_by("process", "comptrace.json"), {"forks": 3})
        self.assertIn("--processes on", self.comptrace("report", "--group-by", "process", "comptrace.json").stderr)
        for output in "old.json", "comptrace.json":
            children = self.comptrace("run", "-o", output, *EVERY_CALL, "--processes", "on", "--threads", "on", "--", "./forks").stdout
        groups = self.report("--group-by", "process", "comptrace.json")["groups"]
        self.assertEqual({f"{group['process']} {group['uncompressed_bytes']}" for group in groups}, {f"forks {line}" for line in children.splitlines()})
        row, = json.loads(self.comptrace("diff", "--format", "json", "old.json", "comptrace.json").stdout)["sites"]
        self.assertEqual((row["calls"]["old"], row["calls"]["new"]), (3, 3))
