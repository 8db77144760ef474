! call%array and call%result for one type of element.

pure subroutine ADD_ARRAY(self, name, array, order, first)
    class(sundog_call), intent(inout) :: self
    character(*), intent(in) :: name, order
    ELEMENT, target, intent(in) :: array(..)
    integer, intent(in), optional, contiguous :: first(:)
    call add_layout(self, name, layout_of(array), order, first)
end subroutine

pure subroutine GET_RESULT(self, name, variable)
    class(sundog_call), intent(inout) :: self
    character(*), intent(in) :: name
    ELEMENT, target, intent(inout) :: variable(..)
    call c_result(self%record, name, len_trim(name, c_size_t), layout_of(variable))
end subroutine

#undef ELEMENT
#undef ADD_ARRAY
#undef GET_RESULT
