#include "cli/formats/pages/printed_page.h"

#include "catalog/codecs.h"
#include "cli/formats/pages/page.h"
#include "cli/support/memory.h"

struct job {
    const struct ct_printed_page *page;
    const void *content;
};

static ssize_t forward_to_writer(void *writer, const char *bytes, size_t size)
{
    ct_put_bytes(writer, bytes, size);
    return (ssize_t)size;
}

static FILE *open_writer(struct ct_writer *writer)
{
    return ct_check_alloc(
        fopencookie(writer, "w", (cookie_io_functions_t){ .write = forward_to_writer }));
}

void ct_print_page_data(FILE *file, const struct ct_printed_page *page, const void *content)
{
    struct ct_json_writer *json = ct_json_start(file, CT_JSON_ONE_LINE);
    ct_json_begin_object(json, NULL);
    /* A codec's colour goes by its place here. */
    ct_json_begin_array(json, "codecs");
    for (size_t row = 0; row < CT_CODEC_ROWS; row++)
        ct_json_text(json, NULL, ct_codecs[row].name);
    ct_json_end_array(json);
    page->put_data(json, content);
    ct_json_end_object(json);
    ct_json_finish(json);
}

static void write_text(struct ct_writer *writer, const void *context)
{
    const struct job *job = context;
    FILE *file = open_writer(writer);
    job->page->print_text(file, job->content);
    fclose(file);
}

static void write_json(struct ct_writer *writer, const void *context)
{
    const struct job *job = context;
    FILE *file = open_writer(writer);
    ct_print_page_data(file, job->page, job->content);
    fclose(file);
}

void ct_print_page(FILE *file, const struct ct_printed_page *page, const void *content)
{
    struct ct_writer writer;
    ct_writer_start(&writer, ct_stdio_write, file);
    ct_write_page(&writer, &(struct ct_page){ page->html, page->data_id, write_text, write_json },
                  &(struct job){ page, content });
    ct_writer_finish(&writer);
}
