# relayout_sources(TARGET GLOB...) adds the .cpp files that match, from the current folder.
#
# The files of one folder are compiled as one unit. LLVM's headers and the standard library's cost
# more than most of our files, so that is three times as fast.
function(relayout_sources target)
  list(TRANSFORM ARGN APPEND .cpp)
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${ARGN})
  target_sources(${target} PRIVATE ${sources})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  # GCC takes each file of a unit for a header, and warns of its anonymous namespace.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER "${target}/${folder}" group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# relayout_library(NAME GLOB...) makes relayout::NAME of the .cpp and .h files that match.
#
# Headers are included as "relayout/FOLDER/File.h". Each library exposes its own folder alone,
# through a link, so an include of a library that is not linked fails to compile. That keeps
# `verify` and `lowering` apart.
function(relayout_library name)
  set(target relayout_${name})
  add_library(${target} STATIC)
  add_library(relayout::${name} ALIAS ${target})
  relayout_sources(${target} ${ARGN})
  target_compile_features(${target} PUBLIC cxx_std_23)
  # Compilers are often shared libraries, as the plug-in is.
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} POSITION_INDEPENDENT_CODE ON)
  # Without this, GCC inlines no function that a shared library might replace.
  target_compile_options(${target} PRIVATE -fno-semantic-interposition)

  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  set(root ${PROJECT_BINARY_DIR}/include/${folder})
  file(MAKE_DIRECTORY ${root}/relayout)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/relayout/${folder} SYMBOLIC)
  list(TRANSFORM ARGN APPEND .h)
  file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${ARGN})
  list(TRANSFORM headers PREPEND ${root}/relayout/${folder}/)
  target_sources(${target} PUBLIC FILE_SET HEADERS BASE_DIRS ${root} FILES ${headers})
endfunction()
