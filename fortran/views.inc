! The arrays of a block and of a column, for one type of element.
!
! Fortran cannot give a pointer any three strides, but a section of an array whose own strides are
! all 1 has them. Nothing is read through `unit`, whose bounds the section ignores.

recursive subroutine VOLUME(self, number, array)
    class(sundog_block), intent(inout) :: self
    integer, intent(in) :: number
    ELEMENT, pointer, intent(out) :: array(:, :, :)
    ELEMENT, pointer :: unit(:, :, :)
    type(window) :: w
    w = find_window(self, number, ELEMENT_TYPE, .true., self%first, self%last)
    call c_f_pointer(w%address, unit, [1, 1, 1])
    array(w%lower(1):, w%lower(2):, w%lower(3):) => &
        unit(1:w%span(1):w%step(1), 1:w%span(2):w%step(2), 1:w%span(3):w%step(3))
end subroutine

recursive subroutine PLANE(self, number, array)
    class(sundog_block), intent(inout) :: self
    integer, intent(in) :: number
    ELEMENT, pointer, intent(out) :: array(:, :)
    ELEMENT, pointer :: unit(:, :)
    type(window) :: w
    w = find_window(self, number, ELEMENT_TYPE, .false., self%first, self%last)
    call c_f_pointer(w%address, unit, [1, 1])
    array(w%lower(1):, w%lower(2):) => unit(1:w%span(1):w%step(1), 1:w%span(2):w%step(2))
end subroutine

recursive subroutine LEVELS(self, number, array)
    class(sundog_column), intent(inout) :: self
    integer, intent(in) :: number
    ELEMENT, pointer, intent(out) :: array(:)
    ELEMENT, pointer :: unit(:)
    type(window) :: w
    w = find_window(self, number, ELEMENT_TYPE, .true., [self%i, self%j, self%first], &
        [self%i, self%j, self%last])
    call c_f_pointer(w%address, unit, w%span(3:3))
    array(w%lower(3):) => unit(::w%step(3))
end subroutine

recursive subroutine POINT(self, number, value)
    class(sundog_column), intent(inout) :: self
    integer, intent(in) :: number
    ELEMENT, pointer, intent(out) :: value
    type(window) :: w
    w = find_window(self, number, ELEMENT_TYPE, .false., [self%i, self%j, self%first], &
        [self%i, self%j, self%last])
    call c_f_pointer(w%address, value)
end subroutine

#undef ELEMENT
#undef ELEMENT_TYPE
#undef VOLUME
#undef PLANE
#undef LEVELS
#undef POINT
