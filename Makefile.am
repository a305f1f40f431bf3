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
	$(vector_sources) \
	oracle/compare.c oracle/difference.c oracle/effort.c oracle/judge.c oracle/judge.h \
	oracle/judging.h oracle/observation.c oracle/observation.h oracle/observation_case.c \
	oracle/observation_case.h oracle/observation_fields.c oracle/observation_fields.h \
	oracle/serial.c oracle/serial.h oracle/story.c \
	sim/analyse.c sim/analyse.h sim/base.c sim/base.h sim/case.c sim/case.h sim/check_step.c \
	sim/choice.h sim/conflicts.c sim/dialect.c sim/dialect.h sim/direct.c sim/direct.h \
	sim/execute.h sim/hint.c sim/hint.h sim/instrument.c sim/instrument.h sim/layout.c \
	sim/layout.h sim/lift.c sim/lower.c sim/machine.c sim/machine.h sim/mapping.c sim/mapping.h \
	sim/memory.c sim/memory.h sim/op.c sim/op.h sim/ops.def sim/order.c sim/order.h sim/real.h \
	sim/reals.c sim/recording.c sim/recording.h sim/registers.c sim/registers.h sim/rounding.c \
	sim/rules.c sim/rules.def sim/rules.h sim/settle.c sim/simulate.c sim/simulate.h \
	sim/snapshot.c sim/spot.h sim/terms.c sim/text.h sim/tile.c sim/tile.h sim/trials.c \
	sim/trials.h sim/type.c sim/type.h sim/validate.c \
	sim/text/cursor.c sim/text/cursor.h sim/text/data.c sim/text/names.c sim/text/parse.c \
	sim/text/parser.h sim/text/print.c sim/text/scalar.c sim/text/step.c
