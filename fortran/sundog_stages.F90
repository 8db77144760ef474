! Stages that are Fortran subroutines, over a block or over one column.
! Workers call these procedures side by side, so all are recursive: none has static variables.
module sundog_stages
    use, intrinsic :: iso_c_binding
    use sundog_base
    implicit none
    private
    public :: sundog_block_stage, sundog_column_stage, call_stage

    type, public :: sundog_access
        character(64) :: field
        integer :: mode
        integer :: before(3) = 0, after(3) = 0
        logical :: no_corners = .false.
        integer :: type = sundog_f64
        character(64) :: neighbours = ""
    end type

    type, bind(C) :: c_array
        type(c_ptr) :: data
        integer(c_intptr_t) :: offset, stride(3)
    end type

    type, bind(C) :: c_block
        integer(c_int) :: begin(3), end(3)
        type(c_ptr) :: arrays, scalars, stream, user_data, neighbours
    end type

    ! What blocks and columns have in common.
    type, abstract :: work
        real(c_double), pointer :: scalars(:) => null()
        integer :: status = 0 ! anything else fails the run
        type(c_array), pointer, private :: arrays(:) => null()
        type(sundog_access), pointer, private :: accesses(:) => null()
        real(c_double), pointer, private :: nowhere(:) => null()
    end type

    type, extends(work), public :: sundog_block
        integer :: first(3), last(3) ! global indices, from 1
        type(c_ptr) :: stream = c_null_ptr
        type(c_array), pointer, private :: tables(:) => null()
    contains
        procedure :: slots, neighbour
        procedure, private :: volume_f64, volume_f32, volume_i32, plane_f64, plane_f32, plane_i32
        generic :: array => volume_f64, volume_f32, volume_i32, plane_f64, plane_f32, plane_i32
    end type

    type, extends(work), public :: sundog_column
        integer :: first, last ! levels, from 1
        integer, private :: i, j
    contains
        procedure, private :: levels_f64, levels_f32, levels_i32, point_f64, point_f32, point_i32
        generic :: array => levels_f64, levels_f32, levels_i32, point_f64, point_f32, point_i32
    end type

    abstract interface
        subroutine sundog_block_stage(block)
            import
            type(sundog_block), intent(inout) :: block
        end subroutine
        subroutine sundog_column_stage(column)
            import
            type(sundog_column), intent(inout) :: column
        end subroutine
    end interface

    ! The user data of a stage, which its program owns.
    type, public :: stage_record
        type(sundog_access), allocatable :: accesses(:)
        integer :: scalar_count = 0
        procedure(sundog_block_stage), pointer, nopass :: cpu => null(), cuda => null()
        procedure(sundog_column_stage), pointer, nopass :: column => null()
        type(stage_record), pointer :: next => null()
    end type

    ! The part of an array that a call may touch. Its elements lie at 1, 1 + step, ... up to span.
    type :: window
        type(c_ptr) :: address
        integer :: lower(3)
        integer(c_intptr_t) :: step(3), span(3)
    end type

