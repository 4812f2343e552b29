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

void ct_write_page(struct ct_writer *writer, const struct ct_page *page, const void *content)
{
    ct_put(writer, page->html);
    ct_put(writer, "<noscript><pre>");
    write_element((struct escaper){ writer, "&lt;", "&gt;", "&amp;" }, page->write_text, content);
    ct_put(writer, "</pre></noscript>\n<script type=\"application/json\" id=\"");
    ct_put(writer, page->data_id);
    ct_put(writer, "\">");
    write_element((struct escaper){ writer, "\\u003c", "\\u003e", "\\u0026" }, page->write_json,
                  content);
    ct_put(writer, "</script>\n</body>\n</html>\n");
}
