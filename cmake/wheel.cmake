# What a Python wheel holds besides its modules: the program, and the headers of its annotations.

set_target_properties(adc PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS adc DESTINATION adc/bin)
install(DIRECTORY include/adc DESTINATION adc/include)
if(NOT CMAKE_BUILD_TYPE) # The program is stripped, and builds faster without.
    target_compile_options(adc_core PUBLIC -g0)
endif()
