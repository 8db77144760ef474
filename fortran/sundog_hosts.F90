! What a host model tells a run of itself: its rank's subdomain, its arrays and its CUDA stream.
module sundog_hosts
    use, intrinsic :: iso_c_binding
    use sundog_base
    implicit none
    private
    public :: describe_host, sundog_program_field_shape, sundog_program_field_placement

    type, bind(C), public :: c_host_array
        type(c_ptr) :: field = c_null_ptr, data = c_null_ptr
        integer(c_int) :: type = 0, before(3) = 0, after(3) = 0, size(3) = 1
        integer(c_intptr_t) :: stride(3) = 0
        integer(c_int) :: nproma = 0
        logical(c_bool) :: on_gpu = .false.
    end type

    type :: named_array
        character(128, c_char) :: field
        type(c_host_array) :: array
        logical :: after_given
    end type

    type, public :: sundog_host
        integer :: first(2) = 1, last(2) = 0 ! the subdomain, in global indices from 1
        type(c_ptr) :: stream = c_null_ptr
        type(named_array), allocatable, private :: arrays(:)
    contains
        procedure, private :: wrap_1_f64, wrap_2_f64, wrap_3_f64
        procedure, private :: wrap_1_f32, wrap_2_f32, wrap_3_f32
        procedure, private :: wrap_1_i32, wrap_2_i32, wrap_3_i32
        generic :: wrap => wrap_1_f64, wrap_2_f64, wrap_3_f64, wrap_1_f32, wrap_2_f32, wrap_3_f32, &
            wrap_1_i32, wrap_2_i32, wrap_3_i32
    end type

    abstract interface
        integer(c_int) function axis_query(program, field, answers) bind(C)
            import
            type(c_ptr), value :: program
            character(kind=c_char), intent(in) :: field(*)
            integer(c_int), intent(out) :: answers(3)
        end function
    end interface
    procedure(axis_query), bind(C) :: sundog_program_field_shape, sundog_program_field_placement

