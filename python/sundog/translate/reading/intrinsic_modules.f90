! The kinds that Fortran's intrinsic modules define, with the values of gfortran.
module iso_fortran_env
    integer, parameter :: int8 = 1, int16 = 2, int32 = 4, int64 = 8
    integer, parameter :: real32 = 4, real64 = 8, real128 = 16
end module

module iso_c_binding
    integer, parameter :: c_bool = 1, c_short = 2, c_int = 4, c_long = 8, c_long_long = 8
    integer, parameter :: c_int8_t = 1, c_int16_t = 2, c_int32_t = 4, c_int64_t = 8, c_size_t = 8
    integer, parameter :: c_float = 4, c_double = 8
end module

module ieee_arithmetic
end module
