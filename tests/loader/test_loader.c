#include "../test.h"

#include <dlfcn.h>

#include "loader/dynamic.h"
#include "loader/object.h"

TEST(symbols_are_found_where_dlsym_finds_them)
{
    void *handle = dlopen("libzstd.so.1", RTLD_NOW);
    struct link_map *map;
    assert_int_equal(dlinfo(handle, RTLD_DI_LINKMAP, &map), 0);
    assert_int_equal(ct_dynamic_lookup(map, "ZSTD_compress"), dlsym(handle, "ZSTD_compress"));
    assert_int_equal(ct_dynamic_lookup(map, "ZSTD_compres"), 0);
    assert_int_equal(ct_dynamic_lookup(map, "malloc"), 0); /* imported, not defined */
    assert_false(ct_is_permanent(map));

    /* Every other object came with the program. */
    for (const struct link_map *each = ct_objects_first(); each != map; each = each->l_next)
        assert_true(ct_is_permanent(each));
    dlclose(handle);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(symbols_are_found_where_dlsym_finds_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
