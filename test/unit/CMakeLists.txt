# Each *_test.c is a cmocka program, linked with every library of perfdbg and with support/.
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(unit_support STATIC ${support})
target_include_directories(unit_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(unit_support PUBLIC TEST_DIRECTORY="${PROJECT_SOURCE_DIR}/test")
get_property(libraries GLOBAL PROPERTY PERFDBG_LIBRARIES)
target_link_libraries(unit_support PUBLIC ${libraries} PkgConfig::cmocka m)

file(GLOB tests CONFIGURE_DEPENDS *_test.c)
foreach(source ${tests})
  cmake_path(GET source STEM program)
  add_executable(${program} ${source})
  target_link_libraries(${program} PRIVATE unit_support)
  string(REGEX REPLACE "_test$" "" name ${program})
  add_test(NAME unit_${name} COMMAND ${program})
  set_tests_properties(unit_${name} PROPERTIES LABELS unit TIMEOUT 300)
endforeach()
