# greypipe(7) lists the targets and variables.
VERSION := $(shell sed -n 's/.*GP_VERSION "\(.*\)"/\1/p' lib/base/version.h)
BUILD ?= build
PREFIX ?= /usr/local
PROGRAM_PREFIX ?=
CFLAGS ?= -O2 -g

.PHONY: all deps demo test bench asan tsan arm fuzz lint style install uninstall dist deb clean
.DEFAULT_GOAL := all
.SECONDARY:
.DELETE_ON_ERROR:

# Debian packages. `make deps GOAL` installs what that goal needs; `make deps` alone, everything.

PACKAGES = gcc libc6-dev libcsv-dev zlib1g-dev libsleef-dev libopenblas-serial-dev libcmocka-dev \
	liblapacke-dev libzip-dev gnuplot-nox parallel rsync
PACKAGES_test = gcc-arm-none-eabi libnewlib-dev unzip libxml2-utils \
	git man-db miller pkgconf procps locales bash-completion
PACKAGES_asan = $(PACKAGES_test)
PACKAGES_bench = time
PACKAGES_lint = clang-format clang-tidy shellcheck
PACKAGES_fuzz = clang libclang-rt-dev
PACKAGES_arm = gcc-aarch64-linux-gnu libc6-dev-arm64-cross
PACKAGE_GOALS = $(or $(filter-out deps,$(MAKECMDGOALS)),test bench lint fuzz)
WANTED = $(sort $(PACKAGES) $(foreach goal,$(PACKAGE_GOALS),$(PACKAGES_$(goal))) $(MORE_PACKAGES))
APT = $(if $(filter 0,$(shell id -u)),,sudo) env DEBIAN_FRONTEND=noninteractive apt-get -q

deps:
	@if [ "$$(dpkg-query -Wf '$${db:Status-Status}\n' $(WANTED) 2>&1 | sort -u)" != installed ]; \
	then $(APT) update && $(APT) install -y --no-install-recommends $(WANTED); fi

# Whatever else was asked for waits for the packages, also under `make -j`.
AFTER_DEPS = $(filter deps,$(MAKECMDGOALS))
asan tsan arm fuzz style: | $(AFTER_DEPS)

# The library and the tools

# `make deps` may not have installed the compiler yet.
MACHINE := $(shell $(CC) -print-multiarch 2>/dev/null || echo $$(uname -m)-linux-gnu)
WARNINGS = -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla $(WERROR)
LANGUAGE = -std=gnu11 -D_GNU_SOURCE -Ilib -pthread -fno-math-errno $(WARNINGS) $(CPPFLAGS)
COMPILE = $(CC) $(LANGUAGE) $(CFLAGS) \
	$(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer)

# The notes of each object's headers hold however BUILD is spelled.
DEPEND = -MMD -MP -MT '$$(BUILD)/$(@:$(BUILD:./%=%)/%=%)'

# The serial OpenBLAS starts no threads on loading; lib/numeric/dense.c guards its calls.
OPENBLAS = /usr/lib/$(MACHINE)/openblas-serial
LIBS = -Wl,--as-needed -lcsv -lzip -lz -lsleef -L$(SYSROOT)$(OPENBLAS) -Wl,-rpath,$(OPENBLAS) -lopenblas -lm

# A *.simd.c file is compiled once for each instruction set.
ISAS = base $(if $(findstring x86_64,$(MACHINE)),avx2 avx512)
ISA_FLAGS_avx2 = -mavx2 -mfma
ISA_FLAGS_avx512 = -mavx512f -mavx512dq -mavx512vl -mavx512bw -mfma

SIMD_SOURCES = $(wildcard lib/*/*.simd.c)
LIB_SOURCES = $(filter-out $(SIMD_SOURCES),$(wildcard lib/*/*.c))
LIB_OBJECTS = $(LIB_SOURCES:%.c=$(BUILD)/%.o) \
	$(foreach isa,$(ISAS),$(SIMD_SOURCES:%.simd.c=$(BUILD)/%.$(isa).o))
LIBRARY = $(BUILD)/libgreypipe.a
TOOL_NAMES = $(patsubst tools/%.c,%,$(wildcard tools/*.c))
TOOL_COMMON = $(patsubst %.c,$(BUILD)/%.o,$(wildcard tools/common/*.c))
TOOLS = $(TOOL_NAMES:%=$(BUILD)/bin/%)

all: $(TOOLS) $(LIBRARY)

$(BUILD)/%.o: %.c | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(COMPILE) $(DEPEND) -c $< -o $@

define simd_rule
$(BUILD)/%.$(1).o: %.simd.c | $(AFTER_DEPS)
	@mkdir -p $$(@D)
	$$(COMPILE) -DGP_ISA=$(1) $$(ISA_FLAGS_$(1)) -ffp-contract=fast $$(DEPEND) -c $$< -o $$@
endef
$(foreach isa,$(ISAS),$(eval $(call simd_rule,$(isa))))

$(BUILD)/lib/export/templates.o: $(wildcard lib/export/templates/*)

$(LIBRARY): $(LIB_OBJECTS)
	@rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/bin/%: $(BUILD)/tools/%.o $(TOOL_COMMON) $(LIBRARY)
	@mkdir -p $(@D)
	$(COMPILE) $(LDFLAGS) $^ $(LIBS) -o $@

demo: $(TOOLS)
	@$(MAKE) -Bs -C pipelines/examples/pendulum OUT=$(abspath $(BUILD))/demo \
		GREYPIPE_BIN=$(abspath $(BUILD))/bin

clean:
	rm -rf $(BUILD)

-include $(wildcard $(foreach top,lib tools tests,$(BUILD)/$(top)/*.d $(BUILD)/$(top)/*/*.d))

