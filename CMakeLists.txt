cmake_minimum_required(VERSION 3.16)
project(adc VERSION 0.1.0 LANGUAGES C)

set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c)
list(FILTER library_sources EXCLUDE REGEX "/src/cli/")
add_library(libadc STATIC ${library_sources})
set_target_properties(libadc PROPERTIES OUTPUT_NAME adc)
target_include_directories(libadc PUBLIC include src PRIVATE /usr/lib/llvm-19/include)
target_link_libraries(libadc PUBLIC /usr/lib/llvm-19/lib/libclang.so m)
