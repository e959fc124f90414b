perfdbg_library(experiment base PkgConfig::zstd PkgConfig::jansson Threads::Threads)
