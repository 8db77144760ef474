! Calling a program as a subroutine, as a translated routine does. call_record.c does the work.
!
! All of it is pure, so that a pure procedure can be translated too. That is sound, as a call
! changes nothing that its caller can see but the arrays that it was given.
module sundog_calls
    use, intrinsic :: iso_c_binding
    use sundog_layouts
    implicit none
    private

    type, public :: sundog_call
        type(c_ptr), private :: record = c_null_ptr
    contains
        procedure :: start, param, scalar, needs, run, wants_original, finish
        procedure, private :: array_f64, array_f32, array_i32, array_logical, array_bool, array_i64
        procedure, private :: result_f64, result_f32, result_i32, result_logical, result_bool, result_i64
        generic :: array => array_f64, array_f32, array_i32, array_logical, array_bool, array_i64
        generic :: result => result_f64, result_f32, result_i32, result_logical, result_bool, result_i64
    end type

    ! The record is passed by reference wherever it changes, or the compiler could drop the call.
    interface
        pure subroutine c_start(record, name, length, text, text_length) bind(C, name="sundog_fortran_call_start")
            import
            type(c_ptr), intent(out) :: record
            character(kind=c_char), intent(in) :: name(*), text(*)
            integer(c_size_t), value :: length, text_length
        end subroutine
        pure subroutine c_value(record, name, length, number, is_param) bind(C, name="sundog_fortran_call_value")
            import
            type(c_ptr), intent(inout) :: record
            character(kind=c_char), intent(in) :: name(*)
            integer(c_size_t), value :: length
            real(c_double), value :: number
            logical(c_bool), value :: is_param
        end subroutine
        pure subroutine c_array(record, name, length, layout, order, order_length, first, first_count) &
                bind(C, name="sundog_fortran_call_array")
            import
            type(c_ptr), intent(inout) :: record
            character(kind=c_char), intent(in) :: name(*), order(*)
            integer(c_size_t), value :: length, order_length, first_count
            type(array_layout), intent(in) :: layout
            integer(c_int), intent(in), optional :: first(*)
        end subroutine
        pure subroutine c_needs(record, condition) bind(C, name="sundog_fortran_call_needs")
            import
            type(c_ptr), intent(inout) :: record
            logical(c_bool), value :: condition
        end subroutine
        pure subroutine c_run(record) bind(C, name="sundog_fortran_call_run")
            import
            type(c_ptr), intent(inout) :: record
        end subroutine
        pure logical(c_bool) function c_wants_original(record) bind(C, name="sundog_fortran_call_wants_original")
            import
            type(c_ptr), intent(in) :: record
        end function
        pure subroutine c_result(record, name, length, layout) bind(C, name="sundog_fortran_call_result")
            import
            type(c_ptr), intent(inout) :: record
            character(kind=c_char), intent(in) :: name(*)
            integer(c_size_t), value :: length
            type(array_layout), intent(in) :: layout
        end subroutine
        pure subroutine c_finish(record) bind(C, name="sundog_fortran_call_finish")
            import
            type(c_ptr), intent(inout) :: record
        end subroutine
    end interface

contains

    pure subroutine start(self, name, text)
        class(sundog_call), intent(inout) :: self
        character(*), intent(in) :: name
        character(*), intent(in), contiguous :: text(:)
        call c_start(self%record, name, len_trim(name, c_size_t), text, len(text, c_size_t) * size(text))
    end subroutine

    pure real(c_double) function number_of(value) result(number)
        class(*), intent(in) :: value
        select type (value)
        type is (real(c_double)); number = value
        type is (real(c_float)); number = value
        type is (integer(c_int8_t)); number = value
        type is (integer(c_int16_t)); number = value
        type is (integer(c_int32_t)); number = value
        type is (integer(c_int64_t)); number = real(value, c_double)
        type is (logical); number = merge(1, 0, value)
        type is (logical(c_bool)); number = merge(1, 0, value)
        class default; error stop "sundog: error: a param or a scalar must be a real, an integer or a logical"
        end select
    end function

    pure subroutine param(self, name, value)
        class(sundog_call), intent(inout) :: self
        character(*), intent(in) :: name
        class(*), intent(in) :: value
        call c_value(self%record, name, len_trim(name, c_size_t), number_of(value), .true._c_bool)
    end subroutine

    pure subroutine scalar(self, name, value)
        class(sundog_call), intent(inout) :: self
        character(*), intent(in) :: name
        class(*), intent(in) :: value
        call c_value(self%record, name, len_trim(name, c_size_t), number_of(value), .false._c_bool)
    end subroutine

    pure subroutine add_layout(self, name, layout, order, first)
        type(sundog_call), intent(inout) :: self
        character(*), intent(in) :: name, order
        type(array_layout), intent(in) :: layout
        integer, intent(in), optional, contiguous :: first(:)
        integer(c_size_t) :: count
        count = 0
        if (present(first)) count = size(first)
        call c_array(self%record, name, len_trim(name, c_size_t), layout, order, len_trim(order, c_size_t), first, count)
    end subroutine

    pure subroutine needs(self, condition)
        class(sundog_call), intent(inout) :: self
        logical, intent(in) :: condition
        call c_needs(self%record, logical(condition, c_bool))
    end subroutine

    pure subroutine run(self)
        class(sundog_call), intent(inout) :: self
        call c_run(self%record)
    end subroutine

    pure logical function wants_original(self)
        class(sundog_call), intent(in) :: self
        wants_original = c_wants_original(self%record)
    end function

    pure subroutine finish(self)
        class(sundog_call), intent(inout) :: self
        call c_finish(self%record)
    end subroutine

#define ELEMENT real(c_double)
#define ADD_ARRAY array_f64
#define GET_RESULT result_f64
#include "call_arguments.inc"

#define ELEMENT real(c_float)
#define ADD_ARRAY array_f32
#define GET_RESULT result_f32
#include "call_arguments.inc"

#define ELEMENT integer(c_int32_t)
#define ADD_ARRAY array_i32
#define GET_RESULT result_i32
#include "call_arguments.inc"

#define ELEMENT logical
#define ADD_ARRAY array_logical
#define GET_RESULT result_logical
#include "call_arguments.inc"

#define ELEMENT logical(c_bool)
#define ADD_ARRAY array_bool
#define GET_RESULT result_bool
#include "call_arguments.inc"

#define ELEMENT integer(c_int64_t)
#define ADD_ARRAY array_i64
#define GET_RESULT result_i64
#include "call_arguments.inc"

end module
