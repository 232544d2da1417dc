! Copies of the tables that studies and rates return.
module emfit_tables
    use, intrinsic :: iso_c_binding
    use emfit_interfaces, only: c_table
    use emfit_texts
    implicit none
    private
    public :: emfit_table, copy_table

    type :: emfit_table
        type(emfit_text), allocatable :: text_names(:), number_names(:)
        type(emfit_text), allocatable :: texts(:, :) ! row, column
        real(c_double), allocatable :: numbers(:, :) ! NaN where there is none
    contains
        procedure :: column
    end type

contains

    subroutine copy_table(address, table)
        type(c_ptr), intent(in) :: address
        type(emfit_table), intent(out) :: table
        type(c_table), pointer :: source
        type(c_ptr), pointer :: names(:), texts(:, :)
        real(c_double), pointer :: numbers(:, :)
        integer :: rows, text_count, number_count, i

        call c_f_pointer(address, source)
        rows = int(source%rows)
        text_count = source%text_columns
        number_count = source%number_columns
        allocate (table%text_names(text_count), table%texts(rows, text_count))
        allocate (table%number_names(number_count), table%numbers(rows, number_count))

        call c_f_pointer(source%names, names, [text_count + number_count])
        call copy_texts(names(:text_count), table%text_names)
        call copy_texts(names(text_count + 1:), table%number_names)
        if (size(table%texts) > 0) then
            call c_f_pointer(source%texts, texts, [text_count, rows])
            do i = 1, rows
                call copy_texts(texts(:, i), table%texts(i, :))
            end do
        end if
        if (size(table%numbers) > 0) then
            call c_f_pointer(source%numbers, numbers, [number_count, rows])
            table%numbers(:, :) = transpose(numbers)
        end if
    end subroutine

    subroutine copy_texts(addresses, texts)
        type(c_ptr), intent(in) :: addresses(:)
        type(emfit_text), intent(inout) :: texts(:)
        integer :: i

        do i = 1, size(texts)
            texts(i)%text = from_c(addresses(i))
        end do
    end subroutine

    ! The column of numbers that has this name. It stops the program if there is none.
    function column(table, name) result(numbers)
        class(emfit_table), intent(in) :: table
        character(*), intent(in) :: name
        real(c_double), allocatable :: numbers(:)
        integer :: i

        if (.not. allocated(table%numbers)) error stop "emfit: the table has not been filled"
        do i = 1, size(table%number_names)
            if (table%number_names(i)%text /= name) cycle
            numbers = table%numbers(:, i)
            return
        end do
        error stop "emfit: the table has no column of numbers named '" // trim(name) // "'"
    end function

end module
