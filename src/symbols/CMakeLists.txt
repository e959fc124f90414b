find_library(DEFLATE_LIBRARY deflate REQUIRED)
pkg_check_modules(lzma REQUIRED IMPORTED_TARGET liblzma)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-0.1)
pkg_check_modules(zlib REQUIRED IMPORTED_TARGET GLOBAL zlib)

perfdbg_library(symbols arch base PkgConfig::libdw PkgConfig::jansson PkgConfig::lzma PkgConfig::xxhash
                PkgConfig::yaml PkgConfig::zlib ${DEFLATE_LIBRARY} ${IBERTY_LIBRARY}
                ${ZYDIS_LIBRARY} ${CMAKE_DL_LIBS})
