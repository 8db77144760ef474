! The whole Fortran module, on one or two ranks. The first check that fails ends it.
module checks
    use, intrinsic :: ieee_arithmetic
    use, intrinsic :: iso_fortran_env
    use mpi
    use sundog
    implicit none
    integer, parameter :: dp = real64
    character, parameter :: nl = new_line("")
    type(sundog_context) :: context

contains

    subroutine holds(condition, what)
        logical, intent(in) :: condition
        character(*), intent(in) :: what
        if (.not. condition) error stop what
    end subroutine

    subroutine ok(status)
        integer, intent(in) :: status
        call holds(status == sundog_ok, sundog_error_message())
    end subroutine

    subroutine fails(status, expected, words)
        integer, intent(in) :: status, expected
        character(*), intent(in) :: words
        call holds(status == expected .and. index(sundog_error_message(), words) > 0, &
            "expected '" // words // "' after: " // sundog_error_message())
    end subroutine

    elemental logical function same(a, b)
        real(dp), intent(in) :: a, b
        same = abs(a - b) <= 0
    end function

    integer function one_step(run) result(status)
        type(sundog_run), intent(in) :: run
        status = run%advance(1)
        if (status == sundog_ok) status = run%wait()
    end function

    ! ---- Stages ----

    recursive subroutine shift(block)
        type(sundog_block), intent(inout) :: block
        real(dp), pointer :: from(:, :, :), to(:, :, :)
        real(real32), pointer :: weight(:, :)
        integer :: i, j, k
        call block%array(1, from)
        call block%array(2, to)
        call block%array(3, weight)
        do concurrent (k=block%first(3):block%last(3), j=block%first(2):block%last(2), i=block%first(1):block%last(1))
            to(i, j, k) = block%scalars(1) * from(i - 1, j, k) + weight(i, j)
        end do
    end subroutine

    recursive subroutine add_up(column)
        type(sundog_column), intent(inout) :: column
        real(dp), pointer :: values(:)
        integer(int32), pointer :: total
        call column%array(1, values)
        call column%array(2, total)
        total = nint(sum(values(column%first:column%last)))
    end subroutine

    recursive subroutine add_edges(block)
        type(sundog_block), intent(inout) :: block
        real(dp), pointer :: u(:, :, :), total(:, :, :)
        integer :: cell, slot
        call block%array(1, u)
        call block%array(2, total)
        do cell = block%first(1), block%last(1)
            total(cell, 1, :) = 0
            do slot = 1, block%slots(1)
                total(cell, 1, :) = total(cell, 1, :) + u(block%neighbour(1, cell, slot), 1, :)
            end do
        end do
    end subroutine

    recursive subroutine spoil(block)
        type(sundog_block), intent(inout) :: block
        real(dp), pointer :: a(:, :)
        call block%array(1, a)
        if (all(block%first(:2) <= [7, 2] .and. block%last(:2) >= [7, 2])) a(7, 2) = ieee_value(0.0_dp, ieee_quiet_nan)
    end subroutine

    recursive subroutine give_up(block)
        type(sundog_block), intent(inout) :: block
        block%status = 5
    end subroutine

    subroutine load_shifts(model, mode, type)
        type(sundog_program), intent(inout) :: model
        integer, intent(in) :: mode, type
        call ok(model%create())
        call ok(model%set("gain", 2))
        call ok(model%add_stage("shift", [sundog_access("a", sundog_read, before=[1, 0, 0]), &
            sundog_access("b", sundog_write), sundog_access("w", sundog_read, type=type)], shift, ["gain"]))
        call ok(model%add_column_stage("add_up", &
            [sundog_access("b", mode), sundog_access("n", sundog_write, type=sundog_i32)], add_up))
        call ok(model%load_text("shifts", "grid 8, 5, 3; periodic i; scalar gain = 1" // nl // &
            "field a, b; field w[i, j] : " // merge("f32", "f64", type == sundog_f32) // nl // &
            "field n[i, j] : i32" // nl // "step { shift; add_up }" // nl // "report total = sum(n)"))
    end subroutine

    ! ---- Tests ----

    ! Bands along i. `a` is a section with global bounds, `b` is in ICON's blocks, `w` is transposed
    ! and has local bounds.
    subroutine arrays_of_every_kind()
        integer, parameter :: nproma = 4
        real(dp), allocatable, target :: tracers(:, :, :, :), b(:, :, :), absent(:)
        real(dp), pointer :: a(:, :, :)
        real(real32), allocatable, target :: w(:, :)
        integer(int32), allocatable, target :: n(:, :)
        real(dp), allocatable :: reports(:)
        real(dp) :: whole(8, 5, 3), wanted(8, 5, 3), part(2, 1, 1), gain
        character(:), allocatable :: plan
        type(sundog_program) :: model
        type(sundog_host) :: host
        type(sundog_run) :: run
        integer :: is, ie, width, i, j, k, place

        is = 8 * context%rank() / context%rank_count() + 1
        ie = 8 * (context%rank() + 1) / context%rank_count()
        width = ie - is + 1
        whole = reshape([(i, i=1, size(whole))], shape(whole))
        allocate (tracers(is - 1:ie + 1, 0:6, 2, 3), b(nproma, 3, (5 * width + nproma - 1) / nproma), source=-1.0_dp)
        allocate (w(-1:7, -1:width + 2), n(width, 5))
        a(is - 1:, 0:, 1:) => tracers(:, :, 2, :)
        a(is:ie, 1:5, :) = whole(is:ie, :, :)
        do concurrent (j=1:5, i=is:ie)
            w(j, i - is + 1) = real(1000 * j + i)
        end do
        do concurrent (k=1:3, j=1:5, i=1:8)
            wanted(i, j, k) = 3 * whole(modulo(i - 2, 8) + 1, j, k) + 1000 * j + i
        end do

        call load_shifts(model, sundog_read, sundog_f32)
        host%first = [is, 1]
        host%last = [ie, 5]
        call fails(host%wrap("a", a, order="iik"), sundog_wrong_call, "one of the letters")
        call fails(host%wrap("a", a, before=[1]), sundog_wrong_call, "needs widths")
        call fails(host%wrap("a", absent), sundog_wrong_call, "not allocated")
        call ok(host%wrap("a", a))
        call ok(host%wrap("b", b, order="ikb"))
        call ok(host%wrap("w", w, order="ji"))
        call ok(host%wrap("n", n))
        call ok(run%create(context, model, host, check_stages=context%rank_count() == 1))
        call holds(index(run%warnings(), "w is copied, as its points along i") > 0, "w is converted")
        call holds(index(run%warnings(), "of a is") + index(run%warnings(), "of b is") == 0, "a and b stay in place")
        call fails(run%advance(1), sundog_wrong_call, "release it first")
        call ok(run%set_scalar("gain", 3.0_dp))
        call ok(run%release())
        call ok(run%advance(1))
        call ok(run%acquire(mode=sundog_read))
        do j = 1, 5
            do i = is, ie
                place = i - is + (j - 1) * width
                call holds(all(same(b(mod(place, nproma) + 1, :, place / nproma + 1), wanted(i, j, :))), "b")
            end do
        end do
        call holds(all(n == nint(sum(wanted(is:ie, :, :), 3))), "n")
        call holds(all(same(tracers(:, :, 1, :), -1.0_dp)), "the other tracer")
        call ok(run%release())

        call ok(run%reports(reports))
        call holds(same(reports(1), sum(wanted)) .and. model%report_name(1) == "total", "the report")
        call ok(run%get_scalar("gain", gain))
        call ok(run%get_field("b", whole))
        call ok(run%get_field("b", part, first=[3, 2, 2]))
        call holds(all(same(whole, wanted)) .and. all(same(part, wanted(3:4, 2:2, 2:2))) .and. same(gain, 3.0_dp), "get")
        call fails(run%get_field("b", part), sundog_wrong_call, "the shape of 'b' is 8 5 3")

        call ok(run%output("records.nc", ["b", "w"], every=1, deflate=1))
        call ok(run%flush())
        call ok(run%read("a", "records.nc", "b,time=0"))
        call ok(run%get_field("a", whole))
        call holds(all(same(whole, wanted)), "output")
        call ok(run%check_forcing(9))
        call ok(run%write("fields.nc"))
        call ok(run%save("saved.nc"))
        call ok(run%read("a", "fields.nc", "b"))
        call ok(run%get_field("a", whole))
        call holds(all(same(whole, wanted)), "read")
        call ok(run%set_field("b", 0 * wanted))
        call ok(run%restore("saved.nc"))
        call ok(run%get_field("b", whole))
        call holds(all(same(whole, wanted)) .and. run%progress() == 1, "restore")
        call fails(run%record("nonesuch", "series.csv"), sundog_wrong_call, "nonesuch")
        call run%destroy()

        call ok(model%plan(plan, host, ranks=2, format=sundog_json))
        call holds(index(plan, '"converted": true') > 0, "the plan")
        call ok(model%plan(plan, format=sundog_ir))
        call holds(index(plan, "== fusion ==") > 0, "the IR")
        call model%destroy()
    end subroutine

    subroutine means()
        type(sundog_program) :: model
        type(sundog_run) :: run
        real(dp) :: found(2)
        call ok(model%create())
        call ok(model%load_text("means", "grid 4, 2; field h; step { h = h + i }" // nl // &
            'describe time: units = "hours since 2001-01-01", per_step = 6'))
        call ok(model%prepare_output(["h"], period="1d", statistics=sundog_mean, first=[2, -1, 1], last=[-2, -1, 1]))
        call ok(run%create(context, model, reference=.true.))
        call fails(model%prepare_output(statistics=sundog_max), sundog_wrong_call, "before the program has a run")
        call ok(run%advance(1))
        call fails(run%output("means.nc", statistics=sundog_max), sundog_wrong_call, "prepare_output")
        call ok(run%output("means.nc", ["h"], period="1d", statistics=sundog_mean, single=.true., &
            first=[2, -1, 1], last=[-2, -1, 1]))
        call ok(run%advance(5))
        call run%destroy()
        call model%destroy()

        call ok(model%create())
        call ok(model%load_text("reader", "grid 2, 1; field h"))
        call ok(run%create(context, model, reference=.true.))
        call ok(run%read("h", "means.nc", "h,time=0"))
        call ok(run%get_field("h", found))
        call holds(all(same(found, [2.5_dp, 5.0_dp])), "the means")
        call run%destroy()
        call model%destroy()
    end subroutine

    ! Tracers, in blocks as ICON has them; a matrix at each point; and a logical mask.
    subroutine arrays_with_extra_dimensions()
        real(dp), target :: q(4, 3, 3, 2), m(2, 0:6, 2, 3, 2)
        logical, target :: wet(5, 2)
        real(dp) :: time
        character(:), allocatable :: words
        type(sundog_program) :: model
        type(sundog_host) :: host, short
        type(sundog_run) :: run
        integer :: n
        if (context%rank_count() > 1) return
        q = reshape([(n, n=1, size(q))], shape(q))
        m = 0
        wet = .false.
        wet(2, 2) = .true.
        call ok(model%create())
        call ok(model%load_text("tracers", "grid 5, 2, 3; axis g = 2, h = 2; field q[i, j, k, g], m[i, j, k, g, h]" // nl // &
            "field wet[i, j]: i32; step { if wet { m = 10 * q + h }; q = q + g; wet = !wet }"))
        call ok(short%wrap("q", q(:, :, :, :1), order="ikb1"))
        call fails(run%create(context, model, short), sundog_wrong_call, "the data of 'q[1]' is NULL")
        call fails(host%wrap("q", q, order="ikb2"), sundog_wrong_call, "one of the letters")
        call ok(host%wrap("q", q, order="ikb1"))
        call ok(host%wrap("m", m, order="2ijk1"))
        call ok(host%wrap("wet", wet))
        call ok(run%create(context, model, host))
        call holds(index(run%warnings(), "of q[") == 0, "q stays in place")
        call ok(run%release())
        call ok(run%parse_time("2", time))
        call ok(run%advance_until(time))
        call ok(run%get_time(time, words))
        call holds(run%has_reached(time) .and. words == "2", "the time")
        call ok(run%acquire("q"))
        call holds(same(q(3, 2, 2, 2), 57.0_dp) .and. same(q(3, 2, 2, 1), 19.0_dp), "q")
        q(3, 2, 2, 2) = ieee_value(1.0_dp, ieee_quiet_nan)
        call ok(run%release("q"))
        call fails(run%check_state(), sundog_error, "field 'q[1]', at 1 of its 30 points")
        n = run%acquire()
        call holds(all(same(m(:, 2, 2, 2, 2), [550.0_dp, 551.0_dp])) .and. count(wet) == 1 .and. wet(2, 2), "m and wet")
        call run%destroy()
        call model%destroy()
    end subroutine

    subroutine kernels_ahead_of_time()
        type(sundog_program) :: model
        type(sundog_run) :: run
        real(dp), allocatable :: reports(:)
        type(sundog_host) :: host
        integer :: status, extents(3)
        call ok(model%create())
        call ok(model%use_kernels("kernels"))
        call ok(model%set_from_file("n", "fields.nc", "i"))
        call ok(model%load_text("ahead", "param n = 1; grid n, 2; field a; step { a = 2 }; report r = sum(a)"))
        call ok(model%field_shape(model%field_name(model%field_count()), extents))
        call holds(all(extents == [8, 2, 1]), "the shape")
        status = sundog_ok
        if (context%rank() == 0) status = model%compile()
        call ok(context%agree(status))
        call ok(run%create(context, model))
        call ok(run%advance(1))
        call ok(run%reports(reports))
        call holds(same(reports(1), 32.0_dp), "the report")
        call ok(run%weigh("a", host))
        call holds(product(host%last - host%first + 1) == 16 / context%rank_count(), "equal subdomains")
        call run%destroy()
        call model%destroy()
    end subroutine

end module

program test
    use checks
    implicit none
    type(sundog_run) :: never_created
    character(:), allocatable :: text
    integer :: threading, error
    call MPI_Init_thread(MPI_THREAD_MULTIPLE, threading, error)
    call fails(never_created%advance(1), sundog_wrong_call, "NULL")
    call fails(sundog_trace_profile("nowhere", text), sundog_error, "nowhere")
    call ok(context%create(MPI_COMM_WORLD, device=sundog_device_cpu))
    call arrays_of_every_kind()
    call arrays_with_extra_dimensions()
    call means()
    call faulty_stages()
    call parts_of_fields()
    call first_nan()
    call blow_up_and_stop()
    call arrays_on_faces()
    call gpu_arguments_on_a_cpu()
    call examination()
    call meshes_by_name()
    call own_mesh()
    call kernels_ahead_of_time()
    call ok(context%destroy())
    call MPI_Finalize(error)
end program
