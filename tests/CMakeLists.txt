# Every file that one of these patterns matches is a test, named after its folder and itself.

set(python ${Python3_EXECUTABLE} -B)
set(harness ${CMAKE_CURRENT_SOURCE_DIR}/harness)

# These run only with -C Full, so that the rest take under ten minutes on two cores.
set(slow_tests
    "builds/cmake_functions"
    "cases/(bits_from_whole_numbers|implicit_members|implicit_time_steps|rule_in_place_at_any_width)"
    "cases/intrinsic_([cdo].*|rounding_by_masks)"
    "cases/(segments_callers_memory|segments_own_memory|shortcut_chain_before_long_formula)"
    "cli/(checking|checking_forms|library_calls|limits|messages|sparse_models|threads)"
    "cli/(formats|freestanding|openmp|overlapping|rules|small_tapes)"
    "(cuda|hip)/(kernels|rows)_main"
    "examples/aquifer_main"
    "gpu/(device_functions|launch_slips|math_table|narrow_formats)"
    "kernels/[c-fk-s].*"
    "mpi/patterns_main"
    "opencl/(kernels_main|range_.*|kink_.*)"
    "programs/(checkpointed_members|expand_fixed_points|higher_order|implicit_m.*|sparse_shapes|tracing)"
    "routines/[a-n].*"
    "threads/(memory|tiles|rows|exits|wavefronts)")

# Runs the command that follows `pattern`, with each match as its last argument. If
# `configurations` is set, it says when.
function(add_tests group pattern)
    file(GLOB paths CONFIGURE_DEPENDS ${pattern})
    foreach(path IN LISTS paths)
        get_filename_component(name ${path} NAME_WE)
        set(when ${configurations})
        foreach(slow IN LISTS slow_tests)
            if("${group}/${name}" MATCHES "^${slow}$")
                set(when CONFIGURATIONS Full)
            endif()
        endforeach()
        add_test(NAME ${group}/${name} ${when} COMMAND ${python} ${ARGN} ${path})
        set_tests_properties(${group}/${name} PROPERTIES ENVIRONMENT ADC=$<TARGET_FILE:adc>
                             SKIP_RETURN_CODE 77)
    endforeach()
endfunction()

