cmake_minimum_required(VERSION 4.4)
project(cost CXX)

include(FetchContent)
FetchContent_Declare(relayout GIT_REPOSITORY ${RELAYOUT_URL} GIT_TAG main)
FetchContent_MakeAvailable(relayout)

add_executable(cost Cost.cpp)
target_link_libraries(cost PRIVATE relayout::lowering)
