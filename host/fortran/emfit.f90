! emfit for Fortran: a client of emfit.h. docs/fortran.md is its manual.
module emfit
    use emfit_arrays, only: emfit_view
    use emfit_catalogue
    use emfit_constants
    use emfit_contexts, only: emfit_context, emfit_progress
    use emfit_interfaces, only: emfit_array
    use emfit_plans
    use emfit_tables, only: emfit_table
    use emfit_tallies
    use emfit_texts, only: emfit_text
    implicit none
end module
