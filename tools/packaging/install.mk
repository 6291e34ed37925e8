# make install, uninstall, deb and dist.

PREFIX ?= /usr/local
# Runs the programs of a cross build, for their man pages; such as qemu-aarch64.
EMULATOR ?=

VERSION := $(shell sed -n 's/^.define WF_VERSION "\(.*\)"/\1/p' libtrace/include/wakeflame/base.h)
public-headers := $(patsubst %,libtrace/include/wakeflame/%.h,base bytes error event filter json \
	kernel lines memory plugin profile series source table text timeline trace view wft)
root = $(DESTDIR)$(PREFIX)
INSTALL_DATA := install -D -m 644
INSTALL_MAN = tools/packaging/install-man '$(root)/share/man/man1' $(VERSION) $(EMULATOR)
# So that a program finds the library under any prefix, without ldconfig.
RUN_PATH = $(if $(filter /usr,$(PREFIX)),,-Xlinker -rpath=$${prefix}/lib)
BASH_DIR := share/bash-completion/completions
UNIT := lib/systemd/system/wakeflame.service
ZSH_DIR := share/zsh/site-functions

.PHONY: install install-analyzer install-recorder uninstall deb deb-analyzer deb-recorder dist

install: install-analyzer $(if $(CONFIG_RECORD),install-recorder)

# After a build, these write nothing under $(O), which must stay the user's under sudo.
install-analyzer: $(O)/wakeflame $(O)/libwakeflame.a $(O)/$(SONAME)
	install -D -t '$(root)/bin' $(O)/wakeflame
	$(INSTALL_DATA) -t '$(root)/lib' $(O)/libwakeflame.a $(O)/$(SONAME)
	ln -sf $(SONAME) '$(root)/lib/libwakeflame.so'
	$(INSTALL_DATA) -t '$(root)/include/wakeflame' $(public-headers)
	$(INSTALL_MAN) $(O)/wakeflame
	$(INSTALL_DATA) -t '$(root)/share/doc/wakeflame' README.md CHANGELOG.md LICENSE
	$(INSTALL_DATA) -t '$(root)/share/doc/wakeflame/docs' docs/*
	$(INSTALL_DATA) -t '$(root)/share/doc/wakeflame/example' plugins/example/Makefile plugins/example/*.c
	$(INSTALL_DATA) tools/packaging/completion.bash '$(root)/$(BASH_DIR)/wakeflame'
	$(INSTALL_DATA) tools/packaging/completion.zsh '$(root)/$(ZSH_DIR)/_wakeflame'
	install -d '$(root)/lib/wakeflame/plugins' '$(root)/lib/pkgconfig'
	sed -e 's|@PREFIX@|$(PREFIX)|' -e 's|@VERSION@|$(VERSION)|' -e 's|@RUN_PATH@|$(RUN_PATH)|' \
		-e 's|@LIBRARIES@|$(strip $(filter-out -ltracefs,$(libraries)))|' \
		tools/packaging/libwakeflame.pc.in >'$(root)/lib/pkgconfig/libwakeflame.pc'
	chmod 644 '$(root)/lib/pkgconfig/libwakeflame.pc'

install-recorder: $(O)/wakeflame-record
	install -D -t '$(root)/bin' $(O)/wakeflame-record
	$(INSTALL_MAN) $(O)/wakeflame-record
	$(INSTALL_DATA) tools/packaging/completion.bash '$(root)/$(BASH_DIR)/wakeflame-record'
	sed 's|@PREFIX@|$(PREFIX)|' tools/packaging/wakeflame.service.in | \
		$(INSTALL_DATA) /dev/stdin '$(root)/$(UNIT)'

# Plugins that others installed stay, with their folder.
uninstall:
	cd '$(root)' && rm -f bin/wakeflame bin/wakeflame-record lib/libwakeflame.a \
		lib/libwakeflame.so lib/$(SONAME) lib/pkgconfig/libwakeflame.pc \
		share/man/man1/wakeflame.1 share/man/man1/wakeflame-*.1 \
		$(BASH_DIR)/wakeflame $(BASH_DIR)/wakeflame-record $(ZSH_DIR)/_wakeflame $(UNIT) && \
	rm -rf include/wakeflame share/doc/wakeflame && \
	{ rmdir lib/wakeflame/plugins lib/wakeflame 2>/dev/null || true; }

deb: deb-analyzer $(if $(CONFIG_RECORD),deb-recorder)

deb-analyzer: all
deb-recorder: $(O)/wakeflame-record
deb-analyzer deb-recorder:
	rm -rf $(O)/deb/$@
	$(MAKE) $(@:deb-%=install-%) DESTDIR=$(abspath $(O))/deb/$@ PREFIX=/usr \
		ZSH_DIR=share/zsh/vendor-completions
	CC='$(CC)' STRIP=$(CROSS_COMPILE)strip tools/packaging/build-deb $(O)/deb/$@ $(VERSION) $(O)

dist:
	MAKE='$(MAKE)' tools/packaging/build-dist $(VERSION) $(O)
