/* Rank R allocates 1000 * (R + 1) bytes, and rank 0 prints the sum over all ranks. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) static int allocate_for_rank(int rank) {
    int size = 1000 * (rank + 1);
    free(malloc(size));
    return size;
}

int main(int argc, char **argv) {
    int rank;
    int sum;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int size = allocate_for_rank(rank);
    MPI_Reduce(&size, &sum, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%d\n", sum);
    return MPI_Finalize();
}
