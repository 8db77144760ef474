! An MPI host model with its own decomposition, arrays and time loop. Each step warms the air with
! the model's own loop, and then smooths and mixes it: once by Sundog, in the model's arrays, and once
! by the model's original loops on a second copy. The two must agree to the bit. Smoothing has been
! rewritten in the stencil language; mixing is still the model's own column routine.
!
!     mpifort -ffp-contract=off host_model.f90 -o host_model $(pkg-config --cflags --libs sundog-fortran)
!     mpirun -n 4 ./host_model

! ---- The original model: periodic, cut into bands along j, with a halo of one point ----
module original
    use mpi_f08
    implicit none
    integer, parameter :: dp = kind(1d0), nx = 96, ny = 64, nz = 8
    integer :: me, ranks, js, je

contains

    subroutine warm(t, step)
        real(dp), intent(inout) :: t(0:, js - 1:, :)
        integer, intent(in) :: step
        integer :: i, j, k
        do concurrent (k=1:nz, j=js:je, i=1:nx)
            t(i, j, k) = t(i, j, k) + mod(i + 3 * j + 5 * k + step, 17) / 16.0_dp
        end do
    end subroutine

    subroutine exchange_halos(t)
        real(dp), intent(inout) :: t(0:, js - 1:, :)
        real(dp) :: row(nx, nz)
        integer :: south, north
        south = modulo(me - 1, ranks)
        north = modulo(me + 1, ranks)
        row = t(1:nx, je, :)
        call MPI_Sendrecv_replace(row, size(row), MPI_DOUBLE_PRECISION, north, 0, south, 0, &
            MPI_COMM_WORLD, MPI_STATUS_IGNORE)
        t(1:nx, js - 1, :) = row
        row = t(1:nx, js, :)
        call MPI_Sendrecv_replace(row, size(row), MPI_DOUBLE_PRECISION, south, 1, north, 1, &
            MPI_COMM_WORLD, MPI_STATUS_IGNORE)
        t(1:nx, je + 1, :) = row
        t(0, :, :) = t(nx, :, :)
        t(nx + 1, :, :) = t(1, :, :)
    end subroutine

    subroutine laplacian(t, lap)
        real(dp), intent(inout) :: t(0:, js - 1:, :), lap(0:, js - 1:, :)
        integer :: i, j, k
        call exchange_halos(t)
        do concurrent (k=1:nz, j=js:je, i=1:nx)
            lap(i, j, k) = (((t(i - 1, j, k) + t(i + 1, j, k)) + t(i, j - 1, k)) + t(i, j + 1, k)) - 4 * t(i, j, k)
        end do
    end subroutine

    pure subroutine mix(t, rate)
        real(dp), intent(inout) :: t(:)
        real(dp), intent(in) :: rate
        integer :: k
        do k = 2, size(t)
            t(k) = t(k) + rate * (t(k - 1) - t(k))
        end do
    end subroutine

    subroutine smooth_and_mix(t)
        real(dp), intent(inout) :: t(0:, js - 1:, :)
        real(dp), allocatable :: lap(:, :, :), lap2(:, :, :)
        integer :: i, j
        allocate (lap(0:nx + 1, js - 1:je + 1, nz), lap2(0:nx + 1, js - 1:je + 1, nz), source=0.0_dp)
        call laplacian(t, lap)
        call laplacian(lap, lap2)
        t = t - 0.02_dp * lap2
        do concurrent (j=js:je, i=1:nx)
            call mix(t(i, j, :), 0.1_dp)
        end do
    end subroutine

end module

! ---- The same routine, handed to Sundog ----
module ported
    use original
    use sundog
    implicit none
    type(sundog_context) :: context
    type(sundog_program) :: model
    type(sundog_run) :: run

    character, parameter :: nl = new_line("")
    character(*), parameter :: text = &
        "param nx = 1, ny = 1, nz = 1, rate = 0.1" // nl // &
        "grid nx, ny, nz" // nl // &
        "periodic i, j" // nl // &
        "field t" // nl // &
        "func laplacian(f) = f[i-1] + f[i+1] + f[j-1] + f[j+1] - 4 * f" // nl // &
        "stage smooth { temp lap; lap = laplacian(t); t = t - 0.02 * laplacian(lap) }" // nl // &
        "step { smooth; mix }"

contains

    subroutine check(status)
        integer, intent(in) :: status
        if (status == sundog_ok) return
        print "(a)", sundog_error_message()
        call MPI_Abort(MPI_COMM_WORLD, 1)
    end subroutine

    recursive subroutine mix_column(column)
        type(sundog_column), intent(inout) :: column
        real(dp), pointer :: t(:)
        call column%array(1, t)
        call mix(t, column%scalars(1))
    end subroutine

    subroutine start_sundog(t)
        real(dp), allocatable, target, intent(inout) :: t(:, :, :)
        type(sundog_host) :: host
        call check(context%create(MPI_COMM_WORLD, device=sundog_device_cpu))
        call check(model%create())
        call check(model%set("nx", nx))
        call check(model%set("ny", ny))
        call check(model%set("nz", nz))
        call check(model%add_column_stage("mix", [sundog_access("t", sundog_read_write)], mix_column, ["rate"]))
        call check(model%load_text("model", text))
        host%first = [1, js]
        host%last = [nx, je]
        call check(host%wrap("t", t))
        call check(run%create(context, model, host))
    end subroutine

    subroutine stop_sundog()
        call run%destroy()
        call model%destroy()
        call check(context%destroy())
    end subroutine

end module

program host_model
    use ported
    implicit none
    integer, parameter :: steps = 20
    real(dp), allocatable, target :: t(:, :, :), copy(:, :, :)
    integer :: threading, step, differences

    call MPI_Init_thread(MPI_THREAD_SERIALIZED, threading)
    call MPI_Comm_rank(MPI_COMM_WORLD, me)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks)
    js = ny * me / ranks + 1
    je = ny * (me + 1) / ranks
    allocate (t(0:nx + 1, js - 1:je + 1, nz), copy(0:nx + 1, js - 1:je + 1, nz), source=0.0_dp)
    call start_sundog(t)

    do step = 1, steps
        call warm(t, step)
        call check(run%release("t"))
        call check(run%advance(1))
        call check(run%acquire("t"))

        call warm(copy, step)
        call smooth_and_mix(copy)
    end do

    differences = count(.not. abs(t(1:nx, js:je, :) - copy(1:nx, js:je, :)) <= 0)
    call MPI_Allreduce(MPI_IN_PLACE, differences, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
    if (me == 0) print "(i0, ' of ', i0, ' points differ after ', i0, ' steps; t(1, 1, nz) = ', g0)", &
        differences, nx * ny * nz, steps, t(1, 1, nz)
    call stop_sundog()
    call MPI_Finalize()
    if (differences > 0) error stop
end program
