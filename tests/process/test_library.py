"""The library without the command: its three ways in, its environment, and what can go wrong."""

import json
import os
import re
import resource
import shutil
import sys

from support import (BUILD, CC, CXX, HOSTS, LIBRARY, NOBODY, ROOT, Case, functions, needs_root, total)

PLAIN = HOSTS / "plain"  # makes 200 calls, and its child 7
CODEC_PREFIXES = "ZSTD_|deflate|inflate|compress|uncompress|LZ4|Brotli|snappy_|_ZN6snappy|lzma_|BZ2_|libdeflate_|zng_|isal_|lzo|mz_|tdefl_|tinfl_"
SMALLEST = ('#include <zstd.h>\nint main(void) { char out[99]; return ZSTD_isError(ZSTD_compress(out, 99, "abc", 3, 1)); }\n')


class WaysIn(Case):
    def test_preloaded_it_prints_a_summary_for_each_process(self):
        self.assertEqual(re.findall(r"zstd +compress +(\d+)", self.preloaded(PLAIN).stderr), ["7", "200"])
        self.assertEqual(self.preloaded("true").stderr, "")
        self.assertEqual(self.preloaded(PLAIN, enabled=0).stderr, "")

    def test_linked_it_is_off_until_asked(self):
        for host in "plain.shared", "plain.archive", "plain.static":
            self.assertEqual(self.call(HOSTS / host).stderr, "")
            self.assertEqual(self.files(), [])
        for host in "plain.shared", "plain.archive", "plain.static", "plain.archive-and-shared-zstd":
            self.call(HOSTS / host, env={"COMPTRACE_OUTPUT": host})
            profile = self.report(host)
            self.assertEqual(total(profile, "calls"), 200)
            self.assertEqual(functions(profile, profile["sites"][0])[0], "compress_once")

    def test_the_documented_flags_work_with_every_linker(self):
        (self.folder / "a.c").write_text(SMALLEST)
        ways = ((self.flags("comptrace"), "-lzstd"), (self.flags("comptrace"), "-l:libzstd.a"),
                (self.flags("comptrace-static"), "-l:libzstd.a"), (self.flags("comptrace-static"), "-lzstd"),
                (["-static", *self.flags("comptrace-static")], "-lzstd"))
        for linker in filter(lambda name: shutil.which(f"ld.{name}"), ("bfd", "gold", "lld")):
            for flags, codec in ways:
                with self.subTest(linker=linker, flags=flags, codec=codec):
                    linked = self.call(*CC, f"-fuse-ld={linker}", "-O2", "-Wl,--as-needed,--gc-sections", "a.c", *flags, codec)
                    self.assertEqual(linked.stderr, "")
                    self.call("./a.out", env={"COMPTRACE_OUTPUT": "a.json"})
                    profile = self.report("a.json")
                    (self.folder / "a.json").unlink()
                    self.assertEqual(total(profile, "uncompressed_bytes"), 3)
                    self.assertEqual(functions(profile, profile["sites"][0])[0], "main")

    def test_the_archive_without_its_flags_still_has_the_hooks(self):
        (self.folder / "a.c").write_text("#include <comptrace.h>\n" + SMALLEST.replace("char out", "comptrace_enable(); char out"))
        self.call(*CC, "a.c", f"-I{ROOT}/include", BUILD / "libcomptrace.a", "-l:libzstd.a")
        self.call("./a.out", env={"COMPTRACE_OUTPUT": "a.json"})
        self.assertEqual(total(self.load("a.json"), "uncompressed_bytes"), 3)

    def test_the_wrong_link_order_is_named(self):
        self.call(HOSTS / "plain.wrong-order", env={"COMPTRACE_LIVE": "a.live"})
        self.assertIn("zstd comes before libcomptrace", self.comptrace("report", "a.live").stdout)
        self.assertEqual(total(self.report("a.live"), "calls"), 207)

    def test_a_stripped_zstd_is_seen_by_its_hooks_and_streams_have_no_time(self):
        (self.folder / "a.c").write_text("""#include <zstd.h>
            char in[5000], out[999];
            int main(void) {
                ZSTD_CCtx *context = ZSTD_createCCtx();
                ZSTD_outBuffer to = { out, sizeof out, 0 };
                ZSTD_compressStream(context, &to, &(ZSTD_inBuffer){ in, sizeof in, 0 });
                ZSTD_endStream(context, &to);
                return ZSTD_decompress(in, sizeof in, out, to.pos) != sizeof in;
            }""")
        self.call(*CC, "-s", "a.c", "-l:libzstd.a")
        sites = {site["direction"]: site for site in self.profile("./a.out")["sites"]}
        self.assertEqual([site["uncompressed_bytes"] for site in sites.values()], [5000, 5000])
        self.assertIsNone(sites["compress"]["time_ns"])
        self.assertEqual(sites["compress"]["algorithm"], "zstd:3,21")
        self.assertGreater(sites["decompress"]["time_ns"], 0)
        self.assertIn("time unknown", self.result.stderr)

    def test_without_a_codec_the_call_fails_and_says_so_once(self):
        (self.folder / "libzstd.so.1").write_text("not a library")
        (self.folder / "a.c").write_text('#include <zstd.h>\nint main(void) { char out[99];\n'
                                         'return ZSTD_compress(out, 99, "a", 1, 1) + ZSTD_decompress(out, 99, "a", 1) != -2ul; }')
        self.call(*CC, "a.c", *self.flags("comptrace"))
        self.assertRegex(self.call("./a.out", env={"LD_LIBRARY_PATH": "."}).stderr,
                         r"\Acomptrace: ZSTD_\w+ was called, but no libzstd.so.1 .*\n\Z")

    def test_it_needs_only_glibc_and_exports_only_its_own(self):
        needed = re.findall(r"NEEDED.*\[(.*)]", self.call("readelf", "-d", LIBRARY).stdout)
        self.assertEqual([name for name in needed if not name.startswith("ld-linux")], ["libc.so.6"])
        for name in self.call("nm", "-Dj", "--defined-only", LIBRARY).stdout.split():
            self.assertRegex(name, rf"^(comptrace_\w+@@COMPTRACE_1|({CODEC_PREFIXES})\w*|prctl|syscall|pthread_create|__asan_default_options|__gmon_start__|COMPTRACE_1)$")
        for name in self.call("nm", "-gj", "--defined-only", BUILD / "libcomptrace.a").stdout.split():
            self.assertRegex(name, rf"^(comptrace_|ct_|ZSTD_trace_|(prctl|syscall|__wrap_pthread_create)$|__wrap_({CODEC_PREFIXES}|Java_org_xerial_snappy_)|DW\.ref\.|.*\.o:$)")

    def test_the_header_serves_old_c_and_cxx(self):
        (self.folder / "a.c").write_text("#include <comptrace.h>\nint main(void) { comptrace_enable(); return !comptrace_is_enabled(); }\n")
        for compiler in (*CC, "-std=c99"), (*CXX, "-std=c++11", "-x", "c++"):
            self.call(*compiler, "-Wall", "-Wextra", "-pedantic", "-Werror", "a.c", *self.flags("comptrace"))
            self.call("./a.out")

    def make(self, goal):
        self.call("make", "-s", "-C", ROOT, f"BUILD={os.path.relpath(BUILD, ROOT)}", goal, "PREFIX=/opt/c", f"DESTDIR={self.folder}")

    def test_uninstalling_removes_what_was_installed_and_no_more(self):
        others = [self.folder / "opt/c" / name for name in ("lib/libother.so", "share/man/man1/other.1")]
        for path in others:
            path.parent.mkdir(parents=True)
            path.touch()
        for goal in "install", "install", "uninstall", "uninstall":
            self.make(goal)
        self.assertEqual(sorted(path for path in self.folder.rglob("*") if "comptrace" in path.name or not path.is_dir()), others)

    def test_installed_and_moved(self):
        self.make("install")
        self.call("opt/c/bin/comptrace", "run", "--", PLAIN)
        self.assertEqual(total(self.load(), "calls"), 207)
        (self.folder / "a.c").write_text("#include <comptrace.h>\n" + SMALLEST)
        for package, options in ("comptrace", []), ("comptrace-static", []), ("comptrace", ["--static"]):
            flags = self.flags(package, *options, "--define-prefix", path=self.folder / "opt/c/lib/pkgconfig")
            self.call(*CC, "a.c", *(["-static"] if options else []), *flags, "-lzstd")
            self.call("./a.out", env={"COMPTRACE_OUTPUT": "a.json", "LD_LIBRARY_PATH": "opt/c/lib"})
            self.assertEqual(total(self.load("a.json"), "uncompressed_bytes"), 3)
            (self.folder / "a.json").unlink()


