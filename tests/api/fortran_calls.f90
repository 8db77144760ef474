! Routines as the translator wraps them, for tests/command/fortran_calls.sh. The argument names a case.
module translated
    use, intrinsic :: iso_c_binding, only: c_bool
    use sundog, only: sundog_call
    implicit none
    integer :: originals = 0 ! how often the original of `nudge` has run

contains

    pure subroutine settle(first, last, rate, wet, q, flux, marks, total)
        integer, intent(in) :: first, last
        real, intent(in) :: rate
        logical, intent(in) :: wet(:)
        real(8), intent(inout) :: q(:, :, :), flux(:, 0:)
        logical(c_bool), intent(inout) :: marks(:)
        integer(8), intent(out) :: total
        character(60), parameter :: text(*) = [character(60) :: &
            "param n = 1, levels = 1; grid n, 1, levels + 1; axis g = 2;", &
            "scalar rate, total; field q[i, j, k, g], flux;", &
            "field wet[i], marks[i]: i32; step { on k[0] { flux = 0 }", &
            "forward { on k[1:] { flux = flux[k-1] + sum(q, g)[k-1] } }", &
            "on k[:-1] { if wet { q = q - rate * flux[k+1] } }", &
            "marks = marks || wet; total = sum(wet) }"]
        type(sundog_call) :: c
        integer :: k, g
        call c%start("settle", text)
        call c%needs(last >= first)
        call c%param("n", last - first + 1)
        call c%param("levels", size(q, 2))
        call c%scalar("rate", rate)
        call c%scalar("total", 0)
        call c%array("wet", wet, "i", [1 - first])
        call c%array("q", q, "ik1", [1 - first, 0, 0])
        call c%array("flux", flux, "ik", [1 - first, 0])
        call c%array("marks", marks, "i", [1 - first])
        call c%run()
        if (c%wants_original()) then
            flux(first:last, 0) = 0
            do k = 1, size(q, 2)
                flux(first:last, k) = flux(first:last, k - 1) + (q(first:last, k, 1) + q(first:last, k, 2))
                do g = 1, 2
                    where (wet(first:last)) q(first:last, k, g) = q(first:last, k, g) - rate * flux(first:last, k)
                end do
            end do
            marks(first:last) = marks(first:last) .or. wet(first:last)
            total = count(wet(first:last))
        end if
        call c%result("q", q)
        call c%result("flux", flux)
        call c%result("marks", marks)
        call c%result("total", total)
        call c%finish()
    end subroutine

    ! Its original differs from the translation by `error`, at the second level.
    subroutine nudge(column, towards, top, error)
        real :: column(:), towards(:), top, error
        character(*), parameter :: text(*) = ["grid 1, 1, 3; field c, t, top[i, j]: f32; step { c = (c + t) / 2; top = c[k=0] }"]
        type(sundog_call) :: c
        call c%start("nudge", text)
        call c%array("c", column, "k")
        call c%array("t", towards, "k")
        call c%array("top", top, "")
        call c%run()
        if (c%wants_original()) then
            originals = originals + 1
            column = (column + towards) / 2 + [0., error, 0.]
            top = column(1)
        end if
        call c%result("c", column)
        call c%result("top", top)
        call c%finish()
    end subroutine
end module

program calls
    use mpi_f08
    use translated
    implicit none
    character(20) :: name
    integer :: provided
    real :: table(2, 3) = reshape([1, 2, 3, 4, 5, 6], [2, 3]), top

    call get_command_argument(1, name)
    select case (name)
    case ("blocks")
        call blocks(50, 16)
    case ("sizes")
        call blocks(61, 20)
        call blocks(333, 100)
    case ("mpi")
        call MPI_Init_thread(MPI_THREAD_SERIALIZED, provided)
        call blocks(50, 16)
        call MPI_Finalize()
    case ("mpi_later")
        call blocks(50, 16)
        call MPI_Init()
        call MPI_Finalize()
    case ("overlap")
        call nudge(table(1, :), table(1, :), top, 0.)
        call nudge(table(1, :), table(1, :), top, 0.)
        print "(i0)", originals
    case default
        call nudge(table(1, :), table(2, :), top, 0.)
        call nudge(table(1, :), table(2, :), top, 1e-6)
        print "(i0, 7f5.2)", originals, table, top
    end select

contains

    ! A thread has a block of its own; the last block is shorter, and one more is empty.
    subroutine blocks(columns, nproma)
        integer, intent(in) :: columns, nproma
        real(8) :: q(nproma, 4, 2, columns / nproma + 2), flux(nproma, 5, size(q, 4))
        logical :: wet(nproma, size(q, 4))
        logical(c_bool) :: marks(nproma, size(q, 4))
        integer(8) :: totals(size(q, 4))
        integer :: n
        q = reshape([(mod(n, 7) / 8d0, n=1, size(q))], shape(q))
        wet = reshape([(mod(n, 3) > 0, n=1, size(wet))], shape(wet))
        flux = -1
        marks = .false.
        !$omp parallel do num_threads(2)
        do n = 1, size(q, 4)
            call settle(1, min(nproma, columns - (n - 1) * nproma), 0.25, wet(:, n), q(:, :, :, n), flux(:, :, n), &
                marks(:, n), totals(n))
        end do
        call settle(3, 12, 0.5, wet(:, 1), q(:, :, :, 1), flux(:, :, 1), marks(:, 1), totals(size(totals)))
        print "(2f14.6, 2i6)", sum(q), sum(flux), count(marks), sum(totals)
    end subroutine
end program
