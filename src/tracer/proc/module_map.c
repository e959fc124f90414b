#include "tracer/proc/module_map.h"

#include <gelf.h>
#include <stdlib.h>
#include <string.h>

#include "base/library_names.h"
#include "tracer/proc/object_file.h"

ModuleMap *module_map_new(const ModuleMap *cache_source) {
    ModuleMap *map = g_new0(ModuleMap, 1);
    map->objects = g_array_new(FALSE, FALSE, sizeof(LoadObject));
    map->jit_ranges = g_array_new(FALSE, FALSE, sizeof(Range));
    map->file_cache =
        cache_source ? g_hash_table_ref(cache_source->file_cache) : object_file_cache_new();
    map->injected_elf_file = cache_source ? cache_source->injected_elf_file : nullptr;
    return map;
}

ModuleMap *module_map_copy(const ModuleMap *map) {
    ModuleMap *map_copy = module_map_new(map);
    g_array_append_vals(map_copy->objects, map->objects->data, map->objects->len);
    g_array_append_vals(map_copy->jit_ranges, map->jit_ranges->data, map->jit_ranges->len);
    return map_copy;
}

ModuleMap *module_map_read(pid_t tid) {
    ModuleMap *map = module_map_new(nullptr);
    Memory memory = memory_open(tid);
    module_map_refresh(map, tid, &memory);
    memory_close(&memory);
    return map;
}

void module_map_free(ModuleMap *map) {
    g_array_unref(map->objects);
    g_array_unref(map->jit_ranges);
    g_hash_table_unref(map->file_cache);
    g_free(map);
}

static const void *find_range_element(const GArray *ranges, Address address) {
    if (ranges->len == 0)
        return nullptr;
    return bsearch(&address, ranges->data, ranges->len, g_array_get_element_size((GArray *)ranges),
                   range_compare_address);
}

const LoadObject *module_map_find_object(const ModuleMap *map, Address address) {
    return find_range_element(map->objects, address);
}

bool module_map_is_jit_code(const ModuleMap *map, Address address) {
    return find_range_element(map->jit_ranges, address) != nullptr;
}

bool load_object_is_mapped(const LoadObject *object, const Memory *memory) {
    return object_file_matches_memory(object->module, memory, object->start);
}

/* Computes the bias and range of `object` from one of its executable mappings. */
static bool compute_load_addresses(LoadObject *object, const Mapping *code_mapping) {
    Range segment_range = {UINT64_MAX, 0};
    bool is_found = false;
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(module_get_elf(object->module), i, &segment); i++) {
        if (segment.p_type != PT_LOAD)
            continue;
        segment_range.start = MIN(segment_range.start, page_align_down(segment.p_vaddr));
        segment_range.end =
            MAX(segment_range.end, page_align_up(segment.p_vaddr + segment.p_memsz));
        Range file_range = {page_align_down(segment.p_offset), segment.p_offset + segment.p_filesz};
        if (!is_found && (segment.p_flags & PF_X) &&
            range_contains_address(file_range, code_mapping->offset)) {
            object->bias = code_mapping->range.start -
                           (segment.p_vaddr - segment.p_offset + code_mapping->offset);
            is_found = true;
        }
    }
    object->start = segment_range.start + object->bias;
    object->end = segment_range.end + object->bias;
    return is_found;
}

static bool open_object(ModuleMap *map, pid_t tid, const Memory *memory, const Maps *maps,
                        const Mapping *code_mapping, LoadObject *object) {
    bool is_overhead = mapping_is_injected(code_mapping, INJECTED_MAPPING_PREFIX);
    const ObjectFile *file =
        is_overhead ? object_file_open_injected(map->file_cache, map->injected_elf_file)
                    : object_file_open(map->file_cache, tid, memory, maps, code_mapping);
    if (!file)
        return false;
    *object = (LoadObject){.module = file->module,
                           .cfi = file->cfi,
                           .inode = code_mapping->inode,
                           .is_overhead = is_overhead};
    return compute_load_addresses(object, code_mapping) &&
           (!is_overhead || load_object_is_mapped(object, memory));
}

void module_map_refresh(ModuleMap *map, pid_t tid, const Memory *memory) {
    g_autoptr(Maps) maps = maps_read(tid);
    /* After an exec that has not been reported yet, `maps` describes the new process image and
     * `memory` is invalid. */
    if (maps->mapping_count == 0 || !memory_is_valid(memory))
        return;
    GArray *objects = g_array_new(FALSE, FALSE, sizeof(LoadObject));
    unsigned unchanged_count = 0;
    Address previous_end = 0;
    g_array_set_size(map->jit_ranges, 0);
    for (const Mapping *code_mapping = maps->mappings;
         code_mapping < maps->mappings + maps->mapping_count; code_mapping++) {
        if (!code_mapping->is_executable || code_mapping->range.start < previous_end)
            continue;
        const LoadObject *existing_object = module_map_find_object(map, code_mapping->range.start);
        LoadObject object;
        if (existing_object && existing_object->inode == code_mapping->inode &&
            load_object_is_mapped(existing_object, memory)) {
            object = *existing_object;
            unchanged_count++;
        } else if (!open_object(map, tid, memory, maps, code_mapping, &object) ||
                   object.start < previous_end) {
            g_array_append_val(map->jit_ranges, code_mapping->range);
            continue;
        }
        g_array_append_val(objects, object);
        previous_end = object.end;
    }
    map->removal_count += unchanged_count < map->objects->len;
    map->change_count += unchanged_count < MAX(objects->len, map->objects->len);
    g_array_unref(map->objects);
    map->objects = objects;
}

/* Returns "" for an object that has no file, such as the vdso. */
static const char *get_file_name(const LoadObject *object) {
    const char *slash = strrchr(module_get_path(object->module), '/');
    return slash ? slash + 1 : "";
}

bool load_object_is_libc(const LoadObject *object) {
    return library_is_libc(get_file_name(object));
}

bool load_object_is_permanent(const LoadObject *object) {
    return load_object_is_libc(object) || library_is_dynamic_linker(get_file_name(object));
}
