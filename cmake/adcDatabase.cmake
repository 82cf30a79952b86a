# A script that turns ${folder}/settings.cmake, from adcFunctions.cmake, into compile_commands.json.
cmake_minimum_required(VERSION 3.20)

include("${folder}/settings.cmake")
if(record)
    include("${record}") # See adcProbe.cmake.
endif()

# Quotes the variable's text for JSON.
function(quote variable)
    string(REGEX REPLACE "([\\\\\"])" "\\\\\\1" text "${${variable}}")
    set(${variable} "\"${text}\"" PARENT_SCOPE)
endfunction()

# Appends to `arguments` each item of a list, with a prefix.
function(add_words prefix words)
    foreach(word IN LISTS words)
        if(NOT word STREQUAL "")
            string(PREPEND word "${prefix}")
            quote(word)
            string(APPEND arguments ", ${word}")
        endif()
    endforeach()
    set(arguments "${arguments}" PARENT_SCOPE)
endfunction()

function(add_shell_words line)
    separate_arguments(words UNIX_COMMAND "${line}")
    add_words("" "${words}")
    set(arguments "${arguments}" PARENT_SCOPE)
endfunction()

function(add_options owner)
    add_shell_words("${${owner}_COMPILE_FLAGS}")
    foreach(option IN LISTS ${owner}_COMPILE_OPTIONS)
        if(option MATCHES "^SHELL:(.*)")
            add_shell_words("${CMAKE_MATCH_1}")
        else()
            add_words("" "${option}")
        endif()
    endforeach()
    set(arguments "${arguments}" PARENT_SCOPE)
endfunction()

# What a precompiled header holds, without its brackets or quotes.
string(REGEX REPLACE "[<>\"]" "" first_headers "${target_PRECOMPILE_HEADERS}")

file(REMOVE_RECURSE "${folder}/pending")
foreach(header IN LISTS pending)
    file(WRITE "${folder}/pending/${header}" "#include <adc/pending.h>\n")
endforeach()

set(dialect gnu)
if(NOT target_C_EXTENSIONS STREQUAL "" AND NOT target_C_EXTENSIONS)
    set(dialect c)
endif()
string(REPLACE 23 2x standard "${target_C_STANDARD}")

set(directory "${folder}")
quote(directory)
quote(compiler)
set(entries "")
set(separator "")
foreach(source IN LISTS sources)
    list(FIND sources "${source}" number)
    set(arguments "${compiler}") # The rest come in the order that CMake gives them to a compiler.
    add_shell_words("${compiler_words}")
    add_words("" "${machine_flags}")
    add_words(-D "${export_symbol};${target_COMPILE_DEFINITIONS}")
    add_words(-D "${source_${number}_COMPILE_DEFINITIONS}")
    add_words(-I "${folder}/pending;${source_${number}_INCLUDE_DIRECTORIES}")
    add_words(-I "${home_folders};${target_INCLUDE_DIRECTORIES}")
    add_shell_words("${flags}")
    add_words(-std=${dialect} "${standard}")
    add_options(target)
    add_words(-include "${first_headers}")
    add_options(source_${number})
    add_words(-isystem "${system_folders}")
    quote(source)
    string(APPEND entries "${separator}{\"directory\": ${directory}, \"file\": ${source},\n"
                          " \"arguments\": [${arguments}, ${source}]}")
    set(separator ",\n")
endforeach()
file(WRITE "${folder}/compile_commands.json" "[${entries}]\n")
