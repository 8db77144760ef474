cmake_minimum_required(VERSION 3.20)
project(smoke Fortran)
find_package(Sundog 0.1 REQUIRED)

add_executable(model model.f90)
target_compile_options(model PRIVATE -ffp-contract=off)
sundog_translate(model SOURCES physics.f90 ROUTINES time_step)
