! Programs: configure, then load, then query.
module sundog_programs
    use, intrinsic :: iso_c_binding
    use sundog_base
    use sundog_hosts
    use sundog_meshes
    use sundog_stages
    implicit none
    private
    public :: share_stages, drop_stages, pass_output

    ! The user data of a program's stages. It lasts until the program and all its runs are destroyed.
    type :: stage_list
        type(stage_record), pointer :: first => null()
        integer :: users = 1
    end type

    type, public :: sundog_program
        type(c_ptr) :: handle = c_null_ptr ! the sundog_program * of C
        type(stage_list), pointer, private :: stages => null()
    contains
        procedure :: create, destroy, add_stage, add_column_stage, stop_at_nan, load, load_text
        procedure :: warnings, field_count, field_name, field_shape, report_count, report_name, plan
        procedure :: set_from_file, read_mesh, set_mesh, mesh => get_mesh, field_location, use_kernels, compile
        procedure :: field_placement, can_stop, prepare_output, read_settings, change, prepare_read
        procedure, private :: set_real, set_integer
        generic :: set => set_real, set_integer
    end type

    type, bind(C) :: c_access
        type(c_ptr) :: field
        integer(c_int) :: mode, before(3), after(3)
        logical(c_bool) :: no_corners
        integer(c_int) :: type
        type(c_ptr) :: neighbours
    end type

    abstract interface
        type(c_ptr) function name_query(program, number) bind(C)
            import
            type(c_ptr), value :: program
            integer(c_int), value :: number
        end function
        integer(c_int) function call_with_name(program, text) bind(C)
            import
            type(c_ptr), value :: program
            character(kind=c_char), intent(in) :: text(*)
        end function
    end interface
    procedure(plain_call), bind(C) :: sundog_program_stop_at_nan, sundog_program_field_count, &
        sundog_program_report_count
    procedure(plain_question), bind(C) :: sundog_program_can_stop
    procedure(name_query), bind(C) :: sundog_program_field_name, sundog_program_report_name
    procedure(call_with_name), bind(C) :: sundog_program_load, sundog_program_read_mesh, &
        sundog_program_use_kernels, sundog_program_field_location, sundog_program_read_settings

    interface
        integer(c_int) function sundog_fortran_pass_output(handle, path, fields, field_count, every, &
                deflate, zfp, period, statistics, single, first, last) bind(C)
            import
            type(c_ptr), value :: handle
            character(kind=c_char), intent(in), optional :: path(*), period(*)
            type(c_ptr), intent(in) :: fields(*)
            integer(c_int), value :: field_count
            integer(c_int), intent(in), optional :: every, deflate, statistics, first(3), last(3)
            real(c_double), intent(in), optional :: zfp
            logical(c_bool), value :: single
        end function
        integer(c_int) function sundog_program_create(program) bind(C)
            import
            type(c_ptr), intent(out) :: program
        end function
        subroutine sundog_program_destroy(program) bind(C)
            import
            type(c_ptr), value :: program
        end subroutine
        integer(c_int) function sundog_program_set(program, name, value) bind(C)
            import
            type(c_ptr), value :: program
            character(kind=c_char), intent(in) :: name(*)
            real(c_double), value :: value
        end function
        integer(c_int) function sundog_program_change(program, name, value) bind(C)
            import
            type(c_ptr), value :: program
            character(kind=c_char), intent(in) :: name(*)
            real(c_double), value :: value
        end function
        integer(c_int) function sundog_program_prepare_read(program, name, variable) bind(C)
            import
            type(c_ptr), value :: program
            character(kind=c_char), intent(in) :: name(*), variable(*)
        end function
        integer(c_int) function sundog_fortran_add_stage(program, name, accesses, access_count, &
                scalars, scalar_count, function, on_cpu, on_cuda, record) bind(C)
            import
            type(c_ptr), value :: program, record
            character(kind=c_char), intent(in) :: name(*)
            type(c_access), intent(in) :: accesses(*)
            type(c_ptr), intent(in) :: scalars(*)
            integer(c_int), value :: access_count, scalar_count
            type(c_funptr), value :: function
            logical(c_bool), value :: on_cpu, on_cuda
        end function
        integer(c_int) function sundog_program_set_from_file(program, name, path, dimension) bind(C)
            import
            type(c_ptr), value :: program
            character(kind=c_char), intent(in) :: name(*), path(*), dimension(*)
        end function
        integer(c_int) function sundog_program_set_mesh(program, mesh) bind(C)
            import
            type(c_ptr), value :: program
            type(c_mesh), intent(in) :: mesh
        end function
        logical(c_bool) function sundog_program_mesh(program, mesh) bind(C)
            import
            type(c_ptr), value :: program
            type(c_mesh), intent(inout) :: mesh
        end function
        integer(c_int) function sundog_program_load_text(program, name, text) bind(C)
            import
            type(c_ptr), value :: program
            character(kind=c_char), intent(in) :: name(*), text(*)
        end function
        type(c_ptr) function sundog_program_warnings(program) bind(C)
            import
            type(c_ptr), value :: program
        end function
        integer(c_int) function sundog_fortran_plan(program, ranks, blocks, format, steps_per_pass, &
                arrays, array_count, gpu, memory_bandwidth, link_bandwidth, latency, text) bind(C)
            import
            type(c_ptr), value :: program
            integer(c_int), intent(in), optional :: ranks, blocks(2), format, steps_per_pass
            type(c_host_array), intent(in) :: arrays(*)
            integer(c_int), value :: array_count
            logical(c_bool), value :: gpu
            real(c_double), intent(in), optional :: memory_bandwidth, link_bandwidth, latency
            type(c_ptr), intent(inout) :: text
        end function
        integer(c_int) function sundog_fortran_compile(program, architecture, steps_per_pass, fast_math) bind(C)
            import
            type(c_ptr), value :: program
            character(kind=c_char), intent(in), optional :: architecture(*)
            integer(c_int), intent(in), optional :: steps_per_pass
            logical(c_bool), value :: fast_math
        end function
    end interface