contains

    ! The descriptions point into `host` for their names.
    subroutine describe_host(host, program, arrays)
        type(sundog_host), intent(in), target, optional :: host
        type(c_ptr), intent(in) :: program
        type(c_host_array), allocatable, intent(out) :: arrays(:)
        integer :: n
        arrays = [c_host_array ::]
        if (.not. present(host)) return
        if (allocated(host%arrays)) arrays = host%arrays%array
        do n = 1, size(arrays)
            arrays(n)%field = c_loc(host%arrays(n)%field)
            if (.not. host%arrays(n)%after_given) call allow_for_faces(host, program, host%arrays(n)%field, arrays(n))
        end do
    end subroutine

    ! An array may have the faces on both sides of all the rank's cells. Unless the last of those is the
    ! grid's own, it counts as halo. A field that does not exist is left for the run to refuse.
    subroutine allow_for_faces(host, program, field, array)
        type(sundog_host), intent(in) :: host
        type(c_ptr), intent(in) :: program
        character(*, c_char), intent(in) :: field
        type(c_host_array), intent(inout) :: array
        integer :: placement(3), points(3)
        logical :: has_last_face(3)
        if (sundog_program_field_shape(program, field, points) /= sundog_ok) return
        if (sundog_program_field_placement(program, field, placement) /= sundog_ok .or. array%nproma > 0) return
        has_last_face = placement == sundog_on_faces
        if (any(host%last > 0)) then
            has_last_face(:2) = has_last_face(:2) .and. host%last + 1 == points(:2)
            points(:2) = host%last - host%first + 1
        end if
        where (placement /= sundog_on_cells .and. .not. has_last_face .and. &
            array%size == array%before + points + array%after + 1) &
            array%after = array%after + 1
    end subroutine

    integer function check_exists(field, exists) result(status)
        character(*), intent(in) :: field
        logical, intent(in) :: exists
        status = sundog_ok
        if (.not. exists) status = refusal("the array of '" // trim(field) // "' is not allocated")
    end function

    ! Each dimension's axis, or 0 for all if the letters make no order. Blocks take the place of j.
    pure function axes_of(order, rank) result(axes)
        character(*), intent(in) :: order
        integer, intent(in) :: rank
        integer :: axes(rank), n
        axes = 0
        if (len_trim(order) /= rank) return
        axes = [(index(merge("ibk", "ijk", index(order, "b") > 0), order(n:n)), n=1, rank)]
        if (any([(count(axes == axes(n)) > 1, n=1, rank)]) .or. any(axes == 0)) axes = 0
        if (index(order, "b") > 0 .and. index(order, "i") == 0) axes = 0
    end function

    ! The rank's points have their global indices, if the bounds lie evenly around those, with perhaps
    ! one more face. Otherwise they start at 1.
    pure integer function halo_from_bounds(self, axis, lower, extent) result(width)
        type(sundog_host), intent(in) :: self
        integer, intent(in) :: axis, lower, extent
        width = self%first(axis) - lower
        if (width < 0 .or. all(self%last(axis) + width + [0, 1] /= lower + extent - 1)) width = 1 - lower
    end function

    integer function take_widths(field, widths, halo) result(status)
        character(*), intent(in) :: field
        integer, intent(in), optional :: widths(:)
        integer(c_int), intent(inout) :: halo(3)
        status = sundog_ok
        if (.not. present(widths)) return
        if (size(widths) == 2 .or. size(widths) == 3) then
            halo(:size(widths)) = widths
        else
            status = refusal("the halo of '" // trim(field) // "' needs widths for i, j and perhaps k")
        end if
    end function

    integer function add_array(self, field, type, addresses, lower, extents, order, before, after, &
            on_gpu) result(status)
        type(sundog_host), intent(inout) :: self
        character(*), intent(in) :: field
        integer, intent(in) :: type, lower(:), extents(:)
        type(c_ptr), intent(in) :: addresses(0:)
        character(*), intent(in), optional :: order
        integer, intent(in), optional :: before(:), after(:)
        logical, intent(in), optional :: on_gpu
        type(c_host_array) :: array
        integer(c_intptr_t) :: places(0:size(extents))
        integer :: axes(size(extents)), n
        logical :: blocked

        axes = [(n, n=1, size(extents))]
        blocked = .false.
        if (present(order)) then
            axes = axes_of(order, size(extents))
            blocked = index(order, "b") > 0
            if (any(axes == 0)) then
                status = refusal("the order of '" // trim(field) // "' needs one of the letters i, j, " // &
                    "k and b for each dimension, such as 'kij' or 'ikb', not '" // trim(order) // "'")
                return
            end if
        end if

        places = transfer(addresses, places)
        array = c_host_array(data=addresses(0), type=type, on_gpu=is_set(on_gpu))
        array%size(axes) = extents
        array%stride(axes) = (places(1:) - places(0)) / merge(8, 4, type == sundog_f64)
        if (blocked) array%nproma = array%size(1)
        do n = 1, size(axes)
            if (axes(n) < 3 .and. .not. blocked) &
                array%before(axes(n)) = halo_from_bounds(self, axes(n), lower(n), extents(n))
        end do
        status = take_widths(field, before, array%before)
        array%after = array%before
        if (status == sundog_ok) status = take_widths(field, after, array%after)
        if (status /= sundog_ok) return

        if (.not. allocated(self%arrays)) allocate (self%arrays(0))
        self%arrays = [self%arrays, named_array(to_c(field(:min(len(field), 127))), array, present(after))]
    end function

#define ELEMENT real(c_double)
#define ELEMENT_TYPE sundog_f64
#define WRAP_1 wrap_1_f64
#define WRAP_2 wrap_2_f64
#define WRAP_3 wrap_3_f64
#include "wrap.inc"

#define ELEMENT real(c_float)
#define ELEMENT_TYPE sundog_f32
#define WRAP_1 wrap_1_f32
#define WRAP_2 wrap_2_f32
#define WRAP_3 wrap_3_f32
#include "wrap.inc"

#define ELEMENT integer(c_int32_t)
#define ELEMENT_TYPE sundog_i32
#define WRAP_1 wrap_1_i32
#define WRAP_2 wrap_2_i32
#define WRAP_3 wrap_3_i32
#include "wrap.inc"

end module
