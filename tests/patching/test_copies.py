"""Finding real codecs wherever they are built in, and nothing that only has their names."""

import shutil
import sys
import unittest
from pathlib import Path

from support import BUILD, CC, COMMAND, CXX, EMULATOR, EVERY_CALL, LIBRARY, PATCH_LIBRARY, Case, functions, needs_root, total

HERE = Path(__file__).resolve().parent
USER = HERE / "zlib_user.c"
RELOADER = BUILD / "tests/patching/reloader"


@unittest.skipIf(EMULATOR, "needs the machine's own compiler and libraries")
class Copies(Case):
    def assert_seen(self, profile, times=1):
        self.assertEqual([(row["codec"], row["calls"], row["uncompressed_bytes"]) for row in profile["totals"]], [("zlib", 5 * times, 50000 * times)])
        self.assertEqual({(site["level"], functions(profile, site)[0]) for site in profile["sites"]}, {(4, "pack_pages")})

    def notes(self, profile):
        return " ".join(profile["meta"]["notes"])

    def compile(self, name, source, *more, compiler=CC):
        (self.folder / name).write_text(source)
        self.call(*compiler, name, *more)

    def plugin(self, name, *more):
        self.call(*CC, "-O2", "-shared", "-fPIC", "-Dmain=unused", USER, *more, "-o", name)


