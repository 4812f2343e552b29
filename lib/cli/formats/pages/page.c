#include "cli/formats/pages/page.h"

/* What stands for the characters of markup in one kind of element. */
struct escaper {
    struct ct_writer *page;
    const char *less, *greater, *ampersand;
};

static int write_escaped(void *context, const char *bytes, size_t size)
{
    const struct escaper *escaper = context;
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] == '<')
            ct_put(escaper->page, escaper->less);
        else if (bytes[i] == '>')
            ct_put(escaper->page, escaper->greater);
        else if (bytes[i] == '&')
            ct_put(escaper->page, escaper->ampersand);
        else
            ct_put_bytes(escaper->page, &bytes[i], 1);
    }
    return escaper->page->error;
}

static void write_element(struct escaper escaper, ct_content_writer *write, const void *content)
{
    struct ct_writer escaped;
    ct_writer_start(&escaped, write_escaped, &escaper);
    write(&escaped, content);
    int error = ct_writer_finish(&escaped);
    if (!escaper.page->error)
        escaper.page->error = error;
}

static void write_data(struct ct_writer *writer, const char *type, const char *id,
                       ct_content_writer *write, const void *content)
{
    ct_put(writer, "<script type=\"");
    ct_put(writer, type);
    ct_put(writer, "\" id=\"");
    ct_put(writer, id);
    ct_put(writer, "\">");
    write_element((struct escaper){ writer, "\\u003c", "\\u003e", "\\u0026" }, write, content);
    ct_put(writer, "</script>\n");
}

void ct_write_page(struct ct_writer *writer, const struct ct_page *page, const void *content)
{
    ct_write_page_with(writer, page, NULL, content);
}

void ct_write_page_with(struct ct_writer *writer, const struct ct_page *page,
                        const struct ct_attachment *attachment, const void *content)
{
    ct_put(writer, page->html);
    ct_put(writer, "<noscript><pre>");
    write_element((struct escaper){ writer, "&lt;", "&gt;", "&amp;" }, page->write_text, content);
    ct_put(writer, "</pre></noscript>\n");
    if (attachment && attachment->write_json)
        write_data(writer, "application/json", attachment->id, attachment->write_json, content);
    write_data(writer, attachment ? "text/plain" : "application/json", page->data_id,
               page->write_json, content);
    ct_put(writer, "</body>\n</html>\n");
}
