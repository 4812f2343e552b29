"""Function names, files and lines."""

import resource
import shutil

from support import CC, CXX, Case, functions

C_SOURCE = """#include <zstd.h>
static char out[99];
static inline __attribute__((always_inline)) size_t innermost(void) { return 1 + ZSTD_compress(out, 99, "abc", 3, 1); }
static inline __attribute__((always_inline)) size_t middle(void) { return 2 * innermost(); }
static __attribute__((noinline)) size_t outer(void) { return middle() + 3; }
int main(void) { return outer() == 0; }
"""
NAMED = [("innermost", 3, True), ("middle", 4, True), ("outer", 5, False), ("main", 6, False)]

CXX_SOURCE = """#include <zstd.h>
namespace store {
template <class T> struct Table {
    __attribute__((noinline)) size_t flush(T *out) { return 1 + ZSTD_compress(out, 99, "abc", 3, 1); }
};
}
namespace {
__attribute__((noinline)) size_t local(char *out) { return 1 + store::Table<char>().flush(out); }
}
int main() { char out[99]; auto job = [&]() __attribute__((noinline)) { return 1 + local(out); }; return !job(); }
"""


class NamesCase(Case):
    def build(self, *flags, compiler=CC, source=C_SOURCE):
        (self.folder / "app.c").write_text(source)
        self.call(*compiler, "-O1", "-g", "-Wl,--build-id", *flags, "app.c", "-lzstd", "-o", "app")

    def capture(self):
        """Saves a profile that has no names yet."""
        self.preloaded("./app", output="raw.json")
        self.assertFalse(any("function" in frame for frame in self.load("raw.json")["frames"]))

    def assert_named(self, profile):
        frames = [profile["frames"][frame] for frame in profile["sites"][0]["stack"][:4]]
        self.assertEqual([(frame.get("function"), frame.get("line"), frame.get("inlined", False)) for frame in frames], NAMED)
        self.assertTrue(all(frame["file"].endswith("app.c") for frame in frames))

    def assert_unnamed(self, *words):
        profile = self.report(*words)
        self.assertEqual(functions(profile, profile["sites"][0])[:2], [None, None])
        self.assertRegex(self.comptrace("report", *words).stdout, r"\n +app\+0x[0-9a-f]+\n")

    def split_debug_file(self, folder):
        identity = self.load("raw.json")["modules"][0]["build_id"]
        target = self.folder / folder / ".build-id" / identity[:2] / f"{identity[2:]}.debug"
        target.parent.mkdir(parents=True)
        self.call("objcopy", "--only-keep-debug", "--compress-debug-sections", "app", target)
        self.call("strip", "app")


