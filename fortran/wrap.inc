! host%wrap for one type of element.
!
! A pointer that is only read takes any array with the `target` attribute, keeps its lower bounds,
! and is never a temporary copy.

integer function WRAP(self, field, array, order, before, after, on_gpu) result(status)
    class(sundog_host), intent(inout) :: self
    character(*), intent(in) :: field
    ELEMENT, pointer, intent(in) :: array(..)
    character(*), intent(in), optional :: order
    integer, intent(in), optional :: before(:), after(:)
    logical, intent(in), optional :: on_gpu
    if (associated(array)) then
        status = add_array(self, field, layout_of(array), lbound(array), order, before, after, on_gpu)
    else
        status = refusal("the array of '" // trim(field) // "' is not allocated")
    end if
end function

#undef ELEMENT
#undef WRAP
