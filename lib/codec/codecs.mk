# The wrappers: NAME.c and NAME-PART.c for each codec. Each file is a member of the archive, so a
# program needs only the codecs, and the parts of them, that it uses.

# From each row of the catalog: name:header:package:linker flags, with ^ for a space in the last.
CODECS := $(shell sed -nE '/^CT_CODEC/ { s/^[^,]*,[^,]*, //; s/"//g; s/, ?/:/g; s/ /^/g; p; }' \
                  lib/catalog/codecs.def)
codec_field = $(filter-out -,$(subst ^, ,$(word $(2),$(subst :, ,$(filter $(1):%,$(CODECS))))))
CODEC_NAMES := $(foreach codec,$(CODECS),$(firstword $(subst :, ,$(codec))))
PACKAGES += $(foreach name,$(CODEC_NAMES),$(call codec_field,$(name),3))

WRAPPERS := $(BUILD)/obj/codec
WRAPPER_OBJECTS := $(call objects,$(sort $(wildcard $(foreach name,$(CODEC_NAMES),lib/codec/$(name).c lib/codec/$(name)-*.c))))
ARCHIVE_WRAPPERS := $(WRAPPER_OBJECTS:.o=.archive.o) $(WRAPPERS)/libc_threads.archive.o

# Wrappers fill in only the fields that they need.
WRAPPER_FLAGS := -Wno-missing-field-initializers
$(WRAPPERS)/%.o: private OWN_FLAGS += $(WRAPPER_FLAGS)

$(WRAPPER_OBJECTS) $(patsubst %,$(WRAPPERS)/%.o,xz_probe zlib_like zstd_hooks) \
    $(BUILD)/obj/process/second_copy.o: private OWN_FLAGS += -DCT_SHARED
