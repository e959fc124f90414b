# The JVMTI agent behind `-j on`: a shared library that needs only libc, which perfdbg embeds as
# data. Building it requires a JDK's headers.
add_library(agent STATIC embed.c)
target_link_libraries(agent PRIVATE perfdbg_options)

option(PERFDBG_JAVA "Build the agent behind -j on, if a JDK is found" ON)
file(GLOB jdks /usr/lib/jvm/*)
find_path(JVMTI_INCLUDE_DIR jvmti.h HINTS ENV JAVA_HOME PATHS /usr/lib/jvm/default-java ${jdks}
          PATH_SUFFIXES include)
if(PERFDBG_JAVA AND JVMTI_INCLUDE_DIR)
  file(STRINGS ${JVMTI_INCLUDE_DIR}/jvmti.h has_jvmti_11 REGEX "JVMTI_VERSION_11")
endif()
if(NOT has_jvmti_11)
  message(STATUS "No JDK 11 or later is in use, so this build will not support -j on")
  return()
endif()

perfdbg_list_sources(sources)
list(FILTER sources EXCLUDE REGEX "/embed\\.c$")
file(STRINGS protocol.h soname REGEX "define AGENT_SONAME")
string(REGEX MATCH "lib[^\"]+" soname "${soname}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS protocol.h)

# perfdbg_options is not used, because a JVM does not load the sanitizer runtimes.
add_library(agent_code MODULE ${sources})
target_include_directories(agent_code PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_include_directories(agent_code SYSTEM PRIVATE ${JVMTI_INCLUDE_DIR} ${JVMTI_INCLUDE_DIR}/linux)
target_compile_definitions(agent_code PRIVATE _GNU_SOURCE)
target_compile_options(agent_code PRIVATE -O2 -g0 -fvisibility=hidden -fno-sanitize=all
    ${PERFDBG_WARNINGS})
# -z now, because its signal handler must not enter the dynamic linker.
target_link_options(agent_code PRIVATE -fno-sanitize=all
    LINKER:--build-id,-soname,${soname},-z,now,-z,nodelete,-z,defs)

add_dependencies(agent agent_code)
set(agent_file ${CMAKE_CURRENT_BINARY_DIR}/libagent_code.so)
set_source_files_properties(embed.c PROPERTIES
    COMPILE_DEFINITIONS AGENT_FILE="${agent_file}" OBJECT_DEPENDS ${agent_file})
