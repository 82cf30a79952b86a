# cmake -B build && cmake --build build && ctest --test-dir build
cmake_minimum_required(VERSION 3.20)
project(springs C)

find_package(adc REQUIRED)

add_executable(springs main.c spring.c)
target_include_directories(springs PRIVATE include)
target_compile_definitions(springs PRIVATE LINKS=3)
adc_add_derivative(springs SOURCES spring.c COMMAND grad FUNCTIONS energy)

enable_testing()
adc_add_check(springs SOURCES spring.c FUNCTIONS energy)
