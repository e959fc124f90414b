#include "symbols/dwarf/die.h"

const char *die_get_own_string(Dwarf_Die *die, unsigned attribute) {
    Dwarf_Attribute value;
    return dwarf_formstring(dwarf_attr(die, attribute, &value));
}

uint64_t die_get_unsigned_attribute(Dwarf_Die *die, unsigned attribute) {
    Dwarf_Attribute value;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr_integrate(die, attribute, &value), &number) == 0 ? number : 0;
}

bool die_get_reference(Dwarf_Die *die, unsigned attribute, Dwarf_Die *target) {
    Dwarf_Attribute value;
    return dwarf_formref_die(dwarf_attr_integrate(die, attribute, &value), target);
}

const char *die_get_linkage_name(Dwarf_Die *die) {
    Dwarf_Attribute value;
    if (dwarf_attr_integrate(die, DW_AT_linkage_name, &value) ||
        dwarf_attr_integrate(die, DW_AT_MIPS_linkage_name, &value))
        return dwarf_formstring(&value);
    return nullptr;
}

Dwarf_Die die_get_declaration(Dwarf_Die *die) {
    Dwarf_Die current_die = *die;
    for (int depth = 0; depth < DIE_MAX_DEPTH; depth++) {
        Dwarf_Attribute reference;
        Dwarf_Die next_die;
        if ((!dwarf_attr(&current_die, DW_AT_abstract_origin, &reference) &&
             !dwarf_attr(&current_die, DW_AT_specification, &reference)) ||
            !dwarf_formref_die(&reference, &next_die))
            break;
        current_die = next_die;
    }
    return current_die;
}

bool die_is_class(Dwarf_Die *die) {
    int tag = dwarf_tag(die);
    return tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

int die_get_language(Dwarf_Die *die) {
    Dwarf_Die root;
    return dwarf_diecu(die, &root, nullptr, nullptr) ? dwarf_srclang(&root) : -1;
}

bool die_is_fortran(Dwarf_Die *die) {
    int language = die_get_language(die);
    return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
           language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
           language == DW_LANG_Fortran08;
}
