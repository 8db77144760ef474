! Runs: a program's fields on a context.
module sundog_runs
    use, intrinsic :: iso_c_binding
    use sundog_base
    use sundog_contexts
    use sundog_hosts
    use sundog_programs
    implicit none
    private

    type, public :: sundog_run
        type(c_ptr) :: handle = c_null_ptr ! the sundog_run * of C
        type(sundog_program), private :: program
    contains
        procedure :: create, destroy, description, warnings, wait, progress, acquire, release
        procedure :: reports, get_scalar, set_scalar, get_field, set_field, get_coordinate
        procedure :: read => read_field, write => write_fields, save => save_run, start_save, restore
        procedure :: record, output, flush => flush_records, check_forcing, weigh
        procedure :: has_stopped, check_state, check_save
        procedure :: advance_until, has_reached, get_time, parse_time, check_until
        procedure, private :: advance_short, advance_long
        generic :: advance => advance_short, advance_long
    end type

    type, bind(C) :: c_coordinate
        type(c_ptr) :: name, units, values
        integer(c_ptrdiff_t) :: stride(3)
    end type

    abstract interface
        type(c_ptr) function text_query(run) bind(C)
            import
            type(c_ptr), value :: run
        end function
        integer(c_int) function call_with_steps(run, steps) bind(C)
            import
            type(c_ptr), value :: run
            integer(c_int64_t), value :: steps
        end function
        integer(c_int) function call_with_text(run, text) bind(C)
            import
            type(c_ptr), value :: run
            character(kind=c_char), intent(in), optional :: text(*)
        end function
        integer(c_int) function number_query(run, text, value) bind(C)
            import
            type(c_ptr), value :: run
            character(kind=c_char), intent(in) :: text(*)
            real(c_double), intent(out) :: value
        end function
        integer(c_int) function box_copy(run, field, begin, end, values) bind(C)
            import
            type(c_ptr), value :: run, values
            character(kind=c_char), intent(in) :: field(*)
            integer(c_int), intent(in) :: begin(3), end(3)
        end function
    end interface
    procedure(text_query), bind(C) :: sundog_run_description, sundog_run_warnings
    procedure(plain_call), bind(C) :: sundog_run_wait, sundog_run_flush, sundog_run_check_state
    procedure(plain_question), bind(C) :: sundog_run_has_stopped
    procedure(call_with_steps), bind(C) :: sundog_run_advance, sundog_run_check_forcing
    procedure(call_with_text), bind(C) :: sundog_run_write, sundog_run_save, sundog_run_restore, &
        sundog_run_start_save, sundog_run_release
    procedure(number_query), bind(C) :: sundog_run_get_scalar, sundog_run_parse_time
    procedure(box_copy), bind(C) :: sundog_run_get_field, sundog_run_set_field

    interface
        integer(c_int) function sundog_fortran_run_create(context, program, subdomain, arrays, &
                array_count, stream, blocks, steps_per_pass, switches, allow, run) bind(C)
            import
            type(c_ptr), value :: context, program, stream
            integer(c_int), intent(in) :: subdomain(4)
            type(c_host_array), intent(in) :: arrays(*)
            integer(c_int), value :: array_count
            integer(c_int), intent(in), optional :: blocks(2), steps_per_pass, allow
            logical(c_bool), intent(in) :: switches(4)
            type(c_ptr), intent(out) :: run
        end function
        subroutine sundog_run_destroy(run) bind(C)
            import
            type(c_ptr), value :: run
        end subroutine
        integer(c_int64_t) function sundog_run_progress(run) bind(C)
            import
            type(c_ptr), value :: run
        end function
        integer(c_int) function sundog_run_advance_until(run, time, most_steps) bind(C)
            import
            type(c_ptr), value :: run
            real(c_double), value :: time
            integer(c_int64_t), value :: most_steps
        end function
        integer(c_int) function sundog_run_check_until(run, time, last_step) bind(C)
            import
            type(c_ptr), value :: run
            real(c_double), value :: time
            integer(c_int64_t), intent(inout) :: last_step
        end function
        logical(c_bool) function sundog_run_has_reached(run, time) bind(C)
            import
            type(c_ptr), value :: run
            real(c_double), value :: time
        end function
        integer(c_int) function sundog_run_get_time(run, time, words) bind(C)
            import
            type(c_ptr), value :: run
            real(c_double), intent(out) :: time
            type(c_ptr), intent(inout) :: words
        end function
        integer(c_int) function sundog_run_acquire(run, field, mode) bind(C)
            import
            type(c_ptr), value :: run
            character(kind=c_char), intent(in), optional :: field(*)
            integer(c_int), value :: mode
        end function
        integer(c_int) function sundog_run_reports(run, values) bind(C)
            import
            type(c_ptr), value :: run
            real(c_double), intent(out) :: values(*)
        end function
        integer(c_int) function sundog_run_set_scalar(run, name, value) bind(C)
            import
            type(c_ptr), value :: run
            character(kind=c_char), intent(in) :: name(*)
            real(c_double), value :: value
        end function
        integer(c_int) function sundog_run_read(run, field, path, variable) bind(C)
            import
            type(c_ptr), value :: run
            character(kind=c_char), intent(in) :: field(*), path(*), variable(*)
        end function
        integer(c_int) function sundog_run_get_coordinates(run, field, coordinates) bind(C)
            import
            type(c_ptr), value :: run
            character(kind=c_char), intent(in) :: field(*)
            type(c_coordinate), intent(out) :: coordinates(3)
        end function
        integer(c_int) function sundog_run_weigh(run, field, share_begin, share_end) bind(C)
            import
            type(c_ptr), value :: run
            character(kind=c_char), intent(in) :: field(*)
            integer(c_int), intent(out) :: share_begin(2), share_end(2)
        end function
        integer(c_int) function sundog_run_record(run, points, path) bind(C)
            import
            type(c_ptr), value :: run
            character(kind=c_char), intent(in) :: points(*), path(*)
        end function
        integer(c_int) function sundog_run_check_save(run, path, step) bind(C)
            import
            type(c_ptr), value :: run
            character(kind=c_char), intent(in) :: path(*)
            integer(c_int64_t), value :: step
        end function
    end interface

