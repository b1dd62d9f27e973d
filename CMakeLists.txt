cmake_minimum_required(VERSION 3.20)
project(stretto VERSION 0.1.0 LANGUAGES C)

set(STRETTO_SANITIZE "" CACHE STRING "A list for -fsanitize, such as address,undefined or thread")
option(STRETTO_FUZZ "Build for libFuzzer, which needs clang" OFF)
option(STRETTO_TESTS "Build the unit tests" OFF)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

set(CMAKE_C_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_C_FLAGS_RELEASE "-O3 -g1 -DNDEBUG")
set(CMAKE_C_FLAGS_DEBUG "-O1 -g")
add_compile_definitions(_GNU_SOURCE STRETTO_VERSION="${PROJECT_VERSION}")
# Dense loops run over null slots too, so integers wrap; every SQL overflow is checked explicitly.
# Fused multiply-add would make results depend on the CPU.
add_compile_options(-Wall -Wextra -Wshadow -Wvla -Wstrict-prototypes -Wmissing-prototypes -Werror
                    -fwrapv -fno-math-errno -ffp-contract=off)
# The command and the library are linked from the same objects.
add_compile_options(-fPIC -fvisibility=hidden)
if(STRETTO_SANITIZE)
  add_compile_definitions(STRETTO_SANITIZED)
  add_compile_options(-fsanitize=${STRETTO_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${STRETTO_SANITIZE})
endif()
if(STRETTO_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link -w) # warnings are GCC's to give
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET
  snappy libzstd liblz4 libdeflate libbrotlidec libxxhash libmicrohttpd libpcre2-8 libutf8proc jansson
  libcurl gnutls libxcrypt zlib expat)

# These are loaded on first use, so only their headers are needed here.
pkg_check_modules(EDITOR REQUIRED libedit)
pkg_check_modules(DATABASES REQUIRED libpq libmariadb)
include_directories(SYSTEM ${DATABASES_INCLUDE_DIRS})

# A layer may use only those before it.
set(LAYERS base type vector function expr spi net protocol storage column format connector sql plan
           analyze optimize exec cluster query adbc server cli)
set(below PkgConfig::LIBRARIES Threads::Threads m)
foreach(layer ${LAYERS})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${layer}/*.c)
  list(FILTER sources EXCLUDE REGEX "src/cli/main.c$")
  if(sources)
    add_library(${layer} STATIC ${sources})
    target_include_directories(${layer} PUBLIC src)
    target_link_libraries(${layer} PUBLIC ${below})
    if(NOT layer STREQUAL "adbc") # only the library has it
      set(below ${layer})
    endif()
  endif()
endforeach()

# Where each block of TPC-H's text pool begins. The tool is built apart from the sanitizers' slow checks.
add_executable(tpch_checkpoints tools/tpch_checkpoints.c src/connector/tpch/grammar.c)
target_include_directories(tpch_checkpoints PRIVATE src)
target_compile_options(tpch_checkpoints PRIVATE -O2 -fno-sanitize=all)
add_custom_command(OUTPUT tpch_checkpoints.c COMMAND tpch_checkpoints tpch_checkpoints.c DEPENDS tpch_checkpoints)
target_sources(connector PRIVATE ${CMAKE_BINARY_DIR}/tpch_checkpoints.c)

include(cmake/console.cmake)

add_executable(function_reference tools/function_reference.c)
target_link_libraries(function_reference PRIVATE function)

if(EXISTS ${CMAKE_SOURCE_DIR}/src/cli/main.c)
  add_executable(stretto src/cli/main.c)
  target_link_libraries(stretto PRIVATE ${below})
  install(TARGETS stretto)
endif()

include(cmake/library.cmake)
include(cmake/package.cmake)

# tests/unit/simulated_cluster.h stands in for these.
set(SIMULATED LINKER:--wrap=clock_monotonic_ns,--wrap=http_signal_raise,--wrap=http_signal_close)
foreach(name requests scheduler)
  add_executable(bench_${name} EXCLUDE_FROM_ALL bench/${name}.c)
  target_link_libraries(bench_${name} PRIVATE cluster)
endforeach()
target_link_options(bench_scheduler PRIVATE ${SIMULATED})

# One program holds all the fuzz targets. `fuzz_replay` runs them without libFuzzer, and writes their seeds.
file(GLOB fuzz_sources CONFIGURE_DEPENDS tests/fuzz/targets/*.c)
add_library(fuzz_targets STATIC EXCLUDE_FROM_ALL ${fuzz_sources})
target_link_libraries(fuzz_targets PUBLIC query)
target_link_options(fuzz_targets PUBLIC LINKER:--wrap=page_header_read)
add_executable(fuzz EXCLUDE_FROM_ALL tests/fuzz/libfuzzer.c) # links only with STRETTO_FUZZ
target_link_libraries(fuzz PRIVATE fuzz_targets -fsanitize=fuzzer)
if(STRETTO_FUZZ OR STRETTO_TESTS)
  add_executable(fuzz_replay tests/fuzz/replay.c)
  target_link_libraries(fuzz_replay PRIVATE fuzz_targets)
endif()

# tests/unit/LAYER_topic.c becomes the test test_LAYER_topic.
if(STRETTO_TESTS)
  enable_testing()
  pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
  file(GLOB tests CONFIGURE_DEPENDS tests/unit/*.c)
  foreach(source ${tests})
    get_filename_component(name ${source} NAME_WE)
    string(REGEX MATCH "^[a-z]+" layer ${name})
    add_executable(test_${name} ${source})
    target_link_libraries(test_${name} PRIVATE ${layer} PkgConfig::CMOCKA)
    add_test(NAME ${name} COMMAND test_${name} WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})
  endforeach()
  # If this fails, run `make docs`.
  add_test(NAME docs_functions WORKING_DIRECTORY ${CMAKE_SOURCE_DIR}/docs
           COMMAND bash -o pipefail -c "$0 functions.md | diff functions.md -" $<TARGET_FILE:function_reference>)
  add_test(NAME fuzz_targets COMMAND ${CMAKE_SOURCE_DIR}/tests/fuzz/run check ${CMAKE_BINARY_DIR})
  target_link_options(test_cluster_scheduler PRIVATE ${SIMULATED})
  foreach(name block_reserve block_reserve_zeroed block_grow block_overdraw budget_charge arena_try_alloc
               arena_check_room open openat mkostemp fstat fstatat fdopendir readdir pread pwrite write fsync
               mkdirat renameat renameat2 unlinkat)
    target_link_options(test_query_faults PRIVATE LINKER:--wrap=${name})
  endforeach()
endif()
