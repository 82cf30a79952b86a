# What find_package(adc) reads: the targets adc::adc, adc::libadc and adc::annotate, and functions.

if(CMAKE_VERSION VERSION_LESS 3.20)
    set(adc_FOUND FALSE)
    set(adc_NOT_FOUND_MESSAGE "adc needs CMake 3.20 or later.")
    return()
endif()

include("${CMAKE_CURRENT_LIST_DIR}/adcTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/adcFunctions.cmake")
