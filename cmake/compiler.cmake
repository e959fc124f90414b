# Clang builds the fuzzers, and is the second compiler of scripts/lint.
if(NOT (CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 16) AND
   NOT (CMAKE_C_COMPILER_ID STREQUAL Clang AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 22))
  message(FATAL_ERROR
          "perfdbg requires GCC 16 or later (or Clang 22 or later), but ${CMAKE_C_COMPILER} is "
          "${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}. Put a newer compiler first in PATH "
          "or name it in CC, delete ${PROJECT_BINARY_DIR}, and run this command again.")
endif()

# Since GCC 15, an initializer zeroes neither padding nor the rest of a union by default. Structures
# are sent to sockets and copied into the target whole, so no byte of them may be indeterminate.
add_compile_options($<$<COMPILE_LANG_AND_ID:C,GNU>:-fzero-init-padding-bits=all>)

set(PERFDBG_WARNINGS -Wall -Wextra -Wshadow -Wformat=2 -Wundef -Wvla -Wwrite-strings
    -Wstrict-prototypes -Wmissing-prototypes -Wmissing-variable-declarations
    -Wno-missing-field-initializers)
if(PERFDBG_WERROR)
  list(APPEND PERFDBG_WARNINGS -Werror)
endif()

add_library(perfdbg_options INTERFACE)
target_include_directories(perfdbg_options INTERFACE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(perfdbg_options INTERFACE _GNU_SOURCE PERFDBG_VERSION="${PROJECT_VERSION}")
target_compile_options(perfdbg_options INTERFACE "$<$<COMPILE_LANGUAGE:C>:${PERFDBG_WARNINGS}>")

if(PERFDBG_FUZZ)
  target_compile_options(perfdbg_options INTERFACE -fsanitize=fuzzer-no-link)
endif()

if(PERFDBG_SANITIZE OR PERFDBG_FUZZ)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(perfdbg_options INTERFACE ${sanitizers} -fno-omit-frame-pointer)
  target_link_options(perfdbg_options INTERFACE ${sanitizers})
endif()
