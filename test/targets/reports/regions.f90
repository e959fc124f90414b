! An OpenMP loop in a module's subroutine, whose first half has all the work.
module physics
contains
  subroutine relax_grid(total)
    double precision :: total
    integer :: i, j
    !$omp parallel do schedule(static) num_threads(2) reduction(+:total)
    do i = 1, 2000
      do j = 1, merge(15000, 1, i <= 1000)
        total = total + sin(dble(i + j))
      end do
    end do
  end subroutine
end module

program simulate
  use physics
  double precision :: total = 0
  call relax_grid(total)
  print *, total
end program
