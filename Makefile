# make               build/stretto and build/libstretto.so, optimised and portable
# make demo          install missing packages, build, and run a few queries
# make test          install missing packages, then test-release, test-address and test-thread
# make test-clients  real clients and Parquet writers against Stretto (needs micromamba)
# make test-library  libstretto through ADBC's driver managers, pyarrow, pandas and Polars (needs micromamba)
# make test-interop  those, and the slow tests with real object stores, catalogs and Spark
# make lint          formatters, linters and type checks (needs micromamba); `make format` rewrites the C and the console
# make fuzz          libFuzzer on each of FUZZ_TARGETS, for FUZZ_SECONDS each (needs micromamba)
# make docs          write the tables of docs/functions.md from the registry
# make bench         race DuckDB on TPC-H (needs micromamba)
# make install       install missing packages, build, and install under $(DESTDIR)$(PREFIX)
# make package       the same, into build/stretto_VERSION_ARCHITECTURE.deb
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
FUZZ_SECONDS ?= 600
FUZZ_CORPUS ?= build-fuzz/corpus

BUILD_PACKAGES = gcc libc6-dev cmake ninja-build pkg-config tzdata libbrotli-dev libcrypt-dev libcurl4-gnutls-dev \
    libdeflate-dev libedit-dev libexpat1-dev libgnutls28-dev libjansson-dev libjs-codemirror liblz4-dev libmariadb-dev libmicrohttpd-dev libpcre2-dev \
    libpq-dev libsnappy-dev libutf8proc-dev libxxhash-dev libzstd-dev zlib1g-dev
TEST_PACKAGES = iproute2 libcmocka-dev openssl python3 python3-cryptography python3-jwt python3-pytest python3-pytest-xdist qemu-user
DATABASE_PACKAGES = mariadb-server openssl postgresql
FUZZ_PACKAGES = clang libclang-rt-dev llvm
BROWSER_PACKAGES = chromium
LINT_PACKAGES = clang-format clang-tidy shellcheck