class Names(Copies):
    def test_a_prefix_or_a_namespace(self):
        self.call(*CC, "-O2", "-c", USER)
        self.call(*CC, "-r", "zlib_user.o", "-l:libz.a", "-o", "all.o")
        names = {line.split()[2] for line in self.call("nm", "--defined-only", "all.o").stdout.splitlines()} - {"main", "pack_pages"}
        for rename, shown in (lambda name: f"Cr_z_{name}", "Cr_z_*"), (lambda name: f"_ZN6vendor4zlib{len(name)}{name}EP10z_stream_s", "vendor::zlib::*"):
            (self.folder / "names").write_text("".join(f"{name} {rename(name)}\n" for name in names if name.isidentifier()))
            self.call("objcopy", "--redefine-syms=names", "all.o", "renamed.o")
            self.call(*CC, "renamed.o")
            self.assert_seen(self.profile("./a.out"))
            self.assertIn(f"built into a.out, as {shown}", self.comptrace("doctor", "./a.out").stdout)

    def test_a_debug_file_with_the_same_build_id(self):
        for build_id, name in ("0x" + "11" * 20, "other"), ("0x" + "22" * 20, "a.out"):
            self.call(*CC, "-O2", "-g", USER, "-l:libz.a", f"-Wl,--build-id={build_id}", "-o", name)
            self.call("objcopy", "--only-keep-debug", name, "a.debug")
            shutil.copy(self.folder / "a.debug", self.folder / f"{name}.kept")
        self.call("objcopy", "--strip-all", "--add-gnu-debuglink=a.debug", "a.out")
        self.assert_seen(self.profile("./a.out"))
        self.assertIn("patched entries", self.comptrace("doctor", "./a.out").stdout)
        shutil.copy(self.folder / "other.kept", self.folder / "a.debug")
        self.assertIn("is stripped", self.notes(profile := self.profile("./a.out")))
        self.assertEqual(profile["totals"], [])
        (self.folder / "store/.build-id/22").mkdir(parents=True)
        shutil.copy(self.folder / "a.out.kept", self.folder / f"store/.build-id/22/{'22' * 19}.debug")
        self.assert_seen(self.profile("./a.out", options=("--debug-dir", "store")))
        self.assertIn("patched entries", self.comptrace("doctor", "--debug-dir", "store", "./a.out").stdout)

    def test_functions_that_only_share_a_name_are_left_alone(self):
        """As GNU gzip's deflate, a program's own compress beside the real inflate, libbacktrace, and generated bindings."""
        others = "deflate", "deflateEnd", "compress", "elf_zlib_inflate", "elf_zlib_inflate_table", "cgo_ZSTD_compress", "cgo_ZSTD_decompress", "cgo_ZSTD_versionNumber", "cgo_ZSTD_CCtx_getParameter"
        source = "".join(f"__attribute__((noipa)) double {name}(double x, long n) {{ return x * n + puts(__func__); }}\n" for name in others)
        calls = "".join(f'printf("%f %lx\\n", {name}(1.5, 3), *(long *){name});' for name in others)
        self.compile("own.c", f"#include <stdio.h>\n{source}int unpack(void); int main(void) {{ {calls} return unpack(); }}", "-O2", "-c")
        self.compile("real.c", '#include <zlib.h>\nint unpack(void) { Bytef out[9]; uLongf size = 9; '
                               'return uncompress(out, &size, (Bytef *)"x\\x9cK\\4\\0\\0b\\0b", 9); }', "own.o", "-l:libz.a")
        profile = self.profile("./a.out")
        self.assertEqual(self.result.stdout, self.call("./a.out").stdout)
        self.assertEqual([(row["direction"], row["calls"], row["uncompressed_bytes"]) for row in profile["totals"]], [("decompress", 1, 1)])
        self.assertEqual(self.notes(profile), "")

    def test_members_of_a_class_that_zlib_was_ported_to_are_left_alone(self):
        members = "deflate", "deflateReset", "deflateResetKeep", "_tr_init", "_tr_flush_block"
        body = "".join(f"__attribute__((noipa, used)) long {name}(int flush) {{ return value + flush; }}" for name in members)
        self.compile("a.cc", f"struct Port {{ long value = 1L << 40; {body} }}; int main() {{ return Port().deflate(2) != (1L << 40) + 2; }}", "-O2", compiler=CXX)
        self.assertEqual(self.profile("./a.out")["totals"], [])

    def test_a_second_copy_with_the_same_names_is_named(self):
        self.call(*CC, "-O2", "-r", "-Dmain=second_main", USER, "-l:libz.a", "-o", "second.o")
        self.call("objcopy", "--keep-global-symbol=second_main", "second.o")
        self.call(*CC, "-O2", USER, "second.o", "-l:libz.a")
        self.assert_seen(profile := self.profile("./a.out"))
        self.assertIn("zlib in a.out is not patched: another function in the file has the same name", self.notes(profile))

    def test_zstds_decoders_for_old_formats_are_not_a_second_copy(self):
        self.compile("zstd_v04.c", "static int ZSTD_decompress(void) { return 1; } static int ZSTD_decompressContinue(void) { return 2; }\n"
                     "int old(void) { return ZSTD_decompress() + ZSTD_decompressContinue(); }", "-c", "-O0")
        self.compile("a.c", '#include <zstd.h>\nint main(void) { char out[99]; ZSTD_decompress(out, 99, "", 0); ZSTD_compress(out, 99, "a", 1, 1); }',
                     "zstd_v04.o", "-l:libzstd.a")
        profile = self.profile("./a.out")
        self.assertEqual((total(profile, "calls"), self.notes(profile)), (1, ""))

    def test_a_program_that_was_deleted_stays_the_first_of_its_mappings(self):
        self.compile("a.c", '#include <stdio.h>\nint pack_pages(void); int main(void) { char line[999]; puts(fgets(line, 999, fopen("/proc/self/maps", "r"))); return pack_pages(); }', "-c")
        self.call(*CC, "-Dmain=unused", USER, "a.o", "-l:libz.a")
        self.assertEqual(total(self.profile("sh", "-c", "exec 5<a.out; rm a.out; exec /proc/self/fd/5"), "calls"), 5)
        self.assertIn("a.out (deleted)", self.result.stdout)

    def test_a_damaged_file_is_read_within_its_bounds(self):
        self.call(*CC, "-O2", "-shared", "-fPIC", "-Wl,-z,noseparate-code,--build-id", HERE / "toy_codec.c", "-o", "toy.so")
        found, missed = map(int, self.call(BUILD / "tests/patching/damaged_files", "toy.so").stdout.split())
        self.assertGreater(min(found, missed), 100)

    def test_one_function_is_no_proof_and_is_named(self):
        self.compile("a.c", "int LZ4_decompress_safe(void) { return 0; } int main(void) { return LZ4_decompress_safe(); }")
        self.assertIn("lz4 in a.out is not patched: only one of its functions", self.notes(self.profile("./a.out")))