class Output(Case):
    def test_a_child_appends_its_id_and_starts_empty(self):
        self.assertEqual(self.preloaded(PLAIN, output="p.json").stderr, "")
        parent, child = self.files()
        self.assertEqual(parent, "p.json")
        self.assertRegex(child, r"^p\.json\.\d+$")
        self.assertEqual([total(self.load(name), "calls") for name in (parent, child)], [200, 7])
        self.assertEqual(total(self.report(parent, child), "calls"), 207)

    def test_the_id_goes_where_asked(self):
        self.preloaded("sh", "-c", f"{PLAIN}; true", output="p-%p.json")
        self.assertRegex(" ".join(self.files()), r"^p-\d+\.json p-\d+\.json$")

    def test_it_is_written_after_the_last_destructor(self):
        for host in "before-and-after", "before-and-after.archive":
            claimed = self.preloaded(HOSTS / host, output="p.json").stdout.split()[1]
            self.assertEqual(total(self.load("p.json"), "uncompressed_bytes"), int(claimed))

    def test_a_relative_path_survives_chdir(self):
        script = ("import ctypes, os; os.mkdir('sub'); os.chdir('sub');"
                  "ctypes.CDLL('libzstd.so.1').ZSTD_compress(ctypes.create_string_buffer(99), 99, b'abc', 3, 1)")
        self.preloaded(sys.executable, "-c", script, output="p.json")
        self.assertEqual(total(self.load("p.json"), "uncompressed_bytes"), 3)

    def test_a_reused_stderr_is_left_alone(self):
        self.assertEqual(self.preloaded(HOSTS / "close-descriptors").stderr, "")

    def test_a_closed_pipe_raises_no_signal(self):
        def break_stderr():
            reader, writer = os.pipe()
            os.close(reader)
            os.dup2(writer, 2)

        self.preloaded(PLAIN, mode="wrong", preexec_fn=break_stderr)


