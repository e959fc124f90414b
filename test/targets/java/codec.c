/* The native methods of Codec.java. They use neither of their arguments, and so need no jni.h. */
#include <stdlib.h>
#include <time.h>

static void *volatile buffer;

void Java_Codec_open(void) {
    buffer = malloc(12345);
}

void Java_Codec_encode(void) {
    for (clock_t deadline = clock() + CLOCKS_PER_SEC / 2; clock() < deadline;)
        for (volatile int i = 0; i < 1000000; i++)
            continue;
}