# Tests and benchmarks

TEST_SUPPORT = $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/support/*.c))
UNIT_TESTS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))
TESTS ?= $(wildcard tests/e2e/*.sh) $(UNIT_TESTS)
BENCHES ?= $(wildcard tests/bench/*.sh)

$(UNIT_TESTS): %: %.o $(TEST_SUPPORT) $(LIBRARY)
	$(COMPILE) $(LDFLAGS) $^ $(LIBS) -lcmocka -o $@

test: $(TOOLS) $(filter $(UNIT_TESTS),$(TESTS))
	@BUILD=$(abspath $(BUILD)) SANITIZE=$(SANITIZE) tests/run $(TESTS)

BENCH_PROGRAMS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/bench/*.c))

$(BENCH_PROGRAMS): %: %.o $(LIBRARY)
	$(COMPILE) $(LDFLAGS) $^ $(LIBS) -o $@

bench: $(TOOLS) $(BENCH_PROGRAMS)
	@BUILD=$(abspath $(BUILD)) tests/bench/run $(BENCHES)

# A sanitizer's report must not pass for one of the tools' own exit statuses.
asan:
	ASAN_OPTIONS=exitcode=99:allocator_may_return_null=1 UBSAN_OPTIONS=exitcode=99:print_stacktrace=1 \
		$(MAKE) test BUILD=$(BUILD)/asan SANITIZE=address,undefined

tsan:
	TSAN_OPTIONS=exitcode=99:halt_on_error=1:allocator_may_return_null=1:atexit_sleep_ms=0 \
		$(MAKE) test BUILD=$(BUILD)/tsan SANITIZE=thread

ARM_ROOT = $(abspath $(BUILD))/arm-root

arm: | $(ARM_ROOT)
	$(MAKE) all BUILD=$(BUILD)/arm CC=aarch64-linux-gnu-gcc AR=aarch64-linux-gnu-ar \
		SYSROOT=$(ARM_ROOT) CPPFLAGS=--sysroot=$(ARM_ROOT)

$(ARM_ROOT):
	tests/arm-root $@ $(filter %-dev,$(PACKAGES))

FUZZERS ?= $(patsubst tests/fuzz/%.c,%,$(wildcard tests/fuzz/*.c))
FUZZ_SECONDS ?= 600

fuzz:
	$(MAKE) $(FUZZERS:%=fuzz-%) BUILD=$(BUILD)/fuzz CC=clang SANITIZE=fuzzer-no-link,address,undefined

$(BUILD)/fuzzers/%: $(BUILD)/tests/fuzz/%.o $(LIBRARY)
	@mkdir -p $(@D)
	$(COMPILE) -fsanitize=fuzzer $(LDFLAGS) $^ $(LIBS) -o $@

fuzz-%: $(BUILD)/fuzzers/%
	@mkdir -p $<.corpus
	$< -max_total_time=$(FUZZ_SECONDS) -timeout=20 -artifact_prefix=$<- \
		$(addprefix -dict=,$(wildcard tests/fuzz/$*.dict)) $<.corpus $(wildcard tests/fuzz/$*/)

C_FILES = $(shell find lib tools tests pipelines -name out -prune -o -name '*.[ch]' -print)
SCRIPTS = $(shell grep -rlE '^\#!/bin/bash|^\# shellcheck shell' .ci pipelines tests tools)

lint: style $(patsubst %.c,$(BUILD)/%.tidy,$(filter %.c,$(C_FILES)))

style:
	clang-format --dry-run -Werror $(C_FILES)
	shellcheck --external-sources --source-path=SCRIPTDIR $(SCRIPTS)

