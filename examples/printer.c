/*
 * Compresses from a few places, then prints its own profile with the names of its static
 * functions. The library gives each frame as module, offset and build ID; libdw does the rest.
 *
 *     cc -g printer.c $(pkg-config --cflags --libs comptrace) -lzstd -ldw
 */
#include <comptrace.h>
#include <elfutils/libdwfl.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

enum { TEXT_SIZE = 1 << 20, FRAMES_SHOWN = 3 };

static char text[TEXT_SIZE], noise[1 << 16], packed[ZSTD_COMPRESSBOUND(TEXT_SIZE)];

static size_t checked(size_t result)
{
    if (ZSTD_isError(result)) {
        fprintf(stderr, "printer: %s\n", ZSTD_getErrorName(result));
        exit(EXIT_FAILURE);
    }
    return result;
}

static void make_data(void)
{
    uint64_t state = 1;
    for (size_t used = 0, i = 0; used + 64 < sizeof text; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        used += (size_t)sprintf(text + used, "GET /orders/%u 200 %u ms\n", (unsigned)(state >> 50),
                                (unsigned)(state >> 40 & 63));
        memcpy(noise + i * 2 % sizeof noise, &(uint16_t){ (uint16_t)(state >> 24) }, 2);
    }
}

__attribute__((noinline)) static void send_replies(ZSTD_CCtx *context)
{
    for (size_t i = 0; i < 2000; i++)
        checked(ZSTD_compressCCtx(context, packed, sizeof packed, text + 400 * i, 400, 1));
}

/* Photos are compressed already, so this is time spent for nothing. */
__attribute__((noinline)) static void store_photos(void)
{
    for (int i = 0; i < 100; i++)
        checked(ZSTD_compress(packed, sizeof packed, noise, sizeof noise, 6));
}

__attribute__((noinline)) static void archive_log(ZSTD_CCtx *context)
{
    ZSTD_outBuffer out = { packed, sizeof packed, 0 };
    checked(ZSTD_CCtx_reset(context, ZSTD_reset_session_only));
    checked(ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, 9));
    for (size_t done = 0; done < sizeof text; done += 4096) {
        ZSTD_inBuffer in = { text + done, 4096, 0 };
        ZSTD_EndDirective end = done + 4096 < sizeof text ? ZSTD_e_continue : ZSTD_e_end;
        checked(ZSTD_compressStream2(context, &out, &in, end));
    }
}

/* False if the file on disk is no longer the one that is running. */
static bool has_build_id(Dwfl_Module *module, const char *wanted)
{
    const unsigned char *bytes;
    GElf_Addr address;
    char hex[129] = "";
    int size = dwfl_module_build_id(module, &bytes, &address);
    for (size_t i = 0; (int)i < size && 2 * i + 2 < sizeof hex; i++)
        sprintf(hex + 2 * i, "%02x", bytes[i]);
    return strcmp(hex, wanted ? wanted : "") == 0;
}

static void print_frame(const struct comptrace_frame *frame)
{
    static const Dwfl_Callbacks callbacks = { .find_debuginfo = dwfl_build_id_find_debuginfo };
    const char *path = frame->module ? frame->module->path : "[unknown]";
    Dwfl *session = dwfl_begin(&callbacks);
    Dwfl_Module *module = session ? dwfl_report_elf(session, path, path, -1, 0, true) : NULL;
    GElf_Addr call = frame->offset - 1; /* a return address lies just after its call */
    GElf_Off into;
    GElf_Sym symbol;
    const char *name = NULL;
    if (module && frame->module && has_build_id(module, frame->module->build_id))
        name = dwfl_module_addrinfo(module, call, &into, &symbol, NULL, NULL, NULL);

    if (name && into < symbol.st_size) {
        int line;
        const char *file =
            dwfl_lineinfo(dwfl_module_getsrc(module, call), NULL, &line, NULL, NULL, NULL);
        if (file)
            printf("    %s  %s:%d\n", name, file, line);
        else
            printf("    %s\n", name);
    } else {
        printf("    %s+0x%llx\n", path, (unsigned long long)frame->offset);
    }
    dwfl_end(session);
}

static void print_profile(const comptrace_snapshot *snapshot)
{
    const struct comptrace_total *total;
    for (size_t i = 0; (total = comptrace_snapshot_total(snapshot, i)); i++)
        printf("%s %s: %llu calls, %llu bytes uncompressed, %llu compressed\n", total->codec,
               total->direction == COMPTRACE_COMPRESS ? "compress" : "decompress",
               (unsigned long long)total->calls, (unsigned long long)total->uncompressed_bytes,
               (unsigned long long)total->compressed_bytes);

    const struct comptrace_site *site;
    for (size_t i = 0; (site = comptrace_snapshot_site(snapshot, i)); i++) {
        printf("\n%s: %.2f ms %s, %.0f calls, %.0f bytes, ratio %.2f", site->algorithm,
               site->cpu_ns.value / 1e6, site->flags & COMPTRACE_CPU_UNKNOWN ? "elapsed" : "of CPU",
               site->calls.value, site->uncompressed_bytes.value, site->ratio);
        for (size_t label = 0; label < site->label_count; label++)
            printf(", %s=%s", site->labels[label].key, site->labels[label].value);
        putchar('\n');
        for (size_t depth = 0; depth < site->depth && depth < FRAMES_SHOWN; depth++)
            print_frame(site->stack[depth]);
    }
}

int main(void)
{
    make_data();
    ZSTD_CCtx *context = ZSTD_createCCtx();
    if (!context)
        return EXIT_FAILURE;

    comptrace_enable();
    comptrace_label_set("tenant", "a");
    send_replies(context);
    comptrace_labels_clear();
    store_photos();
    archive_log(context);
    ZSTD_freeCCtx(context);

    comptrace_snapshot *snapshot = comptrace_snapshot_take();
    if (!snapshot)
        return EXIT_FAILURE;
    print_profile(snapshot);
    comptrace_snapshot_free(snapshot);
    return EXIT_SUCCESS;
}
