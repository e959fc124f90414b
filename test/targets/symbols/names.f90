! A module procedure, an external one, a contained one and OpenMP regions.
module physics
contains
    subroutine advance_step(x)
        real :: x
        !$omp parallel
        print *, x
        !$omp end parallel
    end subroutine
end module

subroutine solve_system(x)
    real :: x
    !$omp parallel
    print *, x
    !$omp end parallel
end subroutine

program simulation
    use physics
    call advance_step(1.0)
    call solve_system(2.0)
    call print_result()
    !$omp parallel
    print *, 3
    !$omp end parallel
contains
    subroutine print_result()
        print *, 4
    end subroutine
end program
