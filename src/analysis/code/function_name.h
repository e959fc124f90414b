/* Parses demangled C++ and Rust function names. Free the results with g_free(). */
#pragma once

/* Removes the return type, template arguments, parameters and tags from `name`: "void
 * ns::Box<int>::put<char>(char) const" becomes "ns::Box::put". */
char *function_name_shorten(const char *name);

/* Returns the class or namespace of `short_name`, or the name itself if it has none. A lambda or
 * closure has the scope of its enclosing function. */
char *function_name_get_scope(const char *short_name);
