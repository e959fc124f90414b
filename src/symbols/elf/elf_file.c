#include "symbols/elf/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "arch/x86_64/symbols/machine.h"

/* In bytes. A build id becomes a file name, and linkers generate build ids of 8 to 32 bytes. */
constexpr int MAX_BUILD_ID_SIZE = 64;

ElfFile *elf_file_new_from_fd(int fd) {
    if (fd < 0)
        return nullptr;
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    elf_version(EV_CURRENT);
    g_autoptr(ElfFile) file = g_new(ElfFile, 1);
    *file = (ElfFile){fd, elf_begin(fd, ELF_C_READ_MMAP, nullptr)};
    const Elf64_Ehdr *header = elf64_getehdr(file->elf);
    return header && header->e_machine == MACHINE_ELF_ID ? g_steal_pointer(&file) : nullptr;
}

ElfFile *elf_file_open(const char *path) {
    struct stat file_status;
    if (stat(path, &file_status) != 0 || !S_ISREG(file_status.st_mode))
        return nullptr;
    return elf_file_new_from_fd(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

/* Prefers O_TMPFILE under seccomp, because an inherited filter may kill perfdbg for calling
 * memfd_create(). */
static int open_anonymous_file(void) {
    int fd = prctl(PR_GET_SECCOMP) > 0 ? open(g_get_tmp_dir(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600)
                                       : -1;
    return fd >= 0 ? fd : memfd_create("perfdbg-module", MFD_CLOEXEC);
}

ElfFile *elf_file_new_from_memory(const void *bytes, size_t size) {
    int fd = open_anonymous_file();
    if (fd >= 0 && write(fd, bytes, size) != (ssize_t)size) {
        close(fd);
        return nullptr;
    }
    return elf_file_new_from_fd(fd);
}

void elf_file_free(ElfFile *file) {
    if (!file)
        return;
    elf_end(file->elf);
    close(file->fd);
    g_free(file);
}

char *elf_file_format_hex(const uint8_t *bytes, size_t size) {
    GString *hex_text = g_string_sized_new(2 * size);
    for (size_t i = 0; i < size; i++)
        g_string_append_printf(hex_text, "%02x", bytes[i]);
    return g_string_free(hex_text, false);
}

char *elf_file_get_build_id(const ElfFile *file) {
    const void *bytes;
    ssize_t size = dwelf_elf_gnu_build_id(file->elf, &bytes);
    return size > 1 && size <= MAX_BUILD_ID_SIZE ? elf_file_format_hex(bytes, size) : nullptr;
}

Elf_Scn *elf_file_find_section(Elf *elf, const char *name) {
    size_t string_table_index;
    if (elf_getshdrstrndx(elf, &string_table_index) != 0)
        return nullptr;
    for (Elf_Scn *section = nullptr; (section = elf_nextscn(elf, section));) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        if (header && header->sh_type != SHT_NOBITS &&
            g_strcmp0(elf_strptr(elf, string_table_index, header->sh_name), name) == 0)
            return section;
    }
    return nullptr;
}

ElfBytes elf_file_get_section_bytes(Elf *elf, const char *name) {
    const Elf_Data *data = elf_getdata(elf_file_find_section(elf, name), nullptr);
    return data && data->d_buf ? (ElfBytes){data->d_buf, data->d_size} : (ElfBytes){};
}

ElfBytes elf_file_get_bytes_at(Elf *elf, uint64_t address) {
    size_t file_size;
    const uint8_t *image = (const uint8_t *)elf_rawfile(elf, &file_size);
    GElf_Phdr segment;
    for (int i = 0; image && gelf_getphdr(elf, i, &segment); i++) {
        uint64_t segment_offset = address - segment.p_vaddr;
        uint64_t offset = segment.p_offset + segment_offset;
        if (segment.p_type == PT_LOAD && segment_offset < segment.p_filesz && offset < file_size)
            return (ElfBytes){image + offset,
                              MIN(segment.p_filesz - segment_offset, file_size - offset)};
    }
    return (ElfBytes){};
}

bool elf_file_has_dwarf(const ElfFile *file) {
    return elf_file_find_section(file->elf, ".debug_info") ||
           elf_file_find_section(file->elf, ".zdebug_info");
}
