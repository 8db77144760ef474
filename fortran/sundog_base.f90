! The constants of sundog.h, and how strings and messages pass between C and Fortran.
module sundog_base
    use, intrinsic :: iso_c_binding
    implicit none
    private
    public :: sundog_error_message, sundog_version, sundog_trace_profile
    public :: to_c, to_c_or_null, from_c, take_from_c, outcome, refusal, is_set, plain_call, plain_question

    integer, parameter, public :: sundog_ok = 0, sundog_error = 1, sundog_wrong_call = 2
    integer, parameter, public :: sundog_f64 = 0, sundog_f32 = 1, sundog_i32 = 2
    integer, parameter, public :: sundog_read = 1, sundog_write = 2, sundog_read_write = 3
    integer, parameter, public :: sundog_text = 0, sundog_dot = 1, sundog_json = 2, sundog_ir = 3
    integer, parameter, public :: sundog_device_auto = 0, sundog_device_cpu = 1, &
        sundog_device_cuda = 2, sundog_device_opencl = 3, sundog_device_hybrid = 4
    integer, parameter, public :: sundog_allow_nan = 1, sundog_allow_overwrite = 2, &
        sundog_allow_new_inputs = 4, sundog_allow_new_time = 8, sundog_allow_forced_init = 16, &
        sundog_allow_other_coordinates = 32, sundog_allow_other_dates = 64, &
        sundog_allow_other_units = 128, sundog_allow_lost_input = 256, sundog_allow_unchecked_stages = 512, &
        sundog_allow_gaps = 1024, sundog_allow_old_init = 2048, sundog_allow_omitted_land = 4096
    integer, parameter, public :: sundog_mean = 1, sundog_min = 2, sundog_max = 4
    integer, parameter, public :: sundog_on_cells = 0, sundog_on_faces = 1, sundog_on_periodic_faces = 2
    integer(c_int64_t), parameter, public :: sundog_until_stop = huge(0_c_int64_t)

    ! The status of a stage that has asked for an array which it does not have.
    integer, parameter, public :: no_such_array = -7070

    ! The message of the last failure, if it was this module that refused the call.
    character(:), allocatable :: own_message

    abstract interface
        integer(c_int) function plain_call(handle) bind(C)
            import
            type(c_ptr), value :: handle
        end function
        logical(c_bool) function plain_question(handle) bind(C)
            import
            type(c_ptr), value :: handle
        end function
        type(c_ptr) function string_query() bind(C)
            import
        end function
    end interface
    procedure(string_query), bind(C, name="sundog_error_message") :: c_error_message
    procedure(string_query), bind(C, name="sundog_version") :: c_version

    interface
        pure integer(c_size_t) function strlen(string) bind(C)
            import
            type(c_ptr), value :: string
        end function
        subroutine c_free(memory) bind(C, name="free")
            import
            type(c_ptr), value :: memory
        end subroutine
        integer(c_int) function c_trace_profile(folder, output_folder, text) bind(C, name="sundog_trace_profile")
            import
            character(kind=c_char), intent(in) :: folder(*)
            character(kind=c_char), intent(in), optional :: output_folder(*)
            type(c_ptr), intent(inout) :: text
        end function
    end interface

contains

    pure function to_c(string)
        character(*), intent(in) :: string
        character(len_trim(string) + 1, c_char) :: to_c
        to_c = trim(string) // c_null_char
    end function

    ! An argument that is not allocated counts as absent, and so reaches C as NULL.
    pure subroutine to_c_or_null(string, copy)
        character(*), intent(in), optional :: string
        character(:, c_char), allocatable, intent(out) :: copy
        if (present(string)) copy = to_c(string)
    end subroutine

    function from_c(address) result(string)
        type(c_ptr), intent(in) :: address
        character(:), allocatable :: string
        character(kind=c_char), pointer :: characters(:)
        string = ""
        if (.not. c_associated(address)) return
        call c_f_pointer(address, characters, [strlen(address)])
        string = transfer(characters, repeat(" ", size(characters)))
    end function

    ! Converts a text that C leaves to its caller to free, and frees it.
    subroutine take_from_c(address, string)
        type(c_ptr), intent(in) :: address
        character(:), allocatable, intent(out) :: string
        string = from_c(address)
        call c_free(address)
    end subroutine

    pure logical(c_bool) function is_set(switch)
        logical, intent(in), optional :: switch
        is_set = .false.
        if (present(switch)) is_set = switch
    end function

    ! Every status from C goes through here.
    integer function outcome(status)
        integer(c_int), intent(in) :: status
        outcome = status
        if (status /= sundog_ok .and. allocated(own_message)) deallocate (own_message)
    end function

    integer function refusal(message)
        character(*), intent(in) :: message
        own_message = "sundog: error: " // message
        refusal = sundog_wrong_call
    end function

    function sundog_error_message() result(message)
        character(:), allocatable :: message
        character(20) :: words
        if (allocated(own_message)) then
            message = own_message
            return
        end if
        message = from_c(c_error_message())
        write (words, "('status ', i0)") no_such_array
        if (index(message, trim(words)) > 0) message = message // new_line("") // &
            "It asked for an array by a number, a type or a rank that its accesses do not have."
    end function

    function sundog_version() result(version)
        character(:), allocatable :: version
        version = from_c(c_version())
    end function

    integer function sundog_trace_profile(folder, text, output_folder) result(status)
        character(*), intent(in) :: folder
        character(:), allocatable, intent(out) :: text
        character(*), intent(in), optional :: output_folder
        character(:, c_char), allocatable :: output
        type(c_ptr) :: given
        given = c_null_ptr
        call to_c_or_null(output_folder, output)
        status = outcome(c_trace_profile(to_c(folder), output, given))
        call take_from_c(given, text)
    end function

end module
