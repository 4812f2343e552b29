/* The small parsers that run inside a host: option values, unwind entries and frame headers. */
#include "fuzz.h"

#include <sys/mman.h>
#include <unistd.h>

#include "codec/zstd_context.h"
#include "config/options.h"
#include "stack/fde_check.h"

static void parse_options(const char *text)
{
    static struct ct_config config;
    for (enum ct_option option = 0; option < CT_OPTION_COUNT; option++) {
        if (!ct_config_set(&config, option, text) || ct_options[option].kind == CT_PATH)
            continue;
        char buffer[CT_OPTION_TEXT_SIZE];
        struct ct_text shown = ct_text_over(buffer, sizeof buffer);
        uint64_t again;
        ct_option_format(option, config.values[option], &shown);
        REQUIRE(ct_option_parse(option, buffer, &again) && again == config.values[option]);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    parse_options(text);
    free(text);
    ct_zstd_read_frame_header(data, size, &(struct ct_settings){ 0 });

    /* The entry ends where readable memory does. */
    static uint8_t *pages;
    size_t page = (size_t)getpagesize();
    if (!pages) {
        pages = mmap(NULL, 1 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        REQUIRE(mprotect(pages, page, PROT_READ | PROT_WRITE) == 0);
    }
    if (size <= page)
        ct_fde_is_valid((uintptr_t)memcpy(pages + page - size, data, size));
    return 0;
}
