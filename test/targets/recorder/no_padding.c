/* A program whose code ends exactly at a page boundary. pool_get() begins with a rip-relative
 * instruction, which cannot be relocated to the padding of a library or the vdso. */
#include <stdio.h>
#include <stdlib.h>

/* .fini is the last section of the segment, and crtn.o appends 5 bytes to it. */
__asm__(".pushsection .fini, \"ax\"\n.balign 4096\n.skip 4096 - 5, 0x90\n.popsection");

char pool[64];

char *pool_get(size_t size);
__asm__(".text\n.globl pool_get\n.type pool_get, @function\npool_get:\n.cfi_startproc\n"
        "lea pool(%rip), %rax\nret\n.cfi_endproc\n.size pool_get, . - pool_get");

__attribute__((noinline)) void pool_put(char *block) {
    *block = 0;
}

int main(void) {
    for (int i = 0; i < 10; i++) {
        free(malloc(100));
        char *block = pool_get(sizeof pool);
        if (block != pool)
            return 1;
        pool_put(block);
    }
    puts("ok");
    return 0;
}
