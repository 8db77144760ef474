! The arguments of every case: subroutine NAME(nx, ny, nz, a, b, c, r, l, p, q, z, m, s, n, flag)
integer, intent(in) :: nx, ny, nz
real(8), intent(inout) :: a(nx, ny, nz), b(nx, ny, nz), c(nx, ny, nz + 1)
real, intent(inout) :: r(nx, ny, nz)
integer, intent(inout) :: l(nx, ny, nz)
real(8), intent(inout) :: p(nx, ny), q(0:nx + 1, 0:ny + 1), z(nz)
integer, intent(inout) :: m(nx, ny)  ! from 1 to nz
real(8), intent(inout) :: s
integer, intent(inout) :: n
logical, intent(in) :: flag
integer :: i, j, k
real(8) :: x, y
