! A host model that is laid out like ICON. Each rank has its own part of a mesh, with local tables, and
! fields in blocks of nproma columns. In each step the host heats the air with a loop of its own, and
! then Sundog applies ICON's diffusion to the host's arrays.
!
!     mpifort icon_host.f90 -o icon_host $(pkg-config --cflags --libs sundog-fortran)
!     mpirun -n 3 ./icon_host icon_diffusion.stencil icosahedron:4
!
! It prints the same numbers on any ranks.
program icon_host
    use mpi_f08
    use sundog
    implicit none
    integer, parameter :: dp = kind(1d0), nproma = 16, nlev = 6, steps = 3
    integer, parameter :: cells = sundog_cells, edges = sundog_edges, vertices = sundog_vertices
    real(dp), allocatable, target :: vn(:, :, :), w(:, :, :), theta(:, :, :), exner(:, :, :)
    real(dp), allocatable :: reports(:)
    character(1000) :: stencil, grid
    type(sundog_context) :: context
    type(sundog_mesh) :: patch
    type(sundog_program) :: model
    type(sundog_host) :: host
    type(sundog_run) :: run
    integer :: me, ranks, level, step, n

    call MPI_Init_thread(MPI_THREAD_MULTIPLE, level)
    call MPI_Comm_rank(MPI_COMM_WORLD, me)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks)
    call get_command_argument(1, stencil)
    call get_command_argument(2, grid)
    call decompose(grid, patch)
    allocate (vn(nproma, nlev, blocks(edges)), w(nproma, nlev + 1, blocks(cells)), source=0.0_dp)
    allocate (theta(nproma, nlev, blocks(cells)), exner(nproma, nlev, blocks(cells)), source=0.0_dp)

    call check(context%create(MPI_COMM_WORLD))
    call check(model%create())
    call check(model%set("nz", nlev))
    call check(context%set_mesh(model, patch))
    call check(model%load(stencil))
    call check(host%wrap("vn", vn, order="ikb"))
    call check(host%wrap("w", w, order="ikb"))
    call check(host%wrap("theta", theta, order="ikb"))
    call check(host%wrap("exner", exner, order="ikb"))
    call check(run%create(context, model, host))

    ! Here the first state comes from the program's `init`, which also computes the weights.
    call check(run%release())
    call check(run%advance(0))
    do step = 1, steps
        call check(run%acquire())
        call heat()
        call check(run%release())
        call check(run%advance(1))
    end do

    call check(run%reports(reports))
    if (me == 0) print "(a, ' = ', es23.16)", (model%report_name(n), reports(n), n=1, size(reports))
    call run%destroy()
    call model%destroy()
    call check(context%destroy())
    call MPI_Finalize()

contains

    subroutine check(status)
        integer, intent(in) :: status
        if (status == sundog_ok) return
        print "(a)", sundog_error_message()
        error stop 1
    end subroutine

    integer function blocks(location)
        integer, intent(in) :: location
        blocks = (patch%count(location) + nproma - 1) / nproma
    end function

    ! Warms the lowest level towards its warmest neighbour, which may be in the halo.
    subroutine heat()
        real(dp), allocatable :: lowest(:)
        integer :: cell
        lowest = pack(theta(:, nlev, :), .true.)
        do cell = 1, count(patch%part(cells)%owned)
            associate (beside => patch%tables(cells, cells)%entries(:, cell))
                theta(mod(cell - 1, nproma) + 1, nlev, (cell - 1) / nproma + 1) = &
                    (lowest(cell) + maxval(lowest([cell, pack(beside, beside > 0)]))) / 2
            end associate
        end do
    end subroutine

    ! ---- The host's own decomposition, which a real model has already ----

    ! Ranks take turns with runs of 50 cells. An edge or a vertex goes with its last cell.
    subroutine decompose(path, local)
        character(*), intent(in) :: path
        type(sundog_mesh), intent(out) :: local
        type(sundog_program) :: reader
        type(sundog_mesh) :: whole
        integer :: from, to
        call check(reader%create())
        call check(reader%read_mesh(path))
        if (.not. reader%mesh(whole)) error stop "no mesh"
        call reader%destroy()
        do from = 1, 3
            call list_elements(whole, from, local)
        end do
        do from = 1, 3
            do to = 1, 3
                local%tables(from, to)%entries = local_table(whole, from, to, local)
            end do
        end do
        local%places(vertices)%longitude = whole%places(vertices)%longitude(local%part(vertices)%numbers)
        local%places(vertices)%latitude = whole%places(vertices)%latitude(local%part(vertices)%numbers)
    end subroutine

    function owned(whole, location)
        type(sundog_mesh), intent(in) :: whole
        integer, intent(in) :: location
        logical :: owned(whole%count(location))
        integer :: cell(whole%count(location)), element
        cell = [(element, element=1, size(cell))]
        if (location /= cells) cell = maxval(whole%tables(location, cells)%entries, 1)
        owned = mod(cell / 50, ranks) == me
    end function

    ! The rank's own elements come first, and then all neighbours of anything that it owns.
    subroutine list_elements(whole, location, local)
        type(sundog_mesh), intent(in) :: whole
        integer, intent(in) :: location
        type(sundog_mesh), intent(inout) :: local
        logical :: own(whole%count(location)), near(whole%count(location))
        integer, allocatable :: rows(:), numbers(:)
        integer :: from, row, element
        near = .false.
        do from = 1, 3
            rows = pack([(element, element=1, whole%count(from))], owned(whole, from))
            do row = 1, size(rows)
                near(pack(whole%tables(from, location)%entries(:, rows(row)), &
                    whole%tables(from, location)%entries(:, rows(row)) > 0)) = .true.
            end do
        end do
        own = owned(whole, location)
        numbers = [(element, element=1, size(own))]
        local%part(location)%numbers = [pack(numbers, own), pack(numbers, near .and. .not. own)]
        local%part(location)%owned = own(local%part(location)%numbers)
        local%count(location) = size(local%part(location)%numbers)
    end subroutine

    function local_table(whole, from, to, local) result(entries)
        type(sundog_mesh), intent(in) :: whole, local
        integer, intent(in) :: from, to
        integer, allocatable :: entries(:, :)
        integer :: index_of(0:whole%count(to)), element
        index_of = 0
        index_of(local%part(to)%numbers) = [(element, element=1, local%count(to))]
        entries = whole%tables(from, to)%entries(:, local%part(from)%numbers)
        do element = 1, local%count(from)
            entries(:, element) = index_of(entries(:, element))
        end do
    end function

end program