libreference_la_LIBADD = $(JSON_LIBS) -lm
libprogram_a_SOURCES = \
	devices/capture.c devices/capture.h devices/library.c devices/library.h \
	devices/repro_launch.h devices/stack.c devices/stack.h devices/stacks.def \
	devices/clike/body.c devices/clike/common.c devices/clike/kernel.c devices/clike/language.h \
	devices/clike/memory.c devices/clike/module.c devices/clike/module.h devices/clike/phrase.c \
	devices/clike/phrase.h devices/clike/printer.h devices/clike/shorthand.h \
	devices/cuda/api.h devices/cuda/arithmetic.c devices/cuda/atomic.c devices/cuda/call.c \
	devices/cuda/control.c devices/cuda/cuda.h devices/cuda/divergence.c \
	devices/cuda/divergence.h devices/cuda/fold.c devices/cuda/group.c devices/cuda/memory.c \
	devices/cuda/module.c devices/cuda/probe.c devices/cuda/ptx.h devices/cuda/session.c \
	devices/cuda/warp.c devices/cuda/writer.c \
	devices/esimd/esimd.c \
	devices/gluon/gluon.c devices/gluon/gluon.h devices/gluon/layouts.c devices/gluon/module.c \
	devices/gluon/shelf.c devices/gluon/steps.c devices/gluon/tiles.c devices/gluon/triton.c \
	devices/gluon/triton.h devices/gluon/writer.c devices/gluon/writer.h \
	devices/host/command.c devices/host/command.h devices/host/language.c \
	devices/host/language.h devices/host/object.c devices/host/object.h devices/host/session.c \
	devices/host/session.h \
	devices/lanes/compile.c devices/lanes/lanes.h devices/lanes/program.h \
	devices/lanes/run/fiber.c devices/lanes/run/fiber.h devices/lanes/run/meet.c \
	devices/lanes/run/memory.c devices/lanes/run/problem.c devices/lanes/run/run.c \
	devices/lanes/run/run.h devices/lanes/run/schedule.c \
	devices/lanes/source/function.c devices/lanes/source/instrument.c \
	devices/lanes/source/instrument.h devices/lanes/source/ir.c devices/lanes/source/ir.h \
	devices/lanes/source/language.c devices/lanes/source/language.h devices/lanes/source/metal.c \
	devices/lanes/source/outline.c devices/lanes/source/outline.h devices/lanes/source/rewrite.c \
	devices/lanes/source/signature.c devices/lanes/source/signature.h \
	devices/lanes/source/tokens.c devices/lanes/source/tokens.h devices/lanes/source/translate.c \
	devices/lanes/source/translate.h \
	devices/metal/language.c devices/metal/metal.c devices/metal/metal.h \
	devices/nvrtc/compiler.h devices/nvrtc/language.c devices/nvrtc/masks.c \
	devices/nvrtc/nvrtc.c devices/nvrtc/nvrtc.h \
	devices/opencl/api.c devices/opencl/api.h devices/opencl/language.c devices/opencl/opencl.c \
	devices/opencl/opencl.h devices/opencl/probe.c devices/opencl/session.c \
	devices/openmp/language.c devices/openmp/openmp.c devices/openmp/openmp.h \
	devices/openmp/probe.c \
	devices/sycl/language.c devices/sycl/probe.c devices/sycl/sycl.c devices/sycl/sycl.h \
	devices/vulkan/dispatch.c devices/vulkan/driver.c devices/vulkan/driver.h \
	devices/vulkan/features.c devices/vulkan/glsl.h devices/vulkan/language.c \
	devices/vulkan/probe.c devices/vulkan/session.c devices/vulkan/vulkan.c \
	devices/vulkan/vulkan.h \
	fuzz/attempt.c fuzz/attempt.h fuzz/backlog.c fuzz/backlog.h fuzz/campaign.c fuzz/campaign.h \
	fuzz/cause.c fuzz/cause.h fuzz/confirm.c fuzz/confirm.h fuzz/coverage.c fuzz/coverage.h \
	fuzz/finding.c fuzz/finding.h fuzz/fleet.c fuzz/fleet.h fuzz/generate.h fuzz/investigate.c \
	fuzz/investigate.h fuzz/job.c fuzz/job.h fuzz/known.c fuzz/known.h fuzz/night.c fuzz/night.h \
	fuzz/plan.c fuzz/plan.h fuzz/process.c fuzz/process.h fuzz/replay.c fuzz/replay.h \
	fuzz/scratch.c fuzz/scratch.h fuzz/serve.c fuzz/serve.h fuzz/slurm.c fuzz/slurm.h \
	fuzz/steer.c fuzz/steer.h fuzz/stop.c fuzz/stop.h fuzz/symptom.c fuzz/symptom.h \
	fuzz/worker.c fuzz/worker.h \
	fuzz/check/account.c fuzz/check/account.h fuzz/check/batch.c fuzz/check/binding.c \
	fuzz/check/binding.h fuzz/check/claim.c fuzz/check/claim.h fuzz/check/constant.c \
	fuzz/check/convention.c fuzz/check/device.c fuzz/check/device.h fuzz/check/errand.c \
	fuzz/check/errand.h fuzz/check/explain.c fuzz/check/host.c fuzz/check/inputs.c \
	fuzz/check/request.c fuzz/check/request.h fuzz/check/runner.h fuzz/check/sizes.c \
	fuzz/check/sizes.h fuzz/check/source.c fuzz/check/source.h fuzz/check/statement.c \
	fuzz/check/statement.h fuzz/check/store.c fuzz/check/sweep.c fuzz/check/sweep.h \
	fuzz/generator/arrays.c fuzz/generator/builder.c fuzz/generator/builder.h \
	fuzz/generator/collectives.c fuzz/generator/control.c fuzz/generator/deck.c \
	fuzz/generator/deck.h fuzz/generator/forms.c fuzz/generator/generate.c \
	fuzz/generator/hand.c fuzz/generator/masks.c fuzz/generator/memory.c fuzz/generator/mix.c \
	fuzz/generator/mix.h fuzz/generator/moves.c fuzz/generator/random.h \
	fuzz/generator/recipe.c fuzz/generator/recipe.h fuzz/generator/repertoire.c \
	fuzz/generator/repertoire.h fuzz/generator/results.c fuzz/generator/schedule.c \
	fuzz/generator/schedule.h fuzz/generator/shape.c \
	fuzz/generator/steering.h fuzz/generator/tiles.c fuzz/generator/trials.c \
	fuzz/generator/values.c \
	fuzz/reduce/admit.c fuzz/reduce/admit.h fuzz/reduce/edit.h fuzz/reduce/edit_data.c \
	fuzz/reduce/edit_steps.c fuzz/reduce/narrow.c fuzz/reduce/narrow.h fuzz/reduce/passes.h \
	fuzz/reduce/reduce.c fuzz/reduce/reduce.h fuzz/reduce/root.c fuzz/reduce/root.h \
	fuzz/reduce/shrink_launch.c fuzz/reduce/shrink_steps.c fuzz/reduce/shrink_tiles.c \
	fuzz/reduce/shrink_values.c fuzz/reduce/trace.c fuzz/reduce/trace.h \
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
	cli/case_file.c cli/case_set.c cli/case_set.h cli/check.c cli/check.h cli/check_json.c \
	cli/check_text.c cli/choose.c cli/choose.h cli/cli.c cli/cli.h cli/commands.def \
	cli/database.c cli/database.h cli/devices.c cli/emit.c cli/eval.c cli/fuzz.c \
	cli/json.c cli/json.h cli/list.c \
	cli/main.c cli/merge.c cli/paragraph.c cli/paragraph.h cli/progress.c cli/progress.h \
	cli/query.c cli/reduce.c cli/replay.c cli/report.c cli/repro.c cli/rerun.c cli/rerun.h \
	cli/run.c cli/show.c cli/side_by_side.c cli/side_by_side.h cli/sim.c cli/sim.h \
	cli/sim_json.c cli/sim_text.c cli/summary.c cli/summary.h cli/table.c cli/table.h \
	cli/triage.c cli/values.c cli/values.h cli/worker.c
