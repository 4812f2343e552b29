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


class Names(Case):
    def build(self, *flags, compiler=CC, source=C_SOURCE):
        (self.folder / "app.c").write_text(source)
        self.call(*compiler, "-O1", "-g", "-Wl,--build-id", *flags, "app.c", "-lzstd", "-o", "app")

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

    def test_inlined_frames_with_each_compiler_and_layout(self):
        compilers = [CC] + ([["clang"]] if shutil.which("clang") else [])
        for compiler in compilers:
            for flags in (), ("-no-pie", "-fno-pie"), ("-gdwarf-4",), ("-ffunction-sections", "-Wl,--gc-sections"), ("-Wl,--build-id=none",):
                with self.subTest(compiler=compiler, flags=flags):
                    self.build(*flags, compiler=compiler)
                    self.assert_named(self.profile("./app"))
                    self.assertRegex(self.result.stderr, r"innermost  app.c:3 \(inlined\)")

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
