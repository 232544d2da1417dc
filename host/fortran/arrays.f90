! Views: descriptions of the caller's arrays, which the library reads and writes in place.
module emfit_arrays
    use, intrinsic :: iso_c_binding
    use emfit_constants
    use emfit_interfaces, only: emfit_array
    implicit none
    private
    public :: emfit_view, arrange

    ! The library keeps the address. A pointer argument makes the compiler refuse whatever it might
    ! copy or cache: an expression, or an array that is not a target. view.c has the bodies.
    interface emfit_view
        type(emfit_array) function emfit_fortran_view_float64(array) bind(c)
            import
            real(c_double), pointer, intent(in) :: array(..)
        end function
        type(emfit_array) function emfit_fortran_view_float32(array) bind(c)
            import
            real(c_float), pointer, intent(in) :: array(..)
        end function
        type(emfit_array) function emfit_fortran_view_int64(array) bind(c)
            import
            integer(c_int64_t), pointer, intent(in) :: array(..)
        end function
        type(emfit_array) function emfit_fortran_view_int32(array) bind(c)
            import
            integer(c_int32_t), pointer, intent(in) :: array(..)
        end function
        type(emfit_array) function emfit_fortran_view_complex128(array) bind(c)
            import
            complex(c_double_complex), pointer, intent(in) :: array(..)
        end function
        type(emfit_array) function emfit_fortran_view_complex64(array) bind(c)
            import
            complex(c_float_complex), pointer, intent(in) :: array(..)
        end function
        module procedure view_of_address
    end interface

    ! The ranks by which view.c reports a fault.
    integer, parameter :: no_storage = -1, uneven_stride = -2

contains

    ! A dense column-major array at an address, such as one from cudaMalloc.
    type(emfit_array) function view_of_address(address, type, shape) result(view)
        type(c_ptr), intent(in) :: address
        integer, intent(in) :: type
        integer(c_int64_t), intent(in) :: shape(:)
        integer :: axis

        view = emfit_array(size=c_sizeof(view), data=address, type=type, rank=size(shape))
        do axis = 1, min(view%rank, EMFIT_MAX_RANK)
            view%shape(axis) = shape(axis)
            view%strides(axis) = product(shape(:axis - 1))
        end do
    end function

    ! Makes dimension axes(i) of the view its axis i, where 0 is a new axis of length 1. `fault`
    ! says why the view cannot be bound, or is empty.
    subroutine arrange(view, axes, fault)
        type(emfit_array), intent(inout) :: view
        integer, intent(in), optional :: axes(:)
        character(:), allocatable, intent(out) :: fault
        integer(c_int64_t) :: lengths(0:EMFIT_MAX_RANK), strides(0:EMFIT_MAX_RANK)
        integer :: i

        fault = ""
        if (view%rank == no_storage) fault = "the array is not allocated or associated"
        if (view%rank == uneven_stride) fault = "a stride is not a whole number of elements"
        if (fault /= "" .or. view%rank > EMFIT_MAX_RANK .or. .not. present(axes)) return

        if (size(axes) > EMFIT_MAX_RANK .or. any(axes < 0 .or. axes > view%rank) .or. &
            any([(count(axes == i) /= 1, i = 1, view%rank)])) then
            fault = "axes must name each of the array's dimensions once, with 0 for a new one"
            return
        end if
        lengths = [1_c_int64_t, view%shape]
        strides = [0_c_int64_t, view%strides]
        view%rank = size(axes)
        view%shape(:view%rank) = lengths(axes)
        view%strides(:view%rank) = strides(axes)
    end subroutine

end module