C_FILES = $(shell find bench examples src tests tools -name '*.[ch]')
SHELL_SCRIPTS = $(shell grep -rlE '^.!/usr/bin/env bash' .ci bench packaging tests tools) $(wildcard packaging/debian/p*)
PYTHON_SOURCE = $(wildcard tools/*.py tests/fuzz/*.py) $(shell grep -rlE '^.!/usr/bin/env python3' bench tests/fuzz tools)
CONDA = build-python/bin
NPM = PATH="$(CURDIR)/$(CONDA):$$PATH" npm --prefix console
LIBRARY_TESTS = not services
SQL_RUNS = '--workers 3 --session force_exchanges=true' '--session spill_threshold=1B'
# These tests are about what SQL and files mean, and are very slow under the thread sanitizer, which skips them.
UNTHREADED = aggregates collections command correlation dialect functions json limits optimizer patterns random_queries \
    statements text_files trino_etc
# The sanitizers of GCC 13 and before cannot start under the wide address randomisation of recent kernels.
NO_RANDOM_ADDRESSES = $(shell setarch -R true 2>/dev/null && echo setarch -R)

export CMAKE_GENERATOR = Ninja
export AWS_EC2_METADATA_DISABLED = true
export PYTHONPATH = $(CURDIR)/tools
# Tests kill their servers, so a race must end the process when it is found, not change its exit status.
export TSAN_OPTIONS = halt_on_error=1
export UBSAN_OPTIONS = print_stacktrace=1

.PHONY: all demo test test-release test-address test-thread test-clients test-library test-interop fuzz lint format docs bench \
    installed install package clean build-packages test-packages
.NOTPARALLEL:

all:
	cmake -S . -B build --log-level=WARNING
	cmake --build build --parallel $(JOBS) --target stretto libstretto

build-packages:
	@tools/install-packages $(BUILD_PACKAGES)

test-packages:
	@tools/install-packages $(BUILD_PACKAGES) $(TEST_PACKAGES)

demo: build-packages all
	@tools/demo

test: test-release test-address test-thread

test-release: FOLDER = build
test-address: FOLDER = build-address
test-address: OPTIONS = -DCMAKE_BUILD_TYPE=Debug -DSTRETTO_SANITIZE=address,undefined
test-thread: FOLDER = build-thread
test-thread: OPTIONS = -DCMAKE_BUILD_TYPE=Debug -DSTRETTO_SANITIZE=thread
test-thread: SKIPPED = $(UNTHREADED:%=--ignore tests/integration/test_%.py)
test-release test-address: SQL_RUNS += '--workers 0'
test-address test-thread: RUN = $(NO_RANDOM_ADDRESSES)
test-release test-address test-thread: export STRETTO = $(CURDIR)/$(FOLDER)/stretto
test-release test-address test-thread: test-packages
	cmake -S . -B $(FOLDER) --log-level=WARNING -DSTRETTO_TESTS=ON $(OPTIONS)
	cmake --build $(FOLDER) --parallel $(JOBS)
	$(RUN) ctest --test-dir $(FOLDER) --parallel $(JOBS) --output-on-failure --timeout 300
	printf '%s\n' $(SQL_RUNS) | xargs -L 1 -P 2 $(RUN) tests/sql/run
	$(RUN) /usr/bin/python3 -m pytest -q tests/integration $(SKIPPED) --numprocesses 3 --dist loadfile

build-python/ready: tools/environment.yml
build-library/ready: tools/environment-library.yml
build-python/ready build-library/ready:
	@command -v micromamba >/dev/null || { echo "This needs micromamba, to install programs from conda-forge." \
	    "See https://mamba.readthedocs.io for how to get it." >&2; exit 1; }
	rm -rf $(@D)
	micromamba create --yes --quiet --prefix "$(CURDIR)/$(@D)" --file $<
	touch $@

test-clients: build-packages build-python/ready all test-library
	@tools/install-packages $(BROWSER_PACKAGES) $(DATABASE_PACKAGES)
	STRETTO="$(CURDIR)/build/stretto" $(CONDA)/python -m pytest -q tests/interop -m "not services" --numprocesses 2 --dist loadfile

test-library: build-packages build-library/ready all
	STRETTO="$(CURDIR)/build/stretto" build-library/bin/python -m pytest -q tests/library -m "$(LIBRARY_TESTS)"

test-interop: LIBRARY_TESTS =
test-interop: build-packages build-python/ready all test-library
	@tools/install-packages $(BROWSER_PACKAGES) $(DATABASE_PACKAGES)
	tools/reference-lake install
	tools/reference-clients install
	STRETTO="$(CURDIR)/build/stretto" $(CONDA)/python -m pytest -q tests/interop

fuzz: build-packages build-python/ready
	@tools/install-packages $(FUZZ_PACKAGES)
	cmake -S . -B build-fuzz --log-level=WARNING -DCMAKE_C_COMPILER=clang -DCMAKE_BUILD_TYPE=Debug \
	    -DSTRETTO_SANITIZE=address,undefined -DSTRETTO_FUZZ=ON
	cmake --build build-fuzz --parallel $(JOBS) --target fuzz fuzz_replay stretto
	$(NO_RANDOM_ADDRESSES) $(CONDA)/python tests/fuzz/run fuzz build-fuzz $(FUZZ_CORPUS) $(FUZZ_SECONDS) $(FUZZ_TARGETS)

console/node_modules/ready: console/package-lock.json build-python/ready
	$(NPM) ci --silent --ignore-scripts --no-audit --no-fund
	touch $@

lint: test-packages build-python/ready console/node_modules/ready
	@tools/install-packages $(LINT_PACKAGES)
	@echo clang-format; clang-format --dry-run --Werror $(C_FILES)
	shellcheck $(SHELL_SCRIPTS)
	$(CONDA)/ruff check --quiet tests $(PYTHON_SOURCE)
	$(CONDA)/mypy $(PYTHON_SOURCE)
	$(NPM) run --silent lint
	cmake -S . -B build --log-level=WARNING -DSTRETTO_TESTS=ON
	@echo clang-tidy; printf '%s\n' $(filter %.c,$(C_FILES)) | xargs -P $(JOBS) -n 4 clang-tidy -p build --quiet

format: console/node_modules/ready
	@clang-format -i $(C_FILES)
	@$(NPM) run --silent format

docs:
	cmake -S . -B build --log-level=WARNING
	cmake --build build --parallel $(JOBS) --target function_reference
	build/function_reference docs/functions.md >build/functions.md
	cp build/functions.md docs/functions.md

bench: build-packages build-python/ready build-library/ready all
	bench/run

installed: build-packages all
	cmake --build build --parallel $(JOBS) --target installed

install: installed
	DESTDIR="$(DESTDIR)" cmake --install build --prefix "$(PREFIX)"
	@if [ -z "$(DESTDIR)" ] && [ -w /etc/ld.so.cache ]; then /sbin/ldconfig; fi

package: installed
	@tools/install-packages dpkg-dev file
	cd build && cpack

clean:
	rm -rf build build-address build-thread build-fuzz build-python build-library console/node_modules
