perfdbg_library(analysis experiment symbols m)
