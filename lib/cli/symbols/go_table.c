/* The structs are in Go's runtime/symtab.go: pcHeader, moduledata, _func and inlinedCall. */
#include "cli/symbols/go_table.h"

#include "base/compiler.h"

enum { WORD = 8, OFFSET = 4 };

struct ct_go_layout {
    uint32_t magic;
    uint8_t entry_size;  /* of an address in the list of functions; 4 is from the start of .text */
    uint8_t tables_word; /* in the header: the first of the five tables' offsets */
    uint8_t fields_size; /* of a function, after its entry */
    uint8_t inlined_size, inlined_name, inlined_caller; /* a size of 0 if they are not read */
};

static const struct ct_go_layout layouts[] = {
    { 0xfffffffa, WORD, 3, 36, 0, 0, 0 },      /* 1.16 */
    { 0xfffffff0, OFFSET, 4, 36, 20, 12, 16 }, /* 1.18 */
    { 0xfffffff1, OFFSET, 4, 40, 16, 4, 8 },   /* 1.20 */
};

/* A function's fields. Its last four bytes hold its flags and the number of its data. */
enum { NAME = 0, FRAME_SIZES = 12, FILES = 16, LINES = 20, TABLE_COUNT = 24, UNIT = 28 };
enum { FLAGS_FROM_END = 3, DATA_COUNT_FROM_END = 1, IS_TOP_FRAME = 1, WRITES_STACK_POINTER = 2 };
enum { INLINED_INDEX_TABLE = 2, INLINED_CALLS_DATA = 3 };

/* Words of the module's data. Where the functions' data is named differs between releases. */
enum { LIST_LENGTH = 17, TEXT_START = 22, FIRST_DATA_WORD = 38, LAST_DATA_WORD = 48 };
enum { TRIED_FUNCTIONS = 32 };

struct function {
    uint64_t start, end;
    struct ct_bytes fields; /* empty if there is none */
};

static uint64_t list_item(const struct ct_go_table *table, uint64_t index)
{
    size_t size = table->layout->entry_size;
    return ct_number_at(table->functions, index * size, size);
}

static struct function function_number(const struct ct_go_table *table, uint64_t index)
{
    struct ct_bytes record = ct_bytes_after(table->functions, list_item(table, 2 * index + 1));
    return (struct function){ table->text_start + list_item(table, 2 * index),
                              table->text_start + list_item(table, 2 * index + 2),
                              ct_bytes_after(record, table->layout->entry_size) };
}

static struct function function_at(const struct ct_go_table *table, uint64_t address)
{
    for (uint64_t low = 0, high = table->function_count; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        struct function function = function_number(table, middle);
        if (address < function.start)
            high = middle;
        else if (address >= function.end)
            low = middle + 1;
        else
            return function;
    }
    return (struct function){ 0 };
}

static uint64_t field(const struct function *function, uint64_t offset)
{
    return ct_number_at(function->fields, offset, OFFSET);
}

const char *ct_go_function_name(const struct ct_go_table *table, uint64_t index)
{
    struct function function = function_number(table, index);
    return ct_string_at(table->names, field(&function, NAME));
}

