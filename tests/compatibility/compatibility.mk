# The library of release 0.1.0, for the tests of a rolling deploy. Its packages are among today's.

PACKAGES += jq

RELEASE_COMMIT := 03be6d5
OLD_RELEASE := $(T)/release

# It takes none of our flags. A tree without the history builds nothing, and the tests skip.
$(OLD_RELEASE)/build/libcomptrace.so: | $(AFTER_SETUP)
	@set -e; git cat-file -e $(RELEASE_COMMIT) 2>/dev/null || exit 0; \
	    mkdir -p $(OLD_RELEASE); git archive $(RELEASE_COMMIT) | tar -x -C $(OLD_RELEASE); \
	    env -i PATH="$$PATH" make -s -C $(OLD_RELEASE) CFLAGS=-O1 build/libcomptrace.so

test-programs: $(OLD_RELEASE)/build/libcomptrace.so