class Names(NamesCase):
    def test_more_modules_than_descriptors(self):
        (self.folder / "a.c").write_text(C_SOURCE)
        self.call(*CC, "-O1", "-g", "-shared", "-fPIC", "-Dmain=enter", "-Wl,--build-id=0x" + "41" * 20, "a.c", "-lzstd", "-o", "a.so")
        for number in range(150):
            (self.folder / f"{number}.so").write_bytes((self.folder / "a.so").read_bytes().replace(b"A" * 20, b"%020d" % number))
        self.build(source="""#include <dlfcn.h>
            #include <stdio.h>
            #define EACH for (int i = 0; i < 150; i++) sprintf(name, "./%d.so", i), ((int (*)(void))dlsym(dlopen(name, RTLD_NOW), "enter"))();
            int main(void) { char name[20]; EACH EACH }""")
        profile = self.profile("./app", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (100, 100)))
        self.assertEqual([[(profile["frames"][frame]["function"], profile["frames"][frame]["file"][-3:]) for frame in site["stack"][2:4]] for site in profile["sites"]],
                         [[("outer", "a.c"), ("enter", "a.c")]] * 300)

    def test_inlined_frames_with_each_compiler_and_layout(self):
        compilers = [CC] + ([["clang"]] if shutil.which("clang") else [])
        for compiler in compilers:
            for flags in (), ("-no-pie", "-fno-pie"), ("-gdwarf-4",), ("-ffunction-sections", "-Wl,--gc-sections"), ("-Wl,--build-id=none",):
                with self.subTest(compiler=compiler, flags=flags):
                    self.build(*flags, compiler=compiler)
                    self.assert_named(self.profile("./app"))
                    self.assertIn("innermost (app.c:3) < middle", self.result.stderr)
                    self.assertIn("innermost  app.c:3 (inlined)", self.comptrace("report", "comptrace.json").stdout)

    def test_link_time_optimisation(self):
        self.build("-flto", compiler=["gcc"])
        self.assert_named(self.profile("./app"))

    def test_cxx_is_demangled_with_or_without_debug_info(self):
        for flag in "-g", "-g0":
            self.build(flag, "-O0", compiler=CXX, source=CXX_SOURCE)
            profile = self.profile("./app")
            names = functions(profile, profile["sites"][0])
            self.assertEqual(names[:2], ["store::Table<char>::flush(char*)", "(anonymous namespace)::local(char*)"])
            self.assertRegex(names[2], r"^main::.*operator\(\)")

    def test_a_saved_profile_keeps_its_names_and_gets_them_once(self):
        self.build()
        before = self.profile("./app")
        self.assertEqual(self.report("comptrace.json"), before)
        (self.folder / "app").unlink()
        self.assertEqual(self.report("comptrace.json"), before)

    def test_a_stripped_frame_does_not_borrow_a_neighbours_name(self):
        self.build("-s", "-rdynamic")
        profile = self.profile("./app")
        self.assertEqual(functions(profile, profile["sites"][0])[:2], [None, "main"])

    def test_a_debug_directory(self):
        self.build()
        self.capture()
        self.split_debug_file("debug")
        self.assert_unnamed("raw.json")
        self.assert_named(self.report("--debug-dir", "debug", "raw.json"))
        self.assert_named(self.profile("./app", options=("--debug-dir", "debug")))
        self.profile("./app")
        (self.folder / "app").unlink()
        self.assert_named(self.report("--debug-dir", ".", "--debug-dir", "debug", "comptrace.json"))

    def test_a_debug_link(self):
        self.build()
        self.call("objcopy", "--only-keep-debug", "app", "symbols.dbg")
        self.call("objcopy", "--strip-all", "--add-gnu-debuglink=symbols.dbg", "app")
        self.assert_named(self.profile("./app"))

    def test_without_a_build_id_a_debug_link_must_have_the_checksum(self):
        self.build("-Wl,--build-id=none")
        self.call("objcopy", "--only-keep-debug", "app", "symbols.dbg")
        self.call("objcopy", "--strip-all", "--add-gnu-debuglink=symbols.dbg", "app")
        self.capture()
        self.assert_named(self.report("raw.json"))
        debug_file = self.folder / "symbols.dbg"
        debug_file.write_bytes(debug_file.read_bytes().replace(b"outer", b"other"))
        self.assert_unnamed("raw.json")

    def test_a_containers_files(self):
        self.build()
        self.capture()
        inside = self.folder / "root" / self.folder.relative_to("/")
        inside.mkdir(parents=True)
        shutil.copy(self.folder / "app", self.folder / "root/real-app")
        (inside / "app").symlink_to("/real-app")
        self.split_debug_file("other-root/usr/lib/debug")
        self.assert_unnamed("raw.json")
        self.assert_named(self.report("--sysroot", "root", "raw.json"))
        self.assert_named(self.report("--sysroot", "other-root", "raw.json"))

    def test_a_rebuilt_binary_never_lends_its_names(self):
        for flag in "-Wl,--build-id", "-Wl,--build-id=none":
            self.build(flag)
            self.capture()
            self.call("sleep", "0.05")  # file times are coarser than the profile's clock
            self.build(flag, source=C_SOURCE.replace("outer", "other"))
            self.assert_unnamed("--debug-dir", ".", "raw.json")
            self.assertIn("is not the build that was profiled", " ".join(self.comptrace("report", "raw.json").stdout.split()))

    def test_a_binary_that_is_replaced_while_it_runs_never_lends_its_names(self):
        deploy = 'system("sleep 0.05; cp next new; mv new app")'
        for flag in "-Wl,--build-id", "-Wl,--build-id=none":
            for main in f"{deploy} + (outer() == 0)", f"outer() == 0 || {deploy}":
                with self.subTest(flag=flag, main=main):
                    source = "#include <stdlib.h>\n" + C_SOURCE.replace("outer() == 0", main)
                    self.build(flag, source=source.replace("outer", "other"))
                    (self.folder / "app").rename(self.folder / "next")
                    self.build(flag, source=source)
                    profile = self.profile("./app")
                    self.assertEqual(functions(profile, profile["sites"][0])[:2], [None, None])
                    self.assertEqual(["is not the build that was profiled" in note for note in profile["meta"]["notes"]], [True])
                    self.assert_unnamed("comptrace.json")


