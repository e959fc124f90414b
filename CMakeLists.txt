cmake_minimum_required(VERSION 4.4)
project(perfdbg VERSION 0.1.0 LANGUAGES C ASM
        DESCRIPTION "debugger-style profiler of time, memory and locks")

set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

option(PERFDBG_WERROR "Treat compiler warnings as errors" OFF)
option(PERFDBG_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(PERFDBG_FUZZ "Build the targets in test/fuzz for libFuzzer, with the sanitizers; needs clang" OFF)

include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)
include(cmake/web.cmake)

# Sets `variable` to the sources of the current directory's layer: its own, and those of its
# architecture-specific part, src/arch/x86_64/LAYER.
function(perfdbg_list_sources variable)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME layer)
  set(arch_directory ${PROJECT_SOURCE_DIR}/src/arch/x86_64)
  if(layer STREQUAL arch)
    file(GLOB sources CONFIGURE_DEPENDS ${arch_directory}/*.[cS])
  else()
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.[cS] ${arch_directory}/${layer}/*.[cS])
  endif()
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# Builds the current directory's layer as the static library `name`. The other arguments are the
# libraries that it links.
function(perfdbg_library name)
  perfdbg_list_sources(sources)
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC perfdbg_options PkgConfig::glib ${ARGN})
  set_property(GLOBAL APPEND PROPERTY PERFDBG_LIBRARIES ${name})
endfunction()

file(GLOB layer_lists CONFIGURE_DEPENDS src/*/CMakeLists.txt)
foreach(layer_list ${layer_lists})
  cmake_path(GET layer_list PARENT_PATH layer_directory)
  add_subdirectory(${layer_directory})
endforeach()

add_subdirectory(packaging)

option(BUILD_TESTING "Build the tests" ON)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(test)
endif()
