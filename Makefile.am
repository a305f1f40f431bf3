ACLOCAL_AMFLAGS = -I build-aux
ARFLAGS = cr
.DELETE_ON_ERROR:
AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir) $(JSON_CFLAGS) $(SQLITE_CFLAGS) $(XXHASH_CFLAGS) \
	$(FFI_CFLAGS) $(CHECK_CFLAGS) -DLW_SOURCE_DIR='"$(abs_srcdir)"' -DLW_BUILD_DIR='"$(abs_builddir)"'
# The simulator's floats must round exactly as written, and its loops are marked `omp simd`.
AM_CFLAGS = -std=gnu11 -Wall -Wextra -pthread -ffp-contract=off -fopenmp-simd

# The reference (sim and oracle) is also the installed library; the other layers are the program's.
noinst_LTLIBRARIES = libreference.la
noinst_LIBRARIES = libprogram.a
libreference_la_SOURCES = \
	oracle/compare.c oracle/difference.c oracle/judge.c oracle/judge.h oracle/judging.h \
	oracle/observation.c oracle/observation.h oracle/observation_case.c \
	oracle/observation_case.h oracle/observation_fields.c oracle/observation_fields.h \
	oracle/serial.c oracle/serial.h oracle/story.c \
	sim/analyse.c sim/analyse.h sim/base.c sim/base.h sim/case.c sim/case.h \
	sim/check_step.c sim/choice.h sim/dialect.c sim/dialect.h sim/execute.h \
	sim/hint.c sim/hint.h sim/instrument.c sim/instrument.h sim/layout.c sim/layout.h \
	sim/lower.c sim/machine.c sim/machine.h sim/mapping.c sim/mapping.h sim/memory.c \
	sim/memory.h sim/op.c sim/op.h sim/ops.def sim/order.c sim/order.h \
	sim/real.h sim/recording.c sim/recording.h sim/registers.c sim/registers.h \
	sim/rounding.c sim/rules.c sim/rules.def sim/rules.h sim/settle.c sim/simulate.c \
	sim/simulate.h sim/snapshot.c sim/terms.c sim/text.h sim/tile.c sim/tile.h sim/trials.c \
	sim/trials.h sim/type.c sim/type.h sim/validate.c \
	sim/text/cursor.c sim/text/cursor.h sim/text/data.c sim/text/names.c sim/text/parse.c \
	sim/text/parser.h sim/text/print.c sim/text/scalar.c sim/text/step.c
