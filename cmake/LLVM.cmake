# relayout_find_llvm(HINT) finds LLVM 22 and makes relayout::llvm-support, or else sets
# relayout_llvm_problem. The build and the installed package share it.
macro(relayout_find_llvm hint)
  set(relayout_llvm_problem "")
  # LLVM's targets have fixed names, so one project cannot have two versions. A second search
  # would overwrite the host's LLVM_DIR, and pair these headers with the host's library.
  if(NOT LLVM_PACKAGE_VERSION AND TARGET LLVMSupport)
    set(relayout_llvm_problem "this project has an LLVM that does not state its version")
  elseif(NOT LLVM_PACKAGE_VERSION)
    # LLVM's package compiles C to find its own dependencies.
    enable_language(C)
    if(LLVM_DIR)
      find_package(LLVM CONFIG QUIET)
    else()
      find_package(LLVM 22.1 CONFIG QUIET HINTS "${hint}")
    endif()
    if(NOT LLVM_FOUND)
      set(relayout_llvm_problem "it was not found; set LLVM_DIR")
    endif()
  endif()
  if(LLVM_PACKAGE_VERSION AND NOT LLVM_PACKAGE_VERSION MATCHES "^22\\.")
    set(relayout_llvm_problem "this project uses LLVM ${LLVM_PACKAGE_VERSION}, from ${LLVM_DIR}")
  endif()

  if(relayout_llvm_problem)
    string(PREPEND relayout_llvm_problem "relayout's C++ libraries need LLVM 22, but ")
    string(APPEND relayout_llvm_problem ". An installed relayout::c works beside any LLVM, or none")
  elseif(NOT TARGET relayout::llvm-support)
    relayout_import_llvm("${LLVM_INCLUDE_DIRS}" $<TARGET_FILE:LLVMSupport> $<TARGET_FILE:LLVMDemangle>)
  endif()
endmacro()

# The archives alone: LLVM's own target adds Z3, zlib and more, for parts that go unused.
macro(relayout_import_llvm headers)
  find_package(Threads REQUIRED)
  add_library(relayout::llvm-support INTERFACE IMPORTED)
  target_include_directories(relayout::llvm-support INTERFACE ${headers})
  target_link_libraries(relayout::llvm-support INTERFACE ${ARGN} Threads::Threads ${CMAKE_DL_LIBS})
endmacro()