contains

    integer function create(self) result(status)
        class(sundog_program), intent(inout) :: self
        if (c_associated(self%handle)) then
            status = refusal("the program has already been created")
        else
            status = outcome(sundog_program_create(self%handle))
        end if
    end function

    subroutine destroy(self)
        class(sundog_program), intent(inout) :: self
        call sundog_program_destroy(self%handle)
        call drop_stages(self)
    end subroutine

    ! A run's copy of its program.
    subroutine share_stages(program, copy)
        type(sundog_program), intent(in) :: program
        type(sundog_program), intent(out) :: copy
        copy = program
        if (associated(copy%stages)) copy%stages%users = copy%stages%users + 1
    end subroutine

    subroutine drop_stages(program)
        type(sundog_program), intent(inout) :: program
        type(stage_list), pointer :: stages
        type(stage_record), pointer :: stage
        stages => program%stages
        program = sundog_program()
        if (.not. associated(stages)) return
        stages%users = stages%users - 1
        if (stages%users > 0) return
        do while (associated(stages%first))
            stage => stages%first
            stages%first => stage%next
            deallocate (stage)
        end do
        deallocate (stages)
    end subroutine

    integer function set_real(self, name, value) result(status)
        class(sundog_program), intent(inout) :: self
        character(*), intent(in) :: name
        real(c_double), intent(in) :: value
        status = outcome(sundog_program_set(self%handle, to_c(name), value))
    end function

    integer function set_integer(self, name, value) result(status)
        class(sundog_program), intent(inout) :: self
        character(*), intent(in) :: name
        integer, intent(in) :: value
        status = self%set(name, real(value, c_double))
    end function

    ! The program takes the record, unless the stage is refused.
    integer function add_record(self, name, stage, accesses, scalars) result(status)
        type(sundog_program), intent(inout) :: self
        character(*), intent(in) :: name
        type(stage_record), pointer, intent(inout) :: stage
        type(sundog_access), intent(in) :: accesses(:)
        character(*), intent(in), optional :: scalars(:)
        character(len(accesses%field) + 1, c_char), allocatable, target :: names(:), neighbours(:)
        type(c_access) :: described(size(accesses))
        integer :: n

        stage%accesses = accesses
        if (present(scalars)) stage%scalar_count = size(scalars)
        allocate (names(size(accesses) + stage%scalar_count), neighbours(size(accesses)))
        do n = 1, size(accesses)
            names(n) = to_c(accesses(n)%field)
            described(n) = c_access(c_loc(names(n)), accesses(n)%mode, accesses(n)%before, &
                accesses(n)%after, is_set(accesses(n)%no_corners), accesses(n)%type, c_null_ptr)
            neighbours(n) = to_c(accesses(n)%neighbours)
            if (accesses(n)%neighbours /= "") described(n)%neighbours = c_loc(neighbours(n))
        end do
        do n = 1, stage%scalar_count
            names(size(accesses) + n) = to_c(scalars(n)(:min(len(scalars), len(names) - 1)))
        end do
        status = outcome(sundog_fortran_add_stage(self%handle, to_c(name), described, size(accesses), &
            [(c_loc(names(n)), n=size(accesses) + 1, size(names))], stage%scalar_count, &
            c_funloc(call_stage), is_set(associated(stage%cpu) .or. associated(stage%column)), &
            is_set(associated(stage%cuda)), c_loc(stage)))
        if (status == sundog_ok) then
            if (.not. associated(self%stages)) allocate (self%stages)
            stage%next => self%stages%first
            self%stages%first => stage
        else
            deallocate (stage)
        end if
    end function

    integer function add_stage(self, name, accesses, cpu, scalars, cuda) result(status)
        class(sundog_program), intent(inout) :: self
        character(*), intent(in) :: name
        type(sundog_access), intent(in) :: accesses(:)
        procedure(sundog_block_stage), optional :: cpu, cuda
        character(*), intent(in), optional :: scalars(:)
        type(stage_record), pointer :: stage
        allocate (stage)
        if (present(cpu)) stage%cpu => cpu
        if (present(cuda)) stage%cuda => cuda
        status = add_record(self, name, stage, accesses, scalars)
    end function

    integer function add_column_stage(self, name, accesses, column, scalars) result(status)
        class(sundog_program), intent(inout) :: self
        character(*), intent(in) :: name
        type(sundog_access), intent(in) :: accesses(:)
        procedure(sundog_column_stage) :: column
        character(*), intent(in), optional :: scalars(:)
        type(stage_record), pointer :: stage
        integer :: n
        do n = 1, size(accesses)
            if (all(accesses(n)%before(:2) == 0 .and. accesses(n)%after(:2) == 0) .and. &
                accesses(n)%neighbours == "") cycle
            status = refusal("the stage '" // trim(name) // "' sees one column, so '" // &
                trim(accesses(n)%field) // "' can have no access extent along i or j, and no neighbours")
            return
        end do
        allocate (stage)
        stage%column => column
        status = add_record(self, name, stage, accesses, scalars)
    end function

    integer function stop_at_nan(self) result(status)
        class(sundog_program), intent(inout) :: self
        status = outcome(sundog_program_stop_at_nan(self%handle))
    end function

    integer function prepare_output(self, fields, every, period, statistics, first, last) result(status)
        class(sundog_program), intent(inout) :: self
        character(*), intent(in), optional :: fields(:), period
        integer, intent(in), optional :: every, statistics, first(3), last(3)
        status = pass_output(self%handle, fields=fields, every=every, period=period, &
            statistics=statistics, first=first, last=last)
    end function

    ! The handle is a run's if there is a path, and else a program's.
    integer function pass_output(handle, path, fields, every, deflate, zfp, period, statistics, single, &
            first, last) result(status)
        type(c_ptr), intent(in) :: handle
        character(*), intent(in), optional :: path, fields(:), period
        integer, intent(in), optional :: every, deflate, statistics, first(3), last(3)
        real(c_double), intent(in), optional :: zfp
        logical, intent(in), optional :: single
        character(128, c_char), allocatable, target :: names(:)
        character(:, c_char), allocatable :: c_path, c_period
        integer :: n
        allocate (names(0))
        if (present(fields)) names = [character(128) :: (to_c(fields(n)(:min(len(fields), 127))), n=1, size(fields))]
        call to_c_or_null(path, c_path)
        call to_c_or_null(period, c_period)
        status = outcome(sundog_fortran_pass_output(handle, c_path, [(c_loc(names(n)), n=1, size(names))], &
            size(names), every, deflate, zfp, c_period, statistics, is_set(single), first, last))
    end function

    integer function set_from_file(self, name, path, dimension) result(status)
        class(sundog_program), intent(inout) :: self
        character(*), intent(in) :: name, path, dimension
        status = outcome(sundog_program_set_from_file(self%handle, to_c(name), to_c(path), to_c(dimension)))
    end function

    integer function read_mesh(self, path) result(status)
        class(sundog_program), intent(inout) :: self
        character(*), intent(in) :: path
        status = outcome(sundog_program_read_mesh(self%handle, to_c(path)))
    end function

    integer function set_mesh(self, mesh) result(status)
        class(sundog_program), intent(inout) :: self
        type(sundog_mesh), intent(in), target :: mesh
        type(c_mesh) :: described
        status = mesh_to_c(mesh, described)
        if (status == sundog_ok) status = outcome(sundog_program_set_mesh(self%handle, described))
    end function

    logical function get_mesh(self, mesh) result(exists)
        class(sundog_program), intent(in) :: self
        type(sundog_mesh), intent(out) :: mesh
        type(c_mesh) :: described
        exists = sundog_program_mesh(self%handle, described)
        if (exists) call mesh_from_c(described, mesh)
    end function

    integer function use_kernels(self, folder) result(status)
        class(sundog_program), intent(inout) :: self
        character(*), intent(in) :: folder
        status = outcome(sundog_program_use_kernels(self%handle, to_c(folder)))
    end function

    integer function load(self, path) result(status)
        class(sundog_program), intent(inout) :: self
        character(*), intent(in) :: path
        status = outcome(sundog_program_load(self%handle, to_c(path)))
    end function

    integer function load_text(self, name, text) result(status)
        class(sundog_program), intent(inout) :: self
        character(*), intent(in) :: name, text
        status = outcome(sundog_program_load_text(self%handle, to_c(name), to_c(text)))
    end function

    integer function read_settings(self, path) result(status)
        class(sundog_program), intent(in) :: self
        character(*), intent(in) :: path
        status = outcome(sundog_program_read_settings(self%handle, to_c(path)))
    end function

    integer function change(self, name, value) result(status)
        class(sundog_program), intent(in) :: self
        character(*), intent(in) :: name
        real(c_double), intent(in) :: value
        status = outcome(sundog_program_change(self%handle, to_c(name), value))
    end function

    integer function prepare_read(self, name, variable) result(status)
        class(sundog_program), intent(in) :: self
        character(*), intent(in) :: name, variable
        status = outcome(sundog_program_prepare_read(self%handle, to_c(name), to_c(variable)))
    end function

    function warnings(self) result(text)
        class(sundog_program), intent(in) :: self
        character(:), allocatable :: text
        text = from_c(sundog_program_warnings(self%handle))
    end function

    integer function field_count(self)
        class(sundog_program), intent(in) :: self
        field_count = sundog_program_field_count(self%handle)
    end function

    function field_name(self, number) result(name)
        class(sundog_program), intent(in) :: self
        integer, intent(in) :: number
        character(:), allocatable :: name
        name = from_c(sundog_program_field_name(self%handle, number - 1))
    end function

    integer function field_shape(self, field, shape) result(status)
        class(sundog_program), intent(in) :: self
        character(*), intent(in) :: field
        integer, intent(out) :: shape(3)
        status = outcome(sundog_program_field_shape(self%handle, to_c(field), shape))
    end function

    integer function field_placement(self, field, placement) result(status)
        class(sundog_program), intent(in) :: self
        character(*), intent(in) :: field
        integer, intent(out) :: placement(3)
        status = outcome(sundog_program_field_placement(self%handle, to_c(field), placement))
    end function

    integer function field_location(self, field)
        class(sundog_program), intent(in) :: self
        character(*), intent(in) :: field
        field_location = sundog_program_field_location(self%handle, to_c(field)) + 1
    end function

    logical function can_stop(self)
        class(sundog_program), intent(in) :: self
        can_stop = sundog_program_can_stop(self%handle)
    end function

    integer function report_count(self)
        class(sundog_program), intent(in) :: self
        report_count = sundog_program_report_count(self%handle)
    end function

    function report_name(self, number) result(name)
        class(sundog_program), intent(in) :: self
        integer, intent(in) :: number
        character(:), allocatable :: name
        name = from_c(sundog_program_report_name(self%handle, number - 1))
    end function

    integer function plan(self, text, host, ranks, blocks, format, steps_per_pass, gpu, &
            memory_bandwidth, link_bandwidth, latency) result(status)
        class(sundog_program), intent(inout) :: self
        character(:), allocatable, intent(out) :: text
        type(sundog_host), intent(in), target, optional :: host
        integer, intent(in), optional :: ranks, blocks(2), format, steps_per_pass
        logical, intent(in), optional :: gpu
        real(c_double), intent(in), optional :: memory_bandwidth, link_bandwidth, latency
        type(c_host_array), allocatable :: arrays(:)
        type(c_ptr) :: given
        given = c_null_ptr
        call describe_host(host, self%handle, arrays)
        status = outcome(sundog_fortran_plan(self%handle, ranks, blocks, format, steps_per_pass, &
            arrays, size(arrays), is_set(gpu), memory_bandwidth, link_bandwidth, latency, given))
        call take_from_c(given, text)
    end function

    integer function compile(self, architecture, steps_per_pass, fast_math) result(status)
        class(sundog_program), intent(inout) :: self
        character(*), intent(in), optional :: architecture
        integer, intent(in), optional :: steps_per_pass
        logical, intent(in), optional :: fast_math
        character(:, c_char), allocatable :: name
        call to_c_or_null(architecture, name)
        status = outcome(sundog_fortran_compile(self%handle, name, steps_per_pass, is_set(fast_math)))
    end function

end module