lanewise_LDADD = $(program_libraries)

# Files in other languages are compiled in: FILE.inc holds the bytes of FILE and a terminator.
embedded = \
	devices/repro_launch.h \
	devices/cuda/host.c \
	devices/esimd/prelude.hpp \
	devices/gluon/compile.py devices/gluon/host.c devices/gluon/stack.mk \
	devices/host/launcher.c devices/host/prelude.hpp \
	devices/lanes/include/lw_abi.h devices/lanes/include/lw_cuda.h \
	devices/lanes/include/lw_cuda_groups.h devices/lanes/include/lw_metal.h \
	devices/lanes/include/lw_metal_math.h devices/lanes/include/lw_metal_types.h \
	devices/lanes/include/lw_opencl.h devices/lanes/include/lw_runtime.h \
	devices/lanes/include/lw_templates.h \
	devices/lanes/source/added_calls.ll \
	devices/metal/support.metal \
	devices/nvrtc/compiler.h devices/nvrtc/cooperative.cuh devices/nvrtc/cub.cuh \
	devices/nvrtc/host.c devices/nvrtc/prelude.cuh devices/nvrtc/support.cu \
	devices/opencl/host.c devices/opencl/support.cl \
	devices/openmp/compiler.h devices/openmp/prelude.hpp devices/openmp/probe.cpp \
	devices/openmp/support.hpp \
	devices/sycl/compiler.h devices/sycl/launch.hpp devices/sycl/prelude.hpp \
	devices/sycl/support.hpp \
	devices/vulkan/dispatch.c devices/vulkan/driver.c devices/vulkan/driver.h \
	devices/vulkan/host.c devices/vulkan/stack.mk devices/vulkan/support.glsl \
	fuzz/check/wrapper.cl fuzz/check/wrapper.cu \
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

# Each test is one file that defines test_suite(). The longest two are listed first, to start first.
check_LIBRARIES = libtest.a
libtest_a_SOURCES = \
	tests/devices/cuda_cases.c tests/devices/cuda_cases.h \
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
	tests/cli/fuzz tests/fuzz/reduce \
	tests/campaigns/examples \
	tests/check/device tests/check/host tests/check/plan \
	tests/cli/eval tests/cli/run tests/cli/sim \
	tests/devices/cuda_driver tests/devices/cuda_gpu tests/devices/gluon_driver \
	tests/devices/gluon_source tests/devices/host tests/devices/lanes_run \
	tests/devices/lanes_source tests/devices/metal tests/devices/nvrtc_driver \
	tests/devices/nvrtc_gpu tests/devices/nvrtc_source tests/devices/opencl_driver \
	tests/devices/opencl_source tests/devices/openmp tests/devices/ptx tests/devices/ptx_text \
	tests/devices/sycl tests/devices/vulkan_driver tests/devices/vulkan_source \
	tests/fuzz/attempt tests/fuzz/defined tests/fuzz/generate tests/fuzz/plan \
	tests/fuzz/process tests/fuzz/sight tests/fuzz/steer \
	tests/manual/pages \
	tests/model/properties \
	tests/oracle/judge tests/oracle/library tests/oracle/observation \
	tests/reports/bugs tests/reports/commands tests/reports/faults tests/reports/merge \
	tests/reports/page tests/reports/repro tests/reports/store \
	tests/sim/lift tests/sim/machine tests/sim/round_trip tests/sim/text tests/sim/tile \
	tests/sim/validate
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

