# The goals that check perfconv. The Makefile includes this.

.PHONY: check test sanitize tsan coverage run-check run-tests tracer conformance bench
.PHONY: check-readers
.PHONY: format lint lint-format lint-layers lint-tidy lint-scripts lint-programs analyze run-analyzer

export PYTHONDONTWRITEBYTECODE := 1
export PERFCONV_BUILD := $(abspath $(BUILD))

# Every kind of build shares one set of npm packages.
NODE_HOME ?= $(abspath $(BUILD))/node
NODE_BIN := $(NODE_HOME)/node_modules/.bin
export NODE_PATH := $(NODE_HOME)/node_modules

# A make of its own, which uses every CPU unless the user has said how many.
SUBMAKE = $(MAKE) --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS)) NODE_HOME=$(NODE_HOME)

check: | $(AFTER_DEPS)
	+@$(SUBMAKE) run-check

run-check: all $(BUILD)/unit-tests
	$(BUILD)/unit-tests
	PERFCONV_QUICK=1 $(PYTHON) -m pytest -n $(JOBS) -rfE tests/e2e

test: | $(AFTER_DEPS)
	+@$(SUBMAKE) run-tests

SANITIZE_CFLAGS = -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all

# This also tries each fuzz target on its seeds, which takes no build of its own.
sanitize: | $(AFTER_DEPS)
	+@$(SUBMAKE) run-fuzzers run-tests BUILD=$(BUILD)/sanitize CC=clang CFLAGS='$(SANITIZE_CFLAGS)' \
	    BROWSER_TESTS= FUZZ_SECONDS=0

tsan: | $(AFTER_DEPS)
	+@$(SUBMAKE) run-tests BUILD=$(BUILD)/tsan CC=clang BROWSER_TESTS= CFLAGS='-O1 -g -fsanitize=thread'

LEAST_COVERAGE = 90
COVERAGE = $(BUILD)/coverage

# It starts afresh, since counts add up from run to run and outlive the files that they are of.
coverage: | $(AFTER_DEPS)
	rm -rf $(COVERAGE) && mkdir -p $(COVERAGE)/html
	+@$(SUBMAKE) run-tests BUILD=$(COVERAGE) CC=gcc BROWSER_TESTS= \
	    CFLAGS='-O0 -g --coverage -fprofile-update=atomic'
	gcovr --root . --object-directory . $(foreach folder,$(LIBRARY_FOLDERS) cli,--filter $(folder)/) \
	    --json-summary $(COVERAGE)/summary.json --html-details $(COVERAGE)/html/index.html \
	    $(addprefix $(COVERAGE)/obj/,$(LIBRARY_FOLDERS) cli)
	@echo 'Each line is in $(COVERAGE)/html/index.html'
	@$(PYTHON) tests/tools/sum_coverage.py $(COVERAGE)/summary.json $(LEAST_COVERAGE)

BROWSER_TESTS = tests/browser/flamegraph.test.cjs

# These would show a sanitizer nothing that the other tests do not.
UNSANITIZED = tests/browser tests/manual

# The tools that make Intel PT traces without the hardware. Only an x86-64 host can run them.
TRACER := $(if $(filter x86_64,$(shell uname -m)),$(addprefix $(BUILD)/pt-,step encode libipt valgrind))
tracer_objects = $(call objects_of,$(patsubst %,tests/tracer/%.c,fail instruction log $(1)) \
                                   $(patsubst %,base/%.c,build_id error memory io/file io/out \
                                                          containers/table containers/vec))

tracer: $(TRACER)

$(BUILD)/pt-step: $(call tracer_objects,step observer proc)
	$(LINK) -lZydis

$(BUILD)/pt-encode: $(call tracer_objects,encode options machine scheduler drain flow packets \
                                          records perf_file)
	$(LINK) -lZydis -ldw -lelf

$(BUILD)/pt-libipt: $(call tracer_objects,libipt_flow)
	$(LINK) -lZydis -lipt

# A Valgrind tool is a static program with no C library, so it takes none of the build's flags.
valgrind_says = $(shell pkg-config $(1) valgrind)
VALGRIND_CPPFLAGS = -isystem $(call valgrind_says,--variable=includedir) -DVGA_amd64 -DVGO_linux \
                    -DVGP_amd64_linux

$(BUILD)/pt-valgrind: tests/tracer/valgrind_tool.c tests/tracer/log_format.h | $(BUILD)/flags
	$(call announce,CC) gcc -I. $(VALGRIND_CPPFLAGS) -O2 -Wall -Wextra $(if $(WERROR),-Werror) \
	    -fno-builtin -fno-stack-protector -fno-pie $< -o $@ \
	    -static -nostdlib -u _start -Wl,-Ttext-segment=$(call valgrind_says,--variable=valt_load_address) \
	    $(call valgrind_says,--libs)

