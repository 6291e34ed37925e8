# The tests and the linters. None of these targets installs anything.

unit-tests := $(patsubst tests/unit/%.c,$(O)/tests/%,$(wildcard tests/unit/test_*.c))

GO := GOCACHE=$(abspath $(O))/tests/go-cache CGO_ENABLED=0 go
TESTS ?= tests
FUZZ_TARGETS ?= $(shell sed -n 's/^TARGETS +\?= "\(.*\)".*/\1/p' tests/support/fuzzing.py)
FUZZ_SECONDS ?= 300
GECKODRIVER ?= geckodriver
BENCHES ?= analysis chain_scaling contention joining inputs report recording resources load servers
ARCHES ?= armhf s390x
KERNELS ?= 6.1,6.12,rt,dom0,arm64,tiny
RESOURCE_KERNELS ?= 6.1,6.12
HOSTS ?= xen,kvm
PYTEST := WAKEFLAME_BUILD=$(abspath $(O)) PYTHONDONTWRITEBYTECODE=1 \
	$(PYTHON) -m pytest -p no:cacheprovider -c tests/pytest.ini

c-sources = $(shell find libtrace recorders plugins tools tests -name '*.c')
c-headers = $(shell find libtrace recorders plugins tools tests -name '*.h')
shell-sources = .ci/run tools/bootstrap tests/vm/fetch-guests $(shell find tests -name '*.sh') \
	$(addprefix tools/packaging/,build-deb build-dist install-man completion.bash)

.PHONY: test-programs unit-programs workload check check-critical check-firefox check-field check-resources check-runtimes check-stacks \
	check-matrix check-soak check-pairs check-cross bench fuzzer fuzz lint format

profiled := $(addprefix $(O)/tests/,workload-dynamic workload-stripped workload-bare loader \
	libfirst.so libsecond.so service service-stripped \
	$(addprefix frames-,bare linked debug musl i386))

test-programs: all static workload $(unit-tests) $(profiled)

workload: $(O)/tests/workload

$(O)/tests/workload: STYLE := -static
$(O)/tests/workload-bare: STYLE := -fomit-frame-pointer
$(O)/tests/libfirst.so: STYLE := -shared -fPIC
$(O)/tests/libsecond.so: STYLE := -shared -fPIC -DSECOND

