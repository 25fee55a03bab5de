cmake_minimum_required(VERSION 3.23)
project(prove C)

find_package(relayout REQUIRED COMPONENTS c)

add_executable(prove Prove.c)
target_link_libraries(prove PRIVATE relayout::c)