contains

    integer function create(self, context, program, host, blocks, reference, steps_per_pass, &
            fast_math, tune, check_stages, allow) result(status)
        class(sundog_run), intent(inout) :: self
        type(sundog_context), intent(in) :: context
        type(sundog_program), intent(in) :: program
        type(sundog_host), intent(in), target, optional :: host
        integer, intent(in), optional :: blocks(2), steps_per_pass, allow
        logical, intent(in), optional :: reference, fast_math, tune, check_stages
        type(sundog_host) :: place
        type(c_host_array), allocatable :: arrays(:)
        if (c_associated(self%handle)) then
            status = refusal("the run has already been created")
            return
        end if
        if (present(host)) place = host
        call describe_host(host, program%handle, arrays)
        call share_stages(program, self%program)
        status = outcome(sundog_fortran_run_create(context%handle, program%handle, &
            [place%first - 1, place%last], arrays, size(arrays), place%stream, blocks, steps_per_pass, &
            [is_set(reference), is_set(fast_math), is_set(tune), is_set(check_stages)], allow, self%handle))
        if (status /= sundog_ok) call self%destroy()
    end function

    subroutine destroy(self)
        class(sundog_run), intent(inout) :: self
        call sundog_run_destroy(self%handle)
        self%handle = c_null_ptr
        call drop_stages(self%program)
    end subroutine

    function description(self) result(text)
        class(sundog_run), intent(in) :: self
        character(:), allocatable :: text
        text = from_c(sundog_run_description(self%handle))
    end function

    function warnings(self) result(text)
        class(sundog_run), intent(in) :: self
        character(:), allocatable :: text
        text = from_c(sundog_run_warnings(self%handle))
    end function

    ! ---- Work ----

    integer function advance_long(self, steps) result(status)
        class(sundog_run), intent(in) :: self
        integer(c_int64_t), intent(in) :: steps
        status = outcome(sundog_run_advance(self%handle, steps))
    end function

    integer function advance_short(self, steps) result(status)
        class(sundog_run), intent(in) :: self
        integer(c_int32_t), intent(in) :: steps
        status = self%advance(int(steps, c_int64_t))
    end function

    integer function wait(self) result(status)
        class(sundog_run), intent(in) :: self
        status = outcome(sundog_run_wait(self%handle))
    end function

    integer function check_state(self) result(status)
        class(sundog_run), intent(in) :: self
        status = outcome(sundog_run_check_state(self%handle))
    end function

    logical function has_stopped(self)
        class(sundog_run), intent(in) :: self
        has_stopped = sundog_run_has_stopped(self%handle)
    end function

    integer(c_int64_t) function progress(self)
        class(sundog_run), intent(in) :: self
        progress = sundog_run_progress(self%handle)
    end function

    integer function acquire(self, field, mode) result(status)
        class(sundog_run), intent(in) :: self
        character(*), intent(in), optional :: field
        integer, intent(in), optional :: mode
        character(:, c_char), allocatable :: name
        integer :: chosen
        chosen = sundog_read_write
        if (present(mode)) chosen = mode
        call to_c_or_null(field, name)
        status = outcome(sundog_run_acquire(self%handle, name, chosen))
    end function

    integer function release(self, field) result(status)
        class(sundog_run), intent(in) :: self
        character(*), intent(in), optional :: field
        character(:, c_char), allocatable :: name
        call to_c_or_null(field, name)
        status = outcome(sundog_run_release(self%handle, name))
    end function

    ! ---- Time ----

    integer function advance_until(self, time, most_steps) result(status)
        class(sundog_run), intent(in) :: self
        real(c_double), intent(in) :: time
        integer, intent(in), optional :: most_steps
        integer(c_int64_t) :: most
        most = sundog_until_stop
        if (present(most_steps)) most = most_steps
        status = outcome(sundog_run_advance_until(self%handle, time, most))
    end function

    integer function check_until(self, time, last_step) result(status)
        class(sundog_run), intent(in) :: self
        real(c_double), intent(in) :: time
        integer(c_int64_t), intent(inout) :: last_step
        status = outcome(sundog_run_check_until(self%handle, time, last_step))
    end function

    logical function has_reached(self, time)
        class(sundog_run), intent(in) :: self
        real(c_double), intent(in) :: time
        has_reached = sundog_run_has_reached(self%handle, time)
    end function

    integer function get_time(self, time, words) result(status)
        class(sundog_run), intent(in) :: self
        real(c_double), intent(out) :: time
        character(:), allocatable, intent(out), optional :: words
        type(c_ptr) :: text
        status = outcome(sundog_run_get_time(self%handle, time, text))
        if (present(words) .and. status == sundog_ok) words = from_c(text)
    end function

    integer function parse_time(self, text, time) result(status)
        class(sundog_run), intent(in) :: self
        character(*), intent(in) :: text
        real(c_double), intent(out) :: time
        status = outcome(sundog_run_parse_time(self%handle, to_c(text), time))
    end function

    ! ---- Scalars and fields ----

    integer function reports(self, values) result(status)
        class(sundog_run), intent(in) :: self
        real(c_double), allocatable, intent(out) :: values(:)
        allocate (values(self%program%report_count()))
        status = outcome(sundog_run_reports(self%handle, values))
    end function

    integer function get_scalar(self, name, value) result(status)
        class(sundog_run), intent(in) :: self
        character(*), intent(in) :: name
        real(c_double), intent(out) :: value
        status = outcome(sundog_run_get_scalar(self%handle, to_c(name), value))
    end function

    integer function set_scalar(self, name, value) result(status)
        class(sundog_run), intent(in) :: self
        character(*), intent(in) :: name
        real(c_double), intent(in) :: value
        status = outcome(sundog_run_set_scalar(self%handle, to_c(name), value))
    end function

    ! The box has the shape of `values`. Without `first`, that must be the whole field's, though
    ! dimensions of size 1 may be left out. `first` may leave out the same.
    integer function copy_box(self, copy, field, values, first) result(status)
        type(sundog_run), intent(in) :: self
        procedure(box_copy) :: copy
        character(*), intent(in) :: field
        real(c_double), contiguous, target :: values(..)
        integer, intent(in), optional :: first(:)
        integer :: begin(3), extents(3), axes(3)
        integer, allocatable :: given(:)
        character(100) :: shapes
        allocate (given, source=shape(values))
        begin = 0
        status = self%program%field_shape(field, extents)
        if (status == sundog_ok .and. present(first)) then
            if (size(first) > 3 .or. size(first) < size(given)) then
                status = refusal("`first` needs an index for each dimension of the values, up to 3")
            else
                axes = [1, 2, 3]
                if (size(first) == count(extents > 1)) axes(:size(first)) = pack(axes, extents > 1)
                extents = 1
                extents(axes(:size(given))) = given
                begin(axes(:size(first))) = first - 1
            end if
        else if (status == sundog_ok .and. .not. are_alike(given, extents)) then
            write (shapes, "(' is', 3(1x, i0), ', and that of the values is', *(1x, i0))") &
                extents, given(:min(size(given), 4))
            status = refusal("the shape of '" // trim(field) // "'" // trim(shapes))
        end if
        if (status == sundog_ok) &
            status = outcome(copy(self%handle, to_c(field), begin, begin + extents, c_loc(values)))
    end function

    pure logical function are_alike(a, b)
        integer, intent(in) :: a(:), b(:)
        are_alike = count(a /= 1) == count(b /= 1)
        if (are_alike) are_alike = all(pack(a, a /= 1) == pack(b, b /= 1))
    end function

    integer function get_field(self, field, values, first) result(status)
        class(sundog_run), intent(in) :: self
        character(*), intent(in) :: field
        real(c_double), contiguous, target, intent(inout) :: values(..)
        integer, intent(in), optional :: first(:)
        status = copy_box(self, sundog_run_get_field, field, values, first)
    end function

    integer function set_field(self, field, values, first) result(status)
        class(sundog_run), intent(in) :: self
        character(*), intent(in) :: field
        real(c_double), contiguous, target, intent(in) :: values(..)
        integer, intent(in), optional :: first(:)
        status = copy_box(self, sundog_run_set_field, field, values, first)
    end function

    ! `values` has the size 1 along an axis where it does not vary. It is not allocated if there is none.
    integer function get_coordinate(self, field, axis, values, name, units) result(status)
        class(sundog_run), intent(in) :: self
        character(*), intent(in) :: field
        integer, intent(in) :: axis
        real(c_double), allocatable, intent(out) :: values(:, :, :)
        character(:), allocatable, intent(out), optional :: name, units
        type(c_coordinate) :: found(3)
        real(c_double), pointer :: flat(:)
        integer :: n(3), i, j, k
        status = outcome(sundog_run_get_coordinates(self%handle, to_c(field), found))
        if (status == sundog_ok .and. (axis < 1 .or. axis > 3)) status = refusal("an axis is 1, 2 or 3")
        if (status == sundog_ok) status = self%program%field_shape(field, n)
        if (status /= sundog_ok) return
        associate (c => found(axis))
            if (present(name)) name = from_c(c%name)
            if (present(units)) units = from_c(c%units)
            if (.not. c_associated(c%values)) return
            where (c%stride == 0) n = 1
            call c_f_pointer(c%values, flat, [product(n)])
            values = reshape([(((flat(1 + sum([i, j, k] * c%stride)), i=0, n(1) - 1), j=0, n(2) - 1), k=0, n(3) - 1)], n)
        end associate
    end function

    integer function weigh(self, field, host) result(status)
        class(sundog_run), intent(in) :: self
        character(*), intent(in) :: field
        type(sundog_host), intent(inout) :: host
        integer(c_int) :: begin(2), end(2)
        status = outcome(sundog_run_weigh(self%handle, to_c(field), begin, end))
        if (status /= sundog_ok) return
        host%first = begin + 1
        host%last = end
    end function

    ! ---- Files ----

    integer function read_field(self, field, path, variable) result(status)
        class(sundog_run), intent(in) :: self
        character(*), intent(in) :: field, path, variable
        status = outcome(sundog_run_read(self%handle, to_c(field), to_c(path), to_c(variable)))
    end function

    integer function check_forcing(self, last_step) result(status)
        class(sundog_run), intent(in) :: self
        integer, intent(in) :: last_step
        status = outcome(sundog_run_check_forcing(self%handle, int(last_step, c_int64_t)))
    end function

    integer function output(self, path, fields, every, deflate, zfp, period, statistics, single, first, &
            last) result(status)
        class(sundog_run), intent(in) :: self
        character(*), intent(in) :: path
        character(*), intent(in), optional :: fields(:), period
        integer, intent(in), optional :: every, deflate, statistics, first(3), last(3)
        real(c_double), intent(in), optional :: zfp
        logical, intent(in), optional :: single
        status = pass_output(self%handle, path, fields, every, deflate, zfp, period, statistics, single, &
            first, last)
    end function

    integer function flush_records(self) result(status)
        class(sundog_run), intent(in) :: self
        status = outcome(sundog_run_flush(self%handle))
    end function

    integer function record(self, points, path) result(status)
        class(sundog_run), intent(in) :: self
        character(*), intent(in) :: points, path
        status = outcome(sundog_run_record(self%handle, to_c(points), to_c(path)))
    end function

    integer function write_fields(self, path) result(status)
        class(sundog_run), intent(in) :: self
        character(*), intent(in) :: path
        status = outcome(sundog_run_write(self%handle, to_c(path)))
    end function

    integer function start_save(self, path) result(status)
        class(sundog_run), intent(in) :: self
        character(*), intent(in) :: path
        status = outcome(sundog_run_start_save(self%handle, to_c(path)))
    end function

    integer function save_run(self, path) result(status)
        class(sundog_run), intent(in) :: self
        character(*), intent(in) :: path
        status = outcome(sundog_run_save(self%handle, to_c(path)))
    end function

    integer function check_save(self, path, step) result(status)
        class(sundog_run), intent(in) :: self
        character(*), intent(in) :: path
        integer, intent(in) :: step
        status = outcome(sundog_run_check_save(self%handle, to_c(path), int(step, c_int64_t)))
    end function

    integer function restore(self, path) result(status)
        class(sundog_run), intent(in) :: self
        character(*), intent(in) :: path
        status = outcome(sundog_run_restore(self%handle, to_c(path)))
    end function

end module
