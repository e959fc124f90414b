/* Functions whose addresses the unit tests use in synthetic stacks. The program is never run. */
char table_lock[40];

void function_a(void) {}
void function_b(void) {}
void function_c(void) {}
void function_d(void) {}
void function_e(void) {}
void function_f(void) {}

int main(void) {
    return 0;
}
