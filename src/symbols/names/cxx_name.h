/* Normalizes C++ names, so that the demangler, GCC's DWARF and clang's DWARF yield the same string.
 */
#pragma once

/* Removes ABI tags and ABI namespaces, the standard library's default template arguments, and the
 * parameters of a lambda and of the function that encloses a local name. The caller frees the
 * result. */
char *cxx_name_normalize(const char *name);