libreference_la_LIBADD = $(JSON_LIBS) -lm
libprogram_a_SOURCES = \
	devices/capture.c devices/capture.h devices/library.c devices/library.h \
	devices/repro_launch.h devices/stack.c devices/stack.h devices/stacks.def \
	devices/clike/body.c devices/clike/common.c devices/clike/kernel.c devices/clike/language.h \
	devices/clike/module.c devices/clike/module.h devices/clike/phrase.c devices/clike/phrase.h \
	devices/clike/printer.h \
	devices/cuda/api.h devices/cuda/arithmetic.c devices/cuda/atomic.c devices/cuda/call.c \
	devices/cuda/control.c devices/cuda/cuda.h devices/cuda/fold.c devices/cuda/group.c \
	devices/cuda/memory.c devices/cuda/module.c devices/cuda/probe.c devices/cuda/ptx.h \
	devices/cuda/session.c devices/cuda/warp.c devices/cuda/writer.c \
	devices/opencl/api.c devices/opencl/api.h devices/opencl/language.c devices/opencl/opencl.c \
	devices/opencl/opencl.h devices/opencl/probe.c devices/opencl/session.c \
	fuzz/attempt.c fuzz/attempt.h fuzz/backlog.c fuzz/backlog.h fuzz/campaign.c fuzz/campaign.h \
	fuzz/cause.c fuzz/cause.h fuzz/confirm.c fuzz/confirm.h fuzz/coverage.c fuzz/coverage.h \
	fuzz/finding.c fuzz/finding.h fuzz/fleet.c fuzz/fleet.h fuzz/generate.h fuzz/investigate.c \
	fuzz/investigate.h fuzz/job.c fuzz/job.h fuzz/known.c fuzz/known.h fuzz/night.c fuzz/night.h \
	fuzz/plan.c fuzz/plan.h fuzz/process.c fuzz/process.h fuzz/replay.c fuzz/replay.h \
	fuzz/scratch.c fuzz/scratch.h fuzz/serve.c fuzz/serve.h fuzz/slurm.c fuzz/slurm.h \
	fuzz/stop.c fuzz/stop.h fuzz/symptom.c fuzz/symptom.h fuzz/worker.c fuzz/worker.h \
	fuzz/generator/arrays.c fuzz/generator/builder.c fuzz/generator/builder.h \
	fuzz/generator/collectives.c fuzz/generator/control.c fuzz/generator/forms.c \
	fuzz/generator/generate.c fuzz/generator/masks.c fuzz/generator/memory.c \
	fuzz/generator/mix.c fuzz/generator/mix.h fuzz/generator/moves.c fuzz/generator/random.h \
	fuzz/generator/recipe.c fuzz/generator/recipe.h fuzz/generator/repertoire.c \
	fuzz/generator/repertoire.h fuzz/generator/results.c fuzz/generator/shape.c \
	fuzz/generator/tiles.c fuzz/generator/values.c \
	fuzz/reduce/admit.c fuzz/reduce/admit.h fuzz/reduce/edit.h fuzz/reduce/edit_data.c \
	fuzz/reduce/edit_steps.c fuzz/reduce/narrow.c fuzz/reduce/narrow.h fuzz/reduce/passes.h \
	fuzz/reduce/reduce.c fuzz/reduce/reduce.h fuzz/reduce/shrink_launch.c \
	fuzz/reduce/shrink_steps.c fuzz/reduce/shrink_values.c fuzz/reduce/trace.c \
	fuzz/reduce/trace.h \
	reports/bugs.c reports/bugs.h reports/campaigns.c reports/campaigns.h reports/evidence.c \
	reports/evidence.h reports/html.c reports/html.h reports/identity.c reports/junit.c \
	reports/junit.h reports/lanes.c reports/lanes.h reports/merge.c reports/merge.h \
	reports/mismatch.c reports/mismatch.h reports/plain.c reports/plain.h reports/query.c \
	reports/query.h reports/records.c reports/records.h reports/repro.c reports/repro.h \
	reports/repro_data.c reports/repro_model.c reports/repro_model.h reports/repro_parts.h \
	reports/repro_report.c reports/repro_tables.c reports/sql.c reports/sql.h reports/store.c \
	reports/store.h reports/summary.h
program_libraries = libprogram.a libreference.la $(SQLITE_LIBS) $(FFI_LIBS) -ldl

bin_PROGRAMS = lanewise
lanewise_SOURCES = \
	cli/case_file.c cli/choose.c cli/choose.h cli/cli.c cli/cli.h cli/commands.def \
	cli/database.c cli/database.h cli/devices.c cli/emit.c cli/eval.c cli/fuzz.c cli/list.c \
	cli/main.c cli/merge.c cli/paragraph.c cli/paragraph.h cli/progress.c cli/progress.h \
	cli/query.c cli/reduce.c cli/replay.c cli/report.c cli/repro.c cli/rerun.c cli/rerun.h \
	cli/run.c cli/show.c cli/sim.c cli/sim.h cli/sim_json.c cli/sim_text.c cli/summary.c \
	cli/summary.h cli/table.c cli/table.h cli/triage.c cli/values.c cli/values.h cli/worker.c
lanewise_LDADD = $(program_libraries)

# Files in other languages are compiled in: FILE.inc holds the bytes of FILE and a terminator.
embedded = \
	devices/repro_launch.h \
	devices/cuda/host.c \
	devices/opencl/host.c devices/opencl/support.cl \
	reports/page/elements.js reports/page/pictures.js reports/page/report.css \
	reports/page/report.html reports/page/report.js \
	reports/repro/check_mapping.c reports/repro/check_order.c reports/repro/check_values.c \
	reports/repro/main.c reports/repro/repro.h reports/repro/rules.mk \
	reports/sql/bugs.sql reports/sql/campaigns.sql reports/sql/merge.sql \
	reports/sql/mismatches.sql reports/sql/questions.sql reports/sql/schema.sql \
	tests/faulty/prelude.cl \
	tests/manual/operations.md
BUILT_SOURCES = $(embedded:=.inc)
CLEANFILES = $(BUILT_SOURCES)
%.inc: %
	$(AM_V_GEN)$(MKDIR_P) $(@D) && od -An -v -tx1 $< | sed "s/ \(..\)/'\\\\x\1',/g" >$@ && echo 0 >>$@