# The GLSL compiler is a module, which the program looks for beside itself and then in LW_MODULE_DIR.
AM_CPPFLAGS += -DLW_MODULE_DIR='"$(module_folder)"'
module_folder := $(shell realpath -ms --relative-to='$(bindir)' '$(pkglibexecdir)')
if GLSLANG
pkglibexec_PROGRAMS = lanewise-glsl.so
lanewise_glsl_so_SOURCES = devices/vulkan/glsl.c
lanewise_glsl_so_CFLAGS = $(AM_CFLAGS) $(GLSLANG_CFLAGS) -fPIC
lanewise_glsl_so_LINK = $(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,--exclude-libs,ALL -o $@
lanewise_glsl_so_LDADD = -lglslang-default-resource-limits $(GLSLANG_LIBS) -l:libstdc++.so.6 -lm
endif

EXTRA_libtest_a_DEPENDENCIES += tests/faulty/vulkan.so
CLEANFILES += tests/faulty/vulkan.so
tests/faulty/vulkan.so: tests/faulty/vulkan.c
	$(AM_V_CCLD)$(MKDIR_P) $(@D) && $(CC) $(CPPFLAGS) $(AM_CFLAGS) -O1 -shared -fPIC -o $@ $< -ldl

# These need Triton, in the Python that LANEWISE_GLUON_PYTHON names.
check-gluon: lanewise
	"$${LANEWISE_GLUON_PYTHON:-python3}" $(srcdir)/tests/devices/gluon/agree.py ./lanewise
	$(srcdir)/tests/devices/gluon/planted.sh .
.PHONY: check-gluon

# These two need DPC++.
check-sycl check-esimd: check-%: lanewise tests/faulty/layer.so
	$(srcdir)/tests/campaigns/dpcpp.sh . $*
.PHONY: check-sycl check-esimd

# A kernel that is compiled for the host calls back into the program that loads it.
AM_LDFLAGS = -Wl,--dynamic-list=$(srcdir)/devices/lanes/run/services.list

# For a GPU, add CHECK_OPTIONS='--device cuda'.
check-verdicts: lanewise
	$(srcdir)/tests/check/verdicts.sh ./lanewise $(CHECK_OPTIONS)
.PHONY: check-verdicts

check_PROGRAMS += tests/fuzz/planted
check-planted: lanewise tests/faulty/layer.so tests/fuzz/planted
	tests/fuzz/planted
.PHONY: check-planted

# The interpreter is compiled once for each instruction set; sim/vector/unit.h says how.
vector_sources = \
	sim/vector/access.c sim/vector/arithmetic.c sim/vector/fold.c sim/vector/move.c \
	sim/vector/native.h sim/vector/numbers.h sim/vector/place.c sim/vector/records.c \
	sim/vector/require.c sim/vector/run.c sim/vector/singles.c \
	sim/vector/unit.h sim/vector/vector.h sim/vector/vote.c
if AVX
noinst_LTLIBRARIES += libavx2.la libavx512.la
libreference_la_LIBADD += libavx2.la libavx512.la
libavx2_la_SOURCES = $(vector_sources)
libavx2_la_CFLAGS = $(AM_CFLAGS) -DLW_SET='"_avx2"' -mavx2 -mbmi2
libavx512_la_SOURCES = $(vector_sources)
libavx512_la_CFLAGS = $(AM_CFLAGS) -DLW_SET='"_avx512"' -mavx512bw -mavx512dq -mavx512vl -mbmi2
endif

# `make bench` prints the figures of docs/speed.md; PARTS names some, as in tests/bench/bench.sh.
check_PROGRAMS += tests/bench/floor tests/bench/rates
bench: lanewise$(EXEEXT) tests/bench/floor$(EXEEXT) tests/bench/rates$(EXEEXT)
	$(srcdir)/tests/bench/bench.sh . $(PARTS)
.PHONY: bench

check-power: lanewise tests/faulty/layer.so
	$(srcdir)/tests/faulty/power.sh .
.PHONY: check-power

# The findings are a regression set, for `lanewise run`. Those that hang a GPU are left out.
findingsdir = $(pkgdatadir)/findings
findings_DATA = $(wildcard $(srcdir)/tests/findings/*.lw)

EXTRA_DIST = \
	$(embedded) $(faulty_sources) LICENSE bootstrap docs \
	cli/completion.bash cli/manual.awk cli/manual.man \
	devices/lanes/run/services.list \
	oracle/lanewise.map oracle/lanewise.pc.in \
	tests/cases tests/findings tests/observations \
	tests/bench/bench.sh tests/bench/database.sh tests/bench/million.sql \
	tests/bench/scatter.case tests/bench/scatter_rate.c \
	tests/campaigns/common.sh tests/campaigns/dpcpp.sh tests/campaigns/kill.sh \
	tests/campaigns/real_faults.sh tests/campaigns/slurm.sh tests/campaigns/soak.sh \
	tests/check/helpers.cuh tests/check/kernels.cu tests/check/verdicts.sh \
	tests/devices/esimd tests/devices/gluon tests/devices/lanes tests/devices/mock_cuda.c \
	tests/devices/cuda/divide.case tests/devices/cuda/masks.case tests/devices/cuda/names.case \
	tests/devices/openmp/everything.case \
	tests/faulty/README.md tests/faulty/compiler.sh tests/faulty/power.sh tests/faulty/sight.sh \
	tests/faulty/vulkan.c \
	tests/fuzzers/parser.c \
	tests/reports/probe.js
