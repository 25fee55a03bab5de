cmake_minimum_required(VERSION 4.4)
project(lower CXX)

find_package(relayout 0.1 REQUIRED COMPONENTS api emit)

add_executable(lower Lower.cpp)
target_link_libraries(lower PRIVATE relayout::api relayout::emit)
