find_package(GTest REQUIRED)

# relayout_test(FOLDER LIBRARY...) makes one GoogleTest program of a folder.
function(relayout_test folder)
  add_executable(${folder}-tests)
  relayout_sources(${folder}-tests ${folder}/*)
  target_link_libraries(${folder}-tests PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  target_compile_definitions(${folder}-tests PRIVATE RELAYOUT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  # Test bodies gain nothing from the optimiser, and take twice as long to compile.
  target_compile_options(${folder}-tests PRIVATE -O0)
  # GoogleTest's macros end in an `else`, and GCC takes cantFail's result for part of its argument.
  target_compile_options(${folder}-tests PRIVATE
    -Wno-dangling-else $<$<CXX_COMPILER_ID:GNU>:-Wno-dangling-reference>)
  add_test(NAME ${folder} COMMAND ${folder}-tests --gtest_brief=1)
endfunction()

relayout_test(api relayout::api relayout::emit relayout::fuzz)
relayout_test(core relayout::core)
relayout_test(emit relayout::emit relayout::fuzz)
relayout_test(kernel relayout::api relayout::fuzz)
relayout_test(lowering relayout::fuzz)
relayout_test(proofs relayout::lowering relayout::verify)
relayout_test(ptx relayout::emit relayout::fuzz)
relayout_test(simulator relayout::fuzz)

relayout_test(prover relayout::lowering relayout::verify)

# relayout_long_tests(FOLDER TEST...) adds disabled tests to `ctest -C long -L long`. They take minutes.
function(relayout_long_tests folder)
  foreach(test IN LISTS ARGN)
    string(REPLACE . .DISABLED_ filter ${test})
    add_test(NAME ${test} CONFIGURATIONS long
      COMMAND ${folder}-tests --gtest_also_run_disabled_tests --gtest_filter=${filter})
    set_tests_properties(${test} PROPERTIES LABELS long TIMEOUT 7200)
  endforeach()
endfunction()
relayout_long_tests(simulator Mutants.CheckersAgreeOnMany Permutations.Of8Bits Permutations.Of16Bits
  Permutations.Of32Bits)
relayout_long_tests(kernel Schedules.AgreeOnManyRandomKernels Schedules.AgreeOnManyMutants)

add_test(NAME benchmark-runs
  COMMAND relayout-bench ${PROJECT_SOURCE_DIR}/examples/attention.ttgir --benchmark_min_time=0)

find_program(RELAYOUT_LIT lit HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
find_program(RELAYOUT_MLIR_OPT mlir-opt HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
add_test(NAME dialect
  COMMAND ${RELAYOUT_LIT} --verbose ${CMAKE_CURRENT_SOURCE_DIR}/dialect
    -Dbin=$<TARGET_FILE_DIR:relayout-opt> -Dplugin=$<TARGET_FILE:relayout-plugin>
    -Dllvm=${LLVM_TOOLS_BINARY_DIR} -Doutput=${CMAKE_CURRENT_BINARY_DIR}/dialect)

# The package's tests build these. This target tells the linters how.
add_library(examples OBJECT EXCLUDE_FROM_ALL
  ../examples/fetched/Cost.cpp ../examples/installed/Lower.cpp)
target_link_libraries(examples PRIVATE relayout::api relayout::emit)
