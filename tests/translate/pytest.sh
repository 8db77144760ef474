#!/usr/bin/env bash
# pytest.sh [PYTEST_OPTION]...: the tests of the Python package.
set -euo pipefail

python=${SUNDOG_BUILD:?}/venv/bin/python
[[ -x $python ]] || { echo "There is no $python; ./quickstart python makes it." && exit 77; }
[[ -f $SUNDOG_BUILD/sundog.mod ]] || { echo "The Fortran module was not built." && exit 77; }

export PYTHONPATH=${srcdir:?}/python PYTHONPYCACHEPREFIX=$SUNDOG_CACHE/python
export SUNDOG_CC=$srcdir/tests/programs/quick-cc
exec "$python" -m pytest -q -p no:cacheprovider "${@:-$srcdir/python/tests}"
