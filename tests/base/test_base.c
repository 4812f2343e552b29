#include "../test.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/file.h"
#include "base/maths.h"
#include "base/os.h"
#include "base/units.h"

TEST(maths_agrees_with_libm)
{
    uint64_t seed = 1;
    for (int i = 0; i < 20000; i++) {
        double x = exp(80 * next_fraction(&seed) - 40), p = x < 1 ? x : 1 / (x + 1);
        assert_between(ct_log(x) / log(x), 1 - 1e-13, 1 + 1e-13);
        assert_between(ct_log_complement(p) / log1p(-p), 1 - 1e-13, 1 + 1e-13);
        assert_between(ct_expm1(-x) / expm1(-x), 1 - 1e-13, 1 + 1e-13);
        assert_between(ct_expm1(log(x)) / expm1(log(x)), 1 - 1e-13, 1 + 1e-13);
    }
}

static const char *shown(ct_unit_format *format, double value)
{
    static char buffer[64];
    struct ct_text text = ct_text_over(buffer, sizeof buffer);
    format(&text, value);
    return buffer;
}

TEST(figures_have_three_digits_and_a_unit)
{
    assert_string_equal(shown(ct_format_bytes, 999), "999 B");
    assert_string_equal(shown(ct_format_bytes, 1536), "1.50 KiB");
    assert_string_equal(shown(ct_format_bytes, 1048575), "1.00 MiB");
    assert_string_equal(shown(ct_format_time, 9996000), "10.0 ms");
    assert_string_equal(shown(ct_format_time, 999600000), "1.00 s");
    assert_string_equal(shown(ct_format_count, 1234567.4), "1,234,567");
    assert_string_equal(shown(ct_format_percent, 0.0001), "<0.1%");
    assert_string_equal(shown(ct_format_percent, 0.99999), "100%");
}

TEST(only_plain_characters_are_printed_as_they_are)
{
    static const char *const cases[][2] = {
        { "na\xc3\xafve \xe6\x97\xa5", "na\xc3\xafve \xe6\x97\xa5" },
        { "\033[2J\n", "\\x1b[2J\\x0a" },
        { "\xc2\x9b", "\\xc2\\x9b" },          /* the one-character CSI */
        { "\xe2\x80\xa8", "\\xe2\\x80\\xa8" }, /* line separator */
        { "\xc0\x9b", "\\xc0\\x9b" },          /* an overlong ESC */
        { "\xed\xa0\x80", "\\xed\\xa0\\x80" }, /* a surrogate */
        { "\xf0\x9f\x98", "\\xf0\\x9f\\x98" }, /* cut short */
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        char buffer[64];
        struct ct_text text = ct_text_over(buffer, sizeof buffer);
        ct_text_add_printable(&text, cases[i][0]);
        assert_string_equal(buffer, cases[i][1]);
    }
}

TEST(a_guard_page_is_not_readable)
{
    size_t page = (size_t)getpagesize();
    char *memory = mmap(NULL, 3 * page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(mprotect(memory + page, page, PROT_NONE), 0);
    assert_int_equal(munmap(memory + 2 * page, page), 0);
    errno = EDOM;
    assert_true(ct_readable((uintptr_t)memory + page - 1));
    assert_false(ct_readable((uintptr_t)memory + page));
    assert_false(ct_readable((uintptr_t)memory + 2 * page));
    assert_false(ct_readable(0));
    assert_false(ct_readable(UINT64_C(0x5555aaaa5555aaaa)));
    assert_int_equal(errno, EDOM);
}

static bool is_smaller_by_tens(const void *a, const void *b)
{
    return (uintptr_t)a / 10 < (uintptr_t)b / 10;
}

TEST(containers_keep_and_order_their_items)
{
    struct ct_arena arena = { 0 };
    struct ct_table table = { 0 };
    struct ct_list list = { 0 };
    for (uintptr_t round = 0; round < 10; round++) {
        for (uintptr_t i = 0; i < 1001; i++) {
            uintptr_t key = i * 37 % 1001;
            struct ct_entry *entry = ct_table_intern(&arena, &table, &key, sizeof key);
            assert_int_equal(entry->value, round);
            entry->value = (void *)(round + 1);
            assert_true(ct_list_push(&arena, &list, (void *)(key * 10 + round)));
        }
    }
    ct_list_sort(&arena, &list, is_smaller_by_tens);
    for (uintptr_t i = 0; i < list.count; i++)
        assert_int_equal(list.items[i], i);
    ct_arena_free(&arena);
}

TEST(output_names_get_the_process_id)
{
    char path[PATH_MAX];
    ct_file_name_for_process(path, "/a/%p/b.%p", 42, true);
    assert_string_equal(path, "/a/42/b.42");
    ct_file_name_for_process(path, "/a/b.json", 42, false);
    assert_string_equal(path, "/a/b.json");
    ct_file_name_for_process(path, "/a/b.json", 42, true);
    assert_string_equal(path, "/a/b.json.42");
    ct_file_name_for_process(path, "/dev/null", 42, true);
    assert_string_equal(path, "/dev/null");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(maths_agrees_with_libm),
        cmocka_unit_test(figures_have_three_digits_and_a_unit),
        cmocka_unit_test(only_plain_characters_are_printed_as_they_are),
        cmocka_unit_test(a_guard_page_is_not_readable),
        cmocka_unit_test(containers_keep_and_order_their_items),
        cmocka_unit_test(output_names_get_the_process_id),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
