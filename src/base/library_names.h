/* Recognizes system libraries by file name. `file_name` has no directory part. */
#pragma once

/* Returns whether `file_name` is a C library: libc.so.6, libc-2.28.so or musl's libc.so. */
bool library_is_libc(const char *file_name);

/* Returns whether `file_name` is libstdc++, libc++ or libc++abi. */
bool library_is_cxx_runtime(const char *file_name);

/* Returns whether `file_name` is a dynamic linker, such as ld-linux-x86-64.so.2. */
bool library_is_dynamic_linker(const char *file_name);
