! The context, on either kind of MPI communicator.
module sundog_contexts
    use, intrinsic :: iso_c_binding
    use mpi_f08, only: MPI_Comm
    use sundog_base
    use sundog_meshes
    use sundog_programs
    implicit none
    private

    type, public :: sundog_context
        type(c_ptr) :: handle = c_null_ptr ! the sundog_context * of C
    contains
        procedure :: destroy, rank => own_rank, rank_count, agree, examine, set_mesh
        procedure, private :: create_on_handle, create_on_type
        generic :: create => create_on_handle, create_on_type
    end type

    procedure(plain_call), bind(C) :: sundog_context_destroy, sundog_context_rank, &
        sundog_context_rank_count

    interface
        integer(c_int) function sundog_fortran_context_create(communicator, device, trace_folder, &
                trace_steps, context) bind(C)
            import
            integer(c_int), intent(in), optional :: communicator, device
            character(kind=c_char), intent(in), optional :: trace_folder(*)
            integer(c_int64_t), intent(in) :: trace_steps(2)
            type(c_ptr), intent(out) :: context
        end function
        integer(c_int) function sundog_context_agree(context, status) bind(C)
            import
            type(c_ptr), value :: context
            integer(c_int), value :: status
        end function
        integer(c_int) function sundog_context_set_mesh(context, program, part) bind(C)
            import
            type(c_ptr), value :: context, program
            type(c_mesh_part), intent(in) :: part
        end function
        integer(c_int) function sundog_context_examine(context, text) bind(C)
            import
            type(c_ptr), value :: context
            type(c_ptr), intent(inout) :: text
        end function
    end interface

contains

    integer function create_on_handle(self, communicator, device, trace_folder, trace_steps) &
            result(status)
        class(sundog_context), intent(inout) :: self
        integer, intent(in), optional :: communicator, device, trace_steps(2)
        character(*), intent(in), optional :: trace_folder
        character(:, c_char), allocatable :: folder
        integer(c_int64_t) :: steps(2)
        type(c_ptr) :: created
        steps = 0
        if (present(trace_steps)) steps = trace_steps
        call to_c_or_null(trace_folder, folder)
        status = outcome(sundog_fortran_context_create(communicator, device, folder, steps, created))
        if (status == sundog_ok) self%handle = created
    end function

    integer function create_on_type(self, communicator, device, trace_folder, trace_steps) &
            result(status)
        class(sundog_context), intent(inout) :: self
        type(MPI_Comm), intent(in) :: communicator
        integer, intent(in), optional :: device, trace_steps(2)
        character(*), intent(in), optional :: trace_folder
        status = self%create(communicator%MPI_VAL, device, trace_folder, trace_steps)
    end function

    integer function destroy(self) result(status)
        class(sundog_context), intent(inout) :: self
        status = outcome(sundog_context_destroy(self%handle))
        if (status /= sundog_wrong_call) self%handle = c_null_ptr
    end function

    integer function own_rank(self)
        class(sundog_context), intent(in) :: self
        own_rank = sundog_context_rank(self%handle)
    end function

    integer function rank_count(self)
        class(sundog_context), intent(in) :: self
        rank_count = sundog_context_rank_count(self%handle)
    end function

    integer function agree(self, own) result(status)
        class(sundog_context), intent(in) :: self
        integer, intent(in) :: own
        status = outcome(sundog_context_agree(self%handle, own))
    end function

    integer function set_mesh(self, program, mesh) result(status)
        class(sundog_context), intent(in) :: self
        type(sundog_program), intent(inout) :: program
        type(sundog_mesh), intent(in), target :: mesh
        type(c_mesh_part) :: part
        status = self%agree(part_to_c(mesh, part))
        if (status == sundog_ok) status = outcome(sundog_context_set_mesh(self%handle, program%handle, part))
    end function

    integer function examine(self, text) result(status)
        class(sundog_context), intent(in) :: self
        character(:), allocatable, intent(out) :: text
        type(c_ptr) :: given
        given = c_null_ptr
        status = outcome(sundog_context_examine(self%handle, given))
        call take_from_c(given, text)
    end function

end module
