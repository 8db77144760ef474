#!/usr/bin/env bash
# run.sh FOLDER [LIBFUZZER_OPTION]...
# Runs FOLDER/fuzz_language in FOLDER/work, which keeps the corpus and any input that fails.
# The seeds are the programs of the tests, the examples, the library and the docs, and the tests' tables.
set -euo pipefail

root=$(realpath -- "$(dirname -- "$0")/../..")
mkdir -p -- "$1"/work/{seeds,corpus}
cd -- "$1/work"
cp -R -- "$root/tests/language/parts" .

# Writes each program of its input to a file of its own, without comments.
split_programs() {
    awk -v prefix="seeds/$1" '
        /^# ----/ { close(prefix count); count++ }
        { sub(/ *#.*/, ""); sub(/\.\.\/parts/, "parts") }
        NF { print >(prefix count) }'
}

for file in "$root"/{examples,stencils/library,tests/language{,/errors}}/*.stencil; do
    [[ $file != */limits.stencil ]] || continue # these take the most time that a check may
    name=${file#"$root"/}
    split_programs "${name//\//-}" <"$file"
done
# shellcheck disable=SC2016 # the backquotes are Markdown's
sed -n '/^```stencil/,/^```$/{s/^```.*/# ----/;p}' "$root"/docs/*.md | split_programs doc

count=0
sed -nE "s/^(reads .*|refuses|sums) '([^']*\\\\n[^']*)'.*/\\2/p" "$root/tests/files/point_files.sh" |
    while read -r table; do
        count=$((count + 1))
        printf 'grid 20, 5\npoints p(rate) = "table.txt"\n\f%b' "$table" >"seeds/table$count"
    done

SUNDOG_LIBRARY=$root/stencils/library exec ../fuzz_language -max_len=4096 -timeout=60 \
    -mutate_depth=2 -rss_limit_mb=4096 "${@:2}" corpus seeds
