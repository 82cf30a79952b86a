# adc_add_derivative and adc_add_check, which build-systems.md describes.

cmake_policy(PUSH)
cmake_policy(VERSION 3.20)

include("${CMAKE_CURRENT_LIST_DIR}/adcLibraries.cmake")

# Reads the calling function's arguments into arg_*, with the sources as absolute paths.
macro(_adc_parse_arguments keywords lists)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "${keywords}" "SOURCES;FUNCTIONS;OPTIONS;${lists}")
    _adc_check_arguments(${CMAKE_CURRENT_FUNCTION})
    list(TRANSFORM arg_FUNCTIONS PREPEND -f)
    list(GET arg_SOURCES 0 stem)
    cmake_path(GET stem STEM LAST_ONLY stem)
endmacro()

function(_adc_check_arguments caller)
    if(NOT TARGET ${target})
        message(FATAL_ERROR "${caller}: '${target}' is not a target")
    elseif(DEFINED arg_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "${caller}: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
    elseif(NOT arg_SOURCES)
        message(FATAL_ERROR "${caller}: name the files to read after SOURCES")
    endif()
    _adc_find_generated(${target} arg_SOURCES)
    foreach(source IN LISTS arg_SOURCES)
        cmake_path(ABSOLUTE_PATH source NORMALIZE)
        list(APPEND _adc_paths "${source}")
    endforeach()
    set(arg_SOURCES "${_adc_paths}" PARENT_SCOPE)
endfunction()

# Gives the names of the target's generated files in a list their folder.
function(_adc_find_generated target variable)
    _adc_folder(${target} folder)
    get_property(generated TARGET ${target} PROPERTY ADC_GENERATED)
    set(paths "")
    foreach(path IN LISTS ${variable})
        if(path IN_LIST generated)
            set(path "${folder}/${path}")
        endif()
        list(APPEND paths "${path}")
    endforeach()
    set(${variable} "${paths}" PARENT_SCOPE)
endfunction()

# Sets `result` to a folder for the target's generated files.
function(_adc_folder target result)
    set(folder "${CMAKE_CURRENT_BINARY_DIR}/adc_generated/${target}")
    get_property(has_configurations GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
    if(has_configurations)
        string(APPEND folder "/$<CONFIG>")
    endif()
    set(${result} "${folder}" PARENT_SCOPE)
endfunction()

# ---- The target's flags ----

# adc takes them from a compilation database, where it knows which flags bear on a file's meaning.
# The project's own will not do: not every generator writes one, and it changes with any target.
# `pending` is an expression for the names of headers that adc is to read as not yet written.
# With `runs_here`, the code is for the build machine, even in a cross build.
function(_adc_add_database target folder sources pending runs_here)
    _adc_probe_name(${target} probe)
    set(record "")
    if(probe)
        set(record "$<TARGET_OBJECTS:${probe}>")
        _adc_defer(_adc_add_probe ${target})
    endif()
    add_custom_command(
        OUTPUT "${folder}/compile_commands.json"
        COMMAND "${CMAKE_COMMAND}" "-Dfolder=${folder}" "-Drecord=${record}"
                -P "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/adcDatabase.cmake"
        DEPENDS "${folder}/settings.cmake" ${probe} ${record}
        COMMENT "Collecting the flags of ${target} for adc"
        VERBATIM)
    _adc_defer(_adc_write_settings ${target} "${folder}" "${sources}" "${pending}" ${runs_here})
endfunction()

# No property has the flags of add_definitions, so a probe records them: an object library beside
# the target. Sets `result` to its name, or to nothing if there can be none.
function(_adc_probe_name target result)
    get_target_property(home ${target} SOURCE_DIR)
    _adc_is_open("${home}" is_open)
    set(${result} "" PARENT_SCOPE)
    if(is_open AND CMAKE_GENERATOR MATCHES "Makefiles|Ninja" AND NOT MSVC)
        set(${result} ${target}_adc_probe PARENT_SCOPE)
    endif()
endfunction()

function(_adc_add_probe target)
    _adc_probe_name(${target} probe)
    if(TARGET ${probe})
        return()
    endif()
    set(folder "${CMAKE_CURRENT_BINARY_DIR}/adc_generated/adc_probe")
    file(CONFIGURE OUTPUT "${folder}/probe.c" CONTENT "")
    add_library(${probe} OBJECT EXCLUDE_FROM_ALL "${folder}/probe.c")
    foreach(property COMPILE_OPTIONS LINK_LIBRARIES C_STANDARD C_EXTENSIONS C_CLANG_TIDY C_CPPCHECK
            C_CPPLINT C_INCLUDE_WHAT_YOU_USE UNITY_BUILD EXPORT_COMPILE_COMMANDS)
        set_property(TARGET ${probe} PROPERTY ${property})
    endforeach()
    set_property(TARGET ${probe} PROPERTY INCLUDE_DIRECTORIES "${folder}")
    set_property(TARGET ${probe} PROPERTY C_COMPILER_LAUNCHER
                 "${CMAKE_COMMAND}" -P "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/adcProbe.cmake" --)
endfunction()

# Sets `result` to whether CMake has yet to leave the directory.
function(_adc_is_open directory result)
    set(open "${CMAKE_CURRENT_SOURCE_DIR}")
    while(open AND NOT open STREQUAL directory)
        get_directory_property(open DIRECTORY "${open}" PARENT_DIRECTORY)
    endwhile()
    string(COMPARE EQUAL "${open}" "${directory}" is_open)
    set(${result} ${is_open} PARENT_SCOPE)
endfunction()

# Makes the call at the end of the target's directory, when flags and sources have all been given.
function(_adc_defer name target)
    set(words "")
    math(EXPR last "${ARGC} - 1")
    foreach(position RANGE 1 ${last})
        string(APPEND words " [==[${ARGV${position}}]==]")
    endforeach()
    get_target_property(home ${target} SOURCE_DIR)
    _adc_is_open("${home}" is_open)
    if(NOT is_open)
        set(home "${CMAKE_CURRENT_SOURCE_DIR}")
    endif()
    cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY [==[${home}]==] CALL ${name}${words})")
endfunction()

# Appends to `settings` the line that sets a variable for adcDatabase.cmake.
function(_adc_add_setting name value)
    set(settings "${settings}set(${name} [==[${value}]==])\n" PARENT_SCOPE)
endfunction()

# CMake gives these to the target's sources, but keeps them in none of its properties.
function(_adc_add_implied_settings target)
    get_target_property(home ${target} SOURCE_DIR)
    get_target_property(binary_home ${target} BINARY_DIR)
    get_directory_property(includes_home DIRECTORY "${home}" DEFINITION CMAKE_INCLUDE_CURRENT_DIR)
    if(includes_home)
        _adc_add_setting(home_folders "${binary_home};${home}")
    endif()
    get_target_property(type ${target} TYPE)
    get_property(symbol TARGET ${target} PROPERTY DEFINE_SYMBOL)
    if(NOT symbol)
        string(MAKE_C_IDENTIFIER "${target}_EXPORTS" symbol)
    endif()
    if(type MATCHES "SHARED_LIBRARY|MODULE_LIBRARY")
        _adc_add_setting(export_symbol "${symbol}")
    endif()
    _adc_add_setting(compiler_words "${CMAKE_C_COMPILER_ARG1}")
    get_directory_property(flags DIRECTORY "${home}" DEFINITION CMAKE_C_FLAGS)
    foreach(configuration IN LISTS CMAKE_BUILD_TYPE CMAKE_CONFIGURATION_TYPES)
        string(TOUPPER ${configuration} suffix)
        get_directory_property(more DIRECTORY "${home}" DEFINITION CMAKE_C_FLAGS_${suffix})
        string(APPEND flags " $<$<CONFIG:${configuration}>:${more}>")
    endforeach()
    _adc_add_setting(flags "${flags}")
    set(settings "${settings}" PARENT_SCOPE)
endfunction()

# adc takes a cross compiler's target from its name. It has its own of the compiler's headers.
function(_adc_add_machine_settings runs_here)
    set(compiler cc)
    set(flags "")
    set(folders "")
    if(CMAKE_CROSSCOMPILING AND NOT runs_here)
        execute_process(COMMAND "${CMAKE_C_COMPILER}" -dumpmachine OUTPUT_VARIABLE machine
                        OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
        set(compiler "${machine}-cc")
        set(folders "${CMAKE_C_IMPLICIT_INCLUDE_DIRECTORIES}")
        list(FILTER folders EXCLUDE REGEX "/(gcc(-cross)?/[^/]+|clang)/[^/]+/include(-fixed)?$")
    endif()
    if(NOT CMAKE_CROSSCOMPILING OR NOT runs_here)
        _adc_add_flags(--target= "${CMAKE_C_COMPILER_TARGET}")
        _adc_add_flags(--sysroot= "${CMAKE_SYSROOT};${CMAKE_SYSROOT_COMPILE}")
    endif()
    _adc_add_setting(compiler "${compiler}")
    _adc_add_setting(machine_flags "${flags}")
    _adc_add_setting(system_folders "${CMAKE_C_STANDARD_INCLUDE_DIRECTORIES};${folders}")
    set(settings "${settings}" PARENT_SCOPE)
endfunction()

# Appends to `flags` each of the values that is not empty, with a prefix.
function(_adc_add_flags prefix values)
    list(FILTER values INCLUDE REGEX .)
    list(TRANSFORM values PREPEND ${prefix})
    set(flags ${flags} ${values} PARENT_SCOPE)
endfunction()

function(_adc_write_settings target folder sources pending runs_here)
    set(settings "")
    _adc_add_implied_settings(${target})
    _adc_add_setting(pending "${pending}")
    _adc_add_machine_settings(${runs_here})
    _adc_add_setting(sources "${sources}")
    foreach(property INCLUDE_DIRECTORIES COMPILE_DEFINITIONS COMPILE_OPTIONS COMPILE_FLAGS
            PRECOMPILE_HEADERS C_STANDARD C_EXTENSIONS)
        _adc_add_setting(target_${property} "$<TARGET_PROPERTY:${target},${property}>")
    endforeach()
    foreach(source IN LISTS sources)
        list(FIND sources "${source}" number)
        foreach(property INCLUDE_DIRECTORIES COMPILE_DEFINITIONS COMPILE_OPTIONS COMPILE_FLAGS)
            get_property(value SOURCE "${source}" TARGET_DIRECTORY ${target} PROPERTY ${property})
            _adc_add_setting(source_${number}_${property} "${value}")
        endforeach()
    endforeach()
    file(GENERATE OUTPUT "${folder}/settings.cmake" CONTENT "${settings}"
         CONDITION $<COMPILE_LANGUAGE:C> TARGET ${target})
endfunction()

# ---- Derivatives ----

# The output stands for the sources, so it is compiled instead, and finds the headers that they do.
function(_adc_replace_sources target sources)
    get_target_property(listed ${target} SOURCES)
    get_target_property(base ${target} SOURCE_DIR)
    set(kept "")
    foreach(entry IN LISTS listed)
        cmake_path(ABSOLUTE_PATH entry BASE_DIRECTORY "${base}" NORMALIZE OUTPUT_VARIABLE path)
        if(NOT path IN_LIST sources)
            list(APPEND kept "${entry}")
        endif()
    endforeach()
    set_property(TARGET ${target} PROPERTY SOURCES "${kept}")
    foreach(source IN LISTS sources)
        get_property(own SOURCE "${source}" TARGET_DIRECTORY ${target} PROPERTY INCLUDE_DIRECTORIES)
        target_include_directories(${target} PRIVATE ${own})
    endforeach()
endfunction()

# Output includes the user's headers as the sources spell them, which may be from their own folders.
function(_adc_add_include_path target folder sources)
    get_target_property(headers adc::annotate INTERFACE_INCLUDE_DIRECTORIES)
    target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${folder};${headers}>")
    foreach(source IN LISTS sources)
        cmake_path(GET source PARENT_PATH parent)
        target_compile_options(${target} PUBLIC
                               "$<BUILD_INTERFACE:$<$<COMPILE_LANGUAGE:C,CXX>:-iquote${parent}>>")
    endforeach()
endfunction()

# The target's derivatives are written in any order, so one sees the header of another only if
# `known` has that header or its source.
function(_adc_pending_headers target known result)
    _adc_folder(${target} folder)
    set(headers "$<FILTER:$<TARGET_PROPERTY:${target},ADC_GENERATED>,INCLUDE,[.]h$>")
    foreach(path IN LISTS known)
        string(REPLACE "${folder}/" "" name "${path}")
        if(NOT name STREQUAL path)
            string(REGEX REPLACE "[ch]$" "h" name "${name}")
            string(REGEX REPLACE "[+.]" "[\\0]" pattern "${name}")
            set(headers "$<FILTER:${headers},EXCLUDE,^${pattern}$>")
        endif()
    endforeach()
    set(${result} "${headers}" PARENT_SCOPE)
endfunction()

function(adc_add_derivative target)
    _adc_parse_arguments("COMMAND;OUTPUT_NAME" DEPENDS)
    if(NOT arg_COMMAND)
        set(arg_COMMAND grad)
    endif()
    if(NOT arg_OUTPUT_NAME)
        set(arg_OUTPUT_NAME "${stem}_${arg_COMMAND}")
    endif()
    get_property(taken TARGET ${target} PROPERTY ADC_GENERATED)
    if("${arg_OUTPUT_NAME}.c" IN_LIST taken)
        message(FATAL_ERROR "adc_add_derivative: '${target}' already has '${arg_OUTPUT_NAME}.c'; "
                            "give this one another OUTPUT_NAME")
    endif()
    _adc_find_generated(${target} arg_DEPENDS)

    _adc_folder(${target} folder)
    set(output "${folder}/${arg_OUTPUT_NAME}")
    set(files "${arg_OUTPUT_NAME}.c")
    if(NOT arg_COMMAND STREQUAL "expand")
        list(APPEND files "${arg_OUTPUT_NAME}.h")
        list(PREPEND arg_OPTIONS --header "${output}.h")
    endif()
    set_property(TARGET ${target} APPEND PROPERTY ADC_GENERATED ${files})
    list(TRANSFORM files PREPEND "${folder}/")
    _adc_pending_headers(${target} "${files};${arg_SOURCES};${arg_DEPENDS}" pending)
    _adc_add_database(${target} "${output}" "${arg_SOURCES}" "${pending}" FALSE)
    add_custom_command(
        OUTPUT ${files}
        COMMAND adc::adc ${arg_COMMAND} ${arg_SOURCES} ${arg_FUNCTIONS} -p "${output}"
                -o "${output}.c" --depfile "${output}.d" ${arg_OPTIONS}
        DEPENDS adc::adc ${arg_SOURCES} ${arg_DEPENDS} "${output}/compile_commands.json"
        DEPFILE "${output}.d"
        WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
        COMMENT "Generating ${arg_OUTPUT_NAME}.c with adc"
        VERBATIM)
    _adc_attach(${target} ${files})
    _adc_add_include_path(${target} "${folder}" "${arg_SOURCES}")
    if("--embed" IN_LIST arg_OPTIONS OR arg_COMMAND STREQUAL "expand")
        _adc_defer(_adc_replace_sources ${target} "${arg_SOURCES}")
    endif()
    if(UNIX AND NOT "--freestanding" IN_LIST arg_OPTIONS)
        set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES -lm)
        set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES -lm)
    endif()
