#include "loader/dynamic.h"

#include <string.h>

#include "base/compiler.h"
#include "base/text.h"

#if defined(__x86_64__)
enum { CALL_SLOT = R_X86_64_JUMP_SLOT, ADDRESS_SLOT = R_X86_64_GLOB_DAT };
#else
enum { CALL_SLOT = R_AARCH64_JUMP_SLOT, ADDRESS_SLOT = R_AARCH64_GLOB_DAT };
#endif

struct symbols {
    const Elf64_Sym *table;
    const char *strings;
    const Elf64_Half *versions;
    const struct link_map *map;
    const char *wanted_version;
    uintptr_t unwanted_address; /* if not 0, any version elsewhere will do */
    bool wants_variables_too;
};

CT_UNSANITIZED static uintptr_t value_of(const struct link_map *map, Elf64_Sxword tag)
{
    for (const Elf64_Dyn *entry = map->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

CT_UNSANITIZED static const void *table_of(const struct link_map *map, Elf64_Sxword tag)
{
    /* The loader relocates these entries only where the section is writable. */
    uintptr_t address = value_of(map, tag);
    return (const void *)(address && address < map->l_addr ? address + map->l_addr : address);
}

static struct symbols symbols_of(const struct link_map *map)
{
    return (struct symbols){ .table = table_of(map, DT_SYMTAB),
                             .strings = table_of(map, DT_STRTAB),
                             .versions = table_of(map, DT_VERSYM),
                             .map = map };
}

CT_UNSANITIZED static const char *version_of(const struct symbols *symbols, size_t index)
{
    int number = symbols->versions ? symbols->versions[index] % CT_NOT_DEFAULT_VERSION : 0;
    if (number <= VER_NDX_GLOBAL)
        return NULL;
    for (const char *at = table_of(symbols->map, DT_VERDEF); at;) {
        const Elf64_Verdef *defined = (const void *)at;
        if (defined->vd_ndx == number)
            return symbols->strings + ((const Elf64_Verdaux *)(at + defined->vd_aux))->vda_name;
        at = defined->vd_next ? at + defined->vd_next : NULL;
    }
    for (const char *file = table_of(symbols->map, DT_VERNEED); file;) {
        const Elf64_Verneed *versions = (const void *)file;
        for (const char *at = file + versions->vn_aux; at;) {
            const Elf64_Vernaux *needed = (const void *)at;
            if (needed->vna_other % CT_NOT_DEFAULT_VERSION == number)
                return symbols->strings + needed->vna_name;
            at = needed->vna_next ? at + needed->vna_next : NULL;
        }
        file = versions->vn_next ? file + versions->vn_next : NULL;
    }
    return NULL;
}

/* As in the loader, a definition without a version answers a reference with any. */
CT_UNSANITIZED static bool defines(const struct symbols *symbols, uint32_t index, const char *name)
{
    const Elf64_Sym *symbol = &symbols->table[index];
    unsigned type = ELF64_ST_TYPE(symbol->st_info);
    bool is_wanted = type == STT_FUNC || type == STT_NOTYPE ||
                     (type == STT_OBJECT && symbols->wants_variables_too);
    if (symbol->st_shndx == SHN_UNDEF || !is_wanted ||
        strcmp(symbols->strings + symbol->st_name, name) != 0)
        return false;
    if (symbols->unwanted_address)
        return symbols->map->l_addr + symbol->st_value != symbols->unwanted_address;
    const char *version = symbols->wanted_version ? version_of(symbols, index) : NULL;
    return version ? strcmp(version, symbols->wanted_version) == 0
                   : !(symbols->versions && symbols->versions[index] & CT_NOT_DEFAULT_VERSION);
}

struct gnu_hash {
    uint32_t bucket_count, first_hashed;
    const uint32_t *buckets, *hashes;
};

CT_UNSANITIZED static struct gnu_hash gnu_hash_at(const uint32_t *header)
{
    const uint32_t *buckets = header + 4 + (size_t)2 * header[2]; /* after its Bloom filter */
    return (struct gnu_hash){ header[0], header[1], buckets, buckets + header[0] };
}

CT_UNSANITIZED static uint32_t search_gnu_hash(const struct symbols *symbols,
                                               const uint32_t *header, const char *name)
{
    uint32_t hash = 5381;
    for (const char *c = name; *c; c++)
        hash = hash * 33 + (unsigned char)*c;
    struct gnu_hash table = gnu_hash_at(header);
    uint32_t index = table.bucket_count ? table.buckets[hash % table.bucket_count] : 0;
    for (; index && index >= table.first_hashed; index++) {
        uint32_t entry = table.hashes[index - table.first_hashed];
        if ((entry | 1) == (hash | 1) && defines(symbols, index, name))
            return index;
        if (entry & 1)
            break;
    }
    return 0;
}

/* The old kind of hash table is rare; it is used only for the number of symbols. */
CT_UNSANITIZED static uint32_t search_all(const struct symbols *symbols, const uint32_t *header,
                                          const char *name)
{
    for (uint32_t index = 1; index < header[1]; index++)
        if (defines(symbols, index, name))
            return index;
    return 0;
}

CT_UNSANITIZED static const Elf64_Sym *search(const struct symbols *symbols, const char *name)
{
    if (!symbols->table || !symbols->strings)
        return NULL;
    uint32_t index = 0;
    const uint32_t *header;
    if ((header = table_of(symbols->map, DT_GNU_HASH)))
        index = search_gnu_hash(symbols, header, name);
    else if ((header = table_of(symbols->map, DT_HASH)))
        index = search_all(symbols, header, name);
    return index ? &symbols->table[index] : NULL;
}

static const Elf64_Sym *find_symbol(const struct link_map *map, const char *name,
                                    const char *version)
{
    struct symbols symbols = symbols_of(map);
    symbols.wanted_version = version;
    return search(&symbols, name);
}

bool ct_dynamic_defines_other(const struct link_map *map, const char *name, uintptr_t address)
{
    struct symbols symbols = symbols_of(map);
    symbols.unwanted_address = address;
    return search(&symbols, name);
}

uintptr_t ct_dynamic_init(const struct link_map *map)
{
    return value_of(map, DT_INIT);
}

CT_UNSANITIZED uintptr_t ct_dynamic_lookup_version(const struct link_map *map, const char *name,
                                                   const char *version)
{
    const Elf64_Sym *symbol = find_symbol(map, name, version);
    return symbol ? map->l_addr + symbol->st_value : 0;
}

uintptr_t ct_dynamic_lookup(const struct link_map *map, const char *name)
{
    return ct_dynamic_lookup_version(map, name, NULL);
}

CT_UNSANITIZED struct ct_range ct_dynamic_extent(const struct link_map *map, const char *name)
{
    struct symbols symbols = symbols_of(map);
    symbols.wants_variables_too = true;
    const Elf64_Sym *symbol = search(&symbols, name);
    return symbol ? (struct ct_range){ map->l_addr + symbol->st_value, symbol->st_size }
                  : (struct ct_range){ 0 };
}

/* Goes through both of an object's tables of relocations. It starts with only `map` set. */
struct relocations {
    const struct link_map *map;
    const Elf64_Rela *next, *end;
    size_t tables_begun;
};

/* The next that names a symbol, or NULL. */
CT_UNSANITIZED static const Elf64_Rela *next_relocation(struct relocations *each)
{
    static const Elf64_Sxword tags[][2] = { { DT_JMPREL, DT_PLTRELSZ }, { DT_RELA, DT_RELASZ } };
    for (;;) {
        for (; each->next != each->end; each->next++)
            if (ELF64_R_SYM(each->next->r_info))
                return each->next++;
        if (each->tables_begun == CT_COUNT(tags))
            return NULL;
        const Elf64_Sxword *table = tags[each->tables_begun++];
        each->end = each->next = table_of(each->map, table[0]);
        if (each->next)
            each->end += value_of(each->map, table[1]) / sizeof *each->next;
    }
}

/* No hash table is sure to hold the imports. */
CT_UNSANITIZED static size_t find_import(const struct symbols *symbols, const char *name)
{
    struct relocations each = { .map = symbols->map };
    for (const Elf64_Rela *relocation; (relocation = next_relocation(&each));) {
        const Elf64_Sym *symbol = &symbols->table[ELF64_R_SYM(relocation->r_info)];
        if (symbol->st_shndx == SHN_UNDEF && strcmp(symbols->strings + symbol->st_name, name) == 0)
            return ELF64_R_SYM(relocation->r_info);
    }
    return 0;
}

bool ct_dynamic_is_import(const struct link_map *map, const char *name)
{
    struct symbols symbols = symbols_of(map);
    return symbols.table && symbols.strings && find_import(&symbols, name);
}

/* Only the hash table tells how many there are: its last chain ends with the last symbol. */
CT_UNSANITIZED static size_t count_symbols(const struct link_map *map)
{
    const uint32_t *header = table_of(map, DT_GNU_HASH);
    if (!header)
        return (header = table_of(map, DT_HASH)) ? header[1] : 0;
    struct gnu_hash table = gnu_hash_at(header);
    uint32_t last = 0;
    for (uint32_t bucket = table.bucket_count; bucket > 0; bucket--)
        last = CT_MAX(last, table.buckets[bucket - 1]);
    if (last < table.first_hashed)
        return table.first_hashed;
    while (!(table.hashes[last - table.first_hashed] & 1))
        last++;
    return (size_t)last + 1;
}

struct ct_symbol_table ct_dynamic_symbols(const struct link_map *map)
{
    struct symbols symbols = symbols_of(map);
    return (struct ct_symbol_table){ symbols.table,
                                     symbols.table && symbols.strings ? count_symbols(map) : 0,
                                     symbols.strings, value_of(map, DT_STRSZ), symbols.versions };
}

CT_UNSANITIZED const char *ct_dynamic_version(const struct link_map *map, const char *name)
{
    struct symbols symbols = symbols_of(map);
    if (!symbols.versions || !symbols.table || !symbols.strings)
        return NULL;
    const Elf64_Sym *defined = find_symbol(map, name, NULL);
    return version_of(&symbols,
                      defined ? (size_t)(defined - symbols.table) : find_import(&symbols, name));
}

CT_UNSANITIZED bool ct_dynamic_is_weak(const struct link_map *map, const char *name)
{
    const Elf64_Sym *symbol = find_symbol(map, name, NULL);
    return symbol && ELF64_ST_BIND(symbol->st_info) == STB_WEAK;
}

CT_UNSANITIZED bool ct_dynamic_answers_to(const struct link_map *map, const char *name)
{
    if (strcmp(ct_base_name(map->l_name), ct_base_name(name)) == 0)
        return true;
    uintptr_t soname = value_of(map, DT_SONAME);
    const char *strings = soname ? table_of(map, DT_STRTAB) : NULL;
    return strings && strcmp(strings + soname, name) == 0;
}

CT_UNSANITIZED struct ct_needed ct_dynamic_needed(const struct link_map *map)
{
    return (struct ct_needed){ map->l_ld, table_of(map, DT_STRTAB) };
}

CT_UNSANITIZED const char *ct_needed_next(struct ct_needed *needed)
{
    for (; needed->strings && needed->entry->d_tag != DT_NULL; needed->entry++)
        if (needed->entry->d_tag == DT_NEEDED)
            return needed->strings + needed->entry++->d_un.d_val;
    return NULL;
}

bool ct_dynamic_needs(const struct link_map *map, const struct link_map *library)
{
    struct ct_needed needed = ct_dynamic_needed(map);
    for (const char *name; (name = ct_needed_next(&needed));)
        if (ct_dynamic_answers_to(library, name))
            return true;
    return false;
}

CT_UNSANITIZED bool ct_dynamic_imports(const struct link_map *map, const char *prefix,
                                       ct_import_visitor *visit, void *context)
{
    struct symbols symbols = symbols_of(map);
    struct relocations each = { .map = map };
    size_t prefix_length = strlen(prefix);
    for (const Elf64_Rela *relocation;
         symbols.table && symbols.strings && (relocation = next_relocation(&each));) {
        uint64_t type = ELF64_R_TYPE(relocation->r_info);
        const char *name = symbols.strings + symbols.table[ELF64_R_SYM(relocation->r_info)].st_name;
        if ((type == CALL_SLOT || type == ADDRESS_SLOT) &&
            strncmp(name, prefix, prefix_length) == 0 &&
            visit(name, (uintptr_t *)(map->l_addr + relocation->r_offset), context))
            return true;
    }
    return false;
}