add_tests(cases cases/*.c ${harness}/cases.py)
add_tests(programs programs/[a-z]* ${harness}/programs.py)
add_tests(examples ${PROJECT_SOURCE_DIR}/examples/*_main.c ${harness}/programs.py)
add_tests(examples ${PROJECT_SOURCE_DIR}/examples/sparse/*_main.c ${harness}/programs.py)
add_tests(kernels ${PROJECT_SOURCE_DIR}/examples/kernels/*.c ${harness}/kernels.py)
add_tests(routines ${PROJECT_SOURCE_DIR}/examples/routines/*.c ${harness}/kernels.py)
add_tests(mpi mpi/*_main.c ${harness}/mpi.py)
add_tests(mpi ${PROJECT_SOURCE_DIR}/examples/mpi/*_main.c ${harness}/mpi.py)
add_tests(threads threads/*.cu ${harness}/threads.py)
add_tests(threads threads/*.hip ${harness}/threads.py)
add_tests(intrinsics intrinsics/sse_avx.txt ${harness}/intrinsics.py --every 5)
add_tests(cli cli/*.py ${harness}/cli.py)
add_tests(builds builds/*.py ${harness}/cli.py)

set(configurations CONFIGURATIONS Full)
add_tests(batches cases/*.c ${harness}/batches.py)
add_tests(all_intrinsics intrinsics/*.txt ${harness}/intrinsics.py)
add_tests(machines cases/*.c ${harness}/machines.py)
add_tests(cli cli/full/*.py ${harness}/cli.py)
unset(configurations)

# The Python package needs NumPy and more, which `./dev test` installs in environments of their own.
function(add_python_tests environment pattern)
    set(python sh -c "test -x \"$0\" || exit 77 && exec \"$0\" \"$@\""
               ${PROJECT_BINARY_DIR}/${environment}/bin/python)
    add_tests(python ${pattern} ${harness}/cli.py)
endfunction()

add_python_tests(python python/*.py)
set(configurations CONFIGURATIONS Full)
add_python_tests(python python/full/*.py)
add_python_tests(torch python/torch/*.py)
unset(configurations)

# Only OpenCL runs without a GPU. A target whose tools are missing is skipped.
foreach(target opencl cuda hip)
    set(runner ${harness}/gpus.py --target ${target})
    add_tests(${target} ${PROJECT_SOURCE_DIR}/examples/gpu/*_main.c ${runner})
    if(NOT target STREQUAL opencl)
        set(configurations CONFIGURATIONS Full)
    endif()
    add_tests(${target} gpu/*_main.c ${runner})
    unset(configurations)
endforeach()
add_tests(opencl cases/range_*.c ${harness}/gpus.py --target opencl)
add_tests(opencl cases/kink_*.c ${harness}/gpus.py --target opencl)
add_tests(opencl cases/memory_pointer_walk.c ${harness}/gpus.py --target opencl)
add_tests(gpu gpu/*.py ${harness}/gpus.py)

add_test(NAME random/programs
         COMMAND ${python} ${harness}/differential.py --checked --count 24 --jobs 1 --adc $<TARGET_FILE:adc>)
set(boundaries ${python} ${harness}/differential.py --boundaries --checked --count 40
               --adc $<TARGET_FILE:adc>)
set(nests ${python} ${harness}/nests.py --verify --adc $<TARGET_FILE:adc>)
add_test(NAME random/nests COMMAND ${nests} --count 40)
set(layouts ${python} ${harness}/layouts.py --adc $<TARGET_FILE:adc>)
add_test(NAME random/layouts COMMAND ${layouts} --jobs 1)

set(products ${python} ${harness}/products.py --adc $<TARGET_FILE:adc>)
add_test(NAME random/products COMMAND ${products})
add_test(NAME random/patterns CONFIGURATIONS Full
         COMMAND ${python} ${harness}/patterns.py --checked --count 4 --adc $<TARGET_FILE:adc>)
add_test(NAME random/contraction COMMAND ${boundaries})
add_test(NAME random/fast_math COMMAND ${boundaries} --first 40 "--cflags=-O3 -march=native -ffast-math")

# Every case, and more programs, where the compiler may change the rounding.
set(configurations CONFIGURATIONS Full)
add_tests(loose cases/*.c ${harness}/cases.py --loose)
unset(configurations)
add_test(NAME random/more_nests CONFIGURATIONS Full COMMAND ${nests} --first 40 --count 1000 --clang)
add_test(NAME random/more_layouts CONFIGURATIONS Full COMMAND ${layouts} --first 8 --count 400 --clang)

add_test(NAME random/more_products CONFIGURATIONS Full
         COMMAND ${products} --first 10 --count 300 --clang "--cflags=-O1 -march=native")
foreach(command grad hvp)
    set(many ${boundaries} --command ${command} --count 200)
    add_test(NAME random/contraction_${command} CONFIGURATIONS Full COMMAND ${many} --first 100)
    add_test(NAME random/fast_math_${command} CONFIGURATIONS Full
             COMMAND ${many} --first 300 "--cflags=-O3 -march=native -ffast-math")
endforeach()

# It compiles adc again, so only `ctest -C Full` runs it.
add_test(NAME builds/fetch_content CONFIGURATIONS Full
         COMMAND ${CMAKE_COMMAND} -E env ADC=$<TARGET_FILE:adc>
                 ${python} ${harness}/cli.py ${CMAKE_CURRENT_SOURCE_DIR}/builds/full/fetch_content.py)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.c)
foreach(source IN LISTS unit_sources)
    get_filename_component(name ${source} NAME_WE)
    add_executable(unit_${name} ${source})
    target_include_directories(unit_${name} SYSTEM PRIVATE ${CMOCKA_INCLUDE_DIR})
    target_link_libraries(unit_${name} PRIVATE adc_core ${CMOCKA_LIBRARY})
    add_test(NAME unit/${name} COMMAND unit_${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()
