# What `cmake --install` and `cpack` deliver. No file names the prefix, so the tree can be moved.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set_target_properties(adc libadc PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS adc adc_annotate EXPORT adc INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS libadc EXPORT libadc INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/adc TYPE INCLUDE)
install(DIRECTORY docs/ TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)

# ---- For build systems ----

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/adc)
write_basic_package_version_file(adcConfigVersion.cmake COMPATIBILITY SameMinorVersion
                                 ARCH_INDEPENDENT) # Cross builds use the program too.
install(EXPORT adc NAMESPACE adc:: FILE adcTargets.cmake DESTINATION ${package_folder})
install(EXPORT libadc NAMESPACE adc:: FILE adcLibrary.cmake DESTINATION ${package_folder})
install(FILES cmake/adcConfig.cmake cmake/adcFunctions.cmake cmake/adcDatabase.cmake
              cmake/adcLibraries.cmake cmake/adcProbe.cmake
              ${PROJECT_BINARY_DIR}/adcConfigVersion.cmake
        DESTINATION ${package_folder})

foreach(folder BINDIR LIBDIR INCLUDEDIR)
    file(RELATIVE_PATH relative_${folder}
         ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_${folder}})
endforeach()
configure_file(cmake/adc.pc.in adc.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/adc.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# ---- What the program writes from its table of options ----

function(install_description format folder name)
    set(path ${PROJECT_BINARY_DIR}/descriptions/${name})
    add_custom_command(TARGET adc POST_BUILD BYPRODUCTS ${path} VERBATIM
                       COMMAND adc --describe ${format} -o ${path})
    install(FILES ${path} DESTINATION ${folder})
endfunction()

if(NOT CMAKE_CROSSCOMPILING)
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/descriptions)
    install_description(man ${CMAKE_INSTALL_MANDIR}/man1 adc.1)
    install_description(bash ${CMAKE_INSTALL_DATADIR}/bash-completion/completions adc)
    install_description(zsh ${CMAKE_INSTALL_DATADIR}/zsh/site-functions _adc)
endif()

# ---- Packages ----

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_CONTACT "The adc authors" CACHE STRING "The maintainer of the package")
set(CPACK_PACKAGE_DESCRIPTION "adc reads C functions and writes their derivatives as plain C.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gcc | c-compiler, libc6-dev")
# Clang's own headers, such as <stddef.h>, are in a package that libclang may not depend on.
if(LIBCLANG_LIBRARY MATCHES "/llvm-([0-9]+)/")
    set(CPACK_DEBIAN_PACKAGE_DEPENDS libclang-common-${CMAKE_MATCH_1}-dev)
endif()
include(CPack)
