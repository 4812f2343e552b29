"""The little static TLS that the libraries take, and the labels that are kept outside it."""

import re

from support import BUILD, CC, LIBRARY, ROOT, Case, total

LIBRARIES = LIBRARY, BUILD / "libcomptrace-patch.so"
# glibc keeps 1,664 bytes for all that is loaded late.
GREEDY_PLUGIN = """__thread char room[1200] __attribute__((tls_model("initial-exec")));
char *own_room(void) { return room; }
"""
LOADER = """#include <comptrace.h>
#include <dlfcn.h>
#define FIND(name) ((__typeof__(name) *)dlsym(RTLD_DEFAULT, #name))
int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++)
        if (!dlopen(argv[i], RTLD_NOW | RTLD_GLOBAL)) return fputs(dlerror(), stderr), 1;
    struct comptrace_call call;
    FIND(comptrace_label_set)("loaded", "late");
    FIND(comptrace_begin)(&call, "own", COMPTRACE_COMPRESS, 1);
    FIND(comptrace_end)(&call, 100, 10, false);
}
"""
# All its threads have a label at once. Twice, so that the second lot gets the first one's records.
CROWD = """#include <comptrace.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
enum { THREADS = 1100 };
static pthread_barrier_t all_labelled;
static __thread char own[16];
void comptrace_hook_sample(const struct comptrace_sample *sample) {
    if (sample->labels_size != strlen(own) + 3 || strcmp(sample->labels, own)) abort();
}
static void *work(void *number) {
    struct comptrace_call call;
    sprintf(own, "%ld", (long)number);
    if (comptrace_label_set(own, "v")) abort();
    pthread_barrier_wait(&all_labelled);
    comptrace_begin(&call, "own", COMPTRACE_COMPRESS, 1);
    comptrace_end(&call, 100, 10, false);
    return NULL;
}
int main(void) {
    static pthread_t threads[THREADS];
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 256 << 10);
    pthread_barrier_init(&all_labelled, NULL, THREADS);
    for (long lot = 0; lot < 2; lot++) {
        for (long i = 0; i < THREADS; i++)
            if (pthread_create(&threads[i], &small, work, (void *)(lot * THREADS + i))) abort();
        for (long i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    }
}
"""
LABELLING_PLUGIN = """#include <comptrace.h>
int label(void) { return comptrace_label_set("from", "plugin"); }
__attribute__((destructor)) static void at_unload(void) { label(); }
"""
# A thread labels itself through the plugin, and ends after that is gone. Prints how many keys were lost.
RELOADER = """#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
static void *work(void *unused) {
    void *plugin = dlopen("./plugin.so", RTLD_NOW);
    if (!plugin || ((int (*)(void))dlsym(plugin, "label"))()) abort();
    dlclose(plugin);
    if (dlopen("./plugin.so", RTLD_NOW | RTLD_NOLOAD)) abort();
    return unused;
}
int main(void) {
    pthread_key_t before, after;
    pthread_key_create(&before, NULL);
    for (int i = 0; i < 3; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, work, NULL);
        pthread_join(thread, NULL);
    }
    pthread_key_create(&after, NULL);
    printf("%u", after - before - 1);
}
"""


class ThreadStorage(Case):
    def build(self, name, source, *flags):
        (self.folder / "a.c").write_text(source)
        self.call(*CC, f"-I{ROOT}/include", "-D_GNU_SOURCE", "-pthread", "a.c", "-o", name, *flags)

    def test_each_library_has_at_most_256_bytes(self):
        for library in LIBRARIES:
            size = re.search(r"TLS +(?:\S+ +){4}(\S+)", self.call("readelf", "-lW", library).stdout)[1]
            self.assertLessEqual(int(size, 16), 256, library)

    def test_each_library_loads_late_beside_a_plugin_that_takes_most_of_the_rest(self):
        self.build("greedy.so", GREEDY_PLUGIN, "-shared", "-fPIC")
        self.build("loader", LOADER)
        for library in LIBRARIES:
            for order in (library, "./greedy.so"), ("./greedy.so", library):
                self.call("./loader", *order, env={"COMPTRACE_OUTPUT": "a.json"})
                site, = self.load("a.json")["sites"]
                (self.folder / "a.json").unlink()
                self.assertEqual((site["uncompressed_bytes"], site["labels"]), (100, {"loaded": "late"}))

    def test_more_labelled_threads_than_the_pool_holds(self):
        self.build("crowd", CROWD, *self.flags("comptrace"))
        self.call("./crowd", env={"COMPTRACE_OUTPUT": "a.json", "COMPTRACE_UNWINDER": "none"})
        profile = self.load("a.json")
        self.assertEqual((total(profile, "calls"), len(profile["sites"])), (2200, 2200))

    def test_a_labelled_thread_outlives_a_plugin_with_the_archive(self):
        self.build("plugin.so", LABELLING_PLUGIN, "-shared", "-fPIC", "-Wl,-Bsymbolic", *self.flags("comptrace-static"))
        self.build("reloader", RELOADER)
        self.assertEqual(self.call("./reloader").stdout, "0")
        self.assertEqual(self.preloaded("./reloader").stdout, "1")  # the one of libcomptrace.so
