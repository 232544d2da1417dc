! Between Fortran's strings, which are padded with blanks, and C's, which end in NUL.
!
! These results have explicit lengths. gfortran keeps a deferred one in static memory at each call,
! which threads would share.
module emfit_texts
    use, intrinsic :: iso_c_binding
    implicit none
    private
    public :: emfit_text, to_c, from_c, list_to_c, option_to_c

    ! An element of a list of strings, each of its own length.
    type :: emfit_text
        character(:), allocatable :: text
    end type

    interface
        pure integer(c_size_t) function strlen(text) bind(c)
            import
            type(c_ptr), value :: text
        end function
    end interface

contains

    pure function to_c(text)
        character(*), intent(in) :: text
        character(len_trim(text) + 1, c_char) :: to_c

        to_c = trim(text) // c_null_char
    end function

    pure integer function length_of(address)
        type(c_ptr), intent(in) :: address

        length_of = 0
        if (c_associated(address)) length_of = int(strlen(address))
    end function

    ! Empty for NULL.
    function from_c(address) result(text)
        type(c_ptr), intent(in) :: address
        character(length_of(address)) :: text
        character(kind=c_char), pointer :: letters(:)

        if (len(text) == 0) return
        call c_f_pointer(address, letters, [len(text)])
        text = transfer(letters, text)
    end function

    ! The addresses point into `copies`.
    subroutine list_to_c(texts, copies, addresses)
        character(*), intent(in) :: texts(:)
        character(*, c_char), target, intent(out) :: copies(:)
        type(c_ptr), intent(out) :: addresses(:)
        integer :: i

        do i = 1, size(texts)
            copies(i) = to_c(texts(i))
            addresses(i) = c_loc(copies(i)(1:1))
        end do
    end subroutine

    ! Leaves `text` unallocated when the value is not a string, an integer or a real.
    subroutine option_to_c(value, text)
        class(*), intent(in) :: value
        character(:, c_char), allocatable, intent(out) :: text
        character(32) :: number

        select type (value)
        type is (character(*))
            text = to_c(value)
            return
        type is (integer(c_int32_t))
            write (number, "(i0)") value
        type is (integer(c_int64_t))
            write (number, "(i0)") value
        type is (real(c_float))
            write (number, "(g0)") value
        type is (real(c_double))
            write (number, "(g0)") value
        class default
            return
        end select
        text = to_c(number)
    end subroutine

end module
