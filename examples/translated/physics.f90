! Pollution that a wind carries over a plain, and that turbulence mixes upwards.
! This is ordinary Fortran, which knows nothing of Sundog.
module physics
    implicit none
    private
    public :: wp, time_step

    integer, parameter :: wp = kind(1d0)
    real(wp), parameter :: lifetime = 400  ! in time steps

contains

    ! Speeds are in cells per step, and the diffusivity is in square cells per step.
    subroutine time_step(nx, ny, nz, wind, diffusivity, emission, smoke)
        integer, intent(in) :: nx, ny, nz
        real(wp), intent(in) :: wind(nz), diffusivity(nz + 1), emission(nx, ny)
        real(wp), intent(inout) :: smoke(nx, ny, nz)
        integer :: i, j

        smoke(:, :, 1) = smoke(:, :, 1) + emission
        call advect(nx, ny, nz, wind, smoke)
        do j = 1, ny
            do i = 1, nx
                call mix_column(nz, diffusivity, smoke(i, j, :))
            end do
        end do
    end subroutine

    ! Upwind fluxes along x. Nothing comes in through the ends.
    subroutine advect(nx, ny, nz, wind, smoke)
        integer, intent(in) :: nx, ny, nz
        real(wp), intent(in) :: wind(nz)
        real(wp), intent(inout) :: smoke(nx, ny, nz)
        real(wp) :: flux(nx, ny, nz)
        integer :: i, j, k

        do k = 1, nz
            do j = 1, ny
                do i = 1, nx - 1
                    flux(i, j, k) = wind(k) * merge(smoke(i, j, k), smoke(i + 1, j, k), wind(k) > 0)
                end do
                do i = 2, nx - 1
                    smoke(i, j, k) = smoke(i, j, k) - (flux(i, j, k) - flux(i - 1, j, k))
                end do
            end do
        end do
    end subroutine

    ! Implicit diffusion and decay in one column, by the Thomas algorithm.
    subroutine mix_column(nz, diffusivity, column)
        integer, intent(in) :: nz
        real(wp), intent(in) :: diffusivity(nz + 1)
        real(wp), intent(inout) :: column(:)
        real(wp) :: upper(nz), pivot
        integer :: k

        pivot = 1 + 1 / lifetime + diffusivity(2)
        upper(1) = diffusivity(2) / pivot
        column(1) = column(1) / pivot
        do k = 2, nz
            pivot = 1 + 1 / lifetime + diffusivity(k) * (1 - upper(k - 1)) + diffusivity(k + 1)
            upper(k) = diffusivity(k + 1) / pivot
            column(k) = (column(k) + diffusivity(k) * column(k - 1)) / pivot
        end do
        do k = nz - 1, 1, -1
            column(k) = column(k) + upper(k) * column(k + 1)
        end do
    end subroutine
end module
