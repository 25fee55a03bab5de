# What goes into the wheel beside the Python files: the module, the program, and Z3 for both.

target_link_options(relayout PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections)
set_target_properties(relayout relayout_python PROPERTIES INSTALL_RPATH $ORIGIN)
install(TARGETS relayout relayout_python DESTINATION relayout)
install(FILES python/relayout_program.py python/relayout_pytest.py DESTINATION .)

# The loader looks for Z3 under the name that is written in it.
file(REAL_PATH ${Z3_LIBRARY} z3)
execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${z3} OUTPUT_VARIABLE headers COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCH "SONAME +([^\n]+)" soname "${headers}")
install(FILES ${z3} DESTINATION relayout RENAME ${CMAKE_MATCH_1})

# The notices of what is inside, where the packages have them.
foreach(package libz3-4 llvm-22-dev libcli11-dev)
  find_file(notice_${package} share/doc/${package}/copyright PATHS ${CMAKE_PREFIX_PATH} /usr)
  if(notice_${package})
    install(FILES ${notice_${package}} DESTINATION relayout/notices RENAME ${package})
  endif()
endforeach()
