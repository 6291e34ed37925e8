# make              build/wakeflame
# make static       build/wakeflame-record, one static file; takes CROSS_COMPILE
# make install      both, the library, man pages and completion; takes PREFIX and DESTDIR
# make deb          Debian packages of those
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
PKG_CONFIG ?= $(shell command -v $(CROSS_COMPILE)pkg-config || echo pkg-config)
PYTHON ?= /usr/bin/python3
CFLAGS ?= -O2 -g

library-y := $(wildcard $(addprefix libtrace/,$(addsuffix /*.c, \
	base events ftrace host profile symbols timeline wft))) \
	libtrace/debuginfo/symbolizer.c libtrace/debuginfo/demangle.c

library-$(CONFIG_LIBELF) += $(wildcard libtrace/elf/*.c)
library-$(CONFIG_LIBDW) += libtrace/debuginfo/dwarf.c libtrace/debuginfo/modules.c

recorder-y := $(wildcard recorders/core/*.c recorders/budget/*.c recorders/flight/*.c) \
	$(wildcard tools/record*.c) $(addprefix tools/,mark.c doctor.c reset.c)
recorder-$(CONFIG_RECORDER_SCHED) += recorders/sched.c
recorder-$(CONFIG_RECORDER_TICK) += recorders/tick.c
recorder-$(CONFIG_RECORDER_IRQ) += recorders/irq.c
recorder-$(CONFIG_RECORDER_XEN) += recorders/xen.c
recorder-$(CONFIG_RECORDER_STEAL) += recorders/steal.c
recorder-$(CONFIG_USER_STACKS) += $(wildcard recorders/user/*.c)
recorder-$(CONFIG_RECORDER_PERF) += $(wildcard recorders/perf/*.c)

cli-y := tools/messages.c tools/options.c

analyzer-y := $(cli-y) $(addprefix tools/,wakeflame.c builtin.c trace_file.c drawing.c filters.c \
	view.c text_view.c sources.c render.c symbols.c info.c dump.c convert.c plugins.c \
	load_plugins.c output_file.c)
analyzer-$(CONFIG_RECORD) += $(recorder-y)
analyzer-$(CONFIG_INPUT_WFT) += plugins/input/wft.c
analyzer-$(CONFIG_INPUT_TRACEDAT) += $(wildcard plugins/input/tracedat/*.c)
text-input := $(addprefix plugins/input/text/,collector.c match.c perf_ids.c tracepoints.c)
analyzer-$(CONFIG_INPUT_FTRACE) += $(text-input) plugins/input/text/ftrace.c
analyzer-$(CONFIG_INPUT_PERF) += $(text-input) $(wildcard plugins/input/text/perf*.c)
analyzer-$(CONFIG_INPUT_FOLDED) += plugins/input/folded.c
analyzer-$(CONFIG_INPUT_PPROF) += $(wildcard plugins/input/pprof/*.c)
analyzer-$(CONFIG_VIEW_ONCPU) += plugins/view/oncpu.c
analyzer-$(CONFIG_VIEW_OFFCPU) += plugins/view/offcpu.c
analyzer-$(CONFIG_VIEW_OFFWAKE) += plugins/view/offwake.c
chains := plugins/view/chain/history.c plugins/view/chain/divide.c
analyzer-$(CONFIG_VIEW_CHAIN) += $(chains) plugins/view/chain/chain.c
analyzer-$(CONFIG_VIEW_CRITICAL) += $(chains) plugins/view/chain/critical.c
analyzer-$(CONFIG_VIEW_WAKEUP) += plugins/view/wakeup.c
analyzer-$(CONFIG_VIEW_RUNQ) += $(wildcard plugins/view/runq/*.c)
analyzer-$(CONFIG_VIEW_WALL) += plugins/view/wall.c
analyzer-$(CONFIG_VIEW_THREADS) += plugins/view/threads.c
analyzer-$(CONFIG_VIEW_WHY) += $(chains) plugins/view/runq/holders.c $(wildcard plugins/view/why/*.c)
analyzer-$(CONFIG_VIEW_IRQ) += plugins/view/irq.c
analyzer-$(CONFIG_VIEW_XEN) += plugins/view/xen.c
analyzer-$(CONFIG_OUTPUT_TOP) += plugins/output/top.c
analyzer-$(CONFIG_OUTPUT_FOLDED) += plugins/output/folded.c
analyzer-$(CONFIG_OUTPUT_SVG) += plugins/output/colour.c $(wildcard plugins/output/svg/*.c)
analyzer-$(CONFIG_OUTPUT_HTML) += plugins/output/colour.c $(wildcard plugins/output/html/*.c) \
	tools/report.c
analyzer-$(CONFIG_OUTPUT_DOT) += $(wildcard plugins/output/dot/*.c)

analyzer-$(CONFIG_OUTPUT_PPROF) += plugins/output/pprof.c

packages-y := libtraceevent libzstd
packages-$(CONFIG_RECORD) += libtracefs
packages-$(CONFIG_ZLIB) += zlib
packages-$(CONFIG_LZMA) += liblzma
packages-$(CONFIG_LIBELF) += libelf
packages-$(CONFIG_LIBDW) += libdw
libraries = $(shell $(PKG_CONFIG) --libs $(packages-y)) $(if $(CONFIG_LIBIBERTY),-liberty) -lm -ldl -pthread
static-packages := libtracefs libtraceevent libzstd $(if $(CONFIG_USER_STACKS),libelf)

WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wshadow -Wmissing-prototypes -Wvla $(WERROR)
PACKAGE_FLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags \
	$(sort $(filter libtrace%,$(packages-y)) libzstd)))
BASE_FLAGS := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -fno-strict-aliasing \
	-Ilibtrace/include -include $(O)/config.h $(PACKAGE_FLAGS) $(WARNINGS)
COMPILE := $(CC) $(BASE_FLAGS) -ffunction-sections -fdata-sections $(CPPFLAGS) $(CFLAGS)

objects = $(patsubst %.c,$(O)/obj/%.o,$(sort $(1)))
# Rewrites $@ from standard input only if that changes it, so that nothing is rebuilt in vain.
update = mkdir -p $(@D) && new=$@.$$$$ && cat >$$new && { cmp -s $$new $@ && rm $$new || mv $$new $@; }

.PHONY: all static clean menuconfig defconfig savedefconfig FORCE
.DELETE_ON_ERROR:

all: $(O)/wakeflame

static: $(O)/wakeflame-record

$(O)/config.h: FORCE
	@sed -n 's/^\(CONFIG_[A-Z0-9_]*\)=y$$/#define \1 1/p' $(CONFIG_FILE) | { $(update); }

$(O)/flags: FORCE
	@$(PKG_CONFIG) --exists --print-errors $(if $(filter static %-recorder,$(MAKECMDGOALS)), \
		$(static-packages),$(packages-y)) || \
		{ echo "A library is missing; 'tools/bootstrap packages' lists what to install." >&2; exit 1; }
	@echo '$(COMPILE) $(LDFLAGS)' | { $(update); }

$(O)/obj/%.o: %.c $(O)/config.h $(O)/flags
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

$(O)/obj/plugins/output/svg/svg.o: plugins/output/svg/flame.js plugins/output/svg/flame.css
$(O)/obj/plugins/output/html/page.o: $(wildcard $(addprefix plugins/output/html/*.,js css html))

$(O)/libwakeflame.a: $(call objects,$(library-y))
	rm -f $@
	$(AR) rcs $@ $^

# Loaded plugins find the library in the program, so all of it goes in.
$(O)/wakeflame: $(call objects,$(analyzer-y)) $(O)/libwakeflame.a
	$(CC) $(CFLAGS) $(LDFLAGS) -Wl,--export-dynamic-symbol='wf_*' -o $@ \
		-Wl,--whole-archive $^ -Wl,--no-whole-archive $(libraries)

# libtraceevent can load plugins. The recorder never asks it to, and a static program cannot.
NO_DLOPEN := -Wl,--wrap=dlopen,--defsym=__wrap_dlopen=abort
$(O)/wakeflame-record: $(call objects,tools/wakeflame-record.c $(cli-y) $(recorder-y)) \
		$(O)/libwakeflame.a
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
	rm -rf $(addprefix $(O)/,obj tests deb fuzz cross config.h flags libwakeflame.a \
		wakeflame wakeflame-record *.deb)

include tools/packaging/install.mk
-include tests/tests.mk
-include $(shell find $(O)/obj -name '*.d' 2>/dev/null)
