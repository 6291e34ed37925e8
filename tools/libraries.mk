# The libraries that the configuration needs.
protobuf := $(CONFIG_INPUT_PPROF)$(CONFIG_OUTPUT_PPROF)$(CONFIG_INPUT_PERFETTO)
packages-y := libtraceevent libzstd zlib libarchive json-c libutf8proc $(if $(protobuf),libprotobuf-c)
packages-$(CONFIG_RECORD) += libtracefs
packages-$(CONFIG_LIBELF) += libelf
packages-$(CONFIG_LIBDW) += libdw
# libarchive is loaded on demand, so only its headers are needed here.
libraries = $(shell $(PKG_CONFIG) --libs $(filter-out libarchive,$(packages-y))) \
	$(if $(CONFIG_LIBIBERTY),-liberty) -lm -ldl -pthread
static-packages := libtracefs libtraceevent libzstd $(if $(CONFIG_USER_STACKS),libelf)

# The library for the static recorder, without the files that need the analyzer's packages.
analyzer-only := $(addprefix libtrace/base/,archive.c columns.c encodings.c gzip.c json.c \
	libarchive.c) libtrace/debuginfo/%

$(O)/obj/librecorder.a: $(patsubst %.c,$(O)/obj/%.o,$(sort $(filter-out $(analyzer-only),$(library-y))))
	rm -f $@
	$(AR) rcs $@ $^

# The code for a .proto is generated beside the objects. A list of sources names it NAME.pb-c.c.
# Newer releases of protobuf-c warn that protoc-c is going away.
PROTOC_C ?= $(if $(shell command -v protoc),protoc,protoc-c)
proto-headers := $(patsubst %.c,$(O)/obj/%.h,$(sort $(filter %.pb-c.c,$(analyzer-y))))
proto-users := $(sort $(filter plugins/% libtrace/readers/perfetto/% libtrace/views/perfetto/%,$(analyzer-y)))
.PRECIOUS: $(O)/obj/%.pb-c.c

$(O)/obj/%.pb-c.c $(O)/obj/%.pb-c.h: %.proto
	@mkdir -p $(O)/obj
	$(PROTOC_C) --c_out=$(O)/obj $<

$(O)/obj/%.pb-c.o: $(O)/obj/%.pb-c.c $(O)/config.h $(O)/flags
	$(COMPILE) -c -o $@ $<

$(proto-users:%.c=$(O)/obj/%.o) $(proto-users:%=tidy/%): $(proto-headers)
$(proto-users:%.c=$(O)/obj/%.o): private COMPILE += -isystem $(O)/obj
$(proto-users:%=tidy/%): private BASE_FLAGS += -isystem $(O)/obj
