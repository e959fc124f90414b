/* Converts Java names from the JVM's internal form to source form. The caller frees each result
 * with g_free(). */
#pragma once

/* Converts "[B" to "byte[]", and "Lcom/shop/App$Cart;" to "com.shop.App$Cart". Also accepts the
 * result of Class.getName(). A name in source form is returned unchanged. */
char *java_name_format_type(const char *descriptor);

/* Converts the JVM's modified UTF-8, which encodes a character above U+FFFF as two surrogates, to
 * UTF-8. */
char *java_name_convert_to_utf8(const char *text);
