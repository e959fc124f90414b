/* Loops and calls for which the compiler emits optimization remarks. */
static int compute_square(int value) {
    return value * value;
}

__attribute__((noinline)) int accumulate_value(int value) {
    static volatile int sink;
    return sink += value;
}

void scale_array(float *restrict output, const float *restrict input, int element_count) {
    for (int i = 0; i < element_count; i++) /* vectorized */
        output[i] = input[i] * 2;
}

int find_list_end(const int *next_indexes, int index) {
    while (next_indexes[index]) /* not vectorized */
        index = next_indexes[index];
    return index;
}

int main(int argc, char **argv) {
    int sum = compute_square(argc);        /* inlined */
    return sum + accumulate_value(**argv); /* not inlined */
}