$(BUILD)/%.tidy: %.c .clang-tidy $(wildcard lib/*/*.h tools/*/*.h tests/*/*.h) | $(AFTER_DEPS)
	@mkdir -p $(@D)
	@echo clang-tidy $<
	@clang-tidy --quiet $< -- $(LANGUAGE) $(if $(filter %.simd.c,$<),$(ISA_FLAGS_$(lastword $(ISAS)))) \
		>$@ 2>&1 || { cat $@; false; }

# Installation

TAR = tar -c --exclude=out --sort=name --owner=0 --group=0 --mode=u+w,go=rX
UNTAR = tar -xp --no-same-owner -C
SHARE = share/greypipe
INSTALLED = $(DESTDIR)$(PREFIX)
MAN_PAGES = $(wildcard man/*.[1-8])
man_path = share/man/man$(subst .,,$(suffix $1))/$(if $(filter %.1,$1),$(PROGRAM_PREFIX))$(notdir $1)
COMPLETIONS = share/bash-completion/completions
MANIFEST = $(foreach page,$(MAN_PAGES),$(call man_path,$(page))) \
	$(foreach folder,bin $(COMPLETIONS),$(TOOL_NAMES:%=$(folder)/$(PROGRAM_PREFIX)%)) \
	lib/libgreypipe.a lib/pkgconfig/greypipe.pc include/greypipe $(SHARE) share/doc/greypipe

define PKG_CONFIG_FILE
prefix=$(PREFIX)
pipelines=$${prefix}/$(SHARE)

Name: greypipe
Description: Grey-box identification of dynamical systems
Version: $(VERSION)
Cflags: -I$${prefix}/include/greypipe -pthread
Libs: -L$${prefix}/lib -lgreypipe $(LIBS) -pthread
endef

# The pipelines call the tools by their plain names, through the links in $(SHARE)/bin.
install: export PKG_CONFIG_TEXT = $(PKG_CONFIG_FILE)
install: all
	install -d $(foreach folder,$(sort $(dir $(MANIFEST))) $(SHARE)/bin \
		$(sort $(patsubst lib/%,include/greypipe/%,$(wildcard lib/*/))),"$(INSTALLED)/$(folder)")
	for name in $(TOOL_NAMES); do \
		program=$(PROGRAM_PREFIX)$$name; \
		install $(BUILD)/bin/$$name "$(INSTALLED)/bin/$$program" && \
		ln -sf ../../../bin/$$program "$(INSTALLED)/$(SHARE)/bin/$$name" && \
		install -m 644 tools/common/completion.bash "$(INSTALLED)/$(COMPLETIONS)/$$program" || exit; \
	done
	@$(foreach page,$(MAN_PAGES),install -m 644 $(page) "$(INSTALLED)/$(call man_path,$(page))" &&) true
	install -m 644 $(LIBRARY) "$(INSTALLED)/lib"
	printf '%s\n' "$$PKG_CONFIG_TEXT" >"$(INSTALLED)/lib/pkgconfig/greypipe.pc"
	chmod 644 "$(INSTALLED)/lib/pkgconfig/greypipe.pc"
	install -D -m 644 -t "$(INSTALLED)/share/doc/greypipe" README.md man/CHANGELOG.md
	$(TAR) --transform='s|^lib|greypipe|' lib/*/*.h | $(UNTAR) "$(INSTALLED)/include"
	$(TAR) -C pipelines . | $(UNTAR) "$(INSTALLED)/$(SHARE)"
	sed -i 's|^GREYPIPE ?=.*|GREYPIPE ?= $(PREFIX)/$(SHARE)|' "$(INSTALLED)/$(SHARE)"/examples/*/Makefile

uninstall:
	@echo Removing greypipe from "$(INSTALLED)"
	@rm -rf $(MANIFEST:%="$(INSTALLED)/%")

dist:
	@mkdir -p $(BUILD)
	$(TAR) -zf $(BUILD)/greypipe-$(VERSION).tar.gz --transform='s|^|greypipe-$(VERSION)/|S' \
		Makefile README.md tools lib pipelines tests man .ci .clang-format .clang-tidy .shellcheckrc

define DEBIAN_CONTROL
Package: greypipe
Version: $(VERSION)
Architecture: $(shell dpkg --print-architecture)
Maintainer: The greypipe developers
Section: science
Priority: optional
Depends: libc6 (>= 2.36), libcsv3, zlib1g, libzip4, libsleef3, libopenblas0-serial
Recommends: make, parallel, rsync, gnuplot-nox | gnuplot
Suggests: miller, libcsv-dev, zlib1g-dev, libzip-dev, libsleef-dev, libopenblas-serial-dev
Description: grey-box identification of dynamical systems
 Designs experiments, and fits differential equations whose unknown parts are
 parameters and small neural networks, with programs that pass CSV through pipes.
endef

deb: export DEBIAN_CONTROL_TEXT = $(DEBIAN_CONTROL)
deb: all
	rm -rf $(BUILD)/deb
	$(MAKE) install DESTDIR=$(abspath $(BUILD))/deb PREFIX=/usr
	strip $(BUILD)/deb/usr/bin/*
	strip --strip-debug $(BUILD)/deb/usr/lib/libgreypipe.a
	gzip -9n $(BUILD)/deb/usr/share/man/*/*
	install -d $(BUILD)/deb/DEBIAN
	printf '%s\n' "$$DEBIAN_CONTROL_TEXT" >$(BUILD)/deb/DEBIAN/control
	dpkg-deb -Zgzip --root-owner-group --build $(BUILD)/deb $(BUILD)
