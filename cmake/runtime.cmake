# Writes runtime_files.c, with the text of the files that adc carries; see src/runtime/runtime.h.
# Sets carried_files to their paths.

set(runtime ${PROJECT_SOURCE_DIR}/src/runtime)
file(GLOB_RECURSE carried_files CONFIGURE_DEPENDS
     ${runtime}/*.[ch] ${PROJECT_SOURCE_DIR}/include/*.h)
file(GLOB compiled_files ${runtime}/*.[ch])
list(REMOVE_ITEM carried_files ${compiled_files} ${PROJECT_SOURCE_DIR}/include/adc/adc.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${carried_files})

set(rows "")
foreach(path IN LISTS carried_files)
    file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${path})
    string(REPLACE src/runtime/ "" name ${name})
    file(READ ${path} bytes HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes ${bytes})
    string(APPEND rows "{\"${name}\", (const char[]){${bytes}0}},\n")
endforeach()
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/runtime_files.c CONTENT
     "#include \"runtime/runtime.h\"\nconst RuntimeFile runtime_files[] = {${rows}{0}};\n")
