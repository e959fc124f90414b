/* Allocates four blocks and frees only the last. */
#include <stdio.h>
#include <stdlib.h>

static void allocate(void) {
    char *large = malloc(400);
    char *medium = malloc(200);
    char *small = malloc(100);
    char *tiny = malloc(25);
    printf("allocated %d blocks\n", !!large + !!medium + !!small + !!tiny);
    free(tiny);
}

int main(void) {
    allocate();
    return 0;
}
