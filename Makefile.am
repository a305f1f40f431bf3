ACLOCAL_AMFLAGS = -I build-aux
ARFLAGS = cr
.DELETE_ON_ERROR:
AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir) $(JSON_CFLAGS) $(SQLITE_CFLAGS) $(XXHASH_CFLAGS) \
	$(CHECK_CFLAGS) -DLW_SOURCE_DIR='"$(abs_srcdir)"' -DLW_BUILD_DIR='"$(abs_builddir)"'
# The simulator's floats must round exactly as written, and its loops are marked `omp simd`.
AM_CFLAGS = -std=gnu11 -Wall -Wextra -pthread -ffp-contract=off -fopenmp-simd

# The reference (sim and oracle) is also the installed library; the other layers are the program's.
noinst_LTLIBRARIES = libreference.la
noinst_LIBRARIES = libprogram.a
libreference_la_SOURCES =
libreference_la_LIBADD = $(JSON_LIBS) -lm
libprogram_a_SOURCES =
program_libraries = libprogram.a libreference.la $(SQLITE_LIBS) -ldl

bin_PROGRAMS = lanewise
lanewise_SOURCES = cli/main.c cli/cli.c cli/cli.h cli/commands.def
lanewise_LDADD = $(program_libraries)

# Files in other languages are compiled in: FILE.inc holds the bytes of FILE and a terminator.
embedded =
BUILT_SOURCES = $(embedded:=.inc)
CLEANFILES = $(BUILT_SOURCES)
EXTRA_DIST = $(embedded) bootstrap LICENSE docs
%.inc: %
	$(AM_V_GEN)$(MKDIR_P) $(@D) && od -An -v -tx1 $< | sed "s/ \(..\)/'\\\\x\1',/g" >$@ && echo 0 >>$@

# Each test is one file that defines test_suite().
check_LIBRARIES = libtest.a
libtest_a_SOURCES = tests/support/main.c tests/support/test.h tests/support/shell.c
LDADD = libtest.a $(program_libraries) $(CHECK_LIBS)
suites =
check_PROGRAMS = $(suites)
TESTS = $(suites)

# `make tidy` runs clang-tidy on every C file that is compiled, the tests among them.
# The analyser spends nearly all its time on a few functions, so it gets a smaller budget for each.
tidy_flags = -fno-caret-diagnostics -Xclang -analyzer-config -Xclang max-nodes=20000
tidy: $(patsubst %.c,%.tidy,$(sort $(filter %.c,$(SOURCES))))
%.tidy: %.c $(BUILT_SOURCES)
	$(AM_V_at)clang-tidy --quiet $< -- $(DEFS) -I. $(AM_CPPFLAGS) $(AM_CFLAGS) $(tidy_flags)
.PHONY: tidy

include mk/core.am
include mk/text.am
include mk/spec.am
include mk/cuda.am
include mk/opencl.am
include mk/generator.am
include mk/store.am
include mk/campaign.am
include mk/reduce.am
