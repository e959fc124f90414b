perfdbg_library(tracer symbols arch base PkgConfig::libunwind)
