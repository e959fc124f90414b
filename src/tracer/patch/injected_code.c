#include "tracer/patch/injected_code.h"

#include <gelf.h>
#include <string.h>

static bool write_code(const AddressSpace *space, Address address) {
    size_t size = injected_abi_get_label_offset(injected_code_end);
    g_assert(size <= INJECTED_CODE_RESERVED_BYTES);
    return memory_write_forced(&space->memory, address, injected_code_start, size);
}

bool injected_code_has_label_at(const AddressSpace *space, const uint8_t *label, Address address) {
    /* The code from injected_code_return on is not compared, because it can contain a trap. */
    size_t size = injected_abi_get_label_offset(injected_code_return);
    uint8_t target_code[INJECTED_CODE_RESERVED_BYTES];
    Address start_address = address - injected_abi_get_label_offset(label);
    /* Every copy is at the start or the end of a page. Testing that first avoids most reads. */
    return (start_address % PAGE_BYTES == 0 ||
            (start_address + INJECTED_CODE_RESERVED_BYTES) % PAGE_BYTES == 0) &&
           memory_read(&space->memory, start_address, target_code, size) &&
           memcmp(target_code, injected_code_start, size) == 0;
}

static Range get_code_padding(const LoadObject *object) {
    Elf *elf = module_get_elf(object->module);
    Range padding = {};
    GElf_Phdr segment;
    GElf_Ehdr header;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        Address start_address = segment.p_vaddr + object->bias,
                end_address = start_address + segment.p_memsz;
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X))
            padding = (Range){end_address, page_align_up(end_address)};
        else if (segment.p_type == PT_LOAD && range_contains_address(padding, start_address))
            padding.end = padding.start; /* the next segment shares the page */
    }
    /* Debuggers read the vdso's section headers from memory. */
    if (module_get_path(object->module)[0] == '[' && gelf_getehdr(elf, &header))
        padding.start = MAX(padding.start, object->start + header.e_shoff +
                                               (size_t)header.e_shnum * header.e_shentsize);
    return object->is_overhead || padding.start > padding.end ? (Range){} : padding;
}

/* Returns the load object whose padding is to contain the code, or null if none has
 * INJECTED_CODE_RESERVED_BYTES of padding. */
static const LoadObject *find_containing_object(const AddressSpace *space) {
    const LoadObject *containing_object = nullptr;
    FOR_EACH_LOAD_OBJECT(object, space->modules) {
        Range padding = get_code_padding(object);
        /* Prefer the vdso: it is never unloaded, and has no file that its memory could be compared
         * with. */
        if (padding.end - padding.start >= INJECTED_CODE_RESERVED_BYTES &&
            (!containing_object || module_get_path(object->module)[0] == '['))
            containing_object = object;
    }
    return containing_object;
}

Range injected_code_get_free_padding(const AddressSpace *space, const LoadObject *object) {
    Range padding = get_code_padding(object);
    /* Unless the code fits in the vdso, any object can be chosen to contain it later. */
    const LoadObject *containing_object = find_containing_object(space);
    if (!containing_object || containing_object == object ||
        module_get_path(containing_object->module)[0] != '[')
        padding.end -= MIN(padding.end - padding.start, INJECTED_CODE_RESERVED_BYTES);
    return padding;
}

bool injected_code_install(Process *process) {
    AddressSpace *space = process->space;
    if (space->injected_code)
        return true;
    if (space->modules->objects->len == 0)
        process_refresh_modules(process);
    const LoadObject *containing_object = find_containing_object(space);
    Address address = containing_object
                          ? get_code_padding(containing_object).end - INJECTED_CODE_RESERVED_BYTES
                          : 0;
    if (!containing_object)
        return false;
    /* A thread may still be executing a copy from an earlier tracer. */
    space->is_injected_code_pinned =
        injected_code_has_label_at(space, injected_code_start, address);
    if (space->is_injected_code_pinned || write_code(space, address))
        space->injected_code = address;
    return space->injected_code != 0;
}

void injected_code_remove(AddressSpace *space) {
    const LoadObject *containing_object =
        module_map_find_object(space->modules, space->injected_code);
    if (!containing_object || space->is_injected_code_pinned)
        return;
    /* Originally, the padding contains the bytes that follow the segment in the file. */
    size_t available_size = 0, file_size = 0;
    const uint8_t *file_bytes =
        (const uint8_t *)elf_rawfile(module_get_elf(containing_object->module), &file_size);
    Address page = page_align_down(space->injected_code);
    const uint8_t *page_bytes =
        cfi_get_bytes_at(containing_object->cfi, page - containing_object->bias, &available_size);
    uint8_t original_bytes[INJECTED_CODE_RESERVED_BYTES] = {};
    size_t offset =
        page_bytes ? (size_t)(page_bytes - file_bytes) + (space->injected_code - page) : file_size;
    if (offset < file_size)
        memcpy(original_bytes, file_bytes + offset, MIN(sizeof original_bytes, file_size - offset));
    /* If the write fails, the unused copy stays in the padding, where nothing executes it. */
    (void)memory_write_forced(&space->memory, space->injected_code, original_bytes,
                              sizeof original_bytes);
    space->injected_code = 0;
}
