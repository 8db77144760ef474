! What a host model tells a run of itself: its rank's subdomain, its arrays and its CUDA stream.
module sundog_hosts
    use, intrinsic :: iso_c_binding
    use sundog_base
    use sundog_layouts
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
        logical :: is_past_end = .false. ! it stands for the first component that the array lacks
    end type

    type, public :: sundog_host
        integer :: first(2) = 1, last(2) = 0 ! the subdomain, in global indices from 1
        type(c_ptr) :: stream = c_null_ptr
        type(named_array), allocatable, private :: arrays(:)
    contains
        procedure, private :: wrap_f64, wrap_f32, wrap_i32, wrap_logical
        generic :: wrap => wrap_f64, wrap_f32, wrap_i32, wrap_logical
    end type

    ! With a shared abstract interface, gfortran 12 forgets `value` in all calls but one.
    interface
        integer(c_int) function sundog_program_field_shape(program, field, points) bind(C)
            import
            type(c_ptr), value :: program
            character(kind=c_char), intent(in) :: field(*)
            integer(c_int), intent(out) :: points(3)
        end function
        integer(c_int) function sundog_program_field_placement(program, field, placement) bind(C)
            import
            type(c_ptr), value :: program
            character(kind=c_char), intent(in) :: field(*)
            integer(c_int), intent(out) :: placement(3)
        end function
    end interface

contains

    ! The descriptions point into `host` for their names. If a field has more components than its array,
    ! the first of those is described without data, for the run to refuse.
    subroutine describe_host(host, program, arrays)
        type(sundog_host), intent(in), target, optional :: host
        type(c_ptr), intent(in) :: program
        type(c_host_array), allocatable, intent(out) :: arrays(:)
        logical, allocatable :: kept(:)
        integer :: n, points(3)
        arrays = [c_host_array ::]
        if (.not. present(host)) return
        if (allocated(host%arrays)) arrays = host%arrays%array
        allocate (kept(size(arrays)), source=.true.)
        do n = 1, size(arrays)
            associate (named => host%arrays(n))
                arrays(n)%field = c_loc(host%arrays(n)%field)
                if (named%is_past_end) kept(n) = sundog_program_field_shape(program, named%field, points) == sundog_ok
                if (.not. named%after_given) call allow_for_faces(host, program, named%field, arrays(n))
            end associate
        end do
        arrays = pack(arrays, kept)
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

    ! Each dimension's axis, or 0 for all if the letters make no order. Blocks take the place of j, and
    ! extra dimensions are the axes from 4 on.
    pure function axes_of(order, rank) result(axes)
        character(*), intent(in) :: order
        integer, intent(in) :: rank
        integer :: axes(rank), n
        axes = 0
        if (len_trim(order) /= rank) return
        axes = [(index(merge("ibk123", "ijk123", index(order, "b") > 0), order(n:n)), n=1, rank)]
        if (any([(count(axes == axes(n)) > 1, n=1, rank)]) .or. any(axes == 0)) axes = 0
        if (index(order, "b") > 0 .and. index(order, "i") == 0) axes = 0
        if (maxval(axes) > 3 + count(axes > 3)) axes = 0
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

    ! Such as "q[2,0]", for indices from 0.
    function component_name(field, indices) result(name)
        character(*), intent(in) :: field
        integer, intent(in) :: indices(:)
        character(128, c_char) :: name
        character(40) :: list
        list = ""
        if (size(indices) > 0) write (list, "('[', i0, *(:, ',', i0))") indices
        if (size(indices) > 0) list = trim(list) // "]"
        name = to_c(field(:min(len_trim(field), len(name) - len_trim(list) - 1)) // list)
    end function

    ! Adds `first` for each index of the extra dimensions, which have these sizes and strides in bytes.
    subroutine add_components(self, field, first, sizes, strides)
        type(sundog_host), intent(inout) :: self
        character(*), intent(in) :: field
        type(named_array), intent(in) :: first
        integer, intent(in) :: sizes(:)
        integer(c_intptr_t), intent(in) :: strides(:)
        type(named_array), allocatable :: added(:)
        integer :: indices(size(sizes)), n, d
        allocate (added(product(sizes) + size(sizes)), source=first)
        do n = 1, product(sizes)
            indices = [(mod((n - 1) / product(sizes(:d - 1)), sizes(d)), d=1, size(sizes))]
            added(n)%field = component_name(field, indices)
            added(n)%array%data = transfer(transfer(first%array%data, 0_c_intptr_t) + sum(indices * strides), c_null_ptr)
        end do
        do d = 1, size(sizes)
            associate (past => added(product(sizes) + d))
                past%field = component_name(field, merge(sizes, 0, [(n == d, n=1, size(sizes))]))
                past%array%data = c_null_ptr
                past%is_past_end = .true.
            end associate
        end do
        if (.not. allocated(self%arrays)) allocate (self%arrays(0))
        self%arrays = [self%arrays, added]
    end subroutine

    integer function add_array(self, field, layout, lower, order, before, after, on_gpu) result(status)
        type(sundog_host), intent(inout) :: self
        character(*), intent(in) :: field
        type(array_layout), intent(in) :: layout
        integer, intent(in) :: lower(:)
        character(*), intent(in), optional :: order
        integer, intent(in), optional :: before(:), after(:)
        logical, intent(in), optional :: on_gpu
        type(c_host_array) :: array
        character(:), allocatable :: letters
        integer(c_intptr_t) :: strides(most_rank)
        integer :: axes(layout%rank), sizes(most_rank), n

        letters = "ijk123"
        letters = letters(:min(layout%rank, most_rank))
        if (present(order)) letters = trim(order)
        axes = axes_of(letters, layout%rank)
        if (any(axes == 0)) then
            status = refusal("the order of '" // trim(field) // "' needs one of the letters i, j, k and b for " // &
                "each dimension, or 1, 2 and 3 for extra ones, such as 'kij' or 'ikb1', not '" // letters // "'")
            return
        end if
        sizes = 1
        strides = 0
        sizes(axes) = layout%size(:layout%rank)
        strides(axes) = layout%stride(:layout%rank)

        array = c_host_array(data=layout%data, type=min(layout%element, sundog_i32), size=sizes(:3), &
            stride=strides(:3) / merge(8, 4, layout%element == element_f64), on_gpu=is_set(on_gpu))
        if (index(letters, "b") > 0) array%nproma = array%size(1)
        do n = 1, size(axes)
            if (axes(n) < 3 .and. array%nproma == 0) &
                array%before(axes(n)) = halo_from_bounds(self, axes(n), lower(n), layout%size(n))
        end do
        status = take_widths(field, before, array%before)
        array%after = array%before
        if (status == sundog_ok) status = take_widths(field, after, array%after)
        n = 3 + count(axes > 3)
        if (status == sundog_ok) &
            call add_components(self, field, named_array("", array, present(after)), sizes(4:n), strides(4:n))
    end function

#define ELEMENT real(c_double)
#define WRAP wrap_f64
#include "wrap.inc"

#define ELEMENT real(c_float)
#define WRAP wrap_f32
#include "wrap.inc"

#define ELEMENT integer(c_int32_t)
#define WRAP wrap_i32
#include "wrap.inc"

#define ELEMENT logical
#define WRAP wrap_logical
#include "wrap.inc"

end module
