# Installs the npm packages of web/, and bundles the web UI into web/page.js and web/page.css in the
# build directory.
set(web_directory ${PROJECT_SOURCE_DIR}/web)

# All build directories share web/node_modules, so it is installed at configure time and only when
# it is out of date. npm checks the Node.js version against package.json.
set(lock_file ${web_directory}/package-lock.json)
set(installed_lock_file ${web_directory}/node_modules/.package-lock.json)
if(${lock_file} IS_NEWER_THAN ${installed_lock_file})
  find_program(NPM npm NO_CACHE REQUIRED)
  execute_process(COMMAND ${NPM} ci --include=dev --loglevel=error WORKING_DIRECTORY ${web_directory}
                  RESULT_VARIABLE npm_status)
  if(NOT npm_status EQUAL 0)
    message(FATAL_ERROR "'npm ci' failed in ${web_directory}; its output above has the cause. "
                        "It requires Node.js 26 or later in PATH, and access to the npm registry.")
  endif()
endif()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${lock_file} ${installed_lock_file})

# The subdirectories are listed first, so that node_modules is not searched on each build.
file(GLOB web_patterns CONFIGURE_DEPENDS web/*)
list(REMOVE_ITEM web_patterns ${web_directory}/node_modules)
list(TRANSFORM web_patterns APPEND /*)
file(GLOB_RECURSE web_sources CONFIGURE_DEPENDS ${web_patterns})
list(APPEND web_sources ${web_directory}/main.tsx)
set(PERFDBG_WEB_BUNDLE_DIRECTORY ${PROJECT_BINARY_DIR}/web)
set(PERFDBG_WEB_BUNDLE ${PERFDBG_WEB_BUNDLE_DIRECTORY}/page.js ${PERFDBG_WEB_BUNDLE_DIRECTORY}/page.css)
add_custom_command(
  OUTPUT ${PERFDBG_WEB_BUNDLE}
  COMMAND ${web_directory}/node_modules/.bin/esbuild ${web_directory}/main.tsx --bundle --minify
          --target=es2022 --log-level=warning --outfile=${PERFDBG_WEB_BUNDLE_DIRECTORY}/page.js
  DEPENDS ${web_sources} ${web_directory}/tsconfig.json ${lock_file}
  COMMENT "Bundling the web UI"
  VERBATIM)
add_custom_target(web_bundle DEPENDS ${PERFDBG_WEB_BUNDLE})
