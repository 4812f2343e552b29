"""pprof files, field by field. tests/tools has the same files read by `go tool pprof`."""

import gzip
import json
import re
import urllib.error
import urllib.request
from collections import defaultdict

from profiles import profile, site
from support import BUILD, CC, ROOT, Case, total

VALUES = ("calls", "uncompressed_bytes", "compressed_bytes", "time_ns", "cpu_ns")
SAMPLED = {"COMPTRACE_WARMUP": "0", "COMPTRACE_PERIOD": "30000"}
fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open


def fields(message):
    found, rest = defaultdict(list), iter(message)

    def varint(byte):
        return byte if byte < 128 else byte - 128 + (varint(next(rest)) << 7)

    for first in rest:
        tag, value = varint(first), varint(next(rest))
        found[tag >> 3].append({0: lambda: value, 2: lambda: bytes([next(rest) for _ in range(value)])}[tag & 7]())
    return found


def numbers(message, count):
    found = fields(message)
    return [(found[field] or [0])[0] for field in range(1, count + 1)]


class Pprof:
    def __init__(self, content):
        self.top = fields(gzip.decompress(content))
        self.strings = [string.decode("utf-8") for string in self.top[6]]
        self.types = [self.pair(message) for message in self.top[1]]
        self.comments = [self.strings[index] for index in self.top[13]]
        self.mappings = {row[0]: (self.strings[row[4]], self.strings[row[5]], row[6]) for row in (numbers(m, 7) for m in self.top[3])}
        names = {row[0]: self.strings[row[1]] for row in (numbers(message, 2) for message in self.top[5])}
        places = {found[1][0]: (found[3][0], [names[numbers(line, 1)[0]] for line in found[4]]) for found in map(fields, self.top[4])}
        self.samples = [{"stack": [places[place] for place in found[1]], "values": found[2], "labels": dict(map(self.pair, found[3]))}
                        for found in map(fields, self.top[2])]
        self.totals = [sum(sample["values"][i] for sample in self.samples) for i in range(len(VALUES))]

    def pair(self, message):
        return tuple(self.strings[index] for index in numbers(message, 2))


def site_sums(saved):
    return [sum(each.get(value) or 0 for each in saved["sites"]) for value in VALUES]


class PprofCase(Case):
    def run_host(self, *flags, package="comptrace", env=None):
        self.call(*CC, "-g", "-O2", "-o", "host", ROOT / "tests/export/pprof_host.c", *flags, *self.flags(package), "-lzstd")
        self.call("./host", env=env)
        return self.load("own.json")

    def start_example(self):
        """Returns the address of its profile, after three requests for /orders."""
        url = self.start(BUILD / "examples/http_service").stdout.readline().strip()
        self.site = re.match(r"http://127\.0\.0\.1:\d+", url)[0]
        for _ in range(3):
            self.assertEqual(self.get("/orders")[:4], b"\x28\xb5\x2f\xfd")
        return url

    def get(self, path):
        with fetch(self.site + path, timeout=60) as reply:
            return reply.read()

    def assert_sums(self, totals, saved):
        expected = site_sums(saved)
        self.assertAlmostEqual(totals[0], expected[0], delta=0.501)
        self.assertEqual(totals[1:], expected[1:])


