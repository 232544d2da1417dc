# Shortcuts over plain CMake, which also works alone: cmake -B build && cmake --build build
#
#   make            build build/emfit and the libraries
#   make demo       install what is missing, build, and fit a generated batch
#   make test       install what is missing, build everything, and run the tests
#   make sanitize   the same under AddressSanitizer and UndefinedBehaviorSanitizer
#   make tsan       run the concurrent tests under ThreadSanitizer
#   make fuzz       fuzz each parser for FUZZ_SECONDS; ARGS="table npy" chooses some
#   make neon       build for 64-bit Arm, and run the library's tests under qemu-user
#   make lint       check format, lint and types; `make format` rewrites the files
#   make soak       fit ten million small and nasty problems; ARGS="1e5" fits fewer
#   make bench      time emfit beside its peers; ARGS="iteration tiny" runs a part
#   make gpu-stage  gather in .offline/ what gpu-check needs on a node without packages
#   make gpu-check  test and time on a GPU, offline
#   make clean      remove the build folder

BUILD = build
CMAKE_FLAGS =
JOBS = $(shell nproc)
LOGS = $(BUILD)/gpu-check-logs
FUZZ_SECONDS = 600
ARGS =

CONFIGURE = scripts/configure.sh "$(BUILD)" $(CMAKE_FLAGS)
WITH_PYTHON = -DEMFIT_PYTHON=ON -DPython_EXECUTABLE="$(CURDIR)/.venv/bin/python"
CPU_TESTS_ONLY = -DEMFIT_TESTS=ON -DEMFIT_CUDA=OFF -DEMFIT_CUDA_SIM=OFF -DEMFIT_FORTRAN=OFF \
	-DEMFIT_MPI=OFF
COMPILE = cmake --build "$(BUILD)" --parallel $(JOBS)

MAKEFLAGS += --no-print-directory

.NOTPARALLEL:
.PHONY: all demo test sanitize tsan fuzz neon lint format soak bench gpu-stage gpu-check clean

all:
	$(CONFIGURE) -DEMFIT_TESTS=OFF -DEMFIT_PYTHON=OFF
	$(COMPILE)

demo: install-build all
	scripts/demo.sh "$(BUILD)"

test: install-test
	$(CONFIGURE) -DEMFIT_TESTS=ON $(WITH_PYTHON)
	$(COMPILE)
	cd "$(BUILD)" && ctest --parallel $(JOBS) --output-on-failure --no-tests=error $(ARGS)

sanitize:
	$(MAKE) test BUILD="$(BUILD)/sanitize" CMAKE_FLAGS="-DEMFIT_SANITIZE=ON -DEMFIT_CUDA=OFF \
		-DEMFIT_INSTRUCTION_SETS=native -DEMFIT_MERGE_TESTS=ON $(CMAKE_FLAGS)"

tsan: install-tsan
	scripts/tsan.sh "$(BUILD)/tsan" $(JOBS)

fuzz: install-fuzz
	CC=clang CXX=clang++ scripts/configure.sh "$(BUILD)/fuzz" -DEMFIT_FUZZ=ON -DEMFIT_SANITIZE=ON \
		$(CPU_TESTS_ONLY) -DEMFIT_INSTRUCTION_SETS=baseline $(CMAKE_FLAGS)
	cmake --build "$(BUILD)/fuzz" --parallel $(JOBS) --target emfit_fuzz
	scripts/fuzz.sh "$(BUILD)/fuzz" $(FUZZ_SECONDS) $(ARGS)

neon: install-neon
	scripts/neon.sh "$(BUILD)/neon" $(JOBS) $(ARGS)

lint: install-lint
	scripts/lint.sh check "$(BUILD)/lint"

format: install-lint
	scripts/lint.sh fix

soak: install-test
	$(CONFIGURE) -DEMFIT_TESTS=ON $(WITH_PYTHON)
	$(COMPILE) --target soak
	"$(BUILD)/soak" $(ARGS)

bench: install-bench
	$(CONFIGURE) -DEMFIT_TESTS=OFF $(WITH_PYTHON)
	$(COMPILE)
	.venv/bin/python tests/bench/bench.py --build "$(BUILD)" $(ARGS)

gpu-stage: install-test
	scripts/gpu_stage.sh

gpu-check:
	python3 scripts/gpu_check.py --build "$(BUILD)/gpu-check" --logs "$(LOGS)" --jobs $(JOBS)

clean:
	rm -rf "$(BUILD)"

install-%:
	scripts/install.sh $*
