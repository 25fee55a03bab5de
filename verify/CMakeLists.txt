include(${PROJECT_SOURCE_DIR}/cmake/Z3.cmake)
if(NOT TARGET relayout::z3)
  message(FATAL_ERROR "Z3 was not found. Add its prefix to CMAKE_PREFIX_PATH, or set RELAYOUT_Z3=OFF.")
endif()

relayout_library(verify * kernel/* prover/* ptx/* ptx/claims/* ptx/decode/* ptx/interpret/*
  ptx/program/* ptx/syntax/* simulator/* smt/* tma/*)
# For the loops over clocks. It needs no library.
target_compile_options(relayout_verify PRIVATE -fopenmp-simd)
target_link_libraries(relayout_verify PUBLIC relayout::core PRIVATE relayout::z3)
