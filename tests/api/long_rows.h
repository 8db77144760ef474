/* Programs that test_host_arrays.c tunes in host arrays. tests/unit/test_reach.c shows that they
 * reach the staging buffer and the other ways to store such rows. */
#ifndef SUNDOG_TESTS_API_LONG_ROWS_H
#define SUNDOG_TESTS_API_LONG_ROWS_H

static const char *const long_rows[] = {
    "grid 150, 5, 3\nperiodic i, j, k\nfield a, b\nfield c : f32\n"
    "step { b = (a[i-1] + a[i+1, k+1] + a[j+1]) / 4; c = a - a[k-1]; swap a, b }\n",
    "grid 201, 6\nperiodic i, j\nfield a, b, d, sea\nfield c : f32\ninit { sea = 1 }\n"
    "step {\n"
    "    b = sea + sea[i+1] < 10 ? (a[i-3] + a[i+1] + c[i-1] + c[i+2]) / 8 : a[j+1]\n"
    "    d = a[i+1, j-1] - a[i+2, j-1]; swap a, b\n"
    "}\n",
    "grid 131, 9\nperiodic i, j\nfield a, b, c\n"
    "step {\n"
    "    let root = sqrt(1 + a * a) / (2 + a)\n"
    "    b = (root[j-1] + root + root[j+1] + a[i-1, j+1] + a[i+1, j+1]) / 8; c = a; swap a, b\n"
    "}\n",
    /* Its rows have two strips, and `c` is stored in place. */
    "grid 4200, 3\nperiodic i, j\nfield a, b, c, d\nfield e : f32\n"
    "step { b = a[i+1] + c; d = a[i-1] - c; e = c * a; c = (c + a[j+1]) / 2 }\n",
    /* Each of its two kernels has a single output, which needs no staging. */
    "grid 77, 4, 2\nperiodic i\nfield a[i, j], b[i, j]\nfield c : f32\n"
    "step { b = (a[i-1] + a[i+1]) / 2; c = (a[i-1] - a[i+1]) / 3; swap a, b }\n",
    /* Its loop is long enough to bypass the staging buffer. */
    "grid 75, 9\nperiodic i, j\nfield a, b, c, sea\ninit { sea = 1 }\n"
    "func once(x) = (x * 0.75 + 0.5) * 1.25 - 0.125\n"
    "func four(x) = once(once(once(once(x))))\n"
    "func many(x) = four(four(four(four(x))))\n"
    "step {\n"
    "    b = sea + sea[i+1] < 10 ? many(a[i-1]) - many(2 * a[i+1]) : a\n"
    "    c = many(3 * a[j-1]) - many(5 * a[j+1]); swap a, b\n"
    "}\n"};

#endif
