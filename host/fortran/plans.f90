! Plans. emfit.h gives each call's contract.
module emfit_plans
    use, intrinsic :: iso_c_binding
    use emfit_arrays
    use emfit_constants
    use emfit_contexts
    use emfit_interfaces
    use emfit_tables
    use emfit_texts
    implicit none
    private
    public :: emfit_plan, emfit_column, emfit_row_sink

    type :: emfit_plan
        type(c_ptr) :: handle = c_null_ptr ! the emfit_plan * of C
        type(emfit_context), private :: context
    contains
        procedure :: create, destroy, set, get, name_features, input, output
        procedure :: fit, predict, simulate, study, study_measure, study_part, rate
        procedure :: describe, columns, choose_device, device, model, reason
    end type

    type :: emfit_column
        character(:), allocatable :: name, block
        integer(c_int64_t) :: offset, mirror ! from 0, with the last index running fastest
        logical :: derived
    end type

    abstract interface
        ! Returns .true. to cancel.
        logical function emfit_row_sink(rows)
            import
            type(emfit_table), intent(in) :: rows
        end function
    end interface

    type :: sink_holder
        procedure(emfit_row_sink), pointer, nopass :: sink
    end type

contains

    subroutine create(plan, context, model, stat)
        class(emfit_plan), intent(out) :: plan
        type(emfit_context), intent(in) :: context
        character(*), intent(in) :: model
        integer, intent(out), optional :: stat

        call report(context, c_plan_create(context%handle, to_c(model), plan%handle), stat)
        if (c_associated(plan%handle)) plan%context = context
    end subroutine

    subroutine destroy(plan)
        class(emfit_plan), intent(inout) :: plan
        type(emfit_context) :: none

        call c_plan_destroy(plan%handle)
        plan%handle = c_null_ptr
        plan%context = none
    end subroutine

    ! Without a value, it restores the default.
    subroutine set(plan, name, value, stat)
        class(emfit_plan), intent(in) :: plan
        character(*), intent(in) :: name
        class(*), intent(in), optional :: value
        integer, intent(out), optional :: stat
        character(:, c_char), allocatable :: text

        if (present(value)) call option_to_c(value, text)
        if (allocated(text)) then
            call report(plan%context, c_plan_set(plan%handle, to_c(name), text), stat)
        else if (present(value)) then
            call refuse(plan%context, trim(name) // option_fault, stat)
        else
            call report(plan%context, c_plan_set(plan%handle, to_c(name)), stat)
        end if
    end subroutine

    function get(plan, name) result(text)
        class(emfit_plan), intent(in) :: plan
        character(*), intent(in) :: name
        character(:), allocatable :: text

        text = from_c(c_plan_get(plan%handle, to_c(name)))
    end function

    subroutine name_features(plan, names, stat)
        class(emfit_plan), intent(in) :: plan
        character(*), intent(in) :: names(:)
        integer, intent(out), optional :: stat
        character(len(names) + 1, c_char), target :: copies(size(names))
        type(c_ptr) :: addresses(size(names))

        call list_to_c(names, copies, addresses)
        call report(plan%context, &
                    c_plan_name_features(plan%handle, addresses, size(names, kind=c_int64_t)), stat)
    end subroutine

    ! ---- Arrays. Without a view, these unbind the name. ----

    subroutine input(plan, name, view, axes, memory, stat)
        class(emfit_plan), intent(in) :: plan
        character(*), intent(in) :: name
        type(emfit_array), intent(in), optional :: view
        integer, intent(in), optional :: axes(:), memory
        integer, intent(out), optional :: stat

        call bind_view(c_plan_input, plan, name, view, axes, memory, stat)
    end subroutine

    subroutine output(plan, name, view, axes, memory, stat)
        class(emfit_plan), intent(in) :: plan
        character(*), intent(in) :: name
        type(emfit_array), intent(in), optional :: view
        integer, intent(in), optional :: axes(:), memory
        integer, intent(out), optional :: stat

        call bind_view(c_plan_output, plan, name, view, axes, memory, stat)
    end subroutine

    subroutine bind_view(c_bind, plan, name, view, axes, memory, stat)
        procedure(c_plan_input) :: c_bind
        type(emfit_plan), intent(in) :: plan
        character(*), intent(in) :: name
        type(emfit_array), intent(in), optional :: view
        integer, intent(in), optional :: axes(:), memory
        integer, intent(out), optional :: stat
        type(emfit_array) :: array
        character(:), allocatable :: fault

        if (.not. present(view)) then
            call report(plan%context, c_bind(plan%handle, to_c(name)), stat)
            return
        end if
        array = view
        if (present(memory)) array%memory = memory
        call arrange(array, axes, fault)
        if (fault == "") then
            call report(plan%context, c_bind(plan%handle, to_c(name), array), stat)
        else
            call refuse(plan%context, trim(name) // ": " // fault, stat)
        end if
    end subroutine

    ! ---- Work ----

    integer(c_int64_t) function or_zero(number)
        integer(c_int64_t), intent(in), optional :: number

        or_zero = 0
        if (present(number)) or_zero = number
    end function

    subroutine fit(plan, first_problem, stat)
        class(emfit_plan), intent(in) :: plan
        integer(c_int64_t), intent(in), optional :: first_problem
        integer, intent(out), optional :: stat

        call report(plan%context, c_fit(plan%handle, or_zero(first_problem)), stat)
    end subroutine

    subroutine predict(plan, stat)
        class(emfit_plan), intent(in) :: plan
        integer, intent(out), optional :: stat

        call report(plan%context, c_predict(plan%handle), stat)
    end subroutine

    ! `purpose` is EMFIT_FOR_FIT or EMFIT_FOR_PREDICT.
    subroutine choose_device(plan, purpose, problems, rows, threads, stat)
        class(emfit_plan), intent(in) :: plan
        integer, intent(in) :: purpose
        integer(c_int64_t), intent(in) :: problems, rows
        integer(c_int), intent(out), optional :: threads
        integer, intent(out), optional :: stat

        call report(plan%context, c_choose_device(plan%handle, purpose, problems, rows, threads), &
                    stat)
    end subroutine

    subroutine simulate(plan, first_replicate, stat)
        class(emfit_plan), intent(in) :: plan
        integer(c_int64_t), intent(in), optional :: first_replicate
        integer, intent(out), optional :: stat

        call report(plan%context, c_simulate(plan%handle, or_zero(first_replicate)), stat)
    end subroutine

    subroutine study(plan, summary, sink, stat)
        class(emfit_plan), intent(in) :: plan
        type(emfit_table), intent(out) :: summary
        procedure(emfit_row_sink), optional :: sink
        integer, intent(out), optional :: stat
        type(sink_holder), target :: holder
        type(c_funptr) :: callback
        type(c_ptr) :: table

        table = c_null_ptr
        callback = c_null_funptr
        if (present(sink)) then
            holder%sink => sink
            callback = c_funloc(relay_rows)
        end if
        call report(plan%context, c_study(plan%handle, callback, c_loc(holder), table), stat)
        if (c_associated(table)) call copy_table(table, summary)
    end subroutine

    integer(c_int) function relay_rows(user, address) bind(c, name="")
        type(c_ptr), value :: user, address
        type(sink_holder), pointer :: holder
        type(emfit_table) :: rows

        call c_f_pointer(user, holder)
        call copy_table(address, rows)
        relay_rows = merge(1, 0, holder%sink(rows))
    end function

    subroutine study_measure(plan, replicates, numbers, least_part, stat)
        class(emfit_plan), intent(in) :: plan
        integer(c_int64_t), intent(out) :: replicates
        integer(c_int64_t), intent(out), optional :: numbers, least_part
        integer, intent(out), optional :: stat
        type(c_study_size) :: measured

        measured = c_study_size(0, 0, 0)
        call report(plan%context, c_study_measure(plan%handle, measured), stat)
        replicates = measured%replicates
        if (present(numbers)) numbers = measured%numbers
        if (present(least_part)) least_part = measured%least_part
    end subroutine

    ! Gives a column of numbers for each replicate.
    subroutine study_part(plan, first_replicate, count, numbers, stat)
        class(emfit_plan), intent(in) :: plan
        integer(c_int64_t), intent(in) :: first_replicate, count
        real(c_double), allocatable, intent(out) :: numbers(:, :)
        integer, intent(out), optional :: stat
        type(c_study_size) :: measured
        integer :: code

        code = c_study_measure(plan%handle, measured)
        if (code == EMFIT_OK) allocate (numbers(measured%numbers, min(count, measured%replicates)))
        if (code == EMFIT_OK) code = c_study_part(plan%handle, first_replicate, count, numbers)
        call report(plan%context, code, stat)
    end subroutine

    subroutine rate(plan, rates, stat)
        class(emfit_plan), intent(in) :: plan
        type(emfit_table), intent(out) :: rates
        integer, intent(out), optional :: stat
        type(c_ptr) :: table

        table = c_null_ptr
        call report(plan%context, c_rate(plan%handle, table), stat)
        if (c_associated(table)) call copy_table(table, rates)
    end subroutine

    ! ---- What a plan produces ----

    subroutine describe(plan, name, shape, type, stat)
        class(emfit_plan), intent(in) :: plan
        character(*), intent(in) :: name
        integer(c_int64_t), allocatable, intent(out) :: shape(:)
        integer, intent(out), optional :: type, stat
        type(emfit_array) :: array

        array%size = c_sizeof(array)
        call report(plan%context, c_plan_describe(plan%handle, to_c(name), array), stat)
        shape = array%shape(:array%rank)
        if (present(type)) type = array%type
    end subroutine

    subroutine columns(plan, list, stat)
        class(emfit_plan), intent(in) :: plan
        type(emfit_column), allocatable, intent(out) :: list(:)
        integer, intent(out), optional :: stat
        type(c_column) :: column
        integer(c_int64_t) :: count, i
        integer :: code

        count = 0
        code = c_plan_column_count(plan%handle, count)
        allocate (list(count))
        do i = 1, count
            code = c_plan_column(plan%handle, i - 1, column)
            if (code /= EMFIT_OK) exit
            list(i)%name = from_c(column%name)
            list(i)%block = from_c(column%block)
            list(i)%offset = column%offset
            list(i)%mirror = column%mirror
            list(i)%derived = column%derived /= 0
        end do
        call report(plan%context, code, stat)
    end subroutine

    function device(plan) result(text)
        class(emfit_plan), intent(in) :: plan
        character(:), allocatable :: text

        text = from_c(c_plan_device(plan%handle))
    end function

    function model(plan) result(text)
        class(emfit_plan), intent(in) :: plan
        character(:), allocatable :: text

        text = from_c(c_plan_model(plan%handle))
    end function

    ! Takes a problem's outputs `reason` and `reason_feature`.
    function reason(plan, code, feature) result(text)
        class(emfit_plan), intent(in) :: plan
        integer, intent(in) :: code, feature
        character(:), allocatable :: text

        text = from_c(c_plan_reason(plan%handle, code, feature))
    end function

end module