class Plugins(Copies):
    def setUp(self):
        super().setUp()
        self.plugin("shared.so", "-lz")
        self.call(*CC, "-O2", "-c", "-fPIC", "-fvisibility=hidden", HERE / "toy_codec.c")
        self.compile("toy.c", "int LZ4_compress_default(const char *, char *, int, int);"
                              'int pack_pages(void) { char out[9]; return LZ4_compress_default("aaa", out, 3, 9) != 2; }',
                     "-shared", "-fPIC", "toy_codec.o", "-o", "hidden.so")

    def reload(self, how, times, *plugins, **arguments):
        if "mdwe" in how and self.start(RELOADER, "mdwe", "0").wait():
            self.skipTest("needs Linux 6.3")
        profile = self.profile(RELOADER, how, str(times), *plugins, **arguments)
        return {row["codec"]: row["calls"] for row in profile["totals"]}, self.notes(profile)

    def test_loaded_again_and_again_and_their_stubs_given_back(self):
        for how in "plain", "thread", "deep", "mdwe":
            with self.subTest(how):
                self.assertEqual(self.reload(how, 20, "./shared.so", "./hidden.so")[0], {"zlib": 100, "lz4": 20})
                self.assertEqual(self.result.stdout, "0\n")

    def test_under_memory_deny_write_execute_from_the_start(self):
        self.call(*CC, "-O2", USER, "-l:libz.a")
        prefix = sys.executable, "-c", "import ctypes, os, sys; sys.exit(77) if ctypes.CDLL(None).prctl(65, 1, 0, 0, 0) else os.execv(sys.argv[1], sys.argv[1:])"
        if self.start(*prefix, "./a.out").wait():
            self.skipTest("needs Linux 6.3")
        self.call(*prefix, COMMAND, "run", "./a.out")
        self.assert_seen(self.load())

    @needs_root
    def test_after_a_change_of_user(self):
        self.assertEqual(self.reload("nobody", 2, "./shared.so"), ({"zlib": 10}, ""))
        calls, notes = self.reload("mdwe,nobody", 2, "./shared.so")
        self.assertEqual(calls, {})
        self.assertIn("zlib in libz.so.1 is not patched: the process may not change its code", notes)

    def test_a_filter_that_would_kill_the_host(self):
        self.assertIn("after the program had installed a seccomp filter", self.reload("filter", 1, "./shared.so")[1])
        self.assertIn("They were not searched for built-in codecs", self.reload("filter", 1, "./hidden.so")[1])
        self.assertEqual(self.reload("filter,exec", 1, RELOADER, "plain", "1", "./shared.so")[0], {"zlib": 5})
        self.call(RELOADER, "filter,exec", "1", COMMAND, "run", RELOADER, "plain", "1", "./hidden.so")
        self.assertEqual(total(self.load(), "calls"), 1)
        self.assertEqual(self.reload("filter", 1, "./shared.so", options=("--patch", "0"))[0], {"zlib": 5})

    def test_one_that_does_not_announce_itself(self):
        self.call(*CC, "-shared", "-fPIC", "-nostartfiles", HERE / "toy_codec.c", "-o", "libquiet.so")
        self.call(*CC, "-shared", "-fPIC", "toy.c", "./libquiet.so", "-o", "user.so")
        self.assertEqual(self.reload("plain", 3, "./user.so"), ({"lz4": 3}, ""))
        self.assertIn("lz4 in libquiet.so is not patched: another thread may", self.reload("thread", 1, "./user.so")[1])
        for flag in "-nostartfiles", "-Wl,-init,pack_pages":
            self.call(*CC, "-shared", "-fPIC", flag, "toy.c", "toy_codec.o", "-o", "last.so")
            self.assertIn("last.so has a codec, but not the usual _init", self.reload("keep", 1, "./last.so")[1])

    def test_program_headers_that_a_tool_has_moved(self):
        """To the file's end, as patchelf 0.9 does. The loader then keeps a copy of them."""
        image = bytearray((self.folder / "hidden.so").read_bytes())
        start, count = int.from_bytes(image[32:40], "little"), int.from_bytes(image[56:58], "little")
        image += bytes((1 << 20) - len(image)) + image[start:start + 56 * count]
        image[32:40] = (1 << 20).to_bytes(8, "little")
        (self.folder / "hidden.so").write_bytes(image)
        self.assertEqual(self.reload("plain", 2, "./hidden.so")[0], {"lz4": 2})

    def test_threads_of_a_host_with_thread_sanitizer(self):
        self.compile("a.c", """#include <dlfcn.h>
            #include <pthread.h>
            static void *load(void *name) { return dlopen(name, RTLD_NOW); }
            int main(void) { pthread_t a, b; pthread_create(&a, 0, load, "./shared.so"); pthread_create(&b, 0, load, "./hidden.so");
                             return pthread_join(a, 0) || pthread_join(b, 0); }""", "-fsanitize=thread", compiler=["gcc"])
        self.profile("setarch", "-R", "./a.out")

    def test_a_program_built_for_gprof_keeps_its_profile_and_is_named(self):
        self.call(*CC, "-pg", "-O2", "-rdynamic", USER, "-lz")
        self.assert_seen(profile := self.profile("./a.out"))
        self.assertIn("gmon.out", self.files())
        self.assertIn("a.out has a __gmon_start__ of its own", self.notes(profile))


