! Every call of the module, with Fortran's strings, numbers and callbacks.
module call_tests
    use checks
    implicit none
    private
    public :: test_calls

    character(*), parameter :: truth = "weight=.5,.5 mean=-5,5 variance=1,1"
    integer(long) :: seen, expected
    logical :: cancels

contains

    subroutine test_calls()
        call options_take_strings_and_numbers()
        call errors_name_their_cause()
        call a_plan_describes_its_results()
        call simulated_data_are_fitted_and_labelled()
        call a_transition_runs_from_its_row_to_its_column()
        call a_study_reports_rows_and_progress()
        call a_study_in_parts_is_the_whole()
        call a_job_of_several_calls_is_settled_whole()
        call the_rates_of_two_columns_follow_their_angle()
        call complex_data_give_their_tone()
        call the_library_lists_what_it_offers()
        call a_program_may_trap_floating_point_exceptions()
    end subroutine

    subroutine a_program_may_trap_floating_point_exceptions()
        use, intrinsic :: ieee_exceptions
        real(dp), target :: x(4) = [1d300, 2d300, 0d0, -1d300]
        integer, target :: status(1)
        type(emfit_plan) :: plan
        logical :: raised(size(ieee_usual))

        call ieee_set_flag(ieee_all, .false.)
        if (ieee_support_halting(ieee_overflow)) call ieee_set_halting_mode(ieee_usual, .true.)
        call plan%create(context, "gmm")
        call plan%input("values", emfit_view(x))
        call plan%output("status", emfit_view(status))
        call plan%fit()
        call plan%destroy()
        call ieee_get_flag(ieee_usual, raised)
        call check(status(1) == EMFIT_BAD_INPUT .and. .not. any(raised), "an overflow under traps")
    end subroutine

    subroutine a_job_of_several_calls_is_settled_whole()
        type(emfit_plan) :: plan
        real(dp), target :: x(3) = [1, 2, 4]
        real(dp), allocatable :: q(:)
        integer :: threads, stat

        call plan%create(context, "gmm")
        call plan%input("values", emfit_view(x))
        call context%set("threads", 3)
        call plan%choose_device(EMFIT_FOR_FIT, 10_long, 30_long, threads)
        call context%set("threads")
        call check(index(plan%device(), "cpu:") == 1 .and. threads == 3, "a small job's device")
        call plan%choose_device(EMFIT_FOR_RATE, 10_long, 30_long, stat=stat)
        call check_refused(stat, "EMFIT_FOR_FIT")
        call plan%destroy()
        allocate (q, source=emfit_q_values([0.5_dp, 0.01_dp, 0.04_dp], [4_long, 2_long, 2_long]))
        call check(all(abs(q - [0.5_dp, 0.04_dp, 0.08_dp]) < 1e-15_dp), "q-values of repeated p-values")
        call check(size(emfit_q_values([0.5_dp], [0_long])) == 0, "a p-value of no problem")
    end subroutine

    subroutine options_take_strings_and_numbers()
        character(20) :: padded(3)
        character(:), allocatable :: text
        type(emfit_plan) :: plan
        real(dp) :: tol

        padded = [character(20) :: "gmm", "covariance", "diag"]
        call plan%create(context, padded(1))
        call plan%set(padded(2), padded(3))
        call plan%set("k", 3)
        call plan%set("seed", 2_long**40)
        call plan%set("regularize", 0.25)
        call plan%set("tol", 1e-7_dp / 3)
        call check(plan%get("covariance") // plan%get("k") == "diag3", "a padded string, and an integer")
        call check(plan%get("seed") == "1099511627776", "a long integer")
        call check(index(plan%get("regularize"), "0.25") == 1, "a real")
        text = plan%get("tol")
        read (text, *) tol
        call check(tol == 1e-7_dp / 3, "a double keeps every digit")
        call plan%set("k")
        call context%set("threads", 1)
        call check(plan%get("k") // plan%get("threads") == "21", "a default, and a context's option")
        call context%set("threads")
        call context%set_stream(c_null_ptr)
        call check(len(plan%get("nothing")) == 0, "an unknown option has no text")
        call plan%destroy()
    end subroutine

    subroutine errors_name_their_cause()
        type(emfit_context) :: never_made
        type(emfit_plan) :: plan
        integer :: stat

        call plan%create(context, "gnm", stat)
        call check_refused(stat, "did you mean gmm")
        call plan%create(context, "gmm", stat)
        call check(stat == EMFIT_OK, "success sets stat")
        call plan%set("max_itre", 5, stat)
        call check_refused(stat, "max_iter")
        call plan%set("k", .true., stat)
        call check_refused(stat, "k: the value must be a string")
        call context%set("threads", (1, 1), stat)
        call check_refused(stat, "threads: the value must be a string")
        call plan%fit(stat=stat)
        call check_refused(stat, "values")
        call plan%destroy()
        call plan%destroy()
        call plan%fit(stat=stat)
        call check(stat == EMFIT_ERROR_ARGUMENT, "a destroyed plan is refused")
        call plan%create(never_made, "gmm", stat)
        call check(stat == EMFIT_ERROR_ARGUMENT .and. index(never_made%message(), "not been created") > 0, &
                   "a context that was never created is refused")
    end subroutine

    subroutine a_plan_describes_its_results()
        real(dp), target :: x(3, 20, 2)
        integer, target :: reason(3), feature(3)
        integer(long), allocatable :: shape(:)
        type(emfit_column), allocatable :: columns(:)
        type(emfit_plan) :: plan
        integer :: type, i

        x(:, :, 1) = spread(reading(1, [(i, i = 1, 20)], 1), 1, 3)
        x(:, :, 2) = 1
        call plan%create(context, "gmm")
        call plan%input("values", emfit_view(x))
        call plan%name_features([character(8) :: "cd4", "cd8"])
        call plan%describe("covariance", shape, type)
        call check(all(shape == [3, 2, 2, 2]) .and. type == EMFIT_FLOAT64, "an output's shape")
        call plan%columns(columns)
        call check(size(columns) == 12, "the number of columns")
        associate (it => columns(8))
            call check(it%name == "covariance_1_cd4_cd8" .and. it%block == "covariance" .and. &
                       it%offset == 1 .and. it%mirror == 2 .and. .not. it%derived, "a column")
        end associate
        call check(plan%model() == "gmm k=2 covariance=full", "the model")

        call plan%output("reason", emfit_view(reason))
        call plan%output("reason_feature", emfit_view(feature))
        call plan%fit()
        call check(all(reason == EMFIT_REASON_CONSTANT), "the reason")
        call check(index(plan%reason(reason(1), feature(1)), "cd8") > 0, "the reason's words")
        call check(index(plan%device(), "cpu:") == 1, "the device")
        call plan%destroy()
    end subroutine

    subroutine simulated_data_are_fitted_and_labelled()
        real(dp), target :: x(100, 4), last(100), weight(4, 2), mean(4, 2), variance(4, 2)
        integer, target :: label(100, 4)
        type(emfit_plan) :: plan

        call plan%create(context, "gmm")
        call plan%set("truth", truth)
        call plan%set("samples", 100)
        call plan%set("replicates", 4)
        call plan%output("simulated", emfit_view(x), axes=[2, 1])
        call plan%simulate()
        call plan%set("replicates", 1)
        call plan%output("simulated", emfit_view(last))
        call plan%simulate(first_replicate=3_long)
        call check(all(last == x(:, 4)), "one replicate, by its index")
        call plan%destroy()

        call plan%create(context, "gmm")
        call plan%input("values", emfit_view(x), axes=[2, 1, 0])
        call plan%output("weight", emfit_view(weight))
        call plan%output("mean", emfit_view(mean))
        call plan%output("variance", emfit_view(variance))
        call plan%fit(first_problem=10_long)
        call check(all(abs(weight(:, 2) - count(x > 0, dim=1) / 100.0_dp) < 1e-6_dp), "the weights")

        call plan%input("start_weight", emfit_view(weight))
        call plan%input("start_mean", emfit_view(mean))
        call plan%input("start_variance", emfit_view(variance))
        call plan%output("label", emfit_view(label), axes=[2, 1])
        call plan%predict()
        call check(all(label == merge(1, 0, x > 0)), "the labels")
        call plan%destroy()
    end subroutine

    ! The states go round 1, 2, 3, so the matrix is far from its transpose.
    subroutine a_transition_runs_from_its_row_to_its_column()
        real(dp), target :: x(60), transition(3, 3)
        type(emfit_plan) :: plan
        integer :: i

        x = [(10 * mod(i, 3) + sin(real(i, dp)), i = 1, size(x))]
        call plan%create(context, "hmm")
        call plan%set("k", 3)
        call plan%input("values", emfit_view(x))
        call plan%output("transition", emfit_view(transition))
        call plan%fit()
        call check(min(transition(1, 2), transition(2, 3), transition(3, 1)) > 0.99_dp, "transitions")
        call plan%destroy()
    end subroutine

    logical function count_rows(rows) result(cancel)
        type(emfit_table), intent(in) :: rows

        seen = seen + size(rows%column("loglik"))
        cancel = cancels
    end function

    logical function note_progress(done, total) result(cancel)
        integer(long), intent(in) :: done, total

        seen = done
        expected = total
        cancel = cancels
    end function

    subroutine a_study_reports_rows_and_progress()
        type(emfit_table) :: summary
        type(emfit_plan) :: plan
        integer :: stat

        call plan%create(context, "gmm")
        call plan%set("truth", truth)
        call plan%set("replicates", 20)
        call plan%set("sweep", "samples=50,100;algorithm=em,sage")
        seen = 0
        cancels = .false.
        call plan%study(summary, count_rows)
        call check(seen == 80, "a row for each replicate at each point")
        call check(summary%text_names(2)%text == "algorithm" .and. summary%texts(2, 1)%text == "50" &
                   .and. summary%texts(2, 2)%text == "sage", "the summary's texts")
        call check(all(abs(summary%column("mean_2_bias")) < 0.2_dp), "the summary's numbers")
        call check(size(summary%numbers, 1) == 4, "the summary's rows")

        call context%set_progress(note_progress)
        call plan%study(summary)
        call check(seen == 80 .and. expected == 80, "progress reaches the end")
        call context%set_progress()
        cancels = .true.
        call plan%study(summary, count_rows, stat)
        call check(stat == EMFIT_ERROR_CANCELLED, "a sink cancels")
        call plan%destroy()
    end subroutine

    subroutine a_study_in_parts_is_the_whole()
        type(emfit_table) :: whole, added, rows
        type(emfit_plan) :: plan
        type(emfit_tally) :: early, late
        real(dp), allocatable :: numbers(:, :), state(:)
        integer(c_int64_t) :: replicates, each
        integer :: stat

        call plan%create(context, "gmm")
        call plan%set("truth", truth)
        call plan%set("replicates", 5)
        call plan%study(whole)
        call plan%study_measure(replicates, each)
        call early%create(context, plan)
        call late%create(context, plan)
        call plan%study_part(0_c_int64_t, 2_c_int64_t, numbers)
        call check(replicates == 5 .and. size(numbers, 1) == each, "the study's size")
        call early%add(numbers)
        call early%save(state)
        call late%restore(state)
        call plan%study_part(late%count(), 3_c_int64_t, numbers)
        call late%add(numbers(2:, :), stat=stat)
        call check(stat == EMFIT_ERROR_ARGUMENT, "short columns are refused")
        call late%add(numbers, rows)
        call check(all(nint(rows%column("replicate")) == [2, 3, 4]), "a part's rows")
        call late%summary(added)
        call check(all(abs(added%column("mean_2_sd") - whole%column("mean_2_sd")) <= 0), "the sum")
        call early%destroy()
        call late%destroy()
        call plan%destroy()
    end subroutine

    ! SAGE's rate is the squared cosine of the angle between the two blocks.
    subroutine the_rates_of_two_columns_follow_their_angle()
        real(dp), target :: design(3, 2)
        real(dp), allocatable :: rate(:)
        type(emfit_table) :: rates
        type(emfit_plan) :: plan
        integer :: i

        design(:, 1) = [1, 0, 0]
        design(:, 2) = [0.6_dp, 0.8_dp, 0.0_dp]
        call plan%create(context, "linear")
        call plan%set("blocks", "1,1")
        call plan%input("design", emfit_view(design))
        call plan%rate(rates)
        allocate (rate, source=rates%column("rate"))
        call check(any([(rates%texts(i, 1)%text == "sage" .and. abs(rate(i) - 0.36_dp) < 1e-9_dp, &
                         i = 1, size(rate))]), "SAGE's rate")
        call plan%destroy()
    end subroutine

    subroutine complex_data_give_their_tone()
        real(dp), parameter :: turn = 8 * atan(1.0_dp)
        complex(dp), target :: x(128)
        real(dp), target :: frequency
        type(emfit_plan) :: plan
        integer :: i

        x = [(exp(cmplx(0, turn * 0.1_dp * i, dp)) + 1e-3_dp * sin(real(i * i, dp)), i = 1, size(x))]
        call plan%create(context, "signals")
        call plan%set("k", 1)
        call plan%input("values", emfit_view(x(::2)))
        call plan%output("frequency", emfit_view(frequency))
        call plan%fit()
        call check(abs(frequency - 0.2_dp) < 1e-4_dp, "the tone in every other sample")
        call plan%destroy()
    end subroutine

    subroutine the_library_lists_what_it_offers()
        type(emfit_model_info), allocatable :: models(:)
        type(emfit_input_info), allocatable :: inputs(:)
        type(emfit_option_info), allocatable :: options(:), all_options(:)
        type(emfit_device_info), allocatable :: devices(:)
        type(emfit_text), allocatable :: predictions(:)
        integer :: i

        allocate (models, source=emfit_models())
        call check(models(1)%name == "gmm" .and. models(1)%help == "Gaussian mixture", "the models")
        allocate (inputs, source=emfit_inputs("hmm"))
        call check(any([(inputs(i)%name == "sequence" .and. inputs(i)%is_label .and. &
                         inputs(i)%kind == EMFIT_INPUT_ROW, i = 1, size(inputs))]), "the inputs")
        allocate (options, source=emfit_options("gmm"))
        allocate (all_options, source=emfit_options())
        call check(size(options) < size(all_options), "a model has only some of the options")
        call check(any([(options(i)%name == "k" .and. options(i)%fallback == "2" .and. &
                         options(i)%type == EMFIT_OPTION_INTEGER .and. options(i)%minimum == 1 .and. &
                         iand(options(i)%calls, EMFIT_FOR_FIT) /= 0, i = 1, size(options))]), "the options")
        allocate (predictions, source=emfit_predictions("gmm"))
        call check(any([(predictions(i)%text == "label", i = 1, size(predictions))]), "the predictions")
        allocate (devices, source=emfit_devices())
        call check(index(devices(1)%name, "cpu:") == 1 .and. len(devices(1)%description) > 0, "the devices")
        call check((emfit_cuda_obstacle() == "") .eqv. index(devices(size(devices))%name, "cuda") == 1, &
                   "an obstacle, unless there is a GPU")
        call check(verify(emfit_version() // "!", "0123456789.") > 5, "the version")
        call check(emfit_status_name(EMFIT_MAX_ITER) == "max_iter", "a status's name")
        call check(emfit_nearest_name("maen", [character(9) :: "weight", "mean"]) == "mean", "a typo")
    end subroutine

end module
