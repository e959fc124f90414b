/* Lets a program control its own recording. It needs no library, and each call returns immediately
 * when the program is not being recorded.
 *
 *     perfdbg_pause();           pauses recording
 *     perfdbg_resume();          resumes recording
 *     perfdbg_sample("warm");    adds a sample point with this label, which may be null
 */
#ifndef PERFDBG_H
#define PERFDBG_H

enum { PERFDBG_MARK_PAUSE, PERFDBG_MARK_RESUME, PERFDBG_MARK_SAMPLE };

#if defined(__linux__) && defined(__x86_64__) && defined(__LP64__)

/* An empty function with space for a jump. perfdbg finds it by the ELF note, which strip keeps. */
__asm__(".ifndef perfdbg_mark\n"
        ".pushsection .text.perfdbg_mark, \"axG\", @progbits, perfdbg_mark, comdat\n"
        ".weak perfdbg_mark\n"
        ".hidden perfdbg_mark\n"
        ".type perfdbg_mark, @function\n"
        "perfdbg_mark:\n"
        ".byte 0x0f, 0x1f, 0x44, 0x00, 0x00, 0xc3\n"
        ".size perfdbg_mark, 6\n"
        ".popsection\n"
        ".pushsection .note.perfdbg, \"aG\", @note, perfdbg_mark, comdat\n"
        ".balign 4\n"
        ".long 8, 4, 1\n"
        ".asciz \"perfdbg\"\n"
        ".long perfdbg_mark - .\n"
        ".popsection\n"
        ".endif\n");

#ifdef __cplusplus
extern "C"
#endif
    __attribute__((visibility("hidden"))) void perfdbg_mark(int mark, const char *label);

#else
#define perfdbg_mark(mark, label) ((void)(label))
#endif

static __inline__ void perfdbg_pause(void) {
    perfdbg_mark(PERFDBG_MARK_PAUSE, "");
}

static __inline__ void perfdbg_resume(void) {
    perfdbg_mark(PERFDBG_MARK_RESUME, "");
}

static __inline__ void perfdbg_sample(const char *label) {
    perfdbg_mark(PERFDBG_MARK_SAMPLE, label);
}

#endif
