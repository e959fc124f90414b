perfdbg_library(collector tracer stub agent experiment symbols m)
target_include_directories(collector PRIVATE ${PROJECT_SOURCE_DIR}/include)
