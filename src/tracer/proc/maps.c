#include "tracer/proc/maps.h"

#include <stdlib.h>
#include <string.h>

#include "base/procfs.h"

static bool parse_mapping(char *line, Mapping *mapping) {
    char *cursor = nullptr;
    *mapping = (Mapping){.range.start = strtoull(line, &cursor, 16)};
    if (*cursor != '-')
        return false;
    mapping->range.end = strtoull(cursor + 1, &cursor, 16);
    if (strlen(cursor) < 6)
        return false;
    mapping->is_readable = cursor[1] == 'r';
    mapping->is_writable = cursor[2] == 'w';
    mapping->is_executable = cursor[3] == 'x';
    mapping->is_shared = cursor[4] == 's';
    mapping->offset = strtoull(cursor + 5, &cursor, 16);
    cursor = strchrnul(cursor + 1, ' '); /* skips the device number */
    mapping->inode = strtoull(cursor, &cursor, 10);
    mapping->name = cursor + strspn(cursor, " ");
    return true;
}

static Maps *read_mappings(pid_t tid, const char *file_name) {
    Maps *maps = g_new0(Maps, 1);
    GArray *mappings = g_array_new(FALSE, FALSE, sizeof(Mapping));
    char *remaining_text = maps->text = procfs_read_file(tid, file_name);
    for (char *line; (line = strsep(&remaining_text, "\n"));) {
        Mapping mapping;
        uint64_t size_kib = 0;
        if (parse_mapping(line, &mapping))
            g_array_append_val(mappings, mapping);
        else if (mappings->len && procfs_parse_field(line, "Rss", 10, &size_kib))
            g_array_index(mappings, Mapping, mappings->len - 1).resident_bytes = size_kib * 1024;
        else if (mappings->len && procfs_parse_field(line, "Referenced", 10, &size_kib))
            g_array_index(mappings, Mapping, mappings->len - 1).referenced_bytes = size_kib * 1024;
    }
    maps->mapping_count = mappings->len;
    maps->mappings = (Mapping *)g_array_free(mappings, FALSE);
    return maps;
}

Maps *maps_read(pid_t tid) {
    return read_mappings(tid, "maps");
}

Maps *maps_read_detailed(pid_t tid) {
    return read_mappings(tid, "smaps");
}

void maps_free(Maps *maps) {
    g_free(maps->mappings);
    g_free(maps->text);
    g_free(maps);
}

int range_compare_address(const void *address, const void *range) {
    Address key = *(const Address *)address;
    const Range *bounds = range;
    return key < bounds->start ? -1 : key >= bounds->end;
}

const Mapping *maps_find_mapping(const Maps *maps, Address address) {
    if (maps->mapping_count == 0)
        return nullptr;
    return bsearch(&address, maps->mappings, maps->mapping_count, sizeof(Mapping),
                   range_compare_address);
}

bool mapping_is_injected(const Mapping *mapping, const char *name_prefix) {
    static const char memfd_prefix[] = "/memfd:";
    return g_str_has_prefix(mapping->name, memfd_prefix) &&
           g_str_has_prefix(mapping->name + sizeof memfd_prefix - 1, name_prefix);
}
