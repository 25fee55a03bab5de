include(${PROJECT_SOURCE_DIR}/cmake/Z3.cmake)
if(NOT TARGET relayout::z3)
  message(FATAL_ERROR "Z3 was not found. Add its prefix to CMAKE_PREFIX_PATH, or set RELAYOUT_Z3=OFF.")
endif()

relayout_library(verify * prover/* ptx/* simulator/* smt/* tma/*)
target_link_libraries(relayout_verify PUBLIC relayout::core PRIVATE relayout::z3)