# Each test is one file that defines test_suite().
check_LIBRARIES = libtest.a
libtest_a_SOURCES = \
	tests/model/agree.c tests/model/agree.h tests/model/draw.c tests/model/draw.h \
	tests/model/draw_inputs.c tests/model/fold.c tests/model/lane.c tests/model/machine.h \
	tests/model/memory.c tests/model/model.h tests/model/move.c tests/model/numbers.c \
	tests/model/operands.c tests/model/run.c tests/model/vote.c \
	tests/reports/sample.c tests/reports/sample.h \
	tests/support/cases.c tests/support/cases.h tests/support/drivers.c tests/support/drivers.h \
	tests/support/findings.c tests/support/findings.h tests/support/main.c \
	tests/support/mock_devices.c tests/support/mock_devices.h tests/support/shell.c \
	tests/support/test.h
LDADD = libtest.a $(program_libraries) $(CHECK_LIBS)
suites = \
	tests/campaigns/examples \
	tests/cli/eval tests/cli/fuzz tests/cli/run tests/cli/sim \
	tests/devices/cuda_driver tests/devices/cuda_gpu tests/devices/opencl_driver \
	tests/devices/opencl_source tests/devices/ptx tests/devices/ptx_text \
	tests/fuzz/attempt tests/fuzz/defined tests/fuzz/generate tests/fuzz/plan tests/fuzz/reduce \
	tests/fuzz/sight \
	tests/manual/pages \
	tests/model/properties \
	tests/oracle/judge tests/oracle/library tests/oracle/observation \
	tests/reports/bugs tests/reports/commands tests/reports/faults tests/reports/merge \
	tests/reports/page tests/reports/repro tests/reports/store \
	tests/sim/round_trip tests/sim/text tests/sim/tile tests/sim/validate
check_PROGRAMS = $(suites)
TESTS = $(suites)

# `make tidy` runs clang-tidy on every C file that is compiled, the tests among them.
# The analyser spends nearly all its time on a few functions, so it gets a smaller budget for each.
tidy_flags = -fno-caret-diagnostics -Xclang -analyzer-config -Xclang max-nodes=20000
tidy: $(patsubst %.c,%.tidy,$(sort $(filter %.c,$(SOURCES))))
%.tidy: %.c $(BUILT_SOURCES)
	$(AM_V_at)clang-tidy --quiet $< -- $(DEFS) -I. $(AM_CPPFLAGS) $(AM_CFLAGS) $(tidy_flags)
.PHONY: tidy

# The installed library is the reference behind one small header.
lib_LTLIBRARIES = liblanewise.la
include_HEADERS = oracle/lanewise.h
liblanewise_la_SOURCES = oracle/lanewise.c
liblanewise_la_LIBADD = libreference.la
liblanewise_la_LDFLAGS = -version-info 1:0:0 -Wl,--version-script=$(srcdir)/oracle/lanewise.map
EXTRA_liblanewise_la_DEPENDENCIES = oracle/lanewise.map
tests_oracle_library_LDADD = liblanewise.la $(LDADD)
pkgconfigdir = $(libdir)/pkgconfig

# `make install prefix=...` may move the library, so its pkg-config file is written only then.
install-data-local:
	$(MKDIR_P) "$(DESTDIR)$(pkgconfigdir)"
	sed -e 's|@prefix[@]|$(prefix)|' -e 's|@libdir[@]|$(libdir)|' \
		-e 's|@includedir[@]|$(includedir)|' -e 's|@VERSION[@]|$(VERSION)|' \
		$(srcdir)/oracle/lanewise.pc.in >"$(DESTDIR)$(pkgconfigdir)/lanewise.pc"
	chmod 644 "$(DESTDIR)$(pkgconfigdir)/lanewise.pc"
uninstall-local:
	rm -f "$(DESTDIR)$(pkgconfigdir)/lanewise.pc"

# The manual's example must build against the installed copy, and print what the manual says.
installcheck-local:
	sed -n '/^```c$$/,/^```$$/{/^```/!p}' $(srcdir)/docs/library.md >library-example.c
	sed -n '/^```text$$/,/^```$$/{/^```/!p}' $(srcdir)/docs/library.md >library-example.out
	$(CC) $(CFLAGS) -Wall -Wextra -Werror -o library-example library-example.c $(LDFLAGS) \
		$$(PKG_CONFIG_PATH="$(pkgconfigdir):$$PKG_CONFIG_PATH" $(PKG_CONFIG) --cflags --libs lanewise)
	LD_LIBRARY_PATH="$(libdir)" ./library-example | diff library-example.out -
