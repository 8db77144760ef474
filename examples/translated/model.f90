! A chimney smokes for 100 steps. This caller is the same for the original and the translation.
program model
    use physics, only: wp, time_step
    implicit none
    integer, parameter :: nx = 96, ny = 32, nz = 20
    real(wp) :: wind(nz), diffusivity(nz + 1), emission(nx, ny), smoke(nx, ny, nz)
    integer :: k, step

    wind = [(0.2_wp + 0.03_wp * k, k = 1, nz)]
    diffusivity = [(0.02_wp * k * (nz - k), k = 0, nz)]
    emission = 0
    emission(10, 16) = 1
    smoke = 0
    do step = 1, 100
        call time_step(nx, ny, nz, wind, diffusivity, emission, smoke)
    end do
    print "(a, es24.16)", "in the air:   ", sum(smoke)
    print "(a, es24.16)", "on the ground:", sum(smoke(:, :, 1))
end program
