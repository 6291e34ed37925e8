# The libraries that the configuration needs.
packages-y := libtraceevent libzstd json-c
packages-$(CONFIG_RECORD) += libtracefs
packages-$(CONFIG_ZLIB) += zlib
packages-$(CONFIG_LZMA) += liblzma
packages-$(CONFIG_LIBELF) += libelf
packages-$(CONFIG_LIBDW) += libdw
libraries = $(shell $(PKG_CONFIG) --libs $(packages-y)) $(if $(CONFIG_LIBIBERTY),-liberty) -lm -ldl -pthread
static-packages := libtracefs libtraceevent libzstd $(if $(CONFIG_USER_STACKS),libelf)
