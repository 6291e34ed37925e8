# Builds against an installed wakeflame. Copy this folder to start a plugin of your own.

CFLAGS ?= -O2 -g -Wall
PLUGIN_DIR = $(shell pkg-config --variable=plugindir libwakeflame)

latency.so: latency.c
	$(CC) $(CFLAGS) $(shell pkg-config --cflags libwakeflame) -shared -fPIC -o $@ $<

install: latency.so
	install -D -m 644 $< $(DESTDIR)$(PLUGIN_DIR)/$<

.PHONY: install
