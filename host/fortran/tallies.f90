! Tallies of a study that is fitted in parts. emfit.h gives each call's contract.
module emfit_tallies
    use, intrinsic :: iso_c_binding
    use emfit_constants
    use emfit_contexts
    use emfit_interfaces
    use emfit_plans
    use emfit_tables
    implicit none
    private
    public :: emfit_tally

    type :: emfit_tally
        type(c_ptr) :: handle = c_null_ptr ! the emfit_tally * of C
        type(emfit_context), private :: context
        integer(c_int64_t), private :: numbers = 0 ! for each replicate
    contains
        procedure :: create, destroy, count => count_replicates, add, summary, save, restore
    end type

contains

    subroutine create(tally, context, plan, stat)
        class(emfit_tally), intent(out) :: tally
        type(emfit_context), intent(in) :: context
        type(emfit_plan), intent(in) :: plan
        integer, intent(out), optional :: stat
        type(c_study_size) :: measured
        integer :: code

        code = c_tally_create(context%handle, plan%handle, tally%handle)
        if (code == EMFIT_OK) code = c_study_measure(plan%handle, measured)
        if (code == EMFIT_OK) then
            tally%context = context
            tally%numbers = measured%numbers
        else
            call tally%destroy()
        end if
        call report(context, code, stat)
    end subroutine

    subroutine destroy(tally)
        class(emfit_tally), intent(inout) :: tally

        call c_tally_destroy(tally%handle)
        tally%handle = c_null_ptr
    end subroutine

    integer(c_int64_t) function count_replicates(tally)
        class(emfit_tally), intent(in) :: tally

        count_replicates = c_tally_count(tally%handle)
    end function

    ! Takes a column of numbers for each replicate.
    subroutine add(tally, numbers, rows, stat)
        class(emfit_tally), intent(in) :: tally
        real(c_double), intent(in), contiguous :: numbers(:, :)
        type(emfit_table), intent(out), optional :: rows
        integer, intent(out), optional :: stat
        integer(c_int64_t) :: count
        type(c_ptr) :: table

        count = size(numbers, 2, c_int64_t)
        if (c_associated(tally%handle) .and. size(numbers, 1, c_int64_t) /= tally%numbers) then
            call refuse(tally%context, "numbers: the columns are not as long as this study's", stat)
        else if (present(rows)) then
            table = c_null_ptr
            call report(tally%context, c_tally_add(tally%handle, count, numbers, table), stat)
            if (c_associated(table)) call copy_table(table, rows)
        else
            call report(tally%context, c_tally_add(tally%handle, count, numbers), stat)
        end if
    end subroutine

    subroutine summary(tally, table, stat)
        class(emfit_tally), intent(in) :: tally
        type(emfit_table), intent(out) :: table
        integer, intent(out), optional :: stat
        type(c_ptr) :: address

        address = c_null_ptr
        call report(tally%context, c_tally_summary(tally%handle, address), stat)
        if (c_associated(address)) call copy_table(address, table)
    end subroutine

    subroutine save(tally, state, stat)
        class(emfit_tally), intent(in) :: tally
        real(c_double), allocatable, intent(out) :: state(:)
        integer, intent(out), optional :: stat
        real(c_double), pointer :: numbers(:)
        integer(c_int64_t) :: length
        type(c_ptr) :: address

        address = c_null_ptr
        length = 0
        call report(tally%context, c_tally_save(tally%handle, address, length), stat)
        if (.not. c_associated(address)) return
        call c_f_pointer(address, numbers, [length])
        state = numbers
    end subroutine

    subroutine restore(tally, state, stat)
        class(emfit_tally), intent(in) :: tally
        real(c_double), intent(in), contiguous :: state(:)
        integer, intent(out), optional :: stat

        call report(tally%context, c_tally_restore(tally%handle, state, size(state, 1, c_int64_t)), stat)
    end subroutine

end module
