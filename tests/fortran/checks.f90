module checks
    use, intrinsic :: iso_c_binding
    use emfit
    implicit none

    integer, parameter :: dp = c_double, long = c_int64_t
    integer :: passed = 0, failed = 0
    type(emfit_context) :: context

contains

    subroutine check(holds, what)
        logical, intent(in) :: holds
        character(*), intent(in) :: what

        if (holds) then
            passed = passed + 1
        else
            failed = failed + 1
            print "(2a)", "FAILED: ", what
        end if
    end subroutine

    subroutine check_refused(stat, words)
        integer, intent(in) :: stat
        character(*), intent(in) :: words

        call check(stat == EMFIT_ERROR_ARGUMENT .and. index(context%message(), words) > 0, &
                   "expected '" // words // "' but got '" // context%message() // "'")
    end subroutine

    ! Whole numbers, so that every type holds them exactly. Odd rows lie far from even ones.
    elemental integer function reading(problem, row, feature)
        integer, intent(in) :: problem, row, feature

        reading = mod(row * (row + 3 * feature) + problem, 7) + mod(row, 2) * (100 * problem + feature)
    end function

end module
