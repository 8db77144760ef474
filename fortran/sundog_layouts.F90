! Where the elements of an array of any rank lie in memory. The strides are found from the addresses of
! the first element and its neighbours, so nothing depends on a compiler's descriptors.
module sundog_layouts
    use, intrinsic :: iso_c_binding
    implicit none
    private
    public :: layout_of

    ! These are as in call_record.h. The first three elements are sundog_f64, sundog_f32 and sundog_i32.
    integer, parameter, public :: most_rank = 6
    integer, parameter, public :: element_f64 = 0, element_f32 = 1, element_i32 = 2, element_logical = 3, &
        element_bool = 4, element_i64 = 5

    type, bind(C), public :: array_layout
        type(c_ptr) :: data = c_null_ptr
        integer(c_int) :: element = 0, rank = 0, size(most_rank) = 1
        integer(c_intptr_t) :: stride(most_rank) = 0 ! in bytes
    end type

    interface layout_of
        module procedure describe_f64, describe_f32, describe_i32, describe_logical, describe_bool, describe_i64
    end interface

contains

#define ELEMENT real(c_double)
#define ELEMENT_TYPE element_f64
#define DESCRIBE describe_f64
#include "describe.inc"

#define ELEMENT real(c_float)
#define ELEMENT_TYPE element_f32
#define DESCRIBE describe_f32
#include "describe.inc"

#define ELEMENT integer(c_int32_t)
#define ELEMENT_TYPE element_i32
#define DESCRIBE describe_i32
#include "describe.inc"

#define ELEMENT logical
#define ELEMENT_TYPE element_logical
#define DESCRIBE describe_logical
#include "describe.inc"

#define ELEMENT logical(c_bool)
#define ELEMENT_TYPE element_bool
#define DESCRIBE describe_bool
#include "describe.inc"

#define ELEMENT integer(c_int64_t)
#define ELEMENT_TYPE element_i64
#define DESCRIBE describe_i64
#include "describe.inc"

end module
