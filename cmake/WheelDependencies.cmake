# `pip install` is one command, and has no root. If the machine lacks what the build needs, this
# unpacks Debian's packages into the build folder.

include(cmake/Z3.cmake)
find_package(CLI11 QUIET CONFIG)
set(missing "")
if(relayout_llvm_problem)
  list(APPEND missing llvm-22-dev)
endif()
if(NOT TARGET relayout::z3)
  list(APPEND missing libz3-dev libz3-4)
endif()
if(NOT CLI11_FOUND)
  list(APPEND missing libcli11-dev)
endif()
if(NOT missing)
  return()
endif()

set(root ${PROJECT_BINARY_DIR}/packages)
message(STATUS "Unpacking ${missing} into ${root}")
execute_process(COMMAND ${PROJECT_SOURCE_DIR}/scripts/unpack-packages ${root} ${missing}
  RESULT_VARIABLE failed)
if(failed)
  message(FATAL_ERROR "relayout needs these packages of Debian, and apt could not fetch them: "
    "${missing}. Elsewhere, conda-forge has llvmdev=22, libz3 and cli11; see docs/embedding.md.")
endif()
list(PREPEND CMAKE_PREFIX_PATH ${root}/usr)
if(relayout_llvm_problem)
  set(relayout_llvm_problem "")
  relayout_import_llvm("${root}/usr/include/llvm-22;${root}/usr/include/llvm-c-22"
    ${root}/usr/lib/llvm-22/lib/libLLVMSupport.a ${root}/usr/lib/llvm-22/lib/libLLVMDemangle.a)
endif()
