/* The page is the same for every profile. Its script draws the saved profile that follows it. */
#include "cli/formats/pages/report_page.h"

#include "export/json.h"
#include "export/text.h"

/* html.mk puts it together. */
__asm__(".pushsection .rodata\n"
        "ct_html_page: .incbin \"assembled.html\"\n"
        ".byte 0\n"
        ".popsection");
extern const char ct_html_page[] __attribute__((visibility("hidden")));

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

static void finish_element(struct ct_writer *writer, struct ct_writer *content, const char *end)
{
    int error = ct_writer_finish(content);
    if (!writer->error)
        writer->error = error;
    ct_put(writer, end);
}

void ct_write_html(struct ct_writer *writer, const comptrace_snapshot *snapshot)
{
    struct escaper in_text = { writer, "&lt;", "&gt;", "&amp;" };
    struct escaper in_json = { writer, "\\u003c", "\\u003e", "\\u0026" };
    struct ct_writer content;
    ct_put(writer, ct_html_page);

    ct_put(writer, "<noscript><pre>");
    ct_writer_start(&content, write_escaped, &in_text);
    ct_write_text(&content, snapshot, CT_USUAL_STYLE);
    finish_element(writer, &content, "</pre></noscript>\n");

    ct_put(writer, "<script type=\"application/json\" id=\"profile\">");
    ct_writer_start(&content, write_escaped, &in_json);
    ct_write_json(&content, snapshot);
    finish_element(writer, &content, "</script>\n</body>\n</html>\n");
}
