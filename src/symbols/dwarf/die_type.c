#include "symbols/dwarf/die_type.h"

#include "symbols/dwarf/die_name.h"
#include "symbols/names/cxx_name.h"

constexpr int MAX_NESTING_DEPTH = 16;

DieType die_type_get_declared_type(Dwarf_Die *die) {
    DieType type;
    return die->addr && die_get_reference(die, DW_AT_type, &type) ? type : (DieType){};
}

static DieType peel_type(DieType type) {
    DieType peeled_type;
    return type.addr && dwarf_peel_type(&type, &peeled_type) == 0 ? peeled_type : (DieType){};
}

static int get_tag(DieType *type) {
    return type->addr ? dwarf_tag(type) : 0;
}

DieType die_type_get_pointee(DieType type) {
    DieType peeled_type = peel_type(type);
    int tag = get_tag(&peeled_type);
    if (tag != DW_TAG_pointer_type && tag != DW_TAG_reference_type &&
        tag != DW_TAG_rvalue_reference_type)
        return (DieType){};
    DieType pointee = die_type_get_declared_type(&peeled_type);
    return peel_type(pointee).addr ? pointee : (DieType){};
}

uint64_t die_type_get_size(DieType type) {
    Dwarf_Word size;
    return type.addr && dwarf_aggregate_size(&type, &size) == 0 ? size : 0;
}

bool die_type_is_class(DieType type) {
    DieType peeled_type = peel_type(type);
    return peeled_type.addr && die_is_class(&peeled_type);
}

bool die_type_is_polymorphic(DieType type) {
    DieType peeled_type = peel_type(type);
    return peeled_type.addr && dwarf_hasattr(&peeled_type, DW_AT_containing_type);
}

static DieType find_scalar(DieType type, uint64_t offset, int depth) {
    DieType peeled_type = peel_type(type);
    int tag = depth < MAX_NESTING_DEPTH ? get_tag(&peeled_type) : 0;
    if (tag == 0 || tag == DW_TAG_union_type)
        return (DieType){};
    if (tag == DW_TAG_array_type) {
        DieType element_type = die_type_get_declared_type(&peeled_type);
        uint64_t size = die_type_get_size(element_type);
        return size ? find_scalar(element_type, offset % size, depth + 1) : (DieType){};
    }
    if (!die_is_class(&peeled_type))
        return offset == 0 ? type : (DieType){};
    DIE_FOR_EACH_CHILD (member, &peeled_type) {
        if (!dwarf_hasattr(&member, DW_AT_data_member_location))
            continue;
        uint64_t member_offset = die_get_unsigned_attribute(&member, DW_AT_data_member_location);
        DieType member_type = die_type_get_declared_type(&member);
        DieType scalar_type = offset - member_offset < die_type_get_size(member_type)
                                  ? find_scalar(member_type, offset - member_offset, depth + 1)
                                  : (DieType){};
        if (scalar_type.addr)
            return scalar_type;
    }
    return (DieType){};
}

DieType die_type_find_scalar(DieType type, uint64_t offset) {
    return find_scalar(type, offset, 0);
}

static char *format_name(Module *module, DieType type, int depth) {
    DieType typedef_type = {}; /* the innermost typedef, which names an untagged struct */
    for (; depth < MAX_NESTING_DEPTH; depth++, type = die_type_get_declared_type(&type)) {
        switch (get_tag(&type)) {
        case 0:
            return g_strdup("void");
        case DW_TAG_typedef:
            typedef_type = type;
            break;
        case DW_TAG_array_type:
        case DW_TAG_atomic_type:
        case DW_TAG_const_type:
        case DW_TAG_restrict_type:
        case DW_TAG_volatile_type:
            break;
        case DW_TAG_pointer_type: {
            g_autofree char *pointee =
                format_name(module, die_type_get_declared_type(&type), depth + 1);
            return pointee ? g_strconcat(pointee, "*", nullptr) : nullptr;
        }
        case DW_TAG_base_type:
            if (die_get_unsigned_attribute(&type, DW_AT_encoding) == DW_ATE_boolean)
                return g_strdup("bool");
            return dwarf_diename(&type) ? cxx_name_normalize(dwarf_diename(&type)) : nullptr;
        default:
            if (dwarf_diename(&type))
                return die_name_get_qualified_name(module, &type);
            return typedef_type.addr ? die_name_get_qualified_name(module, &typedef_type) : nullptr;
        }
    }
    return nullptr;
}

char *die_type_format_name(Module *module, DieType type) {
    return type.addr ? format_name(module, type, 0) : nullptr;
}
