perfdbg_library(report analysis PkgConfig::jansson PkgConfig::zlib)

add_dependencies(report web_bundle)
set_source_files_properties(web/web_document.c PROPERTIES OBJECT_DEPENDS "${PERFDBG_WEB_BUNDLE}"
                            COMPILE_OPTIONS --embed-dir=${PERFDBG_WEB_BUNDLE_DIRECTORY})
