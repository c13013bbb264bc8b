# perfconv. `make` builds it and installs nothing; `make deps GOAL` first installs what GOAL needs.
#
#   demo      convert the recording in tests/fixtures to every output, under build/demo
#   check     the unit tests, and the quick end-to-end tests that need only gcc, Python and perf
#   test      every test; `sanitize` and `tsan` run them under sanitizers
#   coverage  which lines of C those tests reach; fails under 90%
#   fuzz      run each libFuzzer target for FUZZ_SECONDS, or only those that FUZZ names
#   lint      formatting, linters and type checks
#   analyze   clang's static analyzer, which is slow
#   format    rewrite the C sources in the project's style
#   bench     record workloads, and time perfconv against its peers
#   install   honours PREFIX and DESTDIR, as does `uninstall`
#   dist      a tarball of the sources, in build/; `deb` makes a Debian package there
#   conformance CORPUS=DIR   compare with what perf makes of a folder of recordings
#
# V=1 prints each command in full. WERROR=1 makes the compiler's warnings errors.

BUILD ?= build
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
PYTHON ?= /usr/bin/python3
JOBS := $(shell nproc)

# These are added to whatever flags the user gives.
ALL_CPPFLAGS = -I. -I$(BUILD)/gen -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 $(WITHOUT:%=-DWITHOUT_%) \
               $(CPPFLAGS)
ALL_CFLAGS = -std=gnu17 -pthread -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
             -Wvla $(if $(WERROR),-Werror) $(CFLAGS)
ALL_LIBS = -ldw -lelf -lprotobuf-c -lzstd -llzma -lz -lexpat -lpcre2-8 -liberty -ldl -lm \
           $(OPTIONAL) $(LDLIBS)

# These are looked for only when this is used, which is after `deps`.
# WITHOUT='ZYDIS CAPSTONE LIBDEFLATE ISAL' leaves them out even if they are there.
OPTIONAL = $(call optional,ZYDIS,Zydis/Zydis.h,-lZydis) $(call optional,LIBDEFLATE,libdeflate.h,-ldeflate) \
           $(call optional,CAPSTONE,capstone/capstone.h,-lcapstone) \
           $(call optional,ISAL,isa-l/igzip_lib.h,-lisal)
optional = $(if $(filter $(1),$(WITHOUT)),,$(call if_header,$(2),$(3)))
if_header = $(shell $(CC) $(CPPFLAGS) -E -include $(1) -x c /dev/null >/dev/null 2>&1 && echo $(2))

# Starts a recipe line: prints a word and the target's name in place of the command.
announce = $(if $(V)$(findstring s,$(firstword -$(MAKEFLAGS))),,@printf '  %-7s %s\n' $(1) $(patsubst $(BUILD)/%,%,$@);)

sources_in = $(sort $(shell find $(1) -name '*.c'))
objects_of = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

LIBRARY_FOLDERS := base parser symbolize profile load exporters
LIBRARY_OBJECTS := $(call objects_of,$(call sources_in,$(LIBRARY_FOLDERS))) \
                   $(BUILD)/obj/proto/profile.pb-c.o
