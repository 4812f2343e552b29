# make test-manual      runs the manual's commands at their full size and length

.PHONY: test-manual

TOOL_PACKAGES += curl iproute2
SHELL_SCRIPTS += $(wildcard tests/manual/stage/bin/*) tests/manual/stage/enter tests/manual/stage/props

test-manual: all deb $(T)/programs/service
	FULL_SIZE=1 BUILD=$(abspath $(BUILD)) CC='$(CC)' FOLDER=manual tests/run
