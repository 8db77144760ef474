! A host model's own unstructured mesh, and how it passes to and from C.
module sundog_meshes
    use, intrinsic :: iso_c_binding
    use sundog_base
    implicit none
    private
    public :: mesh_to_c, part_to_c, mesh_from_c

    integer, parameter, public :: sundog_cells = 1, sundog_edges = 2, sundog_vertices = 3

    type :: table
        integer(c_int), allocatable :: entries(:, :) ! (slot, element), from 1; 0 for an empty slot
    end type

    type :: places
        real(c_double), allocatable :: longitude(:), latitude(:) ! in radians
    end type

    type :: numbering
        integer(c_int), allocatable :: numbers(:) ! in the whole mesh, from 1
        logical(c_bool), allocatable :: owned(:)
    end type

    type, public :: sundog_mesh
        integer :: count(3) = 0
        type(table) :: tables(3, 3) ! (from, to)
        type(places) :: places(3)
        integer(c_int), allocatable :: cell_ranks(:)
        type(numbering) :: part(3) ! if this is one rank's part of a mesh
        logical :: slots_first = .false. ! the entries are (element, slot), as in ICON
        logical :: planar = .false.
        real(c_double) :: radius = 0, period(2) = 0 ! as in C
    end type

    type, bind(C) :: c_table
        type(c_ptr) :: entries = c_null_ptr
        integer(c_int) :: width = 0
    end type

    type, bind(C), public :: c_mesh
        integer(c_int) :: count(3) = 0
        type(c_table) :: tables(3, 3) ! (to, from)
        type(c_ptr) :: longitude(3) = c_null_ptr, latitude(3) = c_null_ptr, cell_ranks = c_null_ptr
        integer(c_int) :: first_index = 1
        logical(c_bool) :: slots_first = .false., planar = .false.
        real(c_double) :: radius = 0, period(2) = 0
    end type

    type, bind(C), public :: c_mesh_part
        type(c_mesh) :: local
        type(c_ptr) :: numbers(3) = c_null_ptr, owned(3) = c_null_ptr
    end type

contains

    ! The address of an array that should have `count` elements; `status` is set if it has not.
    type(c_ptr) function checked(array, elements, count, what, status) result(address)
        type(*), target, contiguous, intent(in) :: array(..)
        integer, intent(in) :: elements, count
        character(*), intent(in) :: what
        integer, intent(inout) :: status
        character(60) :: numbers
        address = c_null_ptr
        if (size(array) > 0) address = c_loc(array)
        if (elements == count) return
        write (numbers, "(' is for ', i0, ' elements, and their count is ', i0)") elements, count
        status = refusal(what // " of the mesh" // trim(numbers))
    end function

    ! The result points into the arrays of `mesh`.
    integer function mesh_to_c(mesh, c) result(status)
        type(sundog_mesh), intent(in), target :: mesh
        type(c_mesh), intent(out) :: c
        integer :: from, to, slots
        status = sundog_ok
        c = c_mesh(count=mesh%count, slots_first=is_set(mesh%slots_first), planar=is_set(mesh%planar), &
            radius=mesh%radius, period=mesh%period)
        slots = merge(2, 1, mesh%slots_first)
        do from = 1, 3
            do to = 1, 3
                associate (t => mesh%tables(from, to))
                    if (allocated(t%entries)) c%tables(to, from) = c_table(checked(t%entries, &
                        size(t%entries, 3 - slots), mesh%count(from), "a table", status), size(t%entries, slots))
                end associate
            end do
            associate (p => mesh%places(from))
                if (allocated(p%longitude)) c%longitude(from) = &
                    checked(p%longitude, size(p%longitude), mesh%count(from), "a longitude", status)
                if (allocated(p%latitude)) c%latitude(from) = &
                    checked(p%latitude, size(p%latitude), mesh%count(from), "a latitude", status)
            end associate
        end do
        if (allocated(mesh%cell_ranks)) c%cell_ranks = &
            checked(mesh%cell_ranks, size(mesh%cell_ranks), mesh%count(1), "`cell_ranks`", status)
    end function

    integer function part_to_c(mesh, c) result(status)
        type(sundog_mesh), intent(in), target :: mesh
        type(c_mesh_part), intent(out) :: c
        integer :: at
        status = mesh_to_c(mesh, c%local)
        do at = 1, 3
            associate (p => mesh%part(at))
                if (allocated(p%numbers)) c%numbers(at) = &
                    checked(p%numbers, size(p%numbers), mesh%count(at), "`numbers`", status)
                if (allocated(p%owned)) c%owned(at) = checked(p%owned, size(p%owned), mesh%count(at), "`owned`", status)
            end associate
        end do
    end function

    subroutine copy_reals(address, count, copy)
        type(c_ptr), intent(in) :: address
        integer, intent(in) :: count
        real(c_double), allocatable, intent(out) :: copy(:)
        real(c_double), pointer :: values(:)
        if (.not. c_associated(address)) return
        call c_f_pointer(address, values, [count])
        copy = values
    end subroutine

    ! From what sundog_program_mesh gives, which counts from 0.
    subroutine mesh_from_c(c, mesh)
        type(c_mesh), intent(in) :: c
        type(sundog_mesh), intent(out) :: mesh
        integer(c_int), pointer :: entries(:, :)
        integer :: from, to
        mesh%count = c%count
        mesh%planar = c%planar
        mesh%radius = c%radius
        mesh%period = c%period
        do from = 1, 3
            do to = 1, 3
                if (.not. c_associated(c%tables(to, from)%entries)) cycle
                call c_f_pointer(c%tables(to, from)%entries, entries, [c%tables(to, from)%width, c%count(from)])
                mesh%tables(from, to)%entries = entries + 1
            end do
            call copy_reals(c%longitude(from), c%count(from), mesh%places(from)%longitude)
            call copy_reals(c%latitude(from), c%count(from), mesh%places(from)%latitude)
        end do
    end subroutine

end module
