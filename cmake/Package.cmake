# What `cmake --install` and `cpack` deliver.

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/relayout)

# An export file for each library lets a user load one without what the others need.
foreach(name core lowering source verify api emit dialect c)
  if(NOT TARGET relayout_${name})
    continue()
  endif()
  install(TARGETS relayout_${name} EXPORT relayout-${name} FILE_SET HEADERS)
  install(EXPORT relayout-${name} NAMESPACE relayout:: DESTINATION ${package_dir})
endforeach()

if(TARGET relayout_c)
  set_target_properties(relayout_c PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()
foreach(name relayout relayout-opt relayout-plugin)
  if(TARGET ${name})
    set_target_properties(${name} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
    install(TARGETS ${name} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
  endif()
endforeach()
install(DIRECTORY docs examples TYPE DOC PATTERN __pycache__ EXCLUDE)
install(FILES README.md TYPE DOC)

configure_package_config_file(cmake/relayout-config.cmake.in relayout-config.cmake
  INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(relayout-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES
  ${PROJECT_BINARY_DIR}/relayout-config.cmake
  ${PROJECT_BINARY_DIR}/relayout-config-version.cmake
  cmake/LLVM.cmake
  cmake/Z3.cmake
  DESTINATION ${package_dir})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  include(CPack)
endif()
