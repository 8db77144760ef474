! layout_of for one type of element. With gfortran, an array that comes from a pointer keeps its lower
! bounds here.

pure function DESCRIBE(array) result(layout)
    ELEMENT, target, intent(in) :: array(..)
    type(array_layout) :: layout
    type(c_ptr) :: address
    integer(c_intptr_t) :: places(0:most_rank)
    integer :: p(0:most_rank), n
    layout = array_layout(element=ELEMENT_TYPE, rank=rank(array))
    if (rank(array) > most_rank) return
    layout%size(:rank(array)) = shape(array)
    if (size(array) == 0) return
    address = c_null_ptr
    places = 0
    do n = 0, rank(array)
        p = 0
        p(n) = 1
        p(1:) = min(p(1:), layout%size - 1)
        select rank (array)
        rank (0); address = c_loc(array)
        rank (1); p(1:1) = p(1:1) + lbound(array); address = c_loc(array(p(1)))
        rank (2); p(1:2) = p(1:2) + lbound(array); address = c_loc(array(p(1), p(2)))
        rank (3); p(1:3) = p(1:3) + lbound(array); address = c_loc(array(p(1), p(2), p(3)))
        rank (4); p(1:4) = p(1:4) + lbound(array); address = c_loc(array(p(1), p(2), p(3), p(4)))
        rank (5); p(1:5) = p(1:5) + lbound(array); address = c_loc(array(p(1), p(2), p(3), p(4), p(5)))
        rank (6); p(1:6) = p(1:6) + lbound(array); address = c_loc(array(p(1), p(2), p(3), p(4), p(5), p(6)))
        end select
        places(n) = transfer(address, places(n))
    end do
    layout%stride(:rank(array)) = places(1:rank(array)) - places(0)
    layout%data = transfer(places(0), address)
end function

#undef ELEMENT
#undef ELEMENT_TYPE
#undef DESCRIBE