CLEANFILES += library-example library-example.c library-example.out

# `make fuzz-parser` needs clang with libFuzzer. It keeps what it learns in parser-corpus/.
FUZZ_SECONDS = 600
parser-fuzzer: tests/fuzzers/parser.c $(filter sim/%,$(libreference_la_SOURCES))
	clang -g -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -DLW_PORTABLE $(AM_CPPFLAGS) \
		-o $@ $(filter %.c,$^) -lm
fuzz-parser: parser-fuzzer
	$(MKDIR_P) parser-corpus
	grep -oh '"[a-z_]\+"' $(addprefix $(srcdir)/sim/,ops.def op.c type.c text/*.c) >parser.dict
	./parser-fuzzer -max_total_time=$(FUZZ_SECONDS) -max_len=2048 -dict=parser.dict \
		parser-corpus $(srcdir)/tests/cases
CLEANFILES += parser-fuzzer parser.dict
.PHONY: fuzz-parser

# `make manual` rewrites the page that is generated from the simulator's tables.
check_PROGRAMS += tests/manual/operations
tests_manual_operations_LDADD = libreference.la
manual: tests/manual/operations$(EXEEXT)
	tests/manual/operations >$(srcdir)/docs/operations.md
.PHONY: manual

nodist_man1_MANS = lanewise.1
CLEANFILES += lanewise.1
lanewise.1: cli/manual.awk cli/manual.man lanewise$(EXEEXT)
	$(AM_V_GEN)$(AWK) -v program=./lanewise -f $(srcdir)/cli/manual.awk $(srcdir)/cli/manual.man >$@

completionsdir = $(datadir)/bash-completion/completions
completions_DATA = completions/lanewise
CLEANFILES += $(completions_DATA)
completions/lanewise: cli/completion.bash
	$(AM_V_GEN)$(MKDIR_P) $(@D) && cp $< $@

# The faulty driver is built without CFLAGS: reproducers, which have no sanitizer, load it too.
faulty_sources = tests/faulty/layer.c tests/faulty/source.c tests/faulty/source.h tests/faulty/faults.def
EXTRA_libtest_a_DEPENDENCIES = tests/faulty/layer.so
CLEANFILES += tests/faulty/layer.so
tests/faulty/layer.so: $(faulty_sources) sim/base.c tests/faulty/prelude.cl.inc
	$(AM_V_CCLD)$(CC) $(AM_CPPFLAGS) -I. $(AM_CFLAGS) -O1 -shared -fPIC -Wl,-Bsymbolic -o $@ $(filter %.c,$^)

check-sight: lanewise tests/faulty/layer.so
	$(srcdir)/tests/faulty/sight.sh .
.PHONY: check-sight

dist_bin_SCRIPTS = cli/lanewise-slurm

# Demonstrations that take minutes. Each script opens with what it shows.
check-kill check-slurm check-soak: check-%: lanewise tests/faulty/layer.so
	$(srcdir)/tests/campaigns/$*.sh .
.PHONY: check-kill check-slurm check-soak

.PHONY: bench-database
bench-database: lanewise$(EXEEXT)
	$(srcdir)/tests/bench/database.sh lanewise$(EXEEXT)

check-real-faults: lanewise tests/faulty/layer.so
	$(srcdir)/tests/campaigns/real_faults.sh .
.PHONY: check-real-faults

EXTRA_DIST = \
	$(embedded) $(faulty_sources) LICENSE bootstrap docs \
	cli/completion.bash cli/manual.awk cli/manual.man \
	oracle/lanewise.map oracle/lanewise.pc.in \
	tests/cases tests/findings tests/observations \
	tests/bench/database.sh tests/bench/million.sql \
	tests/campaigns/common.sh tests/campaigns/kill.sh tests/campaigns/real_faults.sh \
	tests/campaigns/slurm.sh tests/campaigns/soak.sh \
	tests/devices/mock_cuda.c \
	tests/devices/cuda/divide.case tests/devices/cuda/masks.case tests/devices/cuda/names.case \
	tests/faulty/README.md tests/faulty/sight.sh \
	tests/fuzzers/parser.c \
	tests/reports/probe.js

include mk/vulkan.am
include mk/nvrtc.am
include mk/gluon.am
include mk/hosted.am
include mk/lanes.am
include mk/check.am
include mk/group.am
include mk/speed.am
include mk/core.am