static uint32_t read_varint(struct ct_bytes *bytes)
{
    uint32_t number = 0;
    for (unsigned shift = 0; bytes->size && shift < 32; shift += 7) {
        uint8_t byte = *bytes->start;
        *bytes = ct_bytes_after(*bytes, 1);
        number |= (uint32_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            break;
    }
    return number;
}

/* The field names pairs of a change in the value and a step in the code. -1 if there is none. */
static int32_t value_at(const struct ct_go_table *table, const struct function *function,
                        uint64_t field_offset, uint64_t address)
{
    uint64_t offset = field(function, field_offset);
    struct ct_bytes pairs = ct_bytes_after(table->values, offset);
    uint32_t value = UINT32_MAX;
    for (uint64_t end = function->start; offset && pairs.size;) {
        uint32_t change = read_varint(&pairs);
        if (!change && end != function->start)
            break;
        value += change & 1 ? ~(change >> 1) : change >> 1;
        end += read_varint(&pairs) * table->instruction_size;
        if (address < end)
            return (int32_t)value;
    }
    return -1;
}

static struct ct_bytes inlined_calls(const struct ct_go_table *table,
                                     const struct function *function)
{
    uint64_t end = table->layout->fields_size, tables = field(function, TABLE_COUNT);
    if (tables <= INLINED_INDEX_TABLE ||
        ct_number_at(function->fields, end - DATA_COUNT_FROM_END, 1) <= INLINED_CALLS_DATA)
        return (struct ct_bytes){ 0 };
    uint64_t offset = field(function, end + OFFSET * (tables + INLINED_CALLS_DATA));
    return ct_bytes_after(table->function_data, offset == UINT32_MAX ? UINT64_MAX : offset);
}

/* Whether the first inlined calls that it gives have names, and lie in their functions. */
static bool has_right_function_data(const struct ct_go_table *table)
{
    size_t tried = 0;
    for (uint64_t i = 0; i < table->function_count && tried < TRIED_FUNCTIONS; i++) {
        struct function function = function_number(table, i);
        struct ct_bytes calls = inlined_calls(table, &function);
        if (!calls.size)
            continue;
        uint64_t name = ct_number_at(calls, table->layout->inlined_name, OFFSET);
        if (!ct_number_at(table->names, name, 1) || !name ||
            ct_number_at(table->names, name - 1, 1) ||
            ct_number_at(calls, table->layout->inlined_caller, OFFSET) >=
                function.end - function.start)
            return false;
        tried++;
    }
    return tried == TRIED_FUNCTIONS;
}

/* The table that this is the data of, if it is a module's data at all. */
static struct ct_go_table table_of_module(const struct ct_elf_file *file,
                                          const Elf64_Shdr *relocations, uint64_t module,
                                          uint64_t list_length)
{
    struct ct_bytes header = ct_elf_bytes(file, ct_elf_pointer(file, relocations, module));
    struct ct_go_table table = { .function_count = ct_number_at(header, WORD, WORD),
                                 .instruction_size = ct_number_at(header, 6, 1) };
    for (size_t i = 0; i < CT_COUNT(layouts); i++)
        if (ct_number_at(header, 0, OFFSET) == layouts[i].magic)
            table.layout = &layouts[i];
    if (!table.layout || table.function_count + 1 != list_length || list_length > header.size)
        return (struct ct_go_table){ 0 };
    struct ct_bytes *parts[] = { &table.names, &table.units, &table.files, &table.values,
                                 &table.functions };
    for (size_t i = 0; i < CT_COUNT(parts); i++)
        *parts[i] = ct_bytes_after(
            header, ct_number_at(header, (table.layout->tables_word + i) * WORD, WORD));
    if (table.layout->entry_size == OFFSET)
        table.text_start = ct_elf_pointer(file, relocations, module + (uint64_t)TEXT_START * WORD);
    for (uint64_t word = FIRST_DATA_WORD; table.layout->inlined_size && word <= LAST_DATA_WORD;
         word++) {
        table.function_data =
            ct_elf_bytes(file, ct_elf_pointer(file, relocations, module + word * WORD));
        if (table.function_data.size && has_right_function_data(&table))
            return table;
    }
    table.function_data = (struct ct_bytes){ 0 };
    return table;
}

/* A C linker may merge the table into another section, so it is found from the module's data. */
struct ct_go_table ct_read_go_table(const struct ct_elf_file *file)
{
    const Elf64_Shdr *data = ct_elf_section(file, ".go.module");
    data = data ? data : ct_elf_section(file, ".noptrdata");
    const Elf64_Shdr *relocations = data ? ct_elf_section(file, ".rela.dyn") : NULL;
    struct ct_bytes words = data ? ct_elf_bytes(file, data->sh_addr) : (struct ct_bytes){ 0 };
    struct ct_go_table table = { 0 };
    for (uint64_t at = 0; data && at < CT_MIN(data->sh_size, words.size) && !table.layout;
         at += WORD) {
        struct ct_bytes list = ct_bytes_after(words, at + (uint64_t)LIST_LENGTH * WORD);
        uint64_t length = ct_number_at(list, 0, WORD);
        if (length > 1 && length == ct_number_at(list, WORD, WORD)) /* its capacity */
            table = table_of_module(file, relocations, data->sh_addr + at, length);
    }
    return table;
}

static struct ct_frame frame_at(const struct ct_go_table *table, const struct function *function,
                                uint64_t address, uint64_t name)
{
    struct ct_frame frame = { .public.function = ct_string_at(table->names, name) };
    int32_t file = value_at(table, function, FILES, address);
    int32_t line = value_at(table, function, LINES, address);
    if (file >= 0 && line >= 0) {
        uint64_t index = field(function, UNIT) + (uint64_t)file;
        frame.public.file =
            ct_string_at(table->files, ct_number_at(table->units, index * OFFSET, OFFSET));
        frame.public.line = (uint32_t)line;
    }
    return frame;
}

size_t ct_go_functions_at(const struct ct_go_table *table, uint64_t address, struct ct_frame *found,
                          size_t capacity)
{
    struct function function = function_at(table, address);
    /* A C function that Go's own linker placed has an entry, and nothing else. */
    if (!field(&function, LINES))
        return 0;
    const struct ct_go_layout *layout = table->layout;
    struct ct_bytes calls = inlined_calls(table, &function);
    size_t count = 0;
    while (calls.size && count + 1 < capacity) {
        int32_t index =
            value_at(table, &function, layout->fields_size + (uint64_t)OFFSET * INLINED_INDEX_TABLE,
                     address);
        if (index < 0)
            break;
        struct ct_bytes call = ct_bytes_after(calls, (uint64_t)index * layout->inlined_size);
        found[count] =
            frame_at(table, &function, address, ct_number_at(call, layout->inlined_name, OFFSET));
        found[count++].inlined = true;
        address = function.start + ct_number_at(call, layout->inlined_caller, OFFSET);
    }
    found[count++] = frame_at(table, &function, address, field(&function, NAME));
    return count;
}

enum ct_go_frame_kind ct_go_frame_at(const struct ct_go_table *table, uint64_t address,
                                     int32_t *size)
{
    struct function function = function_at(table, address);
    *size = value_at(table, &function, FRAME_SIZES, address);
    if (*size < 0)
        return CT_NO_GO_FRAME;
    uint64_t flags =
        ct_number_at(function.fields, (uint64_t)table->layout->fields_size - FLAGS_FROM_END, 1);
    return flags & IS_TOP_FRAME           ? CT_GO_FIRST_FRAME
           : flags & WRITES_STACK_POINTER ? CT_GO_STACK_SWITCH
                                          : CT_GO_FRAME;
}
