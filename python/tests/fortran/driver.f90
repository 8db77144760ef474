! Calls the case that the first argument numbers, with both values of `flag`, and writes all
! arguments to the file that the second names. calls.inc has the CASE for each routine.
program driver
    use cases
    implicit none
    character(200) :: text
    integer :: chosen, unit, seed = 1

    call get_command_argument(1, text)
    read (text, *) chosen
    call get_command_argument(2, text)
    open (newunit=unit, file=text, access="stream", status="replace")
    call try(11, 7, 6, .true.)
    call try(11, 7, 6, .false.)
    close (unit)
contains
    function noise(count) result(values)
        integer, intent(in) :: count
        real(8) :: values(count)
        integer :: n
        do n = 1, count
            seed = int(mod(seed * 48271_8, 2147483647_8))
            values(n) = seed / 1073741823d0 - 1
        end do
    end function

    subroutine try(nx, ny, nz, flag)
        integer, intent(in) :: nx, ny, nz
        logical, intent(in) :: flag
        real(8) :: a(nx, ny, nz), b(nx, ny, nz), c(nx, ny, nz + 1)
        real(8) :: p(nx, ny), q(nx + 2, ny + 2), z(nz), s
        real :: r(nx, ny, nz)
        integer :: l(nx, ny, nz), m(nx, ny), n
        a = reshape(noise(size(a)), shape(a))
        b = reshape(noise(size(b)), shape(b))
        c = reshape(noise(size(c)), shape(c))
        r = reshape(real(noise(size(r))), shape(r))
        l = reshape(int(20 * noise(size(l))), shape(l))
        p = reshape(noise(size(p)), shape(p))
        q = reshape(noise(size(q)), shape(q))
        m = reshape(1 + int(nz * abs(noise(size(m)))), shape(m))
        z = noise(nz)
        s = 0.3d0
        n = 3
        select case (chosen)
            include "calls.inc"
        end select
        write (unit) a, b, c, r, l, p, q, z, m, s, n
    end subroutine
end program
