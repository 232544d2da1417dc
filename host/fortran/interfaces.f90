! emfit.h, declaration for declaration, with c_ in place of emfit_. An absent argument is NULL.
module emfit_interfaces
    use, intrinsic :: iso_c_binding
    use emfit_constants
    implicit none

    type, bind(c) :: emfit_array
        integer(c_size_t) :: size = 0
        type(c_ptr) :: data = c_null_ptr
        integer(c_int32_t) :: type = EMFIT_FLOAT64, memory = EMFIT_HOST, rank = 0
        integer(c_int64_t) :: shape(EMFIT_MAX_RANK) = 0, strides(EMFIT_MAX_RANK) = 0
    end type

    type, bind(c) :: c_table
        integer(c_int64_t) :: rows
        integer(c_int32_t) :: text_columns, number_columns
        type(c_ptr) :: names, texts, numbers
    end type

    type, bind(c) :: c_study_size
        integer(c_int64_t) :: replicates, numbers, least_part
    end type

    type, bind(c) :: c_column
        type(c_ptr) :: name, block
        integer(c_int64_t) :: offset, mirror
        integer(c_int) :: derived
    end type

    type, bind(c) :: c_model_info
        type(c_ptr) :: name, help
    end type

    type, bind(c) :: c_input_info
        type(c_ptr) :: name, help
        integer(c_int) :: is_label, kind, rank_per_problem, calls
    end type

    type, bind(c) :: c_option_info
        type(c_ptr) :: name
        integer(c_int) :: scope, type
        real(c_double) :: minimum, maximum
        type(c_ptr) :: words, placeholder, fallback, help
        integer(c_int) :: calls
    end type

    type, bind(c) :: c_device_info
        character(kind=c_char) :: name(32), description(224)
    end type

    interface
        type(c_ptr) function c_status_name(status) bind(c, name="emfit_status_name")
            import
            integer(c_int), value :: status
        end function
        type(c_ptr) function c_context_create() bind(c, name="emfit_context_create")
            import
        end function
        subroutine c_context_destroy(context) bind(c, name="emfit_context_destroy")
            import
            type(c_ptr), value :: context
        end subroutine
        integer(c_int) function c_context_set(context, name, value) &
                bind(c, name="emfit_context_set")
            import
            type(c_ptr), value :: context
            character(kind=c_char), intent(in) :: name(*)
            character(kind=c_char), intent(in), optional :: value(*)
        end function
        subroutine c_context_set_stream(context, stream) bind(c, name="emfit_context_set_stream")
            import
            type(c_ptr), value :: context, stream
        end subroutine
        subroutine c_context_set_progress(context, progress, user) &
                bind(c, name="emfit_context_set_progress")
            import
            type(c_ptr), value :: context
            type(c_funptr), value :: progress
            type(c_ptr), value :: user
        end subroutine
        type(c_ptr) function c_message(context) bind(c, name="emfit_message")
            import
            type(c_ptr), value :: context
        end function
        integer(c_int) function c_plan_create(context, model, plan) &
                bind(c, name="emfit_plan_create")
            import
            type(c_ptr), value :: context
            character(kind=c_char), intent(in) :: model(*)
            type(c_ptr), intent(inout) :: plan
        end function
        subroutine c_plan_destroy(plan) bind(c, name="emfit_plan_destroy")
            import
            type(c_ptr), value :: plan
        end subroutine
        integer(c_int) function c_plan_set(plan, name, value) bind(c, name="emfit_plan_set")
            import
            type(c_ptr), value :: plan
            character(kind=c_char), intent(in) :: name(*)
            character(kind=c_char), intent(in), optional :: value(*)
        end function
        type(c_ptr) function c_plan_get(plan, name) bind(c, name="emfit_plan_get")
            import
            type(c_ptr), value :: plan
            character(kind=c_char), intent(in) :: name(*)
        end function
        integer(c_int) function c_plan_name_features(plan, names, count) &
                bind(c, name="emfit_plan_name_features")
            import
            type(c_ptr), value :: plan
            type(c_ptr), intent(in) :: names(*)
            integer(c_int64_t), value :: count
        end function
        integer(c_int) function c_plan_input(plan, name, array) bind(c, name="emfit_plan_input")
            import
            type(c_ptr), value :: plan
            character(kind=c_char), intent(in) :: name(*)
            type(emfit_array), intent(in), optional :: array
        end function
        integer(c_int) function c_plan_output(plan, name, array) bind(c, name="emfit_plan_output")
            import
            type(c_ptr), value :: plan
            character(kind=c_char), intent(in) :: name(*)
            type(emfit_array), intent(in), optional :: array
        end function
        integer(c_int) function c_fit(plan, first_problem) bind(c, name="emfit_fit")
            import
            type(c_ptr), value :: plan
            integer(c_int64_t), value :: first_problem
        end function
        integer(c_int) function c_predict(plan) bind(c, name="emfit_predict")
            import
            type(c_ptr), value :: plan
        end function
        type(c_ptr) function c_plan_device(plan) bind(c, name="emfit_plan_device")
            import
            type(c_ptr), value :: plan
        end function
        integer(c_int) function c_choose_device(plan, call, problems, rows, threads) &
            bind(c, name="emfit_choose_device")
            import
            type(c_ptr), value :: plan
            integer(c_int), value :: call
            integer(c_int64_t), value :: problems, rows
            integer(c_int), intent(out), optional :: threads
        end function
        integer(c_int) function c_q_values(p_values, repeats, count, q_values) &
            bind(c, name="emfit_q_values")
            import
            real(c_double), intent(in) :: p_values(*)
            integer(c_int64_t), intent(in), optional :: repeats(*)
            integer(c_int64_t), value :: count
            real(c_double), intent(out) :: q_values(*)
        end function
        integer(c_int) function c_simulate(plan, first_replicate) bind(c, name="emfit_simulate")
            import
            type(c_ptr), value :: plan
            integer(c_int64_t), value :: first_replicate
        end function
        integer(c_int) function c_study(plan, sink, user, summary) bind(c, name="emfit_study")
            import
            type(c_ptr), value :: plan
            type(c_funptr), value :: sink
            type(c_ptr), value :: user
            type(c_ptr), intent(inout) :: summary
        end function
        integer(c_int) function c_study_measure(plan, size) bind(c, name="emfit_study_measure")
            import
            type(c_ptr), value :: plan
            type(c_study_size), intent(inout) :: size
        end function
        integer(c_int) function c_study_part(plan, first_replicate, count, numbers) &
                bind(c, name="emfit_study_part")
            import
            type(c_ptr), value :: plan
            integer(c_int64_t), value :: first_replicate, count
            real(c_double), intent(out) :: numbers(*)
        end function
        integer(c_int) function c_tally_create(context, plan, tally) &
                bind(c, name="emfit_tally_create")
            import
            type(c_ptr), value :: context, plan
            type(c_ptr), intent(inout) :: tally
        end function
        subroutine c_tally_destroy(tally) bind(c, name="emfit_tally_destroy")
            import
            type(c_ptr), value :: tally
        end subroutine
        integer(c_int64_t) function c_tally_count(tally) bind(c, name="emfit_tally_count")
            import
            type(c_ptr), value :: tally
        end function
        integer(c_int) function c_tally_add(tally, count, numbers, rows) &
                bind(c, name="emfit_tally_add")
            import
            type(c_ptr), value :: tally
            integer(c_int64_t), value :: count
            real(c_double), intent(in) :: numbers(*)
            type(c_ptr), intent(inout), optional :: rows
        end function
        integer(c_int) function c_tally_summary(tally, summary) bind(c, name="emfit_tally_summary")
            import
            type(c_ptr), value :: tally
            type(c_ptr), intent(inout) :: summary
        end function
        integer(c_int) function c_tally_save(tally, state, length) bind(c, name="emfit_tally_save")
            import
            type(c_ptr), value :: tally
            type(c_ptr), intent(inout) :: state
            integer(c_int64_t), intent(inout) :: length
        end function
        integer(c_int) function c_tally_restore(tally, state, length) &
                bind(c, name="emfit_tally_restore")
            import
            type(c_ptr), value :: tally
            real(c_double), intent(in) :: state(*)
            integer(c_int64_t), value :: length
        end function
        integer(c_int) function c_rate(plan, rates) bind(c, name="emfit_rate")
            import
            type(c_ptr), value :: plan
            type(c_ptr), intent(inout) :: rates
        end function
        integer(c_int) function c_plan_describe(plan, output, array) &
                bind(c, name="emfit_plan_describe")
            import
            type(c_ptr), value :: plan
            character(kind=c_char), intent(in) :: output(*)
            type(emfit_array), intent(inout) :: array
        end function
        integer(c_int) function c_plan_column_count(plan, count) &
                bind(c, name="emfit_plan_column_count")
            import
            type(c_ptr), value :: plan
            integer(c_int64_t), intent(inout) :: count
        end function
        integer(c_int) function c_plan_column(plan, index, column) bind(c, name="emfit_plan_column")
            import
            type(c_ptr), value :: plan
            integer(c_int64_t), value :: index
            type(c_column), intent(out) :: column
        end function
        type(c_ptr) function c_plan_model(plan) bind(c, name="emfit_plan_model")
            import
            type(c_ptr), value :: plan
        end function
        type(c_ptr) function c_plan_reason(plan, reason, feature) bind(c, name="emfit_plan_reason")
            import
            type(c_ptr), value :: plan
            integer(c_int), value :: reason, feature
        end function
        type(c_ptr) function c_version() bind(c, name="emfit_version")
            import
        end function
        type(c_ptr) function c_model_at(index) bind(c, name="emfit_model_at")
            import
            integer(c_int), value :: index
        end function
        type(c_ptr) function c_input_at(model, index) bind(c, name="emfit_input_at")
            import
            character(kind=c_char), intent(in) :: model(*)
            integer(c_int), value :: index
        end function
        type(c_ptr) function c_prediction_at(model, index) bind(c, name="emfit_prediction_at")
            import
            character(kind=c_char), intent(in) :: model(*)
            integer(c_int), value :: index
        end function
        type(c_ptr) function c_option_at(model, index) bind(c, name="emfit_option_at")
            import
            character(kind=c_char), intent(in), optional :: model(*)
            integer(c_int), value :: index
        end function
        integer(c_int) function c_device_at(index, device) bind(c, name="emfit_device_at")
            import
            integer(c_int), value :: index
            type(c_device_info), intent(out) :: device
        end function
        type(c_ptr) function c_cuda_obstacle() bind(c, name="emfit_cuda_obstacle")
            import
        end function
        type(c_ptr) function c_nearest_name(word, names, count) bind(c, name="emfit_nearest_name")
            import
            character(kind=c_char), intent(in) :: word(*)
            type(c_ptr), intent(in) :: names(*)
            integer(c_int64_t), value :: count
        end function
    end interface

end module
