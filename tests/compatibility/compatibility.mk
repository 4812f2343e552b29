# The library of release 0.1.0, for the tests of a rolling deploy. Its packages are among today's.

PACKAGES += jq

RELEASE_COMMIT := 03be6d5
RELEASE := $(T)/release

# It takes none of our flags. A tree without the history builds nothing, and the tests skip.
$(RELEASE)/build/libcomptrace.so: | $(AFTER_SETUP)
	@set -e; git cat-file -e $(RELEASE_COMMIT) 2>/dev/null || exit 0; \
	    mkdir -p $(RELEASE); git archive $(RELEASE_COMMIT) | tar -x -C $(RELEASE); \
	    env -i PATH="$$PATH" make -s -C $(RELEASE) CFLAGS=-O1 build/libcomptrace.so

test-programs: $(RELEASE)/build/libcomptrace.so
