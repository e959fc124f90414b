#include "collector/runtimes/java/java_launch.h"

#include <elf.h>
#include <string.h>

#include "agent/protocol.h"
#include "base/procfs.h"
#include "symbols/elf/elf_file.h"

/* Only MAX_STACK_WORDS words of the stack are guaranteed to be mapped at the first instruction. */
constexpr int MAX_STACK_WORDS = 8192;

static bool section_contains_text(const Module *module, const char *section_name,
                                  const char *text) {
    ElfBytes contents = elf_file_get_section_bytes(module_get_elf(module), section_name);
    return contents.size && memmem(contents.bytes, contents.size, text, strlen(text));
}

const char *java_launch_get_option_prefix(const Process *process) {
    const LoadObject *object = module_map_find_object(
        process->space->modules, procfs_read_auxv_entry(process->pid, AT_ENTRY));
    const Module *program = object ? object->module : nullptr;
    if (!program || !section_contains_text(program, ".dynstr", "libjli.so"))
        return nullptr;
    if (g_str_has_suffix(module_get_path(program), "/java"))
        return "";
    /* Every JDK tool has -J-ms8m or -J-Xms8m among its built-in arguments. */
    return section_contains_text(program, ".rodata", "-J-ms8m") ||
                   section_contains_text(program, ".rodata", "-J-Xms8m")
               ? "-J"
               : nullptr;
}

static bool append_word(const Memory *memory, Address *address, GArray *words, uint64_t *word) {
    if (words->len == MAX_STACK_WORDS || !memory_read(memory, *address, word, sizeof *word))
        return false;
    *address += sizeof *word;
    g_array_append_vals(words, word, 1);
    return true;
}

/* Returns argc, argv, envp and the auxiliary vector as an array of words, or null on failure. */
static GArray *read_initial_stack(const Memory *memory, Address address) {
    g_autoptr(GArray) words = g_array_new(false, false, sizeof(uint64_t));
    uint64_t word, value;
    for (int remaining_vector_count = 2; remaining_vector_count;
         remaining_vector_count -= word == 0)
        if (!append_word(memory, &address, words, &word))
            return nullptr;
    do {
        if (!append_word(memory, &address, words, &word) ||
            !append_word(memory, &address, words, &value))
            return nullptr;
    } while (word != AT_NULL);
    return g_steal_pointer(&words);
}

/* A JVM that starts another with its own options also passes the agent's option, whose socket no
 * longer exists. */
static bool is_inherited_agent(const Memory *memory, Address argument) {
    char text[64];
    memory_read_string(memory, argument, text, sizeof text);
    return g_pattern_match_simple("-*agentpath:/*/" AGENT_FILE_PREFIX "*", text);
}

bool java_launch_add_arguments(Thread *thread, const char *const *arguments) {
    const Memory *memory = &thread->process->space->memory;
    Address sp = registers_get_sp(&thread->registers);
    g_autoptr(GArray) words = read_initial_stack(memory, sp);
    uint64_t argument_count = words ? g_array_index(words, uint64_t, 0) : 0;
    if (argument_count == 0 || argument_count >= words->len)
        return false;
    for (uint64_t word_index = argument_count; word_index > 1; word_index--)
        if (is_inherited_agent(memory, g_array_index(words, uint64_t, word_index))) {
            g_array_remove_index(words, word_index);
            argument_count--;
        }
    for (unsigned i = 0; arguments[i]; i++, argument_count++) {
        size_t size = strlen(arguments[i]) + 1;
        sp -= size;
        if (!memory_write_checked(thread->tid, sp, arguments[i], size))
            return false;
        g_array_insert_val(words, 2 + i, sp);
    }
    g_array_index(words, uint64_t, 0) = argument_count;
    size_t size = words->len * sizeof(uint64_t);
    sp = (sp - size) & -(Address)16;
    if (!memory_write_checked(thread->tid, sp, words->data, size))
        return false;
    registers_set_sp(&thread->registers, sp);
    thread->has_dirty_registers = true;
    return true;
}
