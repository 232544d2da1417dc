! What the library offers, as lists. emfit.h explains the fields.
module emfit_catalogue
    use, intrinsic :: iso_c_binding
    use emfit_interfaces
    use emfit_texts
    implicit none
    private
    public :: emfit_model_info, emfit_input_info, emfit_option_info, emfit_device_info
    public :: emfit_models, emfit_inputs, emfit_predictions, emfit_options, emfit_devices
    public :: emfit_version, emfit_status_name, emfit_cuda_obstacle, emfit_nearest_name
    public :: emfit_q_values

    type :: emfit_model_info
        character(:), allocatable :: name, help
    end type

    type :: emfit_input_info
        character(:), allocatable :: name, help
        logical :: is_label
        integer :: kind, rank_per_problem, calls
    end type

    type :: emfit_option_info
        character(:), allocatable :: name, words, placeholder, fallback, help
        integer :: scope, type, calls
        real(c_double) :: minimum, maximum
    end type

    type :: emfit_device_info
        character(:), allocatable :: name, description
    end type

contains

    function emfit_models() result(list)
        type(emfit_model_info), allocatable :: list(:)
        type(c_model_info), pointer :: model
        integer :: count, i

        count = 0
        do while (c_associated(c_model_at(count)))
            count = count + 1
        end do
        allocate (list(count))
        do i = 1, count
            call c_f_pointer(c_model_at(i - 1), model)
            list(i)%name = from_c(model%name)
            list(i)%help = from_c(model%help)
        end do
    end function

    function emfit_inputs(model) result(list)
        character(*), intent(in) :: model
        type(emfit_input_info), allocatable :: list(:)
        type(c_input_info), pointer :: input
        integer :: count, i

        count = 0
        do while (c_associated(c_input_at(to_c(model), count)))
            count = count + 1
        end do
        allocate (list(count))
        do i = 1, count
            call c_f_pointer(c_input_at(to_c(model), i - 1), input)
            list(i)%name = from_c(input%name)
            list(i)%help = from_c(input%help)
            list(i)%is_label = input%is_label /= 0
            list(i)%kind = input%kind
            list(i)%rank_per_problem = input%rank_per_problem
            list(i)%calls = input%calls
        end do
    end function

    function emfit_predictions(model) result(list)
        character(*), intent(in) :: model
        type(emfit_text), allocatable :: list(:)
        type(c_ptr) :: name
        integer :: count, i

        count = 0
        do while (c_associated(c_prediction_at(to_c(model), count)))
            count = count + 1
        end do
        allocate (list(count))
        do i = 1, count
            name = c_prediction_at(to_c(model), i - 1)
            list(i)%text = from_c(name)
        end do
    end function

    ! Without a model, every option.
    function emfit_options(model) result(list)
        character(*), intent(in), optional :: model
        type(emfit_option_info), allocatable :: list(:)
        type(c_option_info), pointer :: option
        integer :: count, i

        count = 0
        do while (c_associated(option_at(count)))
            count = count + 1
        end do
        allocate (list(count))
        do i = 1, count
            call c_f_pointer(option_at(i - 1), option)
            list(i)%name = from_c(option%name)
            list(i)%words = from_c(option%words)
            list(i)%placeholder = from_c(option%placeholder)
            list(i)%fallback = from_c(option%fallback)
            list(i)%help = from_c(option%help)
            list(i)%scope = option%scope
            list(i)%type = option%type
            list(i)%calls = option%calls
            list(i)%minimum = option%minimum
            list(i)%maximum = option%maximum
        end do
    contains
        type(c_ptr) function option_at(index)
            integer, intent(in) :: index

            if (present(model)) then
                option_at = c_option_at(to_c(model), index)
            else
                option_at = c_option_at(index=index)
            end if
        end function
    end function

    function emfit_devices() result(list)
        type(emfit_device_info), allocatable :: list(:)
        type(c_device_info), target :: device
        integer :: count, i

        count = 0
        do while (c_device_at(count, device) /= 0)
            count = count + 1
        end do
        allocate (list(count))
        do i = 1, count
            if (c_device_at(i - 1, device) == 0) exit
            list(i)%name = from_c(c_loc(device%name))
            list(i)%description = from_c(c_loc(device%description))
        end do
    end function

    function emfit_version() result(text)
        character(:), allocatable :: text

        text = from_c(c_version())
    end function

    function emfit_status_name(status) result(text)
        integer, intent(in) :: status
        character(:), allocatable :: text

        text = from_c(c_status_name(status))
    end function

    ! Empty when a GPU can be used.
    function emfit_cuda_obstacle() result(text)
        character(:), allocatable :: text

        text = from_c(c_cuda_obstacle())
    end function

    ! Empty when no name is close.
    function emfit_nearest_name(word, names) result(text)
        character(*), intent(in) :: word, names(:)
        character(:), allocatable :: text
        character(len(names) + 1, c_char), target :: copies(size(names))
        type(c_ptr) :: addresses(size(names))

        call list_to_c(names, copies, addresses)
        text = from_c(c_nearest_name(to_c(word), addresses, size(names, kind=c_int64_t)))
    end function

    ! Empty where C returns an error, and unless there are as many repeats as p-values.
    function emfit_q_values(p_values, repeats) result(q_values)
        real(c_double), intent(in) :: p_values(:)
        integer(c_int64_t), intent(in), optional :: repeats(:)
        real(c_double), allocatable :: q_values(:)
        logical :: failed

        allocate (q_values(size(p_values, kind=c_int64_t)))
        failed = .false.
        if (present(repeats)) failed = size(repeats) /= size(p_values)
        if (.not. failed) &
            failed = c_q_values(p_values, repeats, size(p_values, kind=c_int64_t), q_values) /= 0
        if (failed) q_values = q_values(:0)
    end function

end module
