relayout_library(service service/*)
target_link_libraries(relayout_service PUBLIC relayout::render)
target_compile_definitions(relayout_service PRIVATE RELAYOUT_VERSION="${PROJECT_VERSION}")

# A host may have another LLVM and an older C++ runtime, so ours are inside, and hidden.
function(relayout_seal target exports)
  target_link_libraries(${target} PRIVATE relayout::service)
  target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc
    LINKER:--gc-sections LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/${exports})
endfunction()

if(RELAYOUT_C)
  add_library(relayout_c SHARED c/Library.cpp)
  add_library(relayout::c ALIAS relayout_c)
  relayout_seal(relayout_c c/exports.map)
  set_target_properties(relayout_c PROPERTIES OUTPUT_NAME relayout SOVERSION 1 EXPORT_NAME c)
  set(root ${PROJECT_BINARY_DIR}/include/c)
  configure_file(c/relayout.h ${root}/relayout/relayout.h COPYONLY)
  target_sources(relayout_c PUBLIC FILE_SET HEADERS BASE_DIRS ${root} FILES ${root}/relayout/relayout.h)
endif()

if(RELAYOUT_PYTHON)
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module
    OPTIONAL_COMPONENTS Development.SABIModule)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  find_package(nanobind REQUIRED CONFIG)
  nanobind_add_module(relayout_python STABLE_ABI NB_SUPPRESS_WARNINGS python/Module.cpp)
  relayout_seal(relayout_python python/exports.map)

  # With this folder on PYTHONPATH, the package runs from the build.
  set(root ${PROJECT_BINARY_DIR}/python)
  set_target_properties(relayout_python PROPERTIES
    OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${root}/relayout)
  file(GLOB parts CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/python
    ${PROJECT_SOURCE_DIR}/python/relayout_* ${PROJECT_SOURCE_DIR}/python/relayout/*.py)
  file(MAKE_DIRECTORY ${root}/relayout)
  foreach(part IN LISTS parts)
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/python/${part} ${root}/${part} SYMBOLIC)
  endforeach()
endif()