class Stubs(Copies):
    def test_an_exception_gets_through(self):
        self.compile("a.cc", """#include <snappy.h>
            #include <snappy-sinksource.h>
            struct Full : snappy::Sink { void Append(const char *, size_t) override { throw 7; } };
            int main() {
                int caught = 0;
                char text[999] = "", out[2000];
                for (size_t i = 0, size; i < 3; i++)
                    try { snappy::ByteArraySource source(text, 999); Full sink; snappy::Compress(&source, &sink); }
                    catch (int) { caught++; snappy::RawCompress(text, 999, out, &size); }
                return caught != 3;
            }""", "-O2", "-fno-rtti", "-l:libsnappy.a", compiler=CXX)
        self.assertEqual(total(self.profile("./a.out"), "uncompressed_bytes"), 3 * 999)

    @unittest.skipUnless(shutil.which("gdb"), "needs gdb")
    def test_a_debugger_gets_through(self):
        self.call(*CC, "-O2", USER, "-l:libz.a")
        said = self.call("gdb", "-q", "-nx", "-batch", "-iex", "set debuginfod enabled off", "-ex", f"set exec-wrapper env LD_PRELOAD={PATCH_LIBRARY}",
                         "-ex", "break _tr_flush_block", "-ex", "run", "-ex", "bt", "./a.out").stdout
        self.assertRegex(said, r"(?s)#0 .*_tr_flush_block.* in compress2 .*full_compress2.* in pack_pages .* in main ")

    def test_a_recording_of_a_built_in_copy_replays(self):
        self.call(*CC, "-O2", USER, "-l:libz.a")
        self.comptrace("record", "--", "./a.out")
        self.assert_seen(self.report("comptrace.rec"))
        self.assertIn("zlib:4", self.comptrace("replay", "comptrace.rec").stdout)

    def test_no_call_counts_twice_whatever_else_is_linked(self):
        self.compile("a.c", '#include <lz4.h>\nint main(void) { char out[9]; for (int i = 0; i < 50; i++) LZ4_decompress_safe("\\x10" "a", out, 2, 9); }', "-c")
        for package, codec in (("comptrace", "-llz4"), ("comptrace-static", "-llz4"), ("comptrace-static", "-l:liblz4.a")):
            self.call(*CC, "a.o", *self.flags(package), codec)
            for options in EVERY_CALL, ("--warmup", "0"), ("--warmup", "0", "--patch", "0"):
                with self.subTest(package=package, codec=codec, options=options):
                    self.assertEqual(total(self.profile("./a.out", options=options), "calls", "decompress"), 50)

    def test_a_program_that_reports_lzo_itself_is_counted_once(self):
        self.compile("a.c", """#include <comptrace.h>
            #include <lzo/lzo1x.h>
            int main(void) {
                static unsigned char in[100], out[200], work[LZO1X_1_MEM_COMPRESS];
                for (lzo_uint i = 0, size; i < 50; i++) {
                    struct comptrace_call call;
                    comptrace_begin(&call, "lzo", COMPTRACE_COMPRESS, 1);
                    lzo1x_1_compress(in, 100, out, &size, work);
                    comptrace_end(&call, 100, size, false);
                } }""", *self.flags("comptrace"), "-llzo2")
        for patch in "01":
            self.assertEqual(total(self.profile("./a.out", options=("--warmup", "0", "--patch", patch)), "calls"), 50)

    def test_the_patch_option_in_either_library_and_both_at_once(self):
        self.call(*CC, "-O2", USER, "-l:libz.a", "-o", "built-in")
        self.call(*CC, "-O2", USER, "-lz", "-o", "shared")
        for preloads, patch, seen in (([LIBRARY], "1", {"built-in", "shared"}), ([PATCH_LIBRARY], "0", set()), ([LIBRARY], "", {"shared"}),
                                      ([PATCH_LIBRARY, LIBRARY], "", {"built-in", "shared"}), ([LIBRARY, PATCH_LIBRARY], "", {"shared"})):
            for program in "built-in", "shared":
                with self.subTest(preloads=preloads, patch=patch, program=program):
                    (self.folder / "a.live").unlink(missing_ok=True)
                    env = {"LD_PRELOAD": ":".join(map(str, preloads)), "COMPTRACE_PATCH": patch, "COMPTRACE_LIVE": "a.live"}
                    self.assertEqual(self.call(f"./{program}", env=env).stderr, "")
                    self.assertEqual(total(self.report("a.live"), "calls"), 5 if program in seen else 0)


