/* Converts symbol names to source names. A returned string is never null, and the caller frees it.
 */
#pragma once

/* Returns perfdbg's canonical name for a function or variable: qualified, and without parameters,
 * return type, default template arguments, Rust hash or compiler clone suffix. An outlined OpenMP
 * region retains "._omp_fn.N", and a PLT entry retains "@plt". */
char *demangle_name(const char *linkage_name);

/* Returns the name with parameters and all template arguments. */
char *demangle_signature(const char *linkage_name);

/* Returns whether `name` has C++ or Rust mangling. */
bool demangle_is_mangled(const char *name);

/* Returns whether `linkage_name` is a fragment that the compiler split from a function, such as
 * "f.cold", and therefore not its entry point. */
bool demangle_is_fragment(const char *linkage_name);

/* Returns the symbol of the function from which a fragment was split. Returns a copy of any other
 * symbol. */
char *demangle_strip_fragment_suffix(const char *linkage_name);
