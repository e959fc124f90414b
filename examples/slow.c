/* Counts the primes below a limit, and spends nearly all of its time on one line. */
#include <stdbool.h>
#include <stdio.h>

static bool is_prime(unsigned number) {
    for (unsigned divisor = 2; divisor < number; divisor++)
        if (number % divisor == 0)
            return false;
    return true;
}

static unsigned count_primes(unsigned limit) {
    unsigned count = 0;
    for (unsigned number = 2; number < limit; number++)
        count += is_prime(number);
    return count;
}

int main(void) {
    printf("%u primes\n", count_primes(100000));
    return 0;
}