class MissingNames(NamesCase):
    def text(self, *words):
        return " ".join(self.comptrace("report", *words).stdout.split())

    def test_the_advice_comes_once_and_goes_when_the_names_are_found(self):
        self.build()
        self.capture()
        self.split_debug_file("debug")
        self.assertEqual(self.profile("./app")["meta"]["notes"], [])
        for text in " ".join(self.result.stderr.split()), self.text("comptrace.json", "raw.json"):
            self.assertRegex(text, r"Names are missing in app\. Give --debug-dir .*DEBUGINFOD_URLS")
            self.assertEqual(text.count("Names are missing"), 1)
        self.assertNotIn("Names are missing", self.text("--debug-dir", "debug", "comptrace.json"))

    def test_the_note_on_a_replaced_binary_goes_too(self):
        self.build()
        self.capture()
        self.split_debug_file("debug")
        self.build(source=C_SOURCE.replace("outer", "other"))
        self.comptrace("merge", "-o", "merged.json", "raw.json")
        self.assertIn("is not the build", self.load("merged.json")["meta"]["notes"][0])
        self.assertEqual(self.text("merged.json").count("is not the build"), 1)
        self.assertNotIn("Names are missing", self.text("merged.json"))
        self.assertEqual(self.report("--debug-dir", "debug", "merged.json")["meta"]["notes"], [])

    def test_the_advice_is_for_the_distribution_and_the_package(self):
        self.build("-s")
        self.capture()
        raw = self.folder / "raw.json"
        raw.write_text(raw.read_text().replace(f'"{self.folder}/app"', '"/usr/bin/shop"'))
        files = {
            "usr/bin/shop": (self.folder / "app").read_bytes(),
            "var/lib/dpkg/status": b"Package: shop-server\nStatus: install ok installed\nVersion: 1\nArchitecture: all\nMaintainer: m\nDescription: d\n",
            "var/lib/dpkg/info/shop-server.list": b"/bin/shop\n",
            "etc/os-release": b"",
        }
        for name, content in files.items():
            (self.folder / "root" / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / "root" / name).write_bytes(content)
        for release, advice in (("ID=debian", "`apt install shop-server-dbgsym` with the debian-debug repository, or set DEBUGINFOD_URLS=https://debuginfod.debian.net"),
                                ('ID_LIKE="ubuntu debian"\nID=pop', "with the ddebs repository, or set DEBUGINFOD_URLS=https://debuginfod.ubuntu.com"),
                                ("ID=arch", "DEBUGINFOD_URLS=https://debuginfod.archlinux.org"),
                                ("ID=unheard-of", "Give --debug-dir")):
            (self.folder / "root/etc/os-release").write_text(release + "\n")
            self.assertIn(advice, self.text("--sysroot", "root", "raw.json"))
