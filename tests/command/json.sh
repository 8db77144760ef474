#!/usr/bin/env bash
# Programs as JSON: the commands, places in another language, and mistakes.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"

block json docs/json.md >advect.json
sundog 0 print advect.json
diff out <(block stencil docs/json.md) || fail "the page shows another text"

# Plans, errors and failed requirements show the place.
sundog 0 plan advect.json
has out advect.f90:12
sed 's/"begin": 1/"begin": 0/' advect.json >wrong.json
sundog 1 check wrong.json
has err 'advect.f90:12: error: ' 't(2:, :) = (t(2:, :) + t(:n-1, :)) / 2' 't = (t + t[i - 1]) / 2'
sed 's/"fields": \["t"\]/"fields": ["t", "t"]/' advect.json >wrong.json
sundog 1 check wrong.json
has err 'wrong.json (as text):2:10: error: '

# Either form goes on from the other's checkpoint, also if it is saved by Windows or used by a text.
mkdir folder
printf 'use "library.stencil"\ngrid 6, 4; periodic i; field t\ninit { t = i }\nstep { blur(t) }\nreport r = sum(t^2)\n' >folder/model.stencil
echo 'stage blur(f) { f = (f + (f[i+1])) / 2 }' >folder/library.stencil
sundog 0 print folder/model.stencil --format json
{ printf '\xEF\xBB\xBF\r\n ' && sed 's/$/\r/' out; } >folder/model.json
echo 'use "folder/model.json"' >user.stencil
run 0 folder/model.stencil --reference --steps 3
mv out whole
run 0 folder/model.json --reference --steps 1 --checkpoint saved.nc
run 0 user.stencil --reference --steps 3 --restart saved.nc
same out whole

# program DECLARATIONS
program() {
    printf '{"format": "sundog-program", "version": 1, "declarations": [%s]}' "$1" >p.json
}

# refused DECLARATIONS TEXT...
refused() {
    program "$1"
    sundog 1 check p.json
    has err "${@:2}"
}

refused '{"kind": "grid", "sizes": [4, 4],}' 'p.json:1:94: error: this is not valid JSON'
refused '{"kind": "grid", "kind": "grid"}' 'duplicate object key'
refused '{"kind": "grid", "sizes": [4, 1e999]}' 'not valid JSON'
refused '{"kind": "grid"}' 'p.json, at /declarations/0: this object lacks the member "sizes"'
refused '{"kind": "grid", "sizes": [4], "size": 4}' 'has no member "size"'
refused '{"kind": "grid", "sizes": []}' 'at least one item'
refused '{"kind": "grid", "sizes": [4, null]}' '/declarations/0/sizes/1: expected an expression'
refused '{"kind": "grid", "sizes": [[1, "+", 2, "*", 3]]}' '/sizes/0/3: expected an operator of the same'
refused '{"kind": "assign", "target": "a", "value": 1}' 'expected a declaration'
refused '{"kind": "param", "name": "a", "value": 1, "more": [{"kind": "scalar", "name": "b"}]}' 'same kind'
refused '{"kind": "init", "body": [], "at": {"file": "a", "line": 0}}' 'a "line" from 1'
refused "{\"kind\": \"grid\", \"sizes\": $(printf '[%.0s' {1..300})4$(printf ']%.0s' {1..300})}" 'nested too deeply'
echo '{"format": "sundog-program", "version": 2, "novelty": 1}' >p.json
sundog 1 check p.json
has err 'reads version 1'
echo '{"ranks": 4}' >p.json
sundog 1 check p.json
has err 'this JSON is no program'

# No string adds a token to the program, or to the generated code.
refused '{"kind": "field", "fields": ["a\nreport r = 1"]}' '"a?report r = 1" is no name'
refused '{"kind": "field", "fields": ["else"]}' 'is no name'
refused '{"kind": "require", "condition": 1, "message": "\"; report r = 1 # "}' 'double quote'
program '{"kind": "grid", "sizes": [4, 2]}, {"kind": "field", "fields": ["a"]},
  {"kind": "step", "comment": "x\rreport r = 1\nreport s = 2\u001b[0m", "body": [{"kind": "assign", "target": "a", "value": ["a", "+", 1],
    "at": {"file": "*/\n\"<b>%n.f90", "line": 3, "text": "*/ #error /* %s \\\n#error"}}]},
  {"kind": "report", "name": "total", "value": {"kind": "call", "name": "sum", "arguments": ["a"]}}'
run 0 p.json
prints 'total = 8'

# The schema accepts what Sundog writes.
need jsonschema
sundog 0 print "$srcdir/examples/earthquake.stencil" --format json
mv out earthquake.json
expect 0 jsonschema -i advect.json -i p.json -i earthquake.json "$srcdir/docs/program.schema.json"
program '{"kind": "grid"}'
expect 1 jsonschema -i p.json "$srcdir/docs/program.schema.json"