$(BUILD)/tidy/tests/tracer/valgrind_tool.c.ok $(BUILD)/analyzer/tests/tracer/valgrind_tool.c.ok: \
    ALL_CPPFLAGS += $(VALGRIND_CPPFLAGS)

-include $(wildcard $(BUILD)/obj/tests/tracer/*.d)

run-tests: all $(BUILD)/unit-tests $(TRACER)
	$(BUILD)/unit-tests
	$(PYTHON) -m pytest -n $(JOBS) tests $(if $(BROWSER_TESTS),,$(UNSANITIZED:%=--ignore %))
	$(if $(BROWSER_TESTS),node $(BROWSER_TESTS))

conformance: all
	$(PYTHON) tests/tools/conformance.py '$(CORPUS)'

# PERFETTO_SQL is a script that takes a bundle of Perfetto's web page, a trace, and queries.
check-readers: all $(TRACER) $(BUILD)/readers/installed
	PERFETTO_SQL='$(abspath $(PERFETTO_SQL))' $(PYTHON) -m pytest -n $(JOBS) \
	    tests/readers/check_*.py $(if $(PERFETTO_SQL),,-k 'not trace_processor')

$(BUILD)/readers/installed: tests/readers/install
	rm -rf $(@D) && tests/readers/install $(abspath $(@D)) && touch $@

$(BUILD)/many-cores.so: tests/bench/many_cores.c
	$(CC) -D_GNU_SOURCE -O2 -shared -fPIC -pthread $< -o $@ -ldl

# For example: make bench BENCH='--runs 9 fp dwarf -c folded -c pprof'
bench: all $(TRACER) $(BUILD)/many-cores.so
	$(PYTHON) tests/bench/bench.py $(BUILD)/bench $(BENCH)

FOLDERS := $(LIBRARY_FOLDERS) cli tests
C_SOURCES := $(call sources_in,$(FOLDERS))
C_FILES := $(C_SOURCES) $(shell find $(FOLDERS) -name '*.h' -o -name '*.cc')

format: | $(AFTER_DEPS)
	clang-format -i $(C_FILES)

lint: | $(AFTER_DEPS)
	+@$(SUBMAKE) lint-format lint-layers lint-scripts lint-programs lint-tidy

lint-format:
	clang-format --dry-run --Werror $(C_FILES)

lint-layers:
	$(PYTHON) tests/tools/check_layers.py

lint-scripts: $(BUILD)/gen/$(PAGE).js $(BUILD)/gen/$(SVG_SCRIPT).js
	shellcheck .ci/run tests/fuzz/run tests/tools/deps tests/readers/install \
	    cli/packaging/make-* cli/packaging/*.bash
	$(PYTHON) -m flake8 --max-line-length 100 tests
	$(PYTHON) -m mypy --strict --cache-dir $(BUILD)/mypy tests/bench tests/tools
	$(NODE_BIN)/eslint --config tests/browser/eslint.config.cjs exporters tests
	$(NODE_BIN)/tsc --allowJs --checkJs --strict --noEmit --target es2022 --module es2022 \
	    $(sort $(PAGE_MODULES) $(SVG_MODULES))
	node --input-type=module --check < $(BUILD)/gen/$(PAGE).js
	node --input-type=module --check < $(BUILD)/gen/$(SVG_SCRIPT).js

# The test programs that are not in C.
lint-programs:
	test -z "$$(gofmt -l tests/programs)"
	for program in tests/programs/*.go; do go vet $$program || exit; done
	javac -Xlint:all -Werror -d $(BUILD)/java tests/programs/*.java
	MAKEFLAGS= rustc -D warnings --emit=metadata --out-dir $(BUILD)/rust tests/programs/names.rs
	clang-tidy --quiet tests/programs/*.cc -- -std=c++17

lint-tidy: $(C_SOURCES:%=$(BUILD)/tidy/%.ok)

analyze: | $(AFTER_DEPS)
	+@$(SUBMAKE) run-analyzer

run-analyzer: $(C_SOURCES:%=$(BUILD)/analyzer/%.ok)

# A stamp depends on the headers that its source includes, so only what changed is checked again.
TIDY = $(CC) $(ALL_CPPFLAGS) -MM -MP -MT $@ -MF $@.d $< && \
       { clang-tidy --quiet $(1) $< -- $(ALL_CPPFLAGS) -std=gnu17 2>$@.log || { cat $@.log; false; }; } && \
       touch $@

$(BUILD)/tidy/%.ok: % .clang-tidy | $(GENERATED)
	@mkdir -p $(@D)
	$(call announce,TIDY) $(call TIDY,--checks='-clang-analyzer-*')

$(BUILD)/analyzer/%.ok: % .clang-tidy | $(GENERATED)
	@mkdir -p $(@D)
	$(call announce,ANALYZE) $(call TIDY)

-include $(wildcard $(C_SOURCES:%=$(BUILD)/tidy/%.ok.d) $(C_SOURCES:%=$(BUILD)/analyzer/%.ok.d))
