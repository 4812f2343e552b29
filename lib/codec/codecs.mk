# The wrappers. Each file is a member of the archive, so a program needs only the codecs that it uses.

WRAPPER_FILES := zstd
ARCHIVE_WRAPPERS := $(WRAPPER_FILES:%=$(BUILD)/obj/codec/%.archive.o)
PACKAGES += libzstd-dev
