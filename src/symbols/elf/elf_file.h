/* An open ELF file and its sections. */
#pragma once

#include <gelf.h>
#include <glib.h>
#include <stdint.h>

typedef struct {
    int fd;
    Elf *elf;
} ElfFile;

/* Takes ownership of `fd`, also on failure. Returns null if `fd` is negative or is not a 64-bit ELF
 * file for this architecture. */
ElfFile *elf_file_new_from_fd(int fd);

/* Returns null unless `path` is a regular file, because paths come from untrusted files. */
ElfFile *elf_file_open(const char *path);

/* Copies `bytes` into an anonymous file. Returns null on failure. */
ElfFile *elf_file_new_from_memory(const void *bytes, size_t size);

void elf_file_free(ElfFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ElfFile, elf_file_free)

/* Returns the build id in hexadecimal, or null. The caller frees the result. */
char *elf_file_get_build_id(const ElfFile *file);

/* Returns `bytes` in lower-case hexadecimal. The caller frees the result. */
char *elf_file_format_hex(const uint8_t *bytes, size_t size);

/* Returns the section `name`, or null if it is missing or SHT_NOBITS. */
Elf_Scn *elf_file_find_section(Elf *elf, const char *name);

/* Part of a file's contents, valid until the file is freed. If empty, `bytes` may be null. */
typedef struct {
    const uint8_t *bytes;
    size_t size;
} ElfBytes;

/* Returns the contents of the section `name`; empty if it is missing. */
ElfBytes elf_file_get_section_bytes(Elf *elf, const char *name);

/* Returns the contents that are loaded at `address`, up to the end of that segment; empty if no
 * segment contains `address`. */
ElfBytes elf_file_get_bytes_at(Elf *elf, uint64_t address);

/* Returns whether `file` has a .debug_info section, compressed or not. */
bool elf_file_has_dwarf(const ElfFile *file);