$(addprefix $(O)/tests/,workload workload-dynamic workload-bare): $(wildcard tests/vm/workload/*)
$(O)/tests/libfirst.so $(O)/tests/libsecond.so: tests/vm/programs/library.c
$(O)/tests/loader: tests/vm/programs/loader.c
$(addprefix $(O)/tests/,workload workload-dynamic workload-bare loader libfirst.so libsecond.so): $(O)/flags
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -D_GNU_SOURCE $(WARNINGS) -O1 -g -fno-omit-frame-pointer $(STYLE) -pthread \
		-o $@ $(filter %.c,$^)

$(O)/tests/frames-linked: STYLE := -fno-omit-frame-pointer
$(O)/tests/frames-debug: STYLE := -g -fno-asynchronous-unwind-tables
$(O)/tests/frames-musl: STYLE := -static
$(O)/tests/frames-musl: private CC := musl-gcc
$(O)/tests/frames-i386: STYLE := -m32 -static -idirafter /usr/include/x86_64-linux-gnu

$(O)/tests/frames-%: tests/vm/programs/frames.c $(O)/flags
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -D_GNU_SOURCE $(WARNINGS) -O2 $(STYLE) -pthread -o $@ $<

$(O)/tests/service: tests/vm/programs/service.go
	$(GO) build -o $@ $<

$(O)/tests/service-stripped: tests/vm/programs/service.go
	$(GO) build -ldflags='-s -w' -o $@ $<

$(O)/tests/workload-stripped: $(O)/tests/workload-dynamic
	strip -o $@ $<

$(O)/tests/test_%: $(O)/obj/tests/unit/test_%.o $(O)/libwakeflame.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(filter %.a,$^) $(libraries) -pthread \
		$(shell $(PKG_CONFIG) --libs cmocka)

$(O)/tests/test_unwind: $(call objects,$(unwinder))
$(addprefix $(O)/tests/test_,allowance arguments flight budget hidden_call join pace spaces storms): $(call objects,$(filter-out tools/%,$(recorder-y)))
$(O)/obj/tests/unit/test_unwind.o: private COMPILE += -O1 -fno-omit-frame-pointer

.SECONDARY: $(patsubst $(O)/tests/%,$(O)/obj/tests/unit/%.o,$(unit-tests))

check: test-programs
	@$(PYTEST) $(TESTS)

check-matrix: test-programs
	@$(PYTEST) tests/vm/test_recording.py tests/vm/test_faults.py tests/vm/test_production.py \
		$(if $(findstring arm64,$(KERNELS)),tests/vm/check_arm64_stacks.py tests/vm/check_armhf.py) \
		$(if $(findstring dom0,$(KERNELS)),tests/vm/check_upcalls.py) --kernels $(KERNELS)

check-pairs: test-programs
	@$(PYTEST) -s tests/vm/test_pairs.py --boot $(HOSTS)

check-critical: test-programs
	@$(PYTEST) -s tests/vm/test_critical.py --burn

check-field: all static workload
	@$(PYTEST) -s tests/field/check_field.py -k '$(CASES)'

check-resources: test-programs
	@$(PYTEST) -s tests/vm/check_resources.py --kernels $(RESOURCE_KERNELS)

check-firefox: all
	@GECKODRIVER=$$(command -v $(GECKODRIVER) || echo $(GECKODRIVER)) $(PYTEST) tests/browser

check-runtimes: all
	@$(PYTEST) -s tests/runtimes/check_runtimes.py

check-soak: test-programs
	@$(PYTEST) -s tests/vm/check_soak.py

check-stacks: all
	@$(PYTEST) -s tests/real/whole_stacks.py

unit-programs: $(unit-tests)

check-cross: $(addprefix cross/,$(ARCHES))

cross/%: test-programs
	@MAKE='$(MAKE)' tests/cross.sh $* $(abspath $(O)) env $(PYTEST)

$(O)/tests/generate: $(O)/obj/tests/bench/generate.o $(O)/libwakeflame.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(libraries)

bench: all static workload $(O)/tests/workload-dynamic $(O)/tests/generate
	@for name in $(BENCHES); do \
		WAKEFLAME_BUILD=$(abspath $(O)) PYTHONPATH=tests $(PYTHON) -B tests/bench/$$name.py || \
			failed="$$failed $$name"; \
	done; test -z "$$failed" || { echo "Failed, or missed a target:$$failed"; exit 1; }

SANITIZE := -O1 -g -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all

fuzzer:
	@$(MAKE) O=$(O)/fuzz CC=clang CFLAGS='$(SANITIZE)' $(O)/fuzz/tests/fuzz

$(O)/tests/fuzz: $(call objects,$(wildcard tests/fuzz/*.c) tools/analyze/builtin.c \
		$(fuzzed-recorder) $(filter plugins/% libtrace/%,$(analyzer-y))) $(O)/libwakeflame.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -fsanitize=fuzzer -o $@ $^ $(libraries)

fuzz: $(addprefix fuzz/,$(FUZZ_TARGETS))

fuzz/%: all fuzzer
	@WAKEFLAME_BUILD=$(abspath $(O)) PYTHONPATH=tests $(PYTHON) -B -m support.fuzzing $* $(FUZZ_SECONDS)

# A third of the analyzer's usual search for each function, so that CI stays short.
SEARCH := -Xclang -analyzer-config -Xclang max-nodes=75000

tidy/%: $(O)/config.h
	@clang-tidy --quiet $* -- $(BASE_FLAGS) $(SEARCH) 2>&1 | { ! grep -v ' generated\.$$'; }

# Debian's eslint finds its modules by itself only under Debian's Node.
lint: $(addprefix tidy/,$(c-sources))
	@clang-format --dry-run --Werror $(c-sources) $(c-headers)
	shellcheck -x $(shell-sources)
	zsh -n tools/packaging/completion.zsh
	$(PYTHON) -m black --quiet --check --diff --line-length 100 tests
	$(PYTHON) -m flake8 --max-line-length 100 --extend-ignore E203 tests
	! gofmt -d tests | grep .
	$(GO) vet tests/vm/programs/service.go
	NODE_PATH=/usr/share/nodejs eslint --format unix plugins

format:
	@clang-format -i $(c-sources) $(c-headers)
	$(PYTHON) -m black --quiet --line-length 100 tests
