/*
 * intervals CALLS: makes 200 seeded runs of each kind, with default options, and looks at the
 * profile at several lengths up to CALLS. Fails unless the 95% intervals hold the truth 92% of the
 * time.
 */
#include "../test.h"

#include <comptrace.h>
#include <lz4.h>
#include <math.h>
#include <zstd.h>

/* The sampler follows the clock, so a run cannot be repeated exactly. Many sites steady the rates.
 */
enum { RUNS = 200, SITES = 8, FIGURES = 3, LARGE = 200000, LONGEST_SLOW_RUN = 100000 };

static char text[1 << 20], output[1 << 18];
static struct packed {
    char bytes[1000];
    int size;
} small, usual, large;
static ZSTD_CCtx *context;
static uint64_t seed, calls;
static double truth[SITES][FIGURES];

static void count(size_t site, size_t uncompressed, size_t compressed)
{
    truth[site][0]++;
    truth[site][1] += (double)uncompressed;
    truth[site][2] += (double)compressed;
    calls++;
}

static void equal_calls(size_t site)
{
    for (int i = 0; i < 10; i++)
        count(site, (size_t)LZ4_decompress_safe(small.bytes, output, small.size, 100),
              (size_t)small.size);
}

/* Half of the sites feed a frame, and the others finish it. Most of its bytes come in cheap calls.
 */
static void drained_stream(size_t site)
{
    size_t left;
    ZSTD_inBuffer in = { text + next_random(&seed) % 900000, site % 2 ? 0 : 4000, 0 };
    do {
        ZSTD_outBuffer out = { output, 16, 0 };
        size_t before = in.pos;
        left = ZSTD_compressStream2(context, &out, &in, site % 2 ? ZSTD_e_end : ZSTD_e_continue);
        count(site, in.pos - before, out.pos);
    } while (site % 2 ? left : in.pos < in.size);
}

/* One call in 500 gives most of the bytes, and its input is no larger than the others' are. */
static void tiny_inputs(size_t site)
{
    for (int i = 0; i < 10; i++) {
        const struct packed *input = next_random(&seed) % 500 ? &usual : &large;
        count(site, (size_t)LZ4_decompress_safe(input->bytes, output, input->size, sizeof output),
              (size_t)input->size);
    }
}

struct tally {
    double trials, held, false_exact, width;
};

static void check(struct tally tallies[FIGURES])
{
    comptrace_snapshot *snapshot = comptrace_snapshot_take();
    double sums[SITES][FIGURES] = { { 0 } }, variances[SITES][FIGURES] = { { 0 } };
    const struct comptrace_site *site;
    for (size_t i = 0; (site = comptrace_snapshot_site(snapshot, i)); i++) {
        const struct comptrace_estimate estimates[] = { site->calls, site->uncompressed_bytes,
                                                        site->compressed_bytes };
        for (size_t k = 0; k < FIGURES; k++) {
            sums[site->labels[0].value[0] - 'a'][k] += estimates[k].value;
            variances[site->labels[0].value[0] - 'a'][k] += pow(estimates[k].standard_error, 2);
        }
    }
    comptrace_snapshot_free(snapshot);
    for (size_t i = 0; i < SITES; i++) {
        for (size_t k = 0; k < FIGURES && truth[i][0] > 0; k++) {
            double error = fabs(sums[i][k] - truth[i][k]), margin = 1.96 * sqrt(variances[i][k]);
            if (truth[i][k] == 0)
                continue;
            tallies[k].trials++;
            tallies[k].held += error <= margin + 0.5;
            tallies[k].false_exact += margin == 0 && error > 0.5;
            tallies[k].width += margin / truth[i][k];
        }
    }
}

static const uint64_t lengths[] = { 100, 10100, 13000, 30000, 100000, 1000000, 10000000 };

static bool try_kind(const char *name, void (*work)(size_t), uint64_t longest)
{
    struct tally tallies[COUNT(lengths)][FIGURES] = { { { 0 } } };
    for (uint64_t run = 1; run <= RUNS; run++) {
        seed = run;
        calls = 0;
        memset(truth, 0, sizeof truth);
        comptrace_ctl("seed", NULL, NULL, &run, sizeof run);
        comptrace_reset();
        for (size_t i = 0, site = 0; i < COUNT(lengths) && lengths[i] <= longest; i++) {
            /* Whole frames only, and longer turns in a long run, where setting labels would
             * dominate. */
            for (; calls < lengths[i] || site % 2; site = (site + 1) % SITES) {
                comptrace_label_set("site", (char[]){ (char)('a' + site), 0 });
                for (uint64_t turn = work == drained_stream ? 0 : calls / 20000; turn + 1; turn--)
                    work(site);
            }
            check(tallies[i]);
        }
    }
    bool passed = true;
    for (size_t i = 0; i < COUNT(lengths) && lengths[i] <= longest; i++) {
        printf("%-15s %9ju calls:", name, (uintmax_t)lengths[i]);
        for (const struct tally *each = tallies[i]; each < tallies[i] + FIGURES; each++) {
            double width = each->width / each->trials, held = each->held / each->trials;
            /* An interval that is far too wide would always hold. Within the warm-up there is none.
             */
            bool is_output = each == tallies[i] + FIGURES - 1;
            bool is_too_wide =
                lengths[i] <= 10000 ? width > 0 : lengths[i] >= 13000 && is_output && held > 0.99;
            bool is_good = held >= 0.92 && each->false_exact == 0 && !is_too_wide;
            printf("  %5.1f%% within %4.1f%%%s", 100 * held, 100 * width, is_good ? "" : " FAILED");
            passed &= is_good;
        }
        printf("\n");
    }
    return passed;
}

int main(int argc, char **argv)
{
    uint64_t longest = argc > 1 ? strtoull(argv[1], NULL, 10) : 0;
    fill_with_text(text, sizeof text, 1);
    small.size = LZ4_compress_default(text, small.bytes, 16, sizeof small.bytes);
    usual.size = LZ4_compress_default(text, usual.bytes, 1500, sizeof usual.bytes);
    large.size = LZ4_compress_default(output, large.bytes, LARGE, sizeof large.bytes);
    context = ZSTD_createCCtx();
    comptrace_enable();
    printf("How often the interval held, and its mean width, for calls, uncompressed and "
           "compressed bytes:\n");
    bool passed = try_kind("equal calls", equal_calls, longest);
    longest = longest < LONGEST_SLOW_RUN ? longest : LONGEST_SLOW_RUN;
    passed &= try_kind("drained stream", drained_stream, longest);
    passed &= try_kind("tiny inputs", tiny_inputs, longest);
    return !passed || !longest;
}