class Fields(PprofCase):
    def convert(self, content):
        self.comptrace("report", "--format", "pprof", "-o", "p.pprof", "-", input=json.dumps(content))
        return Pprof((self.folder / "p.pprof").read_bytes())

    def test_the_conventions_of_the_format(self):
        pprof = self.convert(profile(
            modules=[{"path": "/lib/libdb.so.1", "build_id": "cd34"}, {"path": "/opt/db", "build_id": "ab12"}],
            frames=[{"module": 0, "offset": 0x1234}, {"module": 1, "offset": 99, "function": "inner", "inlined": True},
                    {"module": 1, "offset": 99, "function": "main"}],
            sites=[site(stack=[0, 1, 2], level=0, algorithm="zstd:0", labels={"tenant": "a"})]))
        self.assertEqual(pprof.strings[0], "")
        self.assertEqual(pprof.types, [("calls", "count"), ("uncompressed_bytes", "bytes"), ("compressed_bytes", "bytes"), ("time", "nanoseconds"), ("cpu", "nanoseconds")])
        self.assertEqual(list(pprof.mappings.values()), [("/opt/db", "ab12", 1), ("/lib/libdb.so.1", "cd34", 0)])
        self.assertEqual(pprof.samples, [{
            "stack": [(0x1233, ["libdb.so.1+0x1234"]), (98, ["inner", "main"])], "values": [50000, 4 << 20, 1 << 20, 3 * 10**9, 0],
            "labels": {"codec": "zstd", "direction": "compress", "level": "0", "program": "db", "tenant": "a"}}])
        self.assertEqual((pprof.top[9], pprof.top[10], pprof.strings[pprof.top[14][0]]), ([10**18], [10**10], "time"))
        self.assertIn(f"zstd compress, exactly: 60000 calls, 0 errors, {2**53 + 1} bytes uncompressed", pprof.comments[0])

    def test_fractions_of_calls_add_up(self):
        pprof = self.convert(profile(sites=[site(calls=1.4, labels={"n": str(n)}) for n in range(1000)]))
        self.assertEqual(pprof.totals[0], 1400)
        self.assertEqual({sample["values"][0] for sample in pprof.samples}, {1, 2})

    def test_what_is_unknown_is_said(self):
        pprof = self.convert(profile(sites=[site(stack=[], time_ns=None, level=None, algorithm="zstd"), site(stack=[], overflow=True, time_ns=None)]))
        self.assertEqual([sample["stack"] for sample in pprof.samples], [[(0, ["[no stack]"])], [(0, ["[table full]"])]])
        self.assertEqual(pprof.samples[0]["labels"], {"codec": "zstd", "direction": "compress", "program": "db", "time_ns": "unknown"})
        self.assertEqual(pprof.strings[pprof.top[14][0]], "uncompressed_bytes")
        self.assertEqual(pprof.mappings[1][0], "db")

    def test_users_text_stays_text_and_keeps_off_our_labels(self):
        long = "é" * 200_000
        pprof = self.convert(profile(frames=[{"module": None, "offset": 0, "function": "a\033[2J\nb"}, {"module": 0, "offset": 9, "function": long}],
                                     sites=[site(stack=[0] + [1] * 9000, labels={"codec": "mine", "q\"": "ü"})]))
        sample, = pprof.samples
        self.assertEqual([names for _, names in sample["stack"]], [[r"a\x1b[2J\x0ab"]] + [[long]] * 9000)
        self.assertEqual([sample["labels"][key] for key in ("codec", "label.codec", "q\"")], ["zstd", "mine", "ü"])

    def test_an_empty_profile(self):
        pprof = self.convert(profile(totals=[], sites=[], frames=[], modules=[]))
        self.assertEqual((len(pprof.types), pprof.samples), (5, []))


class FromTheLibrary(PprofCase):
    def own(self):
        return Pprof((self.folder / "own.pprof").read_bytes())

    def test_it_agrees_with_the_json_of_the_same_snapshot(self):
        saved = self.run_host(env=SAMPLED)
        self.assert_sums(self.own().totals, saved)
        build_id = re.search(r"Build ID: (\w+)", self.call("readelf", "-n", "host").stdout)[1]
        self.assertEqual(self.own().mappings[1], (str(self.folder / "host"), build_id, 0))

    def test_without_samples_it_has_the_totals(self):
        saved = self.run_host(env={"COMPTRACE_MODE": "count"})
        self.assertEqual(self.own().totals, [3070, 4_700_000, total(saved, "compressed_bytes"), 0, 0])

    def test_a_host_may_have_its_own_nanopb(self):
        (self.folder / "pb.c").write_text("#include <stdlib.h>\n" + "".join(
            f"void {name}(void) {{ abort(); }}\n" for name in ("pb_write", "pb_encode_tag", "pb_encode_varint", "pb_field_iter_begin")))
        for package in "comptrace", "comptrace-static":
            saved = self.run_host("pb.c", "-rdynamic", package=package)
            self.assert_sums(self.own().totals, saved)

    def test_writing_calls_neither_malloc_nor_a_codec(self):
        (self.folder / "a.c").write_text("""#include <comptrace.h>
            #include <stdlib.h>
            #include <zstd.h>
            void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
            static volatile int barred;
            void *malloc(size_t size) { return barred ? abort(), NULL : __libc_malloc(size); }
            void *calloc(size_t count, size_t size) { return barred ? abort(), NULL : __libc_calloc(count, size); }
            void *realloc(void *old, size_t size) { return barred ? abort(), NULL : __libc_realloc(old, size); }
            static int count(void *sum, const char *bytes, size_t size) { *(size_t *)sum += size; return 0; }
            int main(void) {
                size_t written = 0, size = sizeof(uint64_t);
                uint64_t calls;
                comptrace_enable();
                ZSTD_compress((char[99]){ 0 }, 99, "abc", 3, 1);
                barred = 1;
                int error = comptrace_snapshot_write(comptrace_snapshot_take(), COMPTRACE_PPROF, count, &written);
                barred = 0;
                return error || written < 200 || comptrace_ctl("stats.calls", &calls, &size, NULL, 0) || calls != 1;
            }""")
        self.call(*CC, "a.c", *self.flags("comptrace"), "-lzstd")
        self.call("./a.out")

    def test_the_example_service(self):
        self.start_example()
        pprof = Pprof(self.get("/debug/pprof/compression"))
        self.assertEqual({sample["labels"]["route"]: sample["values"][0] for sample in pprof.samples}, {"warm-up": 1, "/orders": 3})
        self.assert_sums(pprof.totals, json.loads(self.get("/profile.json")))
        for path, status in ("/debug/pprof/compression?seconds=1", 400), ("/other", 404):
            with self.assertRaises(urllib.error.HTTPError) as refusal:
                self.get(path)
            with refusal.exception:
                self.assertEqual(refusal.exception.code, status)
