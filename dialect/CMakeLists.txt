relayout_library(dialect *)
relayout_sources(relayout_dialect pass/*)
target_link_libraries(relayout_dialect PUBLIC relayout::api relayout::emit)

# Generated while configuring, so that the linters need no build.
set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated}/relayout/generated)
find_program(RELAYOUT_TABLEGEN mlir-tblgen HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS Relayout.td)

function(relayout_tablegen output action)
  execute_process(COMMAND_ERROR_IS_FATAL ANY
    COMMAND ${RELAYOUT_TABLEGEN} --gen-${action} --write-if-changed ${includes}
      ${CMAKE_CURRENT_SOURCE_DIR}/Relayout.td -o ${generated}/relayout/generated/${output}.inc)
endfunction()
relayout_tablegen(Dialect.h dialect-decls)
relayout_tablegen(Dialect.cpp dialect-defs)
relayout_tablegen(Attributes.h attrdef-decls)
relayout_tablegen(Attributes.cpp attrdef-defs)
relayout_tablegen(Ops.h op-decls)
relayout_tablegen(Ops.cpp op-defs)
target_include_directories(relayout_dialect SYSTEM PUBLIC $<BUILD_INTERFACE:${generated}>)
if(RELAYOUT_INSTALL)
  install(FILES Relayout.td DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/relayout/dialect)
  install(DIRECTORY ${generated}/ TYPE INCLUDE FILES_MATCHING PATTERN *.h.inc)
endif()

if(NOT RELAYOUT_TOOLS)
  return()
endif()

add_library(relayout-entry OBJECT tool/Entry.cpp)
target_link_libraries(relayout-entry PUBLIC relayout::dialect)
target_compile_definitions(relayout-entry PRIVATE RELAYOUT_VERSION="${PROJECT_VERSION}")
set_target_properties(relayout-entry PROPERTIES POSITION_INDEPENDENT_CODE ON)

add_executable(relayout-opt)
target_link_libraries(relayout-opt PRIVATE relayout-entry)

add_library(relayout-plugin MODULE)
target_link_libraries(relayout-plugin PRIVATE relayout-entry)
set_target_properties(relayout-plugin PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
