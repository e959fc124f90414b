perfdbg_library(cli collector report tracer symbols experiment PkgConfig::readline PkgConfig::microhttpd)

# main.c is excluded from the library, so that fuzzers and unit tests can define their own main().
get_target_property(sources cli SOURCES)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
set_target_properties(cli PROPERTIES SOURCES "${sources}")

add_executable(perfdbg main.c)
target_link_libraries(perfdbg PRIVATE cli)
set_target_properties(perfdbg PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
