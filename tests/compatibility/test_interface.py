"""Programs and scripts that were written for release 0.1.0 keep working. Nothing here may change to suit a later one."""

import gzip
import json
import re
import shlex
import signal

from fleet import DUCKDB, needs_duckdb
from live import LiveCase
from support import CC, COMMAND, HOSTS, PROGRAMS, ROOT, Case, total

INTERFACE = ROOT / "tests/compatibility/interface"
OPTIONS = {"enabled": "on", "mode": "calls", "period": "3", "warmup": "5", "seed": "7", "unwinder": "libgcc", "depth": "9",
           "codecs": "zstd,zlib,lz4,brotli,snappy,xz,bzip2,libdeflate,custom", "memory": "1M"}
SYMBOLS = "--debug-dir . --sysroot /"
FILTERS = "--codec zstd --direction compress --program service --label tenant=a --label tenant --function render"


def without_comments(path):
    return re.sub(r"(?s)/\*.*?\*/", "", path.read_text())


class Library(Case):
    def run_client(self, package, zstd):
        self.call(*CC, "-O2", "-Wl,--build-id=sha1", "-o", "client", INTERFACE / "client.c", *self.flags(package), zstd, "-lcmocka", "-lm")
        self.assertIn("[  PASSED  ] 8 test(s).", self.call("./client").stderr)
        self.assertEqual(self.load("client.json")["totals"], self.report("client.live")["totals"])

    def test_the_client_runs_with_the_shared_library(self):
        self.run_client("comptrace", "-lzstd")

    def test_the_client_runs_with_the_archive(self):
        self.run_client("comptrace-static", "-l:libzstd.a")

    def test_the_client_compiles_with_todays_header_too(self):
        source = (INTERFACE / "client.c").read_text().replace('"comptrace.h"', "<comptrace.h>").replace("../../test.h", "test.h")
        self.call(*CC, "-fsyntax-only", "-Wall", "-Werror", "-I", ROOT / "include", "-I", ROOT / "tests", "-x", "c", "-", input=source)

    def test_the_client_uses_every_name_of_the_header(self):
        header, client = without_comments(INTERFACE / "comptrace.h"), without_comments(INTERFACE / "client.c")
        names = set(re.findall(r"(?i)\bcomptrace_\w+", header)) - {"COMPTRACE_H", "COMPTRACE_API", "comptrace_direction", "comptrace_flag"}
        self.assertEqual(names - set(re.findall(r"\w+", client)), set())
        fields = set(re.findall(r"(?m)^    \w[^(),]*?(\w+)(?:\[\w+\])?;", header))
        self.assertLessEqual({"call_sizes", "build_id", "labels_size"}, fields)
        self.assertEqual(fields - set(re.findall(r"(?:\.|->)(\w+)", client)), set())

    def test_the_environment(self):
        self.assertEqual(self.preloaded(PROGRAMS / "service", input="4\n", output="a.json", live="a.live", **OPTIONS).stderr, "")
        options = self.load("a.json")["meta"]["options"]
        for name in "mode", "period", "warmup", "seed", "unwinder", "depth":
            self.assertEqual(str(options[name]), OPTIONS[name])
        self.assertEqual(((self.folder / "a.live").stat().st_size, total(self.report("a.live"), "calls")), (1 << 20, 6))


