! The Fortran module on a CUDA device: arrays in its memory, a host's stream, and `cuda=` stages.
! Without CUDA Fortran, the device's work is copies. The first check that fails ends the program.
module gpu_checks
    use, intrinsic :: iso_c_binding
    use sundog
    implicit none
    integer, parameter :: nx = 9, ny = 4, nz = 3
    integer(c_int), parameter :: inferred_direction = 4, non_blocking = 1
    type(sundog_context) :: context

    interface
        integer(c_int) function cuda_malloc(address, bytes) bind(C, name="cudaMalloc")
            import
            type(c_ptr), intent(out) :: address
            integer(c_size_t), value :: bytes
        end function
        integer(c_int) function cuda_free(address) bind(C, name="cudaFree")
            import
            type(c_ptr), value :: address
        end function
        integer(c_int) function cuda_copy(to, from, bytes, direction, stream) bind(C, name="cudaMemcpyAsync")
            import
            type(c_ptr), value :: to, from, stream
            integer(c_size_t), value :: bytes
            integer(c_int), value :: direction
        end function
        integer(c_int) function cuda_create_stream(stream, flags) bind(C, name="cudaStreamCreateWithFlags")
            import
            type(c_ptr), intent(out) :: stream
            integer(c_int), value :: flags
        end function
        integer(c_int) function cuda_wait(stream) bind(C, name="cudaStreamSynchronize")
            import
            type(c_ptr), value :: stream
        end function
    end interface

contains

    subroutine holds(condition, what)
        logical, intent(in) :: condition
        character(*), intent(in) :: what
        if (.not. condition) error stop what // "; the last message was: " // sundog_error_message()
    end subroutine

    subroutine ok(status)
        integer, intent(in) :: status
        call holds(status == 0, "a call failed")
    end subroutine

    ! ---- Stages: to = from[i-1] ----

    recursive subroutine shift_on_cpu(block)
        type(sundog_block), intent(inout) :: block
        real(c_double), pointer :: from(:, :, :), to(:, :, :)
        call block%array(1, from)
        call block%array(2, to)
        associate (f => block%first, l => block%last)
            to(f(1):l(1), f(2):l(2), f(3):l(3)) = from(f(1) - 1:l(1) - 1, f(2):l(2), f(3):l(3))
        end associate
    end subroutine

    recursive subroutine copy_rows(block, shift)
        type(sundog_block), intent(inout) :: block
        integer, intent(in) :: shift
        real(c_double), pointer :: from(:, :, :), to(:, :, :)
        integer :: i, j, k
        call block%array(1, from)
        call block%array(2, to)
        i = block%first(1)
        do k = block%first(3), block%last(3)
            do j = block%first(2), block%last(2)
                if (block%status == 0) block%status = cuda_copy(c_loc(to(i, j, k)), c_loc(from(i + shift, j, k)), &
                    8_c_size_t * (block%last(1) - i + 1), inferred_direction, block%stream)
            end do
        end do
    end subroutine

    recursive subroutine shift_on_gpu(block)
        type(sundog_block), intent(inout) :: block
        call copy_rows(block, -1)
    end subroutine

    recursive subroutine forget_to_shift(block)
        type(sundog_block), intent(inout) :: block
        call copy_rows(block, 0)
    end subroutine

    ! ---- Tests ----

    subroutine load(model, cpu, cuda)
        type(sundog_program), intent(inout) :: model
        procedure(sundog_block_stage), optional :: cpu, cuda
        call ok(model%create())
        call ok(model%add_stage("shift", [sundog_access("a", sundog_read, before=[1, 0, 0]), &
            sundog_access("b", sundog_write)], cpu=cpu, cuda=cuda))
        call ok(model%load_text("shifts", "grid 9, 4, 3; periodic i; field a, b; step { shift; a = 2 * b }"))
    end subroutine

    ! Two steps in an array on the device, whose upload Sundog must wait for.
    subroutine shared_array(cpu, cuda, check_stages, failure)
        procedure(sundog_block_stage), optional :: cpu, cuda
        logical, intent(in), optional :: check_stages
        character(*), intent(in), optional :: failure
        real(c_double), target :: given(0:nx + 1, ny, nz), found(0:nx + 1, ny, nz)
        real(c_double), pointer :: flat(:), a(:, :, :)
        type(c_ptr) :: memory
        type(sundog_program) :: model
        type(sundog_host) :: host
        type(sundog_run) :: run
        integer :: n, status

        given = reshape([(n, n=1, size(given))], shape(given))
        call ok(cuda_malloc(memory, c_sizeof(given)))
        call ok(cuda_create_stream(host%stream, non_blocking))
        call c_f_pointer(memory, flat, [size(given)])
        a(0:nx + 1, 1:ny, 1:nz) => flat
        call load(model, cpu, cuda)
        call ok(host%wrap("a", a, on_gpu=.true.))
        call ok(run%create(context, model, host, check_stages=check_stages))
        call holds(index(run%warnings(), "copied") == 0, "the array stays in place")

        call ok(cuda_copy(memory, c_loc(given), c_sizeof(given), inferred_direction, host%stream))
        call ok(run%release())
        status = run%advance(2)
        if (status == sundog_ok) status = run%acquire()
        if (present(failure)) then
            call holds(status == sundog_error, "a failure")
            call holds(index(sundog_error_message(), failure) > 0, failure)
        else
            call ok(status)
            call ok(cuda_copy(c_loc(found), memory, c_sizeof(found), inferred_direction, host%stream))
            call ok(cuda_wait(host%stream))
            call holds(all(nint(found(1:nx, :, :)) == 4 * nint(cshift(given(1:nx, :, :), -2))), "the values")
        end if
        call run%destroy()
        call model%destroy()
        call ok(cuda_free(memory))
    end subroutine

    subroutine array_in_main_memory()
        real(c_double), target :: a(0:nx + 1, ny, nz)
        type(sundog_program) :: model
        type(sundog_host) :: host
        type(sundog_run) :: run
        call load(model, shift_on_cpu)
        call ok(host%wrap("a", a, on_gpu=.true.))
        call holds(run%create(context, model, host) == sundog_wrong_call, "a refusal")
        call holds(index(sundog_error_message(), "is in main memory") > 0, "its cause")
        call model%destroy()
    end subroutine

end module

program test
    use gpu_checks
    implicit none
    call ok(context%create(device=sundog_device_cuda))
    call shared_array(cuda=shift_on_gpu)
    call shared_array(cpu=shift_on_cpu)
    call shared_array(shift_on_cpu, shift_on_gpu, check_stages=.true.)
    call shared_array(shift_on_cpu, forget_to_shift, check_stages=.true., failure="and its CPU function")
    call array_in_main_memory()
    call ok(context%destroy())
end program
