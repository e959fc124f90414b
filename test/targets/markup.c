/* Puts HTML in every target-controlled string: </script><img src=x onerror=alert(1)><!-- */
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>

void *leak_block(void) __asm__("\"<script>\"");

__attribute__((noinline)) void *leak_block(void) {
    void *block = malloc(77);
    puts("<img src=x onerror=alert(2)>");
    return block;
}

int main(void) {
    prctl(PR_SET_NAME, "<img src=x>\xff");
    return !leak_block();
}