contains

    recursive integer(c_int) function call_stage(given) result(status) bind(C, name="")
        type(c_block), intent(in) :: given
        type(stage_record), pointer :: stage
        type(sundog_block) :: block
        call c_f_pointer(given%user_data, stage)
        call c_f_pointer(given%arrays, block%arrays, shape(stage%accesses))
        call c_f_pointer(given%scalars, block%scalars, [stage%scalar_count])
        if (c_associated(given%neighbours)) call c_f_pointer(given%neighbours, block%tables, shape(stage%accesses))
        block%accesses => stage%accesses
        block%first = given%begin + 1
        block%last = given%end
        block%stream = given%stream
        if (c_associated(given%stream)) then
            call stage%cuda(block)
        else if (associated(stage%column)) then
            call go_through_columns(stage, block)
        else
            call stage%cpu(block)
        end if
        status = merge(no_such_array, block%status, associated(block%nowhere))
        if (associated(block%nowhere)) deallocate (block%nowhere)
    end function

    recursive subroutine go_through_columns(stage, block)
        type(stage_record), intent(in) :: stage
        type(sundog_block), intent(inout) :: block
        type(sundog_column) :: column
        integer :: i, j
        column%scalars => block%scalars
        column%arrays => block%arrays
        column%accesses => block%accesses
        column%first = block%first(3)
        column%last = block%last(3)
        rows: do j = block%first(2), block%last(2)
            do i = block%first(1), block%last(1)
                column%i = i
                column%j = j
                call stage%column(column)
                if (column%status /= 0 .or. associated(column%nowhere)) exit rows
            end do
        end do rows
        block%status = column%status
        block%nowhere => column%nowhere
    end subroutine

    ! On a mesh, the width of the table of an access; 0 if it has none.
    recursive pure integer function slots(self, number)
        class(sundog_block), intent(in) :: self
        integer, intent(in) :: number
        slots = 0
        if (.not. associated(self%tables) .or. number < 1 .or. number > size(self%accesses)) return
        slots = int(self%tables(number)%stride(1))
    end function

    ! The index of an element's neighbour, or 0 for an empty slot.
    recursive integer function neighbour(self, number, element, slot)
        class(sundog_block), intent(in) :: self
        integer, intent(in) :: number, element, slot
        integer(c_int), pointer :: entries(:)
        integer(c_intptr_t) :: place
        neighbour = 0
        if (slot < 1 .or. slot > self%slots(number)) return
        associate (table => self%tables(number))
            place = table%offset + (element - 1) * table%stride(1) + (slot - 1) * table%stride(2) + 1
            call c_f_pointer(table%data, entries, [place])
        end associate
        neighbour = max(entries(place) + 1, 0)
    end function

    ! A wrong request gets memory that nobody looks at, so that the stage can end and be reported.
    recursive type(window) function window_on_nowhere(self, first, last) result(view)
        class(work), intent(inout) :: self
        integer, intent(in) :: first(3), last(3)
        integer :: margin, n
        margin = maxval([(self%accesses(n)%before, self%accesses(n)%after, n=1, size(self%accesses))])
        view%lower = min(first - margin, 1)
        view%step = 1
        view%span = last + margin - view%lower + 1
        if (.not. associated(self%nowhere)) allocate (self%nowhere(sum(view%span)), source=1d0)
        view%address = c_loc(self%nowhere)
    end function

    recursive type(window) function find_window(self, number, type, has_k, first, last) result(view)
        class(work), intent(inout) :: self
        integer, intent(in) :: number, type, first(3), last(3)
        logical, intent(in) :: has_k
        integer(c_intptr_t) :: place
        integer :: upper(3)
        logical :: fits
        fits = number >= 1 .and. number <= size(self%arrays)
        if (fits) fits = self%accesses(number)%type == type .and. &
            (has_k .or. self%arrays(number)%stride(3) == 0)
        if (.not. fits) then
            view = window_on_nowhere(self, first, last)
            return
        end if
        associate (array => self%arrays(number), access => self%accesses(number))
            view%lower = merge(first - access%before, 1, array%stride /= 0)
            upper = last + access%after

            ! A neighbour may be any of the elements that the block holds.
            if (access%neighbours /= "") then
                view%lower(1) = 1
                upper(1) = huge(0) - 1
            end if
            view%step = max(array%stride, 1_c_intptr_t)
            view%span = (upper - view%lower) * array%stride + 1
            place = (array%offset + sum((view%lower - 1) * array%stride)) * merge(8, 4, type == sundog_f64)
            view%address = transfer(transfer(array%data, place) + place, view%address)
        end associate
    end function

#define ELEMENT real(c_double)
#define ELEMENT_TYPE sundog_f64
#define VOLUME volume_f64
#define PLANE plane_f64
#define LEVELS levels_f64
#define POINT point_f64
#include "views.inc"

#define ELEMENT real(c_float)
#define ELEMENT_TYPE sundog_f32
#define VOLUME volume_f32
#define PLANE plane_f32
#define LEVELS levels_f32
#define POINT point_f32
#include "views.inc"

#define ELEMENT integer(c_int32_t)
#define ELEMENT_TYPE sundog_i32
#define VOLUME volume_i32
#define PLANE plane_i32
#define LEVELS levels_i32
#define POINT point_i32
#include "views.inc"

end module
