# Keeps the settings of a project that takes adc in from reaching adc's own code. They are meant for
# that project: -ffast-math would change how adc folds constants, and NDEBUG would drop its checks.

if(CMAKE_CROSSCOMPILING)
    message(FATAL_ERROR "adc runs on the build machine, so a cross build cannot compile it. "
                        "Install it there, and use find_package(adc).")
endif()

set(ADC_OPTIMIZATION -O2 CACHE STRING "The flag that adc itself is optimised with")

foreach(configuration "" ${CMAKE_BUILD_TYPE} ${CMAKE_CONFIGURATION_TYPES})
    string(TOUPPER "_${configuration}" suffix)
    string(REGEX REPLACE "^_$" "" suffix ${suffix})
    foreach(setting C_FLAGS EXE_LINKER_FLAGS SHARED_LINKER_FLAGS INTERPROCEDURAL_OPTIMIZATION)
        set(CMAKE_${setting}${suffix} "")
    endforeach()
endforeach()

foreach(setting UNITY_BUILD COMPILE_WARNING_AS_ERROR C_CLANG_TIDY C_CPPCHECK
        C_INCLUDE_WHAT_YOU_USE EXPORT_COMPILE_COMMANDS)
    set(CMAKE_${setting} "")
endforeach()

set(CMAKE_C_VISIBILITY_PRESET default)

foreach(property COMPILE_DEFINITIONS INCLUDE_DIRECTORIES LINK_OPTIONS LINK_LIBRARIES)
    set_property(DIRECTORY PROPERTY ${property} "")
endforeach()
set_property(DIRECTORY PROPERTY COMPILE_OPTIONS ${ADC_OPTIMIZATION} -w)
