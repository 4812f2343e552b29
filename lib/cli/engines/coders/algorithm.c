#include "cli/engines/coders/algorithm.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "cli/engines/coders/deflate_framing.h"
#include "cli/support/messages.h"

static _Noreturn void refuse_codec(const char *flag, const char *text)
{
    char names[CT_CODEC_ROWS * (CT_CODEC_NAME_SIZE + sizeof " or ")];
    struct ct_text list = ct_text_over(names, sizeof names);
    for (size_t row = 0, left = CT_CODEC_ROWS - 1; row < CT_CODEC_ROWS; row++) {
        if (ct_codec_is_custom(ct_codecs[row].number))
            continue;
        left--;
        ct_text_add(&list, ct_codecs[row].name);
        ct_text_add(&list, left > 1 ? ", " : left ? " or " : "");
    }
    ct_fail("%s %s is not allowed; expected CODEC or CODEC:LEVEL, with %s", flag, text, names);
}

struct ct_algorithm ct_parse_algorithm(const char *flag, const char *text)
{
    size_t length = strcspn(text, ":");
    char name[CT_CODEC_NAME_SIZE + 1];
    snprintf(name, sizeof name, "%.*s", (int)length, text);
    const struct ct_codec_info *codec = ct_codec_named(name);
    if (!codec)
        refuse_codec(flag, text);
    const struct ct_coder *coder = ct_coder_for(codec->number);
    if (!coder && ct_coder_library(codec->number))
        ct_fail("%s %s needs %s, which is not installed or is too old", flag, text,
                ct_coder_library(codec->number));
    if (!coder)
        ct_fail("%s %s: comptrace was built without that codec", flag, text);
    char *end = NULL;
    long level = text[length] ? strtol(text + length + 1, &end, 10) : coder->default_level;
    if (end && coder->default_level == COMPTRACE_LEVEL_UNKNOWN)
        ct_fail("%s %s is not allowed; that codec has no levels", flag, text);
    if (end && (*end || end == text + length + 1 || level < coder->lowest_level ||
                level > coder->highest_level))
        ct_fail("%s %s is not allowed; expected a level from %d to %d", flag, text,
                coder->lowest_level, coder->highest_level);
    return (struct ct_algorithm){ (uint8_t)codec->number, (int32_t)level };
}

static struct ct_parameters parameters_in(const struct ct_supplement *supplement)
{
    return supplement ? (struct ct_parameters){ (const void *)supplement->bytes,
                                                supplement->size / sizeof(struct ct_parameter) }
                      : (struct ct_parameters){ 0 };
}

struct ct_coder_settings ct_settings_of(const struct ct_recorded_call *call,
                                        struct ct_supplements *supplements)
{
    const struct ct_supplement *dictionary = ct_supplements_find(supplements, call->dictionary);
    return (struct ct_coder_settings){
        .call = *call,
        .is_one_shot = !(call->flags & CT_CALL_IN_STREAM),
        .dictionary = dictionary ? dictionary->bytes : NULL,
        .dictionary_size = dictionary ? dictionary->size : 0,
        .parameters = parameters_in(ct_supplements_find(supplements, call->parameters)),
        .dictionary_parameters =
            parameters_in(ct_supplements_find(supplements, call->dictionary_parameters))
    };
}

/* What is left of them for another codec, or for the other direction. */
static struct ct_coder_settings for_other_coder(const struct ct_coder_settings *old, unsigned codec)
{
    struct ct_coder_settings settings = { .call = { .codec = (uint8_t)codec,
                                                    .direction = old->call.direction,
                                                    .flags = old->call.flags },
                                          .is_one_shot = old->is_one_shot };
    if (ct_format_of(codec) != ct_format_of(old->call.codec))
        return settings;
    settings.dictionary = old->dictionary;
    settings.dictionary_size = old->dictionary_size;
    settings.dictionary_parameters = old->dictionary_parameters;
    if (ct_format_of(codec) != CT_ZLIB)
        return settings;
    /* miniz leaves gzip's header and trailer to its caller. */
    enum ct_framing framing = ct_framing_of(old);
    ct_set_framing(&settings,
                   codec == CT_MINIZ && framing == CT_GZIP_FRAMING ? CT_RAW_FRAMING : framing);
    settings.call.gzip_extra = old->call.gzip_extra;
    return settings;
}

struct ct_coder_settings ct_settings_with(struct ct_coder_settings settings, unsigned codec,
                                          int32_t level)
{
    struct ct_recorded_call *call = &settings.call;
    if (codec != call->codec || call->direction != COMPTRACE_COMPRESS) {
        settings = for_other_coder(&settings, codec);
        settings.is_level_replaced = true;
    }
    settings.is_level_replaced |= level != call->level;
    if (level != call->level && codec == CT_ZSTD) /* the window follows the level */
        call->window_log = 0;
    /* Here the function's name would choose the level's algorithm. */
    if (level != call->level &&
        (codec == CT_LZO || (codec == CT_LZ4 && !ct_function_contains(&settings, "LZ4F_"))))
        call->function[0] = '\0';
    call->level = level;
    return settings;
}
