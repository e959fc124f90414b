perfdbg_library(base)
