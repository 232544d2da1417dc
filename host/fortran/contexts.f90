! Contexts, and the report of a call's outcome.
module emfit_contexts
    use, intrinsic :: iso_c_binding
    use emfit_constants
    use emfit_interfaces
    use emfit_texts
    implicit none
    private
    public :: emfit_context, emfit_progress, report, refuse, option_fault

    abstract interface
        ! Returns .true. to cancel.
        logical function emfit_progress(done, total)
            import
            integer(c_int64_t), intent(in) :: done, total
        end function
    end interface

    ! What the copies of a context share, such as those in its plans.
    type :: shared_state
        character(:), allocatable :: message
        procedure(emfit_progress), pointer, nopass :: progress => null()
    end type

    type :: emfit_context
        type(c_ptr) :: handle = c_null_ptr ! the emfit_context * of C
        type(shared_state), pointer, private :: state => null()
    contains
        procedure :: create, destroy, set, set_stream, set_progress, message
    end type

    character(*), parameter :: not_created = "the context or plan has not been created"
    character(*), parameter :: option_fault = ": the value must be a string, an integer or a real"

contains

    ! Gives the code to `stat`. Without `stat`, an error stops the program, as in an allocate.
    subroutine report(context, code, stat, cause)
        type(emfit_context), intent(in) :: context
        integer, intent(in) :: code
        integer, intent(out), optional :: stat
        character(*), intent(in), optional :: cause ! when the library does not know it
        character(:), allocatable :: text

        if (present(stat)) stat = code
        if (code == EMFIT_OK) return
        text = not_created
        if (associated(context%state)) text = from_c(c_message(context%handle))
        if (present(cause)) text = cause
        if (associated(context%state)) context%state%message = text
        if (.not. present(stat)) error stop "emfit: " // text
    end subroutine

    subroutine refuse(context, cause, stat)
        type(emfit_context), intent(in) :: context
        character(*), intent(in) :: cause
        integer, intent(out), optional :: stat

        call report(context, EMFIT_ERROR_ARGUMENT, stat, cause)
    end subroutine

    subroutine create(context, stat)
        class(emfit_context), intent(out) :: context
        integer, intent(out), optional :: stat

        context%handle = c_context_create()
        if (c_associated(context%handle)) then
            allocate (context%state)
            context%state%message = ""
            call report(context, EMFIT_OK, stat)
        else
            call report(context, EMFIT_ERROR_MEMORY, stat, "out of memory")
        end if
    end subroutine

    subroutine destroy(context)
        class(emfit_context), intent(inout) :: context

        call c_context_destroy(context%handle)
        context%handle = c_null_ptr
        if (associated(context%state)) deallocate (context%state)
    end subroutine

    ! Without a value, it restores the default.
    subroutine set(context, name, value, stat)
        class(emfit_context), intent(in) :: context
        character(*), intent(in) :: name
        class(*), intent(in), optional :: value
        integer, intent(out), optional :: stat
        character(:, c_char), allocatable :: text

        if (present(value)) call option_to_c(value, text)
        if (allocated(text)) then
            call report(context, c_context_set(context%handle, to_c(name), text), stat)
        else if (present(value)) then
            call refuse(context, trim(name) // option_fault, stat)
        else
            call report(context, c_context_set(context%handle, to_c(name)), stat)
        end if
    end subroutine

    subroutine set_stream(context, stream)
        class(emfit_context), intent(in) :: context
        type(c_ptr), intent(in) :: stream

        if (.not. associated(context%state)) call refuse(context, not_created)
        call c_context_set_stream(context%handle, stream)
    end subroutine

    ! Without a function, it ends the reports.
    subroutine set_progress(context, progress)
        class(emfit_context), intent(in) :: context
        procedure(emfit_progress), optional :: progress

        if (.not. associated(context%state)) call refuse(context, not_created)
        if (present(progress)) then
            context%state%progress => progress
            call c_context_set_progress(context%handle, c_funloc(relay), c_loc(context%state))
        else
            call c_context_set_progress(context%handle, c_null_funptr, c_null_ptr)
        end if
    end subroutine

    integer(c_int) function relay(user, done, total) bind(c, name="")
        type(c_ptr), value :: user
        integer(c_int64_t), value :: done, total
        type(shared_state), pointer :: state

        call c_f_pointer(user, state)
        relay = merge(1, 0, state%progress(done, total))
    end function

    ! The cause of the last error on this context or one of its plans.
    function message(context) result(text)
        class(emfit_context), intent(in) :: context
        character(:), allocatable :: text

        text = not_created
        if (associated(context%state)) text = context%state%message
    end function

end module
