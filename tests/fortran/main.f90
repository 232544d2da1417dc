program main
    use array_tests
    use call_tests
    use checks
    implicit none

    call context%create()
    call context%set("device", "cpu")
    call test_arrays()
    call test_calls()
    call context%destroy()

    print "(i0, a, i0, a)", passed, " passed, ", failed, " failed"
    if (failed > 0) error stop
end program
