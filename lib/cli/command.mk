# The command's libraries, and the tools that its tests need.

COMMAND_LIBS := -ldw -lelf -ljansson -lyajl -lmicrohttpd -l:libstdc++.so.6 -lm
PACKAGES += libdw-dev libjansson-dev libyajl-dev
TOOL_PACKAGES += nginx-light wrk prometheus
