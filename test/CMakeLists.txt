file(GLOB list_files CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list_file ${list_files})
  cmake_path(GET list_file PARENT_PATH directory)
  add_subdirectory(${directory})
endforeach()

# Debian's Python, which is the one that can import Debian's pytest.
find_program(PERFDBG_PYTHON python3 HINTS /usr/bin REQUIRED)

file(GLOB suites CONFIGURE_DEPENDS e2e/test_*.py)
foreach(suite ${suites})
  cmake_path(GET suite STEM name)
  string(REGEX REPLACE "^test_" "e2e_" name ${name})
  add_test(NAME ${name} COMMAND ${PERFDBG_PYTHON} -B -m pytest -q ${suite})
  set_tests_properties(${name} PROPERTIES LABELS e2e TIMEOUT 3600
                       ENVIRONMENT PERFDBG_BUILD=${PROJECT_BINARY_DIR})
endforeach()

# The longest suites start first, so that none of them runs alone at the end.
set_tests_properties(e2e_java e2e_patching e2e_selfcheck e2e_signals e2e_web_ui
                     PROPERTIES COST 100)
