#include "symbols/elf/mini_debug.h"

#include <lzma.h>

constexpr int MAX_IMAGE_SIZE = 512 << 20;
constexpr int CHUNK_SIZE = 256 << 10;

static void *load_embedded_file(Module *module) {
    ElfBytes compressed_bytes =
        elf_file_get_section_bytes(module_get_elf(module), ".gnu_debugdata");
    lzma_stream stream = {.next_in = compressed_bytes.bytes, .avail_in = compressed_bytes.size};
    if (!compressed_bytes.bytes || lzma_stream_decoder(&stream, MAX_IMAGE_SIZE, 0) != LZMA_OK)
        return nullptr;
    g_autoptr(GByteArray) image = g_byte_array_new();
    lzma_ret status = LZMA_OK;
    while (status == LZMA_OK && stream.total_out < MAX_IMAGE_SIZE) {
        g_byte_array_set_size(image, stream.total_out + CHUNK_SIZE);
        stream.next_out = image->data + stream.total_out;
        stream.avail_out = CHUNK_SIZE;
        status = lzma_code(&stream, LZMA_FINISH);
    }
    size_t size = stream.total_out;
    lzma_end(&stream);
    return status == LZMA_STREAM_END ? elf_file_new_from_memory(image->data, size) : nullptr;
}

Elf *mini_debug_get_elf(Module *module) {
    static const ModulePart embedded_file_part = {load_embedded_file,
                                                  (GDestroyNotify)elf_file_free};
    const ElfFile *file = module_get_part(module, &embedded_file_part);
    return file ? file->elf : nullptr;
}