class SameCode(Copies):
    """The host runs the code that it would without us, by either door."""

    def each_door(self, *command, before="", after=""):
        """Yields the number of calls counted, once the output is seen to be as without us."""
        bare = self.call(*command, env={"LD_PRELOAD": before + after}).stdout
        for library in PATCH_LIBRARY, LIBRARY:
            (self.folder / "a.live").unlink(missing_ok=True)
            result = self.call(*command, env={"LD_PRELOAD": f"{before}:{library}:{after}", "COMPTRACE_LIVE": "a.live"})
            self.assertEqual((result.stdout, result.stderr), (bare, ""), library)
            yield total(self.report("a.live"), "calls")

    def test_a_probe_for_an_optional_codec_fails(self):
        self.compile("a.c", "#include <dlfcn.h>\n__attribute__((weak)) int ZSTD_compress(void);"
                            'int main(void) { return ZSTD_compress || dlsym(RTLD_DEFAULT, "deflate"); }', "-fPIC")
        self.profile("./a.out")
        exported = {line.split()[-1] for line in self.call("nm", "-D", "--defined-only", PATCH_LIBRARY).stdout.splitlines()}
        self.assertEqual({name for name in exported if not name.lower().startswith(("comptrace_", "zstd_trace_", "__"))}, {"prctl", "syscall", "pthread_create"})

    def test_each_caller_reaches_the_version_that_it_names(self):
        for number in "12":
            (self.folder / "map").write_text(f"TOY_{number} {{ global: LZ4_*; local: *; }};")
            self.compile("toy.c", f"int LZ4_versionNumber(void) {{ return 1; }} int LZ4_compress_default(void) {{ return {number}; }}",
                         "-shared", "-fPIC", "-Wl,--version-script=map", "-o", f"libtoy{number}.so")
        call = 'int LZ4_compress_default(const char *, char *, int, int); static char out[9];\n#define CALL LZ4_compress_default("aaa", out, 3, 9)\n'
        self.compile("user.c", call + "int use(void) { return 10 * CALL; }", "-shared", "-fPIC", "./libtoy2.so", "-o", "libuser.so")
        for libraries in [], ["-Wl,--no-as-needed", "./libuser.so", "-Wl,--allow-shlib-undefined"]:
            self.compile("a.c", "#include <dlfcn.h>\n#include <stdio.h>\n" + call + """int main(void) {
                int first = CALL, theirs = ((int (*)(void))dlsym(dlopen("./libuser.so", RTLD_NOW), "use"))();
                printf("%d %d %d", first, theirs, CALL); }""", "./libtoy1.so", *libraries)
            self.assertEqual(self.call("./a.out").stdout, "1 20 1")
            self.assertEqual(list(self.each_door("./a.out")), [3, 3])

    def test_the_copy_is_the_loaders_choice_however_it_is_reached(self):
        call = "int printf(const char *, ...), LZ4_compress_default(const char *, char *, int, int); static char out[9];\n"
        show = 'int (*volatile compress)(const char *, char *, int, int) = LZ4_compress_default; printf("%d", compress("aaa", out, 3, 9));'
        for number, script in zip("1234", ["-Wl,--version-script=map"] * 2 + ["-O0"] * 2):
            (self.folder / "map").write_text(f"TOY_{number} {{ global: LZ4_*; }};")
            self.compile("toy.c", f"int LZ4_versionNumber(void) {{ return 1; }} int LZ4_compress_default(void) {{ return {number}; }}", "-shared", "-fPIC", script, "-o", f"lib{number}.so")
            self.compile("user.c", f"{call}__attribute__((constructor)) static void use(void) {{ {show} }}", "-shared", "-fPIC", f"./lib{number}.so", "-o", f"user{number}.so")
        (self.folder / "map").write_text("TOY_1 { global: LZ4_*; }; TOY_2 { } TOY_1;")
        self.compile("both.c", 'int LZ4_versionNumber(void) { return 1; } int old(void) { return 5; } int new(void) { return 6; }'
                               '__asm__(".symver old, LZ4_compress_default@TOY_1; .symver new, LZ4_compress_default@@TOY_2");', "-shared", "-fPIC", "-Wl,--version-script=map", "-o", "libboth.so")
        load = '#include <dlfcn.h>\nint main(int argc, char **argv) { for (int i = 1; i < argc; i++) dlopen(argv[i], RTLD_LAZY | (i + 1 < argc ? RTLD_GLOBAL : 0)); }'
        for name, source, flags, arguments, expected in (
                ("a plugin that exports nothing", load, ["-Wl,--no-as-needed", "./lib1.so"], ["./user2.so"], "2"),
                ("a program that takes the calls to __gmon_start__", f"{call}#include <dlfcn.h>\nint main(void) {{ {show} dlopen(\"./user2.so\", RTLD_NOW); }}", ["-pg", "-rdynamic", "./lib1.so"], [], "12"),
                ("a global plugin", load, [], ["./lib3.so", "./user4.so"], "3"),
                ("an old version", f'{call}__asm__(".symver LZ4_compress_default, LZ4_compress_default@TOY_1"); int main(void) {{ {show} }}', ["-no-pie", "-fno-pie", "./libboth.so"], [], "5")):
            with self.subTest(name):
                self.compile("a.c", source, *flags)
                self.assertEqual(self.call("./a.out", *arguments).stdout, expected)
                self.assertEqual(len(list(self.each_door("./a.out", *arguments))), 2)

    def test_a_library_with_snappys_names_and_other_parameters(self):
        self.compile("own.c", "long snappy_max_compressed_length(long n) { return n; } double snappy_uncompress(double x) { return 2 * x; }"
                              "long snappy_compress(long a, long b, long c, long d, long e) { return a + b + c + d + e; }", "-shared", "-fPIC", "-o", "libown.so")
        self.compile("a.c", "#include <stdio.h>\nlong snappy_compress(long, long, long, long, long); double snappy_uncompress(double);"
                            'int main(void) { for (int i = 0; i < 2; i++) printf("%ld %f", snappy_compress(1, 2, 3, 4, 5), snappy_uncompress(1.5)); }', "./libown.so")
        self.assertEqual(list(self.each_door("./a.out")), [0, 0])

    def test_another_preload_on_zlib_keeps_its_calls_in_either_order(self):
        self.compile("other.c", """#define _GNU_SOURCE
            #include <dlfcn.h>
            #include <stdio.h>
            #include <zlib.h>
            #define NEXT(name) (puts(#name), (__typeof__(name) *)dlsym(RTLD_NEXT, #name))
            int compress2(Bytef *a, uLongf *b, const Bytef *c, uLong d, int e) { return NEXT(compress2)(a, b, c, d, e); }
            int deflate(z_streamp a, int b) { return NEXT(deflate)(a, b); }
            int deflateEnd(z_streamp a) { return NEXT(deflateEnd)(a); }""", "-shared", "-fPIC", "-o", "other.so")
        self.call(*CC, USER, "-lz")
        self.assertEqual(self.call("./a.out", env={"LD_PRELOAD": "./other.so"}).stdout.split().count("compress2"), 5)
        for order in {"before": "./other.so"}, {"after": "./other.so"}:
            self.assertEqual(list(self.each_door("./a.out", **order)), [5, 5], order)
