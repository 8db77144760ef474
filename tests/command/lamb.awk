# Compares the seismograms of examples/earthquake.stencil with lamb=1, as CSV, with the exact
# vertical displacement of the surface of a half-space, which Pekeris found for a Poisson's ratio of
# 1/4. It takes the program's `r` and `width`, and prints the largest error, as a share of the
# station's peak.
function rate(t) { return -2 * (t / width - 4) / width * blow * exp(-(t / width - 4)^2) }

# The response to a force that is switched on, as a share of its final value. tau is the time over
# that of the S wave, and the Rayleigh wave comes at tau = slow.
function response(tau,    rayleigh) {
    rayleigh = sqrt((3 * root3 + 5) / (slow^2 - tau^2))
    if (tau > 1)
        return (6 - rayleigh) / 6
    return (6 - rayleigh - root3 / sqrt(tau^2 - 1 / 4) + \
            sqrt((3 * root3 - 5) / (tau^2 - (3 - root3) / 4))) / 12
}

# The response, convolved with the force's rate. With tau = slow - s^2 nothing is singular.
function exact(t, far,    unit, ds, s, total) {
    unit = far / beta
    ds = sqrt(slow - 1 / root3) / 400
    for (s = ds / 2; s < 400 * ds; s += ds)
        total += response(slow - s^2) * rate(t - (slow - s^2) * unit) * unit * 2 * s * ds
    total += blow * exp(-((t - slow * unit) / width - 4)^2)
    return 3 * total / (32 * atan2(1, 1) * density * beta^2 * far)
}

function greater(a, b) { return a > b ? a : b }

BEGIN {
    FS = ","
    h = 100; dt = 0.015; beta = 3464; density = 2700; blow = 1e12
    root3 = sqrt(3); slow = sqrt(3 + root3) / 2
    distance["along the fault"] = h * r
    distance["diagonal"] = h * r * sqrt(2)
    distance["above"] = h * sqrt(int(r / 2)^2 + int(r / 4)^2)
}

NR > 1 {
    if ($0 ~ /nan|inf/)
        broken = 1
    wanted = exact($1 * dt, distance[$3])
    peak[$3] = greater(peak[$3], sqrt(wanted^2))
    error[$3] = greater(error[$3], sqrt(($6 - wanted)^2))
}

END {
    for (station in distance)
        worst = greater(worst, error[station] / peak[station])
    if (!broken)
        printf "error = %.2g\n", worst
}
