# make              build/wakeflame, and the library
# make static       build/wakeflame-record, one static file; takes CROSS_COMPILE and DEBIAN_SYSROOT
# make install      both, the library, man pages and completion; takes PREFIX and DESTDIR
# make deb          Debian packages of those
# make dist         the source archive, and static recorders for x86-64, arm64 and 32-bit ARM
# make check        the tests; check-matrix records on every kind of kernel
# make bench        the benchmarks
# make fuzz         the fuzzers
# make lint         the linters
# make menuconfig   choose recorders, plugins and libraries; writes .config
# O=DIR builds elsewhere.

O ?= build
KCONFIG_CONFIG ?= .config
CONFIG_FILE := $(firstword $(wildcard $(KCONFIG_CONFIG)) tools/defconfig)
include $(CONFIG_FILE)

ifeq ($(origin CC),default)
CC := $(CROSS_COMPILE)gcc
endif
ifeq ($(origin AR),default)
AR := $(CROSS_COMPILE)ar
endif
ifdef DEBIAN_SYSROOT
PKG_CONFIG := PKG_CONFIG_SYSROOT_DIR=$(DEBIAN_SYSROOT) \
	PKG_CONFIG_LIBDIR=$(DEBIAN_SYSROOT)/usr/lib/$(CROSS_COMPILE:%-=%)/pkgconfig pkg-config
endif
PKG_CONFIG ?= $(shell command -v $(CROSS_COMPILE)pkg-config || echo pkg-config)
PYTHON ?= /usr/bin/python3
CFLAGS ?= -O2 -g
.DEFAULT_GOAL := all
SONAME := libwakeflame.so.$(shell sed -n 's/^.define WF_PLUGIN_VERSION //p' libtrace/include/wakeflame/plugin.h)

# Each part lists its sources by configuration, in library-y, recorder-y and analyzer-y.
include libtrace/sources.mk recorders/sources.mk plugins/sources.mk tools/sources.mk
include tools/libraries.mk

WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wshadow -Wmissing-prototypes -Wvla $(WERROR)
PACKAGE_FLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags \
	$(sort $(filter libtrace%,$(packages-y)) libzstd)))
BASE_FLAGS := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -D_TIME_BITS=64 -fno-strict-aliasing \
	-Ilibtrace/include -iquote . -include $(O)/config.h -include libtrace/base/libc.h \
	$(PACKAGE_FLAGS) $(WARNINGS)
LIBRARY_FLAGS := -fPIC -fno-semantic-interposition
COMPILE := $(CC) $(BASE_FLAGS) -ffunction-sections -fdata-sections $(CPPFLAGS) $(CFLAGS)

objects = $(patsubst %.c,$(O)/obj/%.o,$(sort $(1)))
# Rewrites $@ from standard input only if that changes it, so that nothing is rebuilt in vain.
update = mkdir -p $(@D) && new=$@.$$$$ && cat >$$new && { cmp -s $$new $@ && rm $$new || mv $$new $@; }

.PHONY: all static clean menuconfig defconfig savedefconfig FORCE
.DELETE_ON_ERROR:

all: $(O)/wakeflame $(O)/$(SONAME)

static: $(O)/wakeflame-record

$(O)/config.h: FORCE
	@sed -n 's/^\(CONFIG_[A-Z0-9_]*\)=y$$/#define \1 1/p' $(CONFIG_FILE) | { $(update); }

$(O)/flags: FORCE
	@$(PKG_CONFIG) --exists --print-errors $(if $(filter static %-recorder,$(MAKECMDGOALS)), \
		$(static-packages),$(packages-y)) || \
		{ echo "A library is missing; 'tools/bootstrap packages' lists what to install." >&2; exit 1; }
	@echo '$(COMPILE) $(LIBRARY_FLAGS) $(LDFLAGS)' | { $(update); }

$(O)/obj/%.o: %.c $(O)/config.h $(O)/flags
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

# The archive and the shared library have the same objects.
$(call objects,$(library-y)): private COMPILE += $(LIBRARY_FLAGS)

$(O)/libwakeflame.a: $(call objects,$(library-y))
	rm -f $@
	$(AR) rcs $@ $^

$(O)/$(SONAME): $(call objects,$(library-y)) libtrace/exports.map
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $(filter %.o,$^) -Wl,--as-needed $(libraries) \
		-Wl,-soname,$(SONAME),--version-script=libtrace/exports.map,--gc-sections,--no-undefined

$(O)/exports.list: libtrace/exports.map
	sed -e '/^global:/d' -e '/^local:/,/\*;/d' $< >$@

# Loaded plugins find the library in the program, so all of it goes in.
$(O)/wakeflame: $(call objects,$(analyzer-y)) $(O)/libwakeflame.a $(O)/exports.list
	$(CC) $(CFLAGS) $(LDFLAGS) -Wl,--dynamic-list=$(O)/exports.list -o $@ \
		-Wl,--whole-archive $(filter %.o %.a,$^) -Wl,--no-whole-archive $(libraries)

# libtraceevent can load plugins. The recorder never asks it to, and a static program cannot.
NO_DLOPEN := -Wl,--wrap=dlopen,--defsym=__wrap_dlopen=abort
$(O)/wakeflame-record: $(call objects,tools/wakeflame-record.c $(cli-y) $(recorder-y)) \
		$(O)/obj/librecorder.a
	$(if $(CONFIG_RECORD),,$(error The static recorder needs CONFIG_RECORD))
	$(CC) $(CFLAGS) $(LDFLAGS) -static -s -Wl,--gc-sections $(NO_DLOPEN) -o $@ $^ \
		$(shell $(PKG_CONFIG) --static --libs $(static-packages)) -pthread

menuconfig:
	KCONFIG_CONFIG=$(KCONFIG_CONFIG) kconfig-mconf Kconfig

defconfig:
	cp tools/defconfig $(KCONFIG_CONFIG)

savedefconfig:
	KCONFIG_CONFIG=tools/defconfig KCONFIG_OVERWRITECONFIG=1 kconfig-conf --alldefconfig Kconfig

clean:
	rm -rf $(addprefix $(O)/,obj tests deb dist fuzz cross config.h flags exports.list libwakeflame.* \
		wakeflame wakeflame-record *.deb)

include tools/packaging/install.mk
-include tests/tests.mk
-include $(shell find $(O)/obj -name '*.d' 2>/dev/null)
