# Checks of the C core on its own. The Python package builds it with CMake.

BUILD ?= ../build/core
SOURCES := $(wildcard src/*/*.c)
HEADERS := $(wildcard include/*.h src/*/*.h tests/*.h tests/fuzz/*.h)
TESTS := $(patsubst tests/%.c,%,$(wildcard tests/test_*.c))

FLAGS := -std=c11 -ffp-contract=off -Iinclude -Wall -Wextra -Wshadow -Wvla -Werror
STRICT := -Wpedantic -Wconversion -Wdouble-promotion -Wcast-align -ffreestanding -fno-stack-protector
SANITIZE ?= -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all

# The ways to compile the core. Each keeps its objects in a folder of its name.
sanitized := $(CC) $(SANITIZE) -g -O1
fuzzed := clang $(SANITIZE) -fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp -g -O1
plain := $(CC) -O0 -DRL_PORTABLE
native := $(CC) -O3 -march=native
clang-native := clang -O2 -march=native
neon := aarch64-linux-gnu-gcc -O2
host := $(CC) -O2 -fno-pic
clang := clang -O2 -fno-pic
numeric := $(CC) -Os -fno-pic -DRILLET_NO_CATEGORIES
rv32imc := riscv64-unknown-elf-gcc -Os -march=rv32imc -mabi=ilp32
cortex-m0 := arm-none-eabi-gcc -Os -mthumb -mcpu=cortex-m0
cortex-m4f := arm-none-eabi-gcc -Os -mthumb -mcpu=cortex-m4 -mfpu=fpv4-sp-d16 -mfloat-abi=hard
avr := avr-gcc -Os -mmcu=atmega2560

COMPARED := plain neon native clang-native clang
FREESTANDING := host clang numeric rv32imc cortex-m0 cortex-m4f avr

.PHONY: all test fuzz identical freestanding
.SECONDARY:
.DELETE_ON_ERROR:

all: identical test fuzz freestanding

objects = $(SOURCES:src/%.c=$(BUILD)/$(1)/%.o)

define compiling
$(BUILD)/$(1)/%.o: src/%.c Makefile
	@mkdir -p $$(@D)
	@$($(1)) $(FLAGS) $(if $(filter $(1),$(FREESTANDING)),$(STRICT)) -MMD -MP -c $$< -o $$@
endef
$(foreach way,$(sort sanitized fuzzed $(COMPARED) $(FREESTANDING)),$(eval $(call compiling,$(way))))
-include $(wildcard $(BUILD)/*/*/*.d)

.SECONDEXPANSION:

# The tests, under the address and undefined-behaviour sanitizers.
test: $(TESTS:%=run-%)

run-%: $(BUILD)/%
	@$< >/dev/null && echo "ok $*"

$(BUILD)/test_%: tests/test_%.c $(call objects,sanitized) $(HEADERS)
	@$(sanitized) $(FLAGS) $(filter-out %.h,$^) -lm -o $@

# libFuzzer, under the same sanitizers. For a long hunt: make fuzz FOR=-max_total_time=600
FOR ?= -seed=1 -max_total_time=4 -verbosity=0
FUZZED := $(patsubst tests/fuzz/%.c,%,$(wildcard tests/fuzz/*.c))
image-inputs := -max_len=65536

fuzz: $(FUZZED:%=fuzz-%)

fuzz-%: $(BUILD)/fuzz_%
	@mkdir -p $(BUILD)/$*-corpus
	$< $(FOR) $(or $($*-inputs),-max_len=256 -len_control=0) -timeout=20 -artifact_prefix=$(BUILD)/ $(BUILD)/$*-corpus

$(BUILD)/fuzz_%: tests/fuzz/%.c $(call objects,fuzzed) $(HEADERS)
	@clang $(FLAGS) $(SANITIZE) -fsanitize=fuzzer -g -O1 $(filter-out %.h,$^) -lm -o $@

# Plain C, SSE2, this processor's own vectors or NEON, by GCC or Clang: all must make the same images.
clang-linking := -no-pie
neon-linking := -static
neon-runner := qemu-aarch64

identical: $(COMPARED:%=$(BUILD)/%.hash) run-native_search
	@grep -q . $< && for other in $(filter %.hash,$^); do cmp $< $$other || exit 1; done && echo "ok $@"

$(BUILD)/native_search: tests/test_search.c $(call objects,native) $(HEADERS)
	@$(native) $(FLAGS) $(filter-out %.h,$^) -o $@

$(BUILD)/%.hash: tests/test_models.c $$(call objects,$$*) $(HEADERS)
	@$($*) $($*-linking) $(FLAGS) $(filter-out %.h,$^) -lm -o $(BUILD)/$*/models
	@$($*-runner) $(BUILD)/$*/models >$@

# No warnings, nothing undefined but the compiler's own helpers, and no writable globals.
# AVR keeps even constants in its data section, so there only zeroed globals can be told.
freestanding: $(FREESTANDING:%=$(BUILD)/%.o)
	@nm -A $^ >$(BUILD)/symbols
	@! grep -E ' U ([^_]|_[^_]|__aeabi_mem)' $(BUILD)/symbols || { echo "calls a library"; exit 1; }
	@! grep -E ' [BbCDd] ' $(BUILD)/symbols | grep -v '/avr.o:.* [Dd] ' || { echo "has globals"; exit 1; }
	@echo "ok $@"

$(FREESTANDING:%=$(BUILD)/%.o): $(BUILD)/%.o: $$(call objects,$$*)
	@$($*) -nostdlib -r $^ -o $@
