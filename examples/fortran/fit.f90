! Fits two Gaussians to the speeds in each interior cell of a simulation, where they lie.
program fit
    use, intrinsic :: iso_fortran_env, only: real64
    use emfit
    implicit none

    integer, parameter :: particles = 200, cells = 100
    real(real64), target :: speed(particles, 0:cells + 1) ! with a ghost cell at each end
    real(real64), target :: mean(cells, 2)
    integer, target :: status(cells)
    type(emfit_context) :: context
    type(emfit_plan) :: plan
    integer :: cell, i

    ! Every other particle belongs to a beam, which is faster in each cell.
    do cell = 0, cells + 1
        do i = 1, particles
            speed(i, cell) = sin(1.0_real64 * i) + mod(i, 2) * (5 + 0.1_real64 * cell)
        end do
    end do

    call context%create()
    call plan%create(context, "gmm")
    call plan%set("k", 2)
    ! The library's axes are problem, row and feature: here dimension 2, dimension 1, and none.
    call plan%input("values", emfit_view(speed(:, 1:cells)), axes=[2, 1, 0])
    call plan%output("mean", emfit_view(mean))
    call plan%output("status", emfit_view(status))
    call plan%fit()

    print "(i0, a)", count(status == EMFIT_CONVERGED), " converged"  ! prints: 100 converged
    print "(a, 2f5.1)", "beams:", mean(1, 2), mean(cells, 2)         ! prints: beams:  5.1 15.0

    call plan%destroy()
    call context%destroy()
end program
