! Arrays of every type and layout are used where they lie.
module array_tests
    use checks
    implicit none
    private
    public :: test_arrays

    integer, parameter :: problems = 3, rows = 40, features = 2

contains

    subroutine test_arrays()
        call views_give_addresses_and_strides()
        call every_layout_and_type_gives_the_clusters_means()
        call data_are_read_at_the_fit_and_written_in_place()
        call bad_views_are_refused()
    end subroutine

    subroutine check_view(view, first, type, shape, strides, what)
        type(emfit_array), intent(in) :: view
        type(c_ptr), intent(in) :: first
        integer, intent(in) :: type, shape(:), strides(:)
        character(*), intent(in) :: what

        call check(c_associated(view%data, first) .and. view%type == type .and. &
                   view%rank == size(shape) .and. all(view%shape(:size(shape)) == shape) .and. &
                   all(view%strides(:size(shape)) == strides), "the view of " // what)
    end subroutine

    subroutine views_give_addresses_and_strides()
        type :: particle
            integer :: id
            real(dp) :: mass, velocity(3)
        end type
        type(particle), target :: particles(4)
        real(dp), target :: scalar, grid(0:5, -1:4)
        real(c_float), target :: deep(2, 2, 2, 2, 2, 2, 2, 3)
        integer(long), allocatable, target :: counts(:, :)
        complex(dp), target :: wide(6, 2)
        complex(c_float), target :: narrow(6)
        type(emfit_array) :: view

        allocate (counts(2:4, 5))
        call check_view(emfit_view(scalar), c_loc(scalar), EMFIT_FLOAT64, [integer ::], [integer ::], &
                        "a scalar")
        call check_view(emfit_view(grid), c_loc(grid), EMFIT_FLOAT64, [6, 6], [1, 6], "an array")
        call check_view(emfit_view(grid(5:0:-2, 0::3)), c_loc(grid(5, 0)), EMFIT_FLOAT64, [3, 2], &
                        [-2, 18], "a section that runs backwards")
        call check_view(emfit_view(deep), c_loc(deep), EMFIT_FLOAT32, shape(deep), &
                        [1, 2, 4, 8, 16, 32, 64, 128], "rank 8")
        call check_view(emfit_view(counts(3, :)), c_loc(counts(3, 1)), EMFIT_INT64, [5], [3], "a row")
        call check_view(emfit_view(wide(::2, :)), c_loc(wide), EMFIT_COMPLEX128, [3, 2], [2, 6], &
                        "complex128")
        call check_view(emfit_view(narrow(2:)), c_loc(narrow(2)), EMFIT_COMPLEX64, [5], [1], &
                        "complex64")
        call check_view(emfit_view(particles%velocity(2)), c_loc(particles(1)%velocity(2)), &
                        EMFIT_FLOAT64, [4], [5], "a component")
        call check_view(emfit_view(particles%id), c_loc(particles(1)%id), EMFIT_INT32, [4], [10], &
                        "an integer component")
        call check_view(emfit_view(c_loc(grid), EMFIT_FLOAT64, [2_long, 3_long, 6_long]), &
                        c_loc(grid), EMFIT_FLOAT64, [2, 3, 6], [1, 2, 6], "an address")
        view = emfit_view(grid(3:0, :))
        call check(view%rank == 2 .and. all(view%shape(:2) == [0, 6]), "the view of an empty section")
    end subroutine

    function readings() result(x)
        real(dp) :: x(problems, rows, features)
        integer :: p, i, j

        x = reshape([(((reading(p, i, j), p = 1, problems), i = 1, rows), j = 1, features)], shape(x))
    end function

    ! The clusters are far apart, so each one's mean is a plain average.
    logical function are_the_means(mean, x)
        real(dp), intent(in) :: mean(:, :, :), x(:, :, :)

        are_the_means = all(abs(mean(:, 1, :) - sum(x(:, 2::2, :), dim=2) / (rows / 2)) < 1e-9_dp) .and. &
                        all(abs(mean(:, 2, :) - sum(x(:, 1::2, :), dim=2) / (rows / 2)) < 1e-9_dp)
    end function

    subroutine check_fit(view, axes, what)
        type(emfit_array), intent(in) :: view
        integer, intent(in) :: axes(3)
        character(*), intent(in) :: what
        real(dp), target :: mean(problems, 2, features)
        type(emfit_plan) :: plan

        mean = 0
        call plan%create(context, "kmeans")
        call plan%input("values", view, axes)
        call plan%output("mean", emfit_view(mean))
        call plan%fit()
        call check(are_the_means(mean, readings()), "the fit of " // what)
        call plan%destroy()
    end subroutine

    subroutine every_layout_and_type_gives_the_clusters_means()
        real(dp), target :: x(problems, rows, features), turned(features, rows, problems)
        real(dp), target :: padded(0:problems + 1, 2 * rows, 2, features)
        real(c_float), target :: single(problems, rows, features)
        integer, target :: whole(problems, rows, features)
        integer(long), target :: long_whole(problems, rows, features)

        x = readings()
        turned = reshape(x, shape(turned), order=[3, 2, 1])
        padded = huge(x)
        padded(problems:1:-1, ::2, 2, :) = x
        single = real(x, c_float)
        whole = nint(x)
        long_whole = whole
        call check_fit(emfit_view(x), [1, 2, 3], "float64")
        call check_fit(emfit_view(turned), [3, 2, 1], "reversed axes")
        call check_fit(emfit_view(padded(problems:1:-1, ::2, 2, :)), [1, 2, 3], "a section")
        call check_fit(emfit_view(single), [1, 2, 3], "float32")
        call check_fit(emfit_view(whole), [1, 2, 3], "int32")
        call check_fit(emfit_view(long_whole), [1, 2, 3], "int64")
    end subroutine

    subroutine data_are_read_at_the_fit_and_written_in_place()
        real(dp), target :: x(problems, rows, features), results(features, 4, problems)
        real(dp) :: mean(problems, 2, features)
        type(emfit_plan) :: plan
        integer :: step

        results = -1
        call plan%create(context, "kmeans")
        call plan%input("values", emfit_view(x))
        call plan%output("mean", emfit_view(results(:, ::2, :)), axes=[3, 2, 1])
        do step = 1, 2
            x = readings() * step
            call plan%fit()
            mean = reshape(results(:, ::2, :), shape(mean), order=[3, 2, 1])
            call check(are_the_means(mean, x), "a fit of data that changed after binding")
        end do
        call check(all(results(:, 2::2, :) == -1), "the gaps in an output are left alone")

        results = -1
        call plan%output("mean")
        call plan%fit()
        call check(all(results == -1), "an unbound output is left alone")
        call plan%destroy()
    end subroutine

    subroutine bad_views_are_refused()
        type :: tagged
            real(dp) :: time
            complex(dp) :: sample
        end type
        type(tagged), target :: records(4, 3)
        real(dp), target :: x(5, 6), too_deep(1, 1, 1, 1, 1, 1, 1, 1, 2)
        real(dp), allocatable, target :: absent(:)
        type(emfit_plan) :: plan
        integer :: stat

        call plan%create(context, "gmm")
        call plan%input("values", emfit_view(absent), stat=stat)
        call check_refused(stat, "values: the array is not allocated")
        call plan%input("values", emfit_view(records(::2, :)%sample), stat=stat)
        call check_refused(stat, "values: the type must be real") ! its strides are whole
        call plan%input("values", emfit_view(records%sample), stat=stat)
        call check_refused(stat, "values: a stride is not a whole number")
        call plan%input("values", emfit_view(too_deep), stat=stat)
        call check_refused(stat, "values: the rank must be")
        call plan%input("values", emfit_view(x), [1, 1], stat=stat)
        call check_refused(stat, "values: axes must name")
        call plan%input("values", emfit_view(x), [2], stat=stat)
        call check_refused(stat, "values: axes must name")
        call plan%input("values", emfit_view(x), [1, 2, 3], stat=stat)
        call check_refused(stat, "values: axes must name")
        call plan%input("values", emfit_view(x), memory=7, stat=stat)
        call check_refused(stat, "values: the memory must be")
        call plan%destroy()
    end subroutine

end module