class Failures(Case):
    def one_line(self, *command, **options):
        lines = self.preloaded(*(command or [HOSTS / "own-libunwind"]), **options).stderr.splitlines()
        self.assertEqual(len(lines), 1, lines)
        return lines[0]

    def test_a_wrong_value_is_named_and_the_default_is_used(self):
        self.assertEqual(self.one_line(mode="fast\033[31m", output="p.json"),
                         r"comptrace: COMPTRACE_MODE=fast\x1b[31m is not allowed; expected cost, calls or count. Using the default.")
        self.assertEqual(self.load("p.json")["meta"]["options"]["mode"], "cost")
        for name in "enabled", "period", "warmup", "seed", "unwinder", "depth", "codecs", "memory":
            self.assertRegex(self.one_line(output="p.json", **{name: "-1"}), f"COMPTRACE_{name.upper()}=-1 .* expected")
            self.assertEqual(total(self.load("p.json"), "calls"), 200)
        self.assertIn("a path of up to", self.one_line(live="x" * 5000, output="p.json"))

    def test_an_unwritable_output(self):
        os.mkfifo(self.folder / "unread")
        for output, cause in ("no/p.json", "No such file"), ("/dev/full", "No space"), ("unread", "No such device"):
            self.assertRegex(self.one_line(output=output), f"cannot write the profile to .*{output}: {cause}")

    def test_a_limit_on_file_sizes(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

        self.assertIn("File too large", self.one_line(output="p.json", preexec_fn=limit))
        self.assertIn("File too large", self.one_line(live="p.live", preexec_fn=limit))
        self.assertEqual(self.files(), [])

    def test_what_is_in_a_live_files_place_is_left_alone(self):
        self.preloaded(PLAIN, live="good", memory="128K")
        good = (self.folder / "good").read_bytes()
        (self.folder / "link").symlink_to("good")
        (self.folder / "folder").mkdir()
        os.mkfifo(self.folder / "pipe")
        contents = {"text": b"notes", "empty": b"", "cut": good[:5000], "newer": good[:8] + b"\x63" + good[9:], "good": good}
        for name, content in contents.items():
            (self.folder / name).write_bytes(content)
        for name, cause in (("link", "symbolic link"), ("folder", "directory"), ("pipe", "regular file"),
                            ("text", "not a comptrace live file"), ("empty", "an empty file"), ("cut", "truncated"),
                            ("newer", "another version"), ("no/such", "No such file")):
            self.assertRegex(self.one_line(live=name), f"cannot use the live file .*{name}: .*{cause}")
        for name, content in contents.items():
            self.assertEqual((self.folder / name).read_bytes(), content)

    def test_output_is_still_written_without_the_live_file(self):
        self.one_line(live="no/such", output="p.json")
        self.assertEqual(total(self.load("p.json"), "calls"), 200)

    def test_racing_creators_share_one_file_and_obey_its_header(self):
        self.preloaded("sh", "-c", f"for i in 1 2 3 4 5 6; do COMPTRACE_LIVE=a.live {PLAIN} & done; wait", mode="count")
        self.preloaded(PLAIN, live="a.live", mode="calls")
        profile = self.report("a.live")
        self.assertEqual((total(profile, "calls"), profile["sites"]), (7 * 207, []))
        self.assertEqual(self.files(), ["a.live"])
        self.assertEqual((self.folder / "a.live").stat().st_mode & 0o777, 0o600)

    @needs_root
    def test_a_strangers_live_file(self):
        self.preloaded(PLAIN, live="a.live")
        os.chown(self.folder / "a.live", NOBODY, NOBODY)
        self.assertIn("belongs to another user", self.one_line(live="a.live"))
        self.assertEqual(total(self.report("a.live"), "calls"), 207)

    @needs_root
    def test_a_full_file_system(self):
        probe = self.start("unshare", "-m", "mount", "-t", "tmpfs", "none", self.folder)
        probe.communicate()
        if probe.returncode:
            self.skipTest("cannot mount a tmpfs of its own")
        (self.folder / "small").mkdir()
        script = f"mount -t tmpfs -o size=64k none small && COMPTRACE_LIVE=small/a {HOSTS}/plain.shared && ls -A small"
        result = self.call("unshare", "-m", "sh", "-c", script)
        self.assertRegex(result.stderr, r"\Acomptrace: cannot use the live file .*: No space left on device.*\n\Z")
        self.assertRegex(result.stdout, r"\Abytes \d+\n\Z")

    @needs_root
    def test_a_set_uid_host_ignores_the_environment(self):
        if os.statvfs(self.folder).f_flag & os.ST_NOSUID:
            self.skipTest("the temporary folder is mounted nosuid")
        self.folder.chmod(0o777)
        host = shutil.copy(HOSTS / "plain.archive", self.folder)
        env = {"COMPTRACE_OUTPUT": "p.json", "COMPTRACE_LIVE": "p.live", "COMPTRACE_MODE": "wrong"}
        os.chmod(host, 0o4755)
        self.assertEqual(self.call(host, env=env, user=NOBODY).stderr, "")
        self.assertEqual(self.files(), ["plain.archive"])
        os.chmod(host, 0o755)
        self.assertIn("COMPTRACE_MODE", self.call(host, env=env, user=NOBODY).stderr)
        self.assertIn("p.json", self.files())


class Examples(Case):
    def test_printer(self):
        output = self.call(BUILD / "examples/printer").stdout
        self.assertIn("zstd compress: 2356 calls, 8402176 bytes uncompressed", output)
        self.assertRegex(output, r"zstd:6,16: .* ms of CPU, 100 calls, 6553600 bytes, ratio 1.00\n +store_photos.*\n +main")
        self.assertRegex(output, r"zstd:1,10: .* 2000 calls, .*tenant=a\n +send_replies")
        self.assertRegex(output, r"zstd:9,22: .* 1048576 bytes, .*\n +archive_log")

    def test_callback(self):
        self.assertRegex(self.call(BUILD / "examples/callback").stdout, r"\Azstd:3,15 32768 (\d+)\nzstd 32768 \1\n\Z")

    def test_stack_hook(self):
        self.call(BUILD / "examples/stack_hook", env={"COMPTRACE_OUTPUT": "p.json"})
        profile = self.report("p.json")
        self.assertEqual({site["uncompressed_bytes"]: functions(profile, site)[:4] for site in profile["sites"]},
                         {4096: ["run_task", "queue_upload", "save_avatar", "main"],
                          65536: ["run_task", "queue_upload", "save_backup", "main"]})

    def test_ring_reader(self):
        self.preloaded(PLAIN, live="a.live", memory="128K")
        result = self.call(BUILD / "examples/ring_reader.py", "a.live")
        records = [json.loads(line) for line in result.stdout.splitlines()]
        self.assertEqual(result.stderr, f"missed {207 - len(records)} samples\n")
        self.assertEqual({(r["codec"], r["level"], r["uncompressed_bytes"], r["weight"]) for r in records}, {("zstd", 1, 16384, 1)})
        self.assertTrue(all(0 < record["cpu_ns"] <= record["time_ns"] for record in records))
        self.assertEqual(len({record["pid"] for record in records}), 2)
        self.assertIn("No such file", self.call(BUILD / "examples/ring_reader.py", "b.live", status=1).stderr)
