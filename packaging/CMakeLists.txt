# The installation rules and the Debian package.
include(GNUInstallDirs)

add_executable(fill_template fill_template.c entries.c)
target_link_libraries(fill_template PRIVATE cli)

add_custom_target(filled_templates ALL)

# Generates NAME from NAME.in, with the command tables expanded in FORMAT, and installs it.
function(install_template name format destination)
  configure_file(${name}.in ${name}.in @ONLY)
  add_custom_command(OUTPUT ${name} COMMAND fill_template ${format} ${name}.in ${name}
                     DEPENDS fill_template ${CMAKE_CURRENT_BINARY_DIR}/${name}.in)
  target_sources(filled_templates PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name})
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name} DESTINATION ${destination} ${ARGN})
endfunction()

install(TARGETS perfdbg)
install(FILES ../include/perfdbg.h TYPE INCLUDE)
install(FILES ../README.md ../CHANGELOG.md TYPE DOC)
install(DIRECTORY ../docs ../examples TYPE DOC)
install_template(perfdbg.1 man ${CMAKE_INSTALL_MANDIR}/man1)
install_template(perfdbg.bash bash ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME perfdbg)
install_template(perfdbg.zsh zsh ${CMAKE_INSTALL_DATADIR}/zsh/site-functions RENAME _perfdbg)

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_PACKAGE_CONTACT "perfdbg" CACHE STRING "The Maintainer field of the Debian package")
set(CPACK_PACKAGE_DESCRIPTION "\
perfdbg launches a program or attaches to a running one, and shows which
source lines use CPU time, allocate, leak or wait for locks. The program does
not have to be rebuilt or restarted.")
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/debian_layout.cmake)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS less)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libc6-dbg, libdebuginfod1, xdg-utils")
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