endfunction()

# Has the target build these files. CMake gives a command only to targets of its own directory.
function(_adc_attach target)
    target_sources(${target} PRIVATE ${ARGN})
    get_target_property(home ${target} SOURCE_DIR)
    if(NOT home STREQUAL CMAKE_CURRENT_SOURCE_DIR)
        string(MD5 digest "${ARGN}")
        add_custom_target(adc_${digest} DEPENDS ${ARGN})
        add_dependencies(${target} adc_${digest})
        set_source_files_properties(${ARGN} TARGET_DIRECTORY ${target} PROPERTIES GENERATED ON)
    endif()
endfunction()

# ---- Checks ----

function(adc_add_check target)
    _adc_parse_arguments(NAME "")
    if(NOT arg_NAME)
        set(arg_NAME "${target}_${stem}_check")
    endif()
    _adc_folder(${target} folder)
    string(MAKE_C_IDENTIFIER "${arg_NAME}" name)
    _adc_add_database(${target} "${folder}/${name}" "${arg_SOURCES}" "" TRUE)
    _adc_attach(${target} "${folder}/${name}/compile_commands.json")
    _adc_link_words(${target} libraries)
    if(NOT "--" IN_LIST arg_OPTIONS)
        list(APPEND arg_OPTIONS --)
    endif()
    add_test(NAME "${arg_NAME}"
             COMMAND $<TARGET_FILE:adc::adc> check ${arg_SOURCES} ${arg_FUNCTIONS}
                     -p "${folder}/${name}" ${arg_OPTIONS} "${libraries}"
             COMMAND_EXPAND_LISTS
             WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
    if(NOT CMAKE_CROSSCOMPILING)
        set_tests_properties("${arg_NAME}" PROPERTIES ENVIRONMENT "CC=\"${CMAKE_C_COMPILER}\"")
    endif()
endfunction()

cmake_policy(POP)
