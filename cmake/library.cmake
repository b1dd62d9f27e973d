# libstretto, from the same objects as the command; its header, pkg-config file and ADBC manifest.
include(GNUInstallDirs)

add_library(libstretto SHARED src/adbc/driver.c)
target_link_libraries(libstretto PRIVATE adbc)
set_target_properties(libstretto PROPERTIES OUTPUT_NAME stretto VERSION ${PROJECT_VERSION}
                                            SOVERSION ${PROJECT_VERSION_MAJOR})
# The compiler's resolvers for kernels are not hidden. A driver manager unloads the library with its last
# database, but batches that outlive that must still be released: hence nodelete.
file(CONFIGURE OUTPUT library.map CONTENT "{ global: AdbcStrettoInit; AdbcDriverInit; local: *; };\n")
target_link_options(libstretto PRIVATE LINKER:--version-script=${CMAKE_BINARY_DIR}/library.map,-z,nodelete)

# The installed header stands alone.
set(library_headers src/adbc/stretto.h src/vector/arrow_abi.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${library_headers})
file(READ src/adbc/stretto.h header)
file(READ src/vector/arrow_abi.h arrow_abi)
string(REGEX REPLACE "^.*#pragma once\n" "" arrow_abi "${arrow_abi}")
string(REPLACE "#include \"vector/arrow_abi.h\"\n" "${arrow_abi}" header "${header}")
file(WRITE ${CMAKE_BINARY_DIR}/include/stretto.h "${header}")

install(TARGETS libstretto COMPONENT library)
install(FILES ${CMAKE_BINARY_DIR}/include/stretto.h TYPE INCLUDE COMPONENT library)

# These two name the prefix, which is known only on installing.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  set(adbc_platform linux_arm64)
else()
  set(adbc_platform linux_amd64)
endif()
install(CODE "
  set(version ${PROJECT_VERSION})
  set(major ${PROJECT_VERSION_MAJOR})
  set(platform ${adbc_platform})
  get_filename_component(library_prefix \"\${CMAKE_INSTALL_PREFIX}\" ABSOLUTE)
  get_filename_component(libdir \"${CMAKE_INSTALL_LIBDIR}\" ABSOLUTE BASE_DIR \"\${library_prefix}\")
  get_filename_component(includedir \"${CMAKE_INSTALL_INCLUDEDIR}\" ABSOLUTE BASE_DIR \"\${library_prefix}\")
  configure_file(\"${CMAKE_SOURCE_DIR}/cmake/stretto.pc.in\" \"${CMAKE_BINARY_DIR}/stretto.pc\" @ONLY)
  configure_file(\"${CMAKE_SOURCE_DIR}/cmake/stretto.toml.in\" \"${CMAKE_BINARY_DIR}/stretto.toml\" @ONLY)
  # Driver managers look in /etc/adbc/drivers, and in that folder of a conda or virtual environment.
  if(library_prefix STREQUAL \"/usr\")
    set(library_prefix \"\")
  endif()
  file(INSTALL \"${CMAKE_BINARY_DIR}/stretto.toml\" DESTINATION \"\${library_prefix}/etc/adbc/drivers\")"
  COMPONENT library)
install(FILES ${CMAKE_BINARY_DIR}/stretto.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT library)

# This tells the linter how the example is built. tests/library builds it against an installed copy.
add_executable(example_query EXCLUDE_FROM_ALL examples/query.c)
target_include_directories(example_query PRIVATE ${CMAKE_BINARY_DIR}/include)
target_link_libraries(example_query PRIVATE $<TARGET_LINKER_FILE:libstretto>)
add_dependencies(example_query libstretto)
