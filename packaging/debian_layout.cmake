# Run by CPack on the installed files: moves the zsh completion and compresses the man page, as
# Debian requires.
set(data_directory ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}/share)
file(RENAME ${data_directory}/zsh/site-functions ${data_directory}/zsh/vendor-completions)
execute_process(COMMAND gzip -9n ${data_directory}/man/man1/perfdbg.1 COMMAND_ERROR_IS_FATAL ANY)
