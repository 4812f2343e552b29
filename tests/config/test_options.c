#include "../test.h"

#include "config/options.h"

TEST(values_are_parsed)
{
    static const struct {
        enum ct_option option;
        const char *text;
        uint64_t value;
    } cases[] = {
        { CT_ENABLED, "on", 1 },
        { CT_ENABLED, "false", 0 },
        { CT_MODE, "count", CT_MODE_COUNT },
        { CT_PERIOD, "1", 1 },
        { CT_PERIOD, "auto", CT_AUTOMATIC_PERIOD },
        { CT_OVERHEAD, "1", CT_ONE_PERCENT },
        { CT_OVERHEAD, "0.03", 300 },
        { CT_OVERHEAD, ".5%", 5000 },
        { CT_OVERHEAD, "0.00019", 1 },
        { CT_OVERHEAD, "100.0", 1000000 },
        { CT_CLOCK, "auto", CT_CLOCK_AUTO },
        { CT_CLOCK, "cpu", CT_CLOCK_CPU },
        { CT_CLOCK, "elapsed", CT_CLOCK_ELAPSED },
        { CT_WARMUP, "0", 0 },
        { CT_UNWINDER, "none", CT_NO_UNWINDER },
        { CT_CODECS, "zstd, lz4", 5 },
        { CT_MEMORY, "16m", 16 << 20 },
        { CT_MEMORY, "131072", 131072 },
        { CT_MEMORY, "1G", 1 << 30 },
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        uint64_t value;
        assert_true(ct_option_parse(cases[i].option, cases[i].text, &value));
        assert_int_equal(value, cases[i].value);
    }
}

TEST(wrong_values_are_refused)
{
    static const struct {
        enum ct_option option;
        const char *text;
    } cases[] = {
        { CT_ENABLED, "2" },
        { CT_MODE, "cos" },
        { CT_MODE, "" },
        { CT_PERIOD, "0" },
        { CT_PERIOD, "-1" },
        { CT_PERIOD, "1K" },
        { CT_PERIOD, "1.5" },
        { CT_PERIOD, "automatic" },
        { CT_OVERHEAD, "" },
        { CT_OVERHEAD, "." },
        { CT_OVERHEAD, "%" },
        { CT_OVERHEAD, "0" },
        { CT_OVERHEAD, "0.00009" },
        { CT_OVERHEAD, "100.0001" },
        { CT_OVERHEAD, "-1" },
        { CT_OVERHEAD, "0,5" },
        { CT_OVERHEAD, "1e-2" },
        { CT_OVERHEAD, "1.2.3" },
        { CT_OVERHEAD, "1%%" },
        { CT_OVERHEAD, "1844674407370956" },
        { CT_OVERHEAD, "auto" },
        { CT_CLOCK, "wall" },
        { CT_WARMUP, "auto" },
        { CT_WARMUP, "" },
        { CT_SEED, "18446744073709551617" },
        { CT_DEPTH, "257" },
        { CT_CODECS, "," },
        { CT_CODECS, "zstd,zip" },
        { CT_MEMORY, "127K" },
        { CT_MEMORY, "2G" },
        { CT_MEMORY, "8MM" },
        { CT_MEMORY, "18014398509490176K" },
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        uint64_t value;
        if (ct_option_parse(cases[i].option, cases[i].text, &value))
            fail_msg("%s=%s was accepted", ct_options[cases[i].option].name, cases[i].text);
    }
}

TEST(every_value_reads_back_from_its_text)
{
    for (enum ct_option option = 0; option < CT_OUTPUT; option++) {
        const uint64_t values[] = { ct_options[option].least, ct_options[option].most };
        for (size_t i = 0; i < COUNT(values); i++) {
            char buffer[CT_OPTION_TEXT_SIZE];
            struct ct_text text = ct_text_over(buffer, sizeof buffer);
            uint64_t value;
            ct_option_format(option, values[i], &text);
            assert_true(ct_option_parse(option, buffer, &value));
            assert_int_equal(value, values[i]);
        }
    }
}

TEST(the_default_period_follows_the_mode)
{
    static struct ct_config config;
    ct_config_init(&config);
    ct_options_resolve(config.values);
    assert_int_equal(config.values[CT_PERIOD], CT_AUTOMATIC_PERIOD);
    ct_config_init(&config);
    assert_true(ct_config_set(&config, CT_MODE, "calls"));
    ct_options_resolve(config.values);
    assert_int_equal(config.values[CT_PERIOD], 100);
    assert_true(ct_config_set(&config, CT_PERIOD, "7"));
    ct_options_resolve(config.values);
    assert_int_equal(config.values[CT_PERIOD], 7);
    assert_true(ct_config_set(&config, CT_PERIOD, "auto"));
    ct_options_resolve(config.values);
    assert_int_equal(config.values[CT_PERIOD], 100);
}

TEST(a_percentage_is_written_as_it_is_given)
{
    static const char *const texts[] = { "0.0001", "0.03", "0.1005", "1", "10", "12.5", "100" };
    for (size_t i = 0; i < COUNT(texts); i++) {
        char buffer[CT_OPTION_TEXT_SIZE];
        struct ct_text text = ct_text_over(buffer, sizeof buffer);
        uint64_t value;
        assert_true(ct_option_parse(CT_OVERHEAD, texts[i], &value));
        ct_option_format(CT_OVERHEAD, value, &text);
        assert_string_equal(buffer, texts[i]);
    }
}

TEST(an_automatic_period_is_named_and_offered)
{
    char buffer[CT_OPTION_TEXT_SIZE];
    struct ct_text text = ct_text_over(buffer, sizeof buffer);
    ct_option_format(CT_PERIOD, CT_AUTOMATIC_PERIOD, &text);
    assert_string_equal(buffer, "auto");
    text = ct_text_over(buffer, sizeof buffer);
    ct_option_describe_allowed(CT_PERIOD, &text);
    assert_string_equal(buffer, "a whole number from 1 to 1000000000000, or auto");
}

TEST(noise_settles_into_allowed_values)
{
    for (uint64_t seed = 0; seed < 100; seed++) {
        uint64_t values[CT_SHARED_OPTIONS];
        fill_with_noise(values, sizeof values, seed);
        ct_options_resolve(values);
        for (enum ct_option option = 0; option < CT_SHARED_OPTIONS; option++)
            assert_true(ct_option_allows(option, values[option]) ||
                        (option == CT_PERIOD && values[option] == CT_AUTOMATIC_PERIOD));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_parsed),
        cmocka_unit_test(wrong_values_are_refused),
        cmocka_unit_test(every_value_reads_back_from_its_text),
        cmocka_unit_test(the_default_period_follows_the_mode),
        cmocka_unit_test(a_percentage_is_written_as_it_is_given),
        cmocka_unit_test(an_automatic_period_is_named_and_offered),
        cmocka_unit_test(noise_settles_into_allowed_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
