# The command's libraries, and the tools that its tests need.

COMMAND_LIBS := -ldw -lelf -ljansson -lmicrohttpd -l:libstdc++.so.6 -lm
PACKAGES += libdw-dev libjansson-dev
TOOL_PACKAGES += nginx-light wrk prometheus
