# With PERFDBG_FUZZ, each NAME_fuzz.c is a libFuzzer target; otherwise it is linked with replay.c.
# In both cases a test runs it on each file in corpus/NAME.
get_property(libraries GLOBAL PROPERTY PERFDBG_LIBRARIES)

file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(fuzz_support STATIC ${support})
target_include_directories(fuzz_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(fuzz_support PUBLIC ${libraries})

file(GLOB targets CONFIGURE_DEPENDS *_fuzz.c)
foreach(source ${targets})
  cmake_path(GET source STEM program)
  add_executable(${program} ${source})
  target_link_libraries(${program} PRIVATE fuzz_support)
  if(PERFDBG_FUZZ)
    target_link_options(${program} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(${program} PRIVATE replay.c)
  endif()

  string(REGEX REPLACE "_fuzz$" "" name ${program})
  file(GLOB corpus CONFIGURE_DEPENDS corpus/${name}/*)
  if(corpus)
    add_test(NAME fuzz_${name} COMMAND ${program} ${corpus})
    set_tests_properties(fuzz_${name} PROPERTIES LABELS unit TIMEOUT 300)
  endif()
endforeach()