class Command(LiveCase):
    def accepts(self, *lines, **arguments):
        for line in lines:
            for spelling in {line, line.replace(" -o ", " --output ")}:
                with self.subTest(spelling):
                    self.comptrace(*shlex.split(spelling), **arguments)

    def setUp(self):
        super().setUp()
        (self.folder / "service").symlink_to(PROGRAMS / "service")
        self.start_service()
        self.work(8)

    def test_help_and_version(self):
        self.accepts("--help", "-h", "help", "--version")
        self.accepts(*(f"{name} {flag}" for flag in ("-h", "--help")
                       for name in "run report doctor ctl top tail save serve record replay advise diff merge export query".split()))

    def test_run(self):
        options = " ".join(f"--{name} {value}" for name, value in OPTIONS.items())
        self.accepts(f"run {options} --output=a.json --live a.live --tag a=b {SYMBOLS} -- ./service", "run -o b.json ./service", input="4\n")
        self.accepts(*(f"run --enabled {word} true" for word in "1 0 on off true false".split()), "run --mode cost --unwinder none --codecs all true",
                     "run --mode count --unwinder libunwind --memory 128K true")
        self.assertEqual([total(self.load(name), "calls") for name in ("a.json", "b.json")], [6, 6])

    def test_report_diff_merge_and_doctor(self):
        self.accepts(*(f"report --format {format} -o a.{format} {FILTERS} {SYMBOLS} web.live" for format in "text json folded pprof html".split()),
                     *(f"report --format folded --value {value} web.live" for value in "time calls uncompressed compressed".split()),
                     "report --top 1 --frames 2 --direction decompress web.live",
                     "report --group-by codec,direction,program,function,level,size,label,label:tenant web.live",
                     *(f"diff --fail-above 2 --format {format} --top 1 -o diff {SYMBOLS} a.json a.json" for format in "text markdown json".split()),
                     f"merge -o merged {SYMBOLS} a.json web.live", f"doctor {HOSTS / 'plain'}", f"doctor {self.service.pid}")
        self.accepts("report -", input=(self.folder / "a.json").read_text())
        self.accepts("merge -", input="a.json\n")

    def test_ctl_top_tail_and_save(self):
        totals = "calls", "errors", "uncompressed_bytes", "compressed_bytes"
        statistics = "samples", "dropped", "sites", "site_capacity", *totals, *(f"zstd.compress.{name}" for name in totals)
        self.accepts(f"top --every 0.01 {FILTERS} {SYMBOLS} web.live", f"tail {SYMBOLS} web.live", "save -o saved web.live")
        for line in "tail -f", "tail --follow", f"save -o saved --every 0.01 --keep 2 --tag a=b {SYMBOLS}":
            process = self.start(COMMAND, *line.split(), "web.live")
            self.assertTrue(process.stdout.readline(), line)
            process.send_signal(signal.SIGINT)
            process.communicate()
            self.assertEqual(process.returncode, 0, line)
        self.accepts(*(f"ctl web.live {words}" for words in ("", "disable", "enable", "reset", *OPTIONS, *(f"stats.{name}" for name in statistics))),
                     *(f"ctl web.live {name} {value}" for name, value in OPTIONS.items() if name != "memory"))

    def test_serve(self):
        self.start_server(*SYMBOLS.split(), "web.live")
        for query in "", "?seconds=0.01":
            self.assertIn(b"<html", self.get(f"/{query}"))
            self.assertIn("sites", json.loads(self.get(f"/profile.json{query}")))
            self.assertIn(b"uncompressed", gzip.decompress(self.get(f"/debug/pprof/compression{query}")))
        self.assertIn(b'\ncomptrace_calls_total{codec="zstd",direction="compress"} 8\n', self.get("/metrics"))

    def test_record_replay_and_advise(self):
        self.accepts(f"record -o a.rec --max-size 1M --sample --buffer 1M --lossless --tag a=b {SYMBOLS} -- ./service", input="4\n")
        self.accepts(*(f"replay --speed 0 --with zstd:1 --format {format} -o out a.rec" for format in ("text", "json")),
                     *(f"advise --budget 0.1 --top 1 --tolerance 2 --all --format {format} -o out a.rec" for format in ("text", "json", "html")))

    @needs_duckdb
    def test_export_and_query(self):
        (self.folder / "a.sql").write_text("SELECT count(*) FROM activity")
        self.accepts(f"export -o set --duckdb {DUCKDB} {SYMBOLS} web.live", f"query --from 2020-01-01 --to 2020-01-01T09:30:00+01:00 --duckdb {DUCKDB} -o out set",
                     "query --format table -f a.sql set", "query --format csv --file a.sql set")
        self.accepts("query --format json set 'SELECT 1'", env={"COMPTRACE_DUCKDB": DUCKDB})
