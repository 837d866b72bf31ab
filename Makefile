BUILD ?= build
CFLAGS ?= -O2 -g
WARNINGS = -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla $(WERROR)
COMPILE = $(CC) -std=gnu11 -D_GNU_SOURCE -Ilib -pthread -fno-math-errno $(WARNINGS) $(CPPFLAGS) $(CFLAGS)

# The serial OpenBLAS starts no threads on loading; lib/numeric/dense.c guards its calls.
OPENBLAS = /usr/lib/$(shell $(CC) -print-multiarch)/openblas-serial
LIBS = -Wl,--as-needed -lcsv -lz -lsleef -L$(OPENBLAS) -Wl,-rpath,$(OPENBLAS) -lopenblas -lm

# A *.simd.c file is compiled once for each instruction set.
ISAS = base $(if $(findstring x86_64,$(shell $(CC) -dumpmachine)),avx2 avx512)
ISA_FLAGS_avx2 = -mavx2 -mfma
ISA_FLAGS_avx512 = -mavx512f -mavx512dq -mavx512vl -mavx512bw -mfma

SIMD_SOURCES = $(wildcard lib/*/*.simd.c)
LIB_SOURCES = $(filter-out $(SIMD_SOURCES),$(wildcard lib/*/*.c))
LIB_OBJECTS = $(LIB_SOURCES:%.c=$(BUILD)/%.o) \
	$(foreach isa,$(ISAS),$(SIMD_SOURCES:%.simd.c=$(BUILD)/%.$(isa).o))
LIBRARY = $(BUILD)/libgreypipe.a
TOOL_COMMON = $(patsubst %.c,$(BUILD)/%.o,$(wildcard tools/common/*.c))
TOOLS = $(patsubst tools/%.c,$(BUILD)/bin/%,$(wildcard tools/*.c))
TEST_SUPPORT = $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/support/*.c))
UNIT_TESTS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))

.PHONY: all test bench clean
.SECONDARY:
.DELETE_ON_ERROR:

all: $(TOOLS)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c $< -o $@

define simd_rule
$(BUILD)/%.$(1).o: %.simd.c
	@mkdir -p $$(@D)
	$$(COMPILE) -DGP_ISA=$(1) $$(ISA_FLAGS_$(1)) -ffp-contract=fast -MMD -MP -c $$< -o $$@
endef
$(foreach isa,$(ISAS),$(eval $(call simd_rule,$(isa))))

$(LIBRARY): $(LIB_OBJECTS)
	rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/bin/%: $(BUILD)/tools/%.o $(TOOL_COMMON) $(LIBRARY)
	@mkdir -p $(@D)
	$(COMPILE) $(LDFLAGS) $^ $(LIBS) -o $@

$(UNIT_TESTS): %: %.o $(TEST_SUPPORT) $(LIBRARY)
	$(COMPILE) $(LDFLAGS) $^ $(LIBS) -lcmocka -o $@

TESTS ?= $(UNIT_TESTS) $(wildcard tests/e2e/*.sh)
test: $(TOOLS) $(filter $(UNIT_TESTS),$(TESTS))
	@BUILD=$(abspath $(BUILD)) tests/run $(TESTS)

BENCHES ?= $(wildcard tests/bench/*.sh)
bench: $(TOOLS)
	@BUILD=$(abspath $(BUILD)) tests/bench/run $(BENCHES)

clean:
	rm -rf $(BUILD)

-include $(wildcard $(BUILD)/*/*.d $(BUILD)/*/*/*.d)
