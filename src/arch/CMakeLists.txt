perfdbg_library(arch base ${ZYDIS_LIBRARY})
