"""By exported names, the callers of a plugin's codec skip the search only while no other copy could be meant."""

from support import CC, ROOT, Case, total

PLUGINS = ROOT / "tests/hosts/plugins"
# +NAME loads a plugin, -NAME unloads it, and NAME alone has it compress. Each codec fails on the other's context.
HOST = """#include "host.h"
int main(int argc, char **argv) {
    host_start();
    for (char **word = argv + 1; word < argv + argc; word++) {
        bool loads = **word == '+', unloads = **word == '-';
        void *plugin = dlopen(*word + (loads || unloads), RTLD_NOW | (loads ? 0 : RTLD_NOLOAD));
        CHECK(plugin && (loads || dlclose(plugin) == 0) && (!unloads || dlclose(plugin) == 0));
        for (int call = 0; !loads && !unloads && call < 5; call++)
            host_count(((size_t (*)(void))dlsym(plugin, call % 2 ? "compress_simply" : "compress_with_context"))());
        if (unloads) /* nothing may stay at its address by luck */
            mmap(NULL, 1 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    }
    return host_finish();
}"""


class KnownCallers(Case):
    def test_a_second_copy_comes_and_the_first_goes(self):
        (self.folder / "host.c").write_text(HOST)
        self.call(*CC, "-D_GNU_SOURCE", "-I", PLUGINS.parent, '-DPLUGIN_DIRECTORY=""', "host.c", "-o", "host")
        shared = *CC, "-O2", "-shared", "-fPIC", "-D_GNU_SOURCE", '-DPLUGIN_DIRECTORY=""'
        self.call(*shared, PLUGINS / "user.c", "-lzstd", "-o", "real.so")
        for name, flags in ("other", ()), ("silent", ("-nostartfiles",)):
            self.call(*shared, *flags, PLUGINS / "other-zstd.c", "-o", f"{name}-zstd.so")
            self.call(*shared, *flags, PLUGINS / "user.c", f"./{name}-zstd.so", "-o", f"{name}.so")
        for script in ("+real real +other other real other -real other +real real", "+other other +real real other -other real",
                       "+real real -real +other other -other +real real", "+real real +silent silent real silent", "+real real -real +silent silent"):
            words = [f"{word[0] * (word[0] in '+-')}./{word.lstrip('+-')}.so" for word in script.split()]
            for enabled in 0, 1:
                with self.subTest(script, enabled=enabled):
                    result = self.preloaded("./host", *words, enabled=enabled, warmup=0, output="out.json")
                    self.assertEqual(result.stdout, self.call("./host", *words).stdout)
                    if enabled:
                        self.assertEqual(f"bytes {total(self.load('out.json'), 'uncompressed_bytes')}\n", result.stdout)
