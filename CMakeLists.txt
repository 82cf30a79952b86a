cmake_minimum_required(VERSION 3.20)
project(adc VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Automatic differentiation compiler for C")

if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
    set(is_subproject FALSE)
    set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
    # A failed assertion is better than a wrong derivative, so the default does not set NDEBUG.
    if(NOT CMAKE_BUILD_TYPE)
        add_compile_options(-O2 -g)
    endif()
    add_compile_options(-Wall -Wextra -Wpedantic)
else()
    set(is_subproject TRUE)
    include(cmake/subproject.cmake)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# ---- Dependencies ----

set(ADC_LLVM_DIR "" CACHE PATH "The LLVM installation to take libclang from; default: the newest")

set(llvm_dirs ${ADC_LLVM_DIR})
if(NOT llvm_dirs)
    foreach(version RANGE 17 40)
        list(PREPEND llvm_dirs /usr/lib/llvm-${version} /usr/lib64/llvm${version})
    endforeach()
    list(APPEND llvm_dirs /opt/homebrew/opt/llvm /usr/local/opt/llvm /usr/local /usr)
endif()

# Searches anew each time, so that the header and the library always come from one installation.
unset(LIBCLANG_INCLUDE_DIR CACHE)
unset(LIBCLANG_LIBRARY CACHE)
find_path(LIBCLANG_INCLUDE_DIR clang-c/Index.h
          PATHS ${llvm_dirs} PATH_SUFFIXES include NO_DEFAULT_PATH)
if(LIBCLANG_INCLUDE_DIR)
    get_filename_component(llvm_dir ${LIBCLANG_INCLUDE_DIR} DIRECTORY)
    find_library(LIBCLANG_LIBRARY clang PATHS ${llvm_dir} PATH_SUFFIXES lib lib64 NO_DEFAULT_PATH)
    # The C interface gained operator kinds in version 17.
    file(STRINGS ${LIBCLANG_INCLUDE_DIR}/clang-c/Index.h has_operator_kinds
         REGEX clang_getCursorBinaryOperatorKind)
endif()
if(NOT LIBCLANG_LIBRARY OR NOT has_operator_kinds)
    message(FATAL_ERROR "adc needs libclang 17 or later (Debian: libclang-19-dev). "
                        "Install it, or set ADC_LLVM_DIR to the LLVM installation that has it.")
endif()

find_path(UTHASH_INCLUDE_DIR uthash.h)
if(NOT UTHASH_INCLUDE_DIR)
    message(FATAL_ERROR "adc needs uthash (Debian: uthash-dev).")
endif()

find_path(JSON_C_INCLUDE_DIR json-c/json.h)
find_library(JSON_C_LIBRARY json-c)
if(NOT JSON_C_INCLUDE_DIR OR NOT JSON_C_LIBRARY)
    message(FATAL_ERROR "adc needs json-c (Debian: libjson-c-dev).")
endif()

find_path(ISL_INCLUDE_DIR isl/ilp.h)
find_library(ISL_LIBRARY isl)
if(NOT ISL_INCLUDE_DIR OR NOT ISL_LIBRARY)
    message(FATAL_ERROR "adc needs isl (Debian: libisl-dev).")
endif()

find_package(Threads REQUIRED)

# ---- The library and the program ----

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c)
file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
include(cmake/runtime.cmake)
list(FILTER library_sources EXCLUDE REGEX "/src/python/adc/[^/]*$") # The package compiles those.
list(REMOVE_ITEM library_sources ${cli_sources} ${carried_files})
list(APPEND library_sources ${PROJECT_BINARY_DIR}/runtime_files.c)

# The whole compiler, with the names that its files share. It is not installed.
add_library(adc_core STATIC ${library_sources})
set_target_properties(adc_core PROPERTIES C_VISIBILITY_PRESET hidden)
target_include_directories(adc_core PUBLIC include src)
target_include_directories(adc_core SYSTEM PUBLIC ${UTHASH_INCLUDE_DIR}
                           PRIVATE ${LIBCLANG_INCLUDE_DIR} ${JSON_C_INCLUDE_DIR} ${ISL_INCLUDE_DIR})
target_compile_definitions(adc_core PUBLIC _XOPEN_SOURCE=700 _DEFAULT_SOURCE
                           ADC_VERSION="${PROJECT_VERSION}")
file(GLOB clang_headers ${llvm_dir}/lib*/clang/[1-9]*/include/stddef.h)
if(clang_headers MATCHES "([^;]*)/include/stddef.h$")
    set_property(SOURCE src/frontend/clang/unit.c APPEND
                 PROPERTY COMPILE_DEFINITIONS ADC_CLANG_RESOURCES="${CMAKE_MATCH_1}")
endif()
target_link_libraries(adc_core PUBLIC ${LIBCLANG_LIBRARY} ${JSON_C_LIBRARY} ${ISL_LIBRARY}
                      Threads::Threads m)

add_executable(adc ${cli_sources})
target_link_libraries(adc PRIVATE adc_core)

# It exports what its one source defines, which is adc.h. Until 1.0, minor versions change the ABI.
add_library(libadc SHARED src/driver/adc.c)
target_link_libraries(libadc PRIVATE adc_core)
set_target_properties(libadc PROPERTIES OUTPUT_NAME adc VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

add_library(adc_annotate INTERFACE)
set_target_properties(adc_annotate PROPERTIES EXPORT_NAME annotate)
foreach(target libadc adc_annotate)
    target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
endforeach()

# The names that find_package(adc) gives.
add_executable(adc::adc ALIAS adc)
add_library(adc::libadc ALIAS libadc)
add_library(adc::annotate ALIAS adc_annotate)
include(cmake/adcFunctions.cmake)

if(is_subproject)
    set_target_properties(adc_core libadc PROPERTIES EXCLUDE_FROM_ALL ON)
    return()
endif()

if(SKBUILD)
    include(cmake/wheel.cmake)
    return()
endif()

include(cmake/install.cmake)

# ---- Tests ----

find_path(CMOCKA_INCLUDE_DIR cmocka.h)
find_library(CMOCKA_LIBRARY cmocka)
find_package(Python3 3.8 COMPONENTS Interpreter)
if(CMOCKA_INCLUDE_DIR AND CMOCKA_LIBRARY AND Python3_FOUND)
    enable_testing()
    add_subdirectory(tests)
else()
    message(STATUS "Leaving out the tests, which need cmocka and Python 3")
endif()
