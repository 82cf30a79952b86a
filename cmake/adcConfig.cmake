# What find_package(adc) reads: the targets adc::adc, adc::libadc and adc::annotate, and functions.

if(CMAKE_VERSION VERSION_LESS 3.20)
    set(adc_FOUND FALSE)
    set(adc_NOT_FOUND_MESSAGE "adc needs CMake 3.20 or later.")
    return()
endif()

include("${CMAKE_CURRENT_LIST_DIR}/adcTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/adcFunctions.cmake")

# A build for a bare machine has no use for the library, and CMake would warn of it.
get_property(_adc_has_shared_libraries GLOBAL PROPERTY TARGET_SUPPORTS_SHARED_LIBS)
if(_adc_has_shared_libraries)
    include("${CMAKE_CURRENT_LIST_DIR}/adcLibrary.cmake")
endif()
unset(_adc_has_shared_libraries)
