# The wrappers. Each file is a member of the archive, so a program needs only the codecs that it uses.

# From each row of the catalog: name:header:package:linker flags, with ^ for a space in the last.
CODECS := $(shell sed -nE '/^CT_CODEC/ { s/^[^,]*,[^,]*, //; s/"//g; s/, ?/:/g; s/ /^/g; p; }' \
                  lib/catalog/codecs.def)
codec_field = $(subst ^, ,$(word $(2),$(subst :, ,$(filter $(1):%,$(CODECS)))))
CODEC_NAMES := $(foreach codec,$(CODECS),$(firstword $(subst :, ,$(codec))))
PACKAGES += $(foreach name,$(CODEC_NAMES),$(call codec_field,$(name),3))

WRAPPERS := $(BUILD)/obj/codec
ARCHIVE_WRAPPERS := $(patsubst %,$(WRAPPERS)/%.archive.o,$(CODEC_NAMES) brotli-decoder libc_threads)

.PHONY: look-for-headers

# Holds the file to compile: the codec's, or an empty one if its header is missing.
$(CODEC_NAMES:%=$(WRAPPERS)/%.source): $(WRAPPERS)/%.source: look-for-headers | $(AFTER_SETUP)
	@mkdir -p $(@D)
	@source=lib/codec/$*.c; \
	$(CC) $(CPPFLAGS) $(CFLAGS) -E -include $(call codec_field,$*,2) -x c /dev/null >/dev/null 2>&1 || { \
	    echo "Building without $*: $(call codec_field,$*,2) is missing. It is in $(call codec_field,$*,3)." >&2; \
	    source=/dev/null; }; \
	echo $$source | cmp -s - $@ || echo $$source >$@

# Wrappers fill in only the fields that they need.
WRAPPER_FLAGS := -Wno-missing-field-initializers
compile_wrappers = $(CC) $(OWN_FLAGS) $(WRAPPER_FLAGS) $(1) -MMD -MP -c -o $@ -x c $$(cat $<)

$(CODEC_NAMES:%=$(WRAPPERS)/%.o): %.o: %.source Makefile
	$(call compile_wrappers,-DCT_SHARED)

$(CODEC_NAMES:%=$(WRAPPERS)/%.archive.o): %.archive.o: %.source Makefile
	$(call compile_wrappers,-DCT_ARCHIVE -DCT_ENCODER_ONLY)

$(WRAPPERS)/brotli-decoder.archive.o: $(WRAPPERS)/brotli.source Makefile
	$(call compile_wrappers,-DCT_ARCHIVE -DCT_DECODER_ONLY)

$(WRAPPERS)/zstd_hooks.o $(BUILD)/obj/process/second_copy.o: private OWN_FLAGS += -DCT_SHARED
-include $(WRAPPERS)/brotli-decoder.archive.d
