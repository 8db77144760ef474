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

    subroutine faulty_stages()
        type(sundog_program) :: model
        type(sundog_run) :: run
        call load_shifts(model, sundog_write, sundog_f32)
        call ok(run%create(context, model, check_stages=.true.))
        call fails(one_step(run), sundog_error, "'add_up' leaves b[i, j, k] unwritten")
        call run%destroy()
        call model%destroy()

        call load_shifts(model, sundog_read, sundog_f64)
        call ok(run%create(context, model, reference=.true.))
        call fails(one_step(run), sundog_error, "a type or a rank that its accesses do not have")
        call run%destroy()
        call model%destroy()
    end subroutine

    subroutine parts_of_fields()
        type(sundog_program) :: model
        type(sundog_host) :: host
        type(sundog_run) :: run
        real(dp), target :: z(3)
        real(dp) :: level(4, 2), two(2), one
        call ok(model%create())
        call ok(model%load_text("parts", "grid 4, 2, 3; field a, z[k]; init { a = i + 10 * k; z = k }"))
        call ok(run%create(context, model))
        call ok(run%advance(0))
        call ok(run%get_field("a", level, first=[1, 1, 3]))
        call ok(run%get_field("a", one, first=[4, 1, 2]))
        call ok(run%get_field("z", two, first=[2]))
        call holds(all(nint(level(:, 2)) == [20, 21, 22, 23]) .and. nint(one) == 13 .and. all(nint(two) == [1, 2]), "parts")
        call fails(run%get_field("a", level, first=[1]), sundog_wrong_call, "an index for each dimension")
        call run%destroy()

        host%first = [1, context%rank() + 1]
        host%last = [4, context%rank() + 3 - context%rank_count()]
        call ok(host%wrap("z", z))
        call fails(run%create(context, model, host), sundog_wrong_call, "along i, but the field has no such axis")
        call model%destroy()
    end subroutine

    subroutine load_plane(model, cpu, cuda)
        type(sundog_program), intent(inout) :: model
        procedure(sundog_block_stage), optional :: cpu, cuda
        call ok(model%add_stage("mine", [sundog_access("a", sundog_read_write)], cpu=cpu, cuda=cuda))
        call ok(model%load_text("plane", "grid 8, 3; field a; step { if step_number == 2 { mine } }"))
    end subroutine

    subroutine first_nan()
        type(sundog_program) :: model
        type(sundog_run) :: run
        call fails(model%stop_at_nan(), sundog_wrong_call, "NULL")
        call ok(model%create())
        call ok(model%stop_at_nan())
        call load_plane(model, spoil)
        call fails(model%stop_at_nan(), sundog_wrong_call, "loaded")
        call ok(run%create(context, model))
        call ok(one_step(run))
        call fails(one_step(run), sundog_error, "i = 6, j = 1")
        call holds(index(sundog_error_message(), "'mine'") > 0, "the stage that stored it")
        call run%destroy()
        call model%destroy()
    end subroutine

    ! tests/api/fortran_gpu.f90 has the rest.
    subroutine gpu_arguments_on_a_cpu()
        real(dp), allocatable, target :: a(:, :)
        type(sundog_program) :: model
        type(sundog_host) :: host
        type(sundog_run) :: run
        call ok(model%create())
        call load_plane(model, cuda=give_up)
        call fails(run%create(context, model), sundog_error, "has no CPU function")
        call model%destroy()

        call ok(model%create())
        call load_plane(model, spoil, give_up)
        call ok(run%create(context, model, allow=sundog_allow_nan))

        ! The run keeps its stages, whose memory others would otherwise take.
        call model%destroy()
        call ok(model%create())
        call load_plane(model, give_up)
        call ok(run%advance(2))
        call ok(run%wait())
        call run%destroy()

        host%first = [8 * context%rank() / context%rank_count() + 1, 1]
        host%last = [8 * (context%rank() + 1) / context%rank_count(), 3]
        allocate (a(host%first(1):host%last(1), 3))
        call ok(host%wrap("a", a, on_gpu=.true.))
        call fails(run%create(context, model, host), sundog_wrong_call, "is not on a CUDA device")
        call model%destroy()
    end subroutine

    subroutine examination()
        type(sundog_context) :: never_created
        character(:), allocatable :: text
        call fails(never_created%examine(text), sundog_wrong_call, "NULL")
        call ok(context%examine(text))
        if (context%rank() == 0) then
            call holds(index(text, sundog_version()) > 0 .and. index(text, "StarPU") > 0, text)
        else
            call holds(len(text) == 0, "only rank 0 gets the text")
        end if
    end subroutine

    ! The built-in sphere, and then the file that a run on it writes. Names may have trailing blanks.
    subroutine meshes_by_name()
        character(40), parameter :: paths(2) = [character(40) :: "icosahedron:1", "sphere.nc"]
        type(sundog_mesh) :: meshes(2)
        type(sundog_program) :: model
        type(sundog_run) :: run
        real(dp) :: degree(42)
        integer :: n
        do n = 1, 2
            call ok(model%create())
            call fails(model%read_mesh("nowhere.nc"), sundog_error, "nowhere.nc")
            call holds(.not. model%mesh(meshes(n)), "no mesh yet")
            call ok(model%read_mesh(paths(n)))
            call ok(model%load_text("sphere", "mesh; field one[edge], degree[vertex]" // nl // &
                "init { one = 1; degree = sum(one, edges_of_vertex) }"))
            call holds(model%mesh(meshes(n)), "a mesh")
            call holds(all(meshes(n)%count == [80, 120, 42]), "its counts")
            call ok(run%create(context, model))
            call ok(run%advance(0))
            call ok(run%get_field("degree", degree))
            call holds(all(nint(degree) == count(meshes(n)%tables(sundog_vertices, sundog_edges)%entries > 0, 1)) .and. &
                count(nint(degree) == 5) == 12, "twelve vertices have an empty slot")
            if (n == 1) call ok(run%write(paths(2)))
            call run%destroy()
            call model%destroy()
        end do
        call holds(all(abs(meshes(1)%places(sundog_vertices)%latitude - meshes(2)%places(sundog_vertices)%latitude) &
            < 1e-14_dp), "the same places")
    end subroutine

    ! A tetrahedron, whose edges Sundog finds.
    subroutine own_mesh()
        type(sundog_mesh) :: mesh, found
        type(sundog_program) :: model
        type(sundog_run) :: run
        real(dp) :: total(4, 2)
        mesh%count = [4, 0, 4]
        mesh%tables(sundog_cells, sundog_vertices)%entries = reshape([1, 2, 3, 1, 3, 4, 1, 4, 2], [3, 3])
        call ok(model%create())
        call fails(model%set_mesh(mesh), sundog_wrong_call, "is for 3 elements, and their count is 4")
        mesh%tables(sundog_cells, sundog_vertices)%entries = reshape([1, 2, 3, 1, 3, 4, 1, 4, 2, 4, 3, 2], [3, 4])
        call ok(model%set_mesh(mesh))
        call ok(model%add_stage("add_edges", [sundog_access("u", sundog_read, neighbours="edges_of_cell"), &
            sundog_access("total", sundog_write)], add_edges))
        call ok(model%load_text("mesh", "mesh 2; field u[edge, k], total[cell, k]" // nl // &
            "init { u = edge + 1 + 10 * k }; step { add_edges }"))
        call holds(model%mesh(found), "a mesh")
        call holds(found%count(sundog_edges) == 6 .and. model%field_location("u") == sundog_edges, "the edges")
        call ok(run%create(context, model))
        call ok(run%advance(1))
        call ok(run%get_field("total", total))
        call holds(all(nint(total(:, 2)) == sum(found%tables(sundog_cells, sundog_edges)%entries, 1) + 30), "the sums")
        call run%destroy()
        call model%destroy()
    end subroutine

    ! Each rank's arrays have the faces on both sides of its cells; u by global indices, v from 1.
    subroutine arrays_on_faces()
        type(sundog_program) :: model
        type(sundog_host) :: host
        type(sundog_run) :: run
        real(dp), allocatable, target :: u(:, :), v(:, :), h(:, :)
        real(dp) :: whole(9, 3)
        integer :: placement(3), is, ie, i
        call ok(model%create())
        call ok(model%load_text("faces", "grid 8, 3; periodic j; field u[face i, j], v[i, face j], h" // nl // &
            "step { h = u[i+1] - u + v[j+1] - v; u = u + 1 }"))
        call ok(model%field_placement("v", placement))
        call holds(all(placement == [sundog_on_cells, sundog_on_periodic_faces, sundog_on_cells]), "the placement")
        is = 1 + 8 * context%rank() / context%rank_count()
        ie = 8 * (context%rank() + 1) / context%rank_count()
        host%first = [is, 1]
        host%last = [ie, 3]
        allocate (u(is - 1:ie + 2, 3), v(ie - is + 1, 4), h(is:ie, 3), source=0.0_dp)
        u(is:ie + 1, :) = spread([(i**2, i=is, ie + 1)], 2, 3)
        v(:, 2) = 100
        call ok(host%wrap("u", u))
        call ok(host%wrap("v", v))
        call ok(host%wrap("h", h))
        call ok(run%create(context, model, host))
        call ok(run%release())
        call ok(run%advance(1))
        call ok(run%get_field("u", whole))
        call ok(run%acquire())
        call holds(all(same(whole(:, 3), [(i**2 + 1.0_dp, i=1, 9)])), "the faces")
        call holds(all(same(h(:, 1), [(2 * i + 101.0_dp, i=is, ie)])), "the differences")
        if (ie == 8) call holds(same(u(9, 2), 82.0_dp), "the last face")
        call run%destroy()
        call model%destroy()
    end subroutine

    subroutine blow_up_and_stop()
        type(sundog_program) :: model
        type(sundog_run) :: run
        call ok(model%create())
        call ok(model%load_text("ends", "grid 4, 4; field a; init { a = 1 }" // nl // &
            "step { a = a * 1e100; if step_number == 5 { stop } }"))
        call ok(run%create(context, model, reference=.true.))
        call ok(run%advance(3))
        call ok(run%save("ends.nc"))
        call fails(run%check_save("ends.nc", 2), sundog_error, "a checkpoint of step 3")
        call ok(run%advance(1))
        call fails(run%check_state(), sundog_error, "field 'a'")
        call holds(model%can_stop() .and. .not. run%has_stopped(), "before the stop")
        call run%destroy()
        call ok(run%create(context, model, reference=.true., allow=sundog_allow_nan))
        call ok(run%advance(sundog_until_stop))
        call ok(run%check_state())
        call holds(run%has_stopped() .and. run%progress() == 5, "the stop")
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
