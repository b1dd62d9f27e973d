# Builds the web console into the `server` library: the files of console/, and the system's CodeMirror 5.
set(STRETTO_CODEMIRROR_DIR /usr/share/javascript/codemirror CACHE PATH "CodeMirror 5: the folder with lib/codemirror.js")
if(NOT EXISTS ${STRETTO_CODEMIRROR_DIR}/lib/codemirror.js)
  message(FATAL_ERROR "CodeMirror 5 is not in ${STRETTO_CODEMIRROR_DIR}. Install libjs-codemirror, or name its folder "
                      "with -DSTRETTO_CODEMIRROR_DIR=FOLDER.")
endif()
# Beside it where it was unpacked, or where Debian keeps it.
find_file(STRETTO_CODEMIRROR_LICENSE NAMES LICENSE copyright NO_DEFAULT_PATH DOC "CodeMirror's licence notice"
          PATHS ${STRETTO_CODEMIRROR_DIR} ${STRETTO_CODEMIRROR_DIR}/../../doc/libjs-codemirror REQUIRED)

set(console_assembly "")
set(console_entries "")
set(console_inputs "")

# Serves the files of ARGN, one after the other, as /ui/NAME.
macro(console_embed name)
  string(MAKE_C_IDENTIFIER "console_file_${name}" symbol)
  string(APPEND console_assembly "EMBED(${symbol},")
  foreach(input ${ARGN})
    string(APPEND console_assembly " PART(\"${input}\")")
  endforeach()
  string(APPEND console_assembly ");\n")
  string(APPEND console_entries "    {\"${name}\", ${symbol}, ${symbol}_end},\n")
  list(APPEND console_inputs ${ARGN})
endmacro()

set(folder ${PROJECT_SOURCE_DIR}/console/src)
file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/*.html ${folder}/*.css ${folder}/*.js ${folder}/*.svg)
foreach(name ${names})
  console_embed(${name} ${folder}/${name})
endforeach()

set(scripts lib/codemirror.js mode/sql/sql.js addon/comment/comment.js addon/display/placeholder.js
            addon/edit/closebrackets.js addon/edit/matchbrackets.js addon/hint/show-hint.js addon/runmode/runmode.js)
set(styles lib/codemirror.css addon/hint/show-hint.css)
list(TRANSFORM scripts PREPEND ${STRETTO_CODEMIRROR_DIR}/)
list(TRANSFORM styles PREPEND ${STRETTO_CODEMIRROR_DIR}/)
console_embed(codemirror.js ${scripts})
console_embed(codemirror.css ${styles})
console_embed(codemirror-licence.txt ${STRETTO_CODEMIRROR_LICENSE})

configure_file(${CMAKE_CURRENT_LIST_DIR}/console_files.c.in console_files.c @ONLY)
set_source_files_properties(${CMAKE_BINARY_DIR}/console_files.c PROPERTIES OBJECT_DEPENDS "${console_inputs}")
target_sources(server PRIVATE ${CMAKE_BINARY_DIR}/console_files.c)

include(GNUInstallDirs)
install(FILES ${STRETTO_CODEMIRROR_LICENSE} TYPE DOC RENAME codemirror-licence.txt)