DESCRIBE_OBJECTS := $(call objects_of,$(call sources_in,cli/packaging))
CLI_OBJECTS := $(filter-out $(DESCRIBE_OBJECTS),$(call objects_of,$(call sources_in,cli)))
UNIT_OBJECTS := $(call objects_of,$(wildcard tests/unit/*.c))
EMBEDDED := $(wildcard exporters/*/*.css parser/*.txt cli/*/*.bash cli/*/*.man)
GENERATED := $(BUILD)/gen/proto/profile.pb-c.h $(BUILD)/gen/exporters/report/page.js.inc \
             $(BUILD)/gen/exporters/flamegraph/script.js.inc $(EMBEDDED:%=$(BUILD)/gen/%.inc)

.PHONY: all clean deps demo FORCE
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/perfconv $(BUILD)/perf_to_profile $(BUILD)/perfconv.1 $(BUILD)/perfconv.bash

# Whatever else is asked for waits until `deps` is done, under -j too.
AFTER_DEPS := $(filter deps,$(MAKECMDGOALS))

deps:
	@NODE_HOME='$(NODE_HOME)' tests/tools/deps install $(filter-out deps,$(MAKECMDGOALS))

# Holds the command line, so that everything is built again when that changes.
$(BUILD)/flags: FORCE | $(AFTER_DEPS)
	@mkdir -p $(@D)
	@echo '$(subst ','\'',$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) $(LDFLAGS) $(ALL_LIBS))' > $@.new
	@if cmp -s $@.new $@; then rm $@.new; \
	else tests/tools/deps check $(CC) $(CPPFLAGS) $(CFLAGS) && mv $@.new $@; fi

$(BUILD)/gen/%.pb-c.c $(BUILD)/gen/%.pb-c.h: %.proto | $(BUILD)/flags
	@mkdir -p $(BUILD)/gen
	$(call announce,PROTOC) protoc --c_out=$(BUILD)/gen $<

# A file's bytes and a NUL, as the initializer of an array of char.
EMBED = $(call announce,EMBED) (od -An -v -tx1 $< && echo ' 00') | sed "s/ \(..\)/'\\\\x\1',/g" > $@

$(BUILD)/gen/%.inc: %
	@mkdir -p $(@D)
	$(EMBED)

$(BUILD)/gen/%.inc: $(BUILD)/gen/%
	$(EMBED)

# A script's modules become one by losing their imports and exports, so no two may declare the same
# name. As it is loaded, a module may call another's functions but not read its constants. Only
# main.js does that, so it goes last.
modules_in = $(filter-out %/main.js,$(sort $(wildcard $(1)/*.js $(1)/*/*.js))) $(1)/main.js
JOIN = $(call announce,JOIN) { echo '"use strict";' && \
       sed -e '/^import .*;$$/d' -e '/^import /,/;$$/d' -e '/^export {};$$/d' -e 's/^export //' $^; } > $@

PAGE := exporters/report/page
SVG_SCRIPT := exporters/flamegraph/script
PAGE_MODULES := $(SVG_SCRIPT)/layout.js $(call modules_in,$(PAGE))
SVG_MODULES := $(call modules_in,$(SVG_SCRIPT))

$(BUILD)/gen/$(PAGE).js: $(PAGE_MODULES)
	@mkdir -p $(@D)
	$(JOIN)

$(BUILD)/gen/$(SVG_SCRIPT).js: $(SVG_MODULES)
	@mkdir -p $(@D)
	$(JOIN)

COMPILE = $(call announce,CC) $(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c $< -o $@
LINK = $(call announce,LINK) $(CC) $(ALL_CFLAGS) $(LDFLAGS) $^ -o $@

$(BUILD)/obj/%.o: %.c $(BUILD)/flags | $(GENERATED)
	@mkdir -p $(@D)
	$(COMPILE)

$(BUILD)/obj/%.o: $(BUILD)/gen/%.c $(BUILD)/flags
	@mkdir -p $(@D)
	$(COMPILE)

$(BUILD)/perfconv: $(CLI_OBJECTS) $(LIBRARY_OBJECTS)
	$(LINK) $(ALL_LIBS)

$(BUILD)/perf_to_profile: | $(BUILD)/perfconv
	$(call announce,LN) ln -sf perfconv $@

$(BUILD)/unit-tests: $(UNIT_OBJECTS) $(LIBRARY_OBJECTS)
	$(LINK) -lcmocka $(ALL_LIBS)

-include $(patsubst %.o,%.d,$(LIBRARY_OBJECTS) $(CLI_OBJECTS) $(DESCRIBE_OBJECTS) $(UNIT_OBJECTS))

clean:
	rm -rf $(BUILD)

DEMO = tests/fixtures/demo/demo.data --kallsyms tests/fixtures/demo/kallsyms

demo: | $(AFTER_DEPS)
	+@$(SUBMAKE) all
	@mkdir -p $(BUILD)/demo
	$(BUILD)/perfconv folded $(DEMO) -o $(BUILD)/demo/demo.folded
	$(BUILD)/perfconv flamegraph $(DEMO) --title 'A word counter' -o $(BUILD)/demo/flamegraph.svg
	$(BUILD)/perfconv pprof $(DEMO) -o $(BUILD)/demo/profile.pb.gz
	$(BUILD)/perfconv stats $(DEMO) -o $(BUILD)/demo/stats.csv
	$(BUILD)/perfconv stats $(DEMO) --top 10
	@echo; echo 'Open $(BUILD)/demo/flamegraph.svg in a browser. The other outputs are beside it.'

include cli/packaging/goals.mk tests/checks.mk tests/fuzz/fuzz.mk
