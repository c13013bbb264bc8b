# The fuzzers. For example: make -j2 fuzz FUZZ='folded pprof' FUZZ_SECONDS=60

.PHONY: fuzz run-fuzzers

FUZZ ?= perfdata pt_packets pt_flow unwind elf jitdump perf_map kallsyms folded pprof hpctoolkit \
        perf_script tracepoints categories
FUZZ_SECONDS ?= 600

fuzz: | $(AFTER_DEPS)
	+@$(SUBMAKE) run-fuzzers BUILD=$(BUILD)/fuzz CC=clang \
	    CFLAGS='$(SANITIZE_CFLAGS) -fsanitize=fuzzer-no-link'

FUZZER_OBJECTS := $(call objects_of,$(wildcard tests/fuzz/*.c))
-include $(FUZZER_OBJECTS:.o=.d)

$(BUILD)/fuzzer: $(FUZZER_OBJECTS) $(LIBRARY_OBJECTS) \
                 $(filter-out %/cli/main.o %/cli/terminal/status_line.o,$(CLI_OBJECTS))
	$(LINK) -fsanitize=fuzzer $(ALL_LIBS)

$(BUILD)/targets/made: $(wildcard tests/fuzz/*.py tests/support/*.py) | $(BUILD)/perfconv
	$(call announce,SEEDS) PYTHONPATH=tests $(PYTHON) tests/fuzz/seeds.py $(@D)
	@touch $@

run-fuzzers: $(addprefix fuzz-,$(FUZZ))

fuzz-%: $(BUILD)/fuzzer $(BUILD)/targets/made
	@tests/fuzz/run $(abspath $<) $(BUILD)/targets/$* $(FUZZ_SECONDS)
