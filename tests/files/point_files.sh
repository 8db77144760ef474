#!/usr/bin/env bash
# Lists of points in files, as people save them.
# shellcheck source=tests/command/common.sh
. "${srcdir:?}/tests/command/common.sh"

mkdir model
cat >model/wells.stencil <<'END'
grid 20, 5
field water
points wells(rate) = "wells.txt"
step { at wells { record flow = rate * (100 * i + j) } }
END

# reads FIRST SECOND TEXT: the file with this text has the same two wells, under these names.
reads() {
    printf '%b' "$3" >model/wells.txt
    sundog 0 run model/wells.stencil --device cpu --reference --record wells=flow.csv
    diff <(printf '%s\n' step,time,station,flow "1,1,$1,1804.5" "1,1,$2,-808") flow.csv ||
        fail "misread: $3"
}

reads a b 'name,i,j,rate\na,12,3,1.5\nb,4,4,-2'
reads a b '\xef\xbb\xbf"Station","J","I",note,Rate\r\n"a",3,12,"x,\r\ny",1.5\r\n b , 4, 4.0,,-2\r\n,,,,\r\n'
reads 'a a' b 'sep=;\rWells, 2024\r\rname;i;j;rate;\ra a;12;3;1,5;\rb;4;4;-2;\r'
reads 'a a' 2 'i\tj\trate\tname\n12\t3\t1.5\ta a\n\n4\t4\t-2\t\n'
reads 1 2 '# rate j i\n1.5e+00 3.0e+00 1.2e+01\n-2 4 4\n'
reads 1 2 '# i and j count from 0\n  12   3  0.15D+01  # deep\n\t4\t4\t-2\n'
reads 007 'b b' '007 12 3 1.5\n"b b" 4 4 -2\n'
reads 1 2 '12;3;1,5\n4;4;-2\n'
reads '#1' b 'name,i,j,rate\n"#1",12,3,1.500\n# c,1,1,1\nb,4,4,-2\n'
reads 1 2 'i,j,rate\n12,3,"1,5"\n#5,1,1\n4,4,-2\n'
reads 1 2 'i;j;rate\n12;3;1,500\n4;4;-2,000\n'
reads 41 42 '41,12,3,1.5\n42,4,4,-2\n'

# sums TEXT TOTAL: marks that group thousands.
sums() {
    printf '%b' "$1" >model/wells.txt
    sed 's/record flow = .*/water = rate } }\nreport total = sum(water)/' model/wells.stencil >model/sum.stencil
    sundog 0 run model/sum.stencil --device cpu --reference
    prints "total = $2"
}

sums 'i\tj\trate\n1\t1\t1,250\n2\t2\t950.5\n3\t3\t12,000\n' 14200.5
sums 'i;j;rate\n1;1;1.250\n2;2;1.000.950,5\n' 1002200.5
sums 'i;j;rate\n1;1;1 250,125\n2;2;\xe2\x88\x921\xc2\xa0000\n' 250.125

# refuses TEXT MESSAGE...
refuses() {
    printf '%b' "$1" >model/wells.txt
    sundog 1 check model/wells.stencil
    has err "${@:2}"
}

refuses 'i,j,rate\n1,1,1\n20,1,1\n' 'model/wells.txt:3:1: error: this point is outside the grid'
refuses 'i,j,rate\r\n1,4.5,1\r\n' 'wells.txt:2:3:' 'j is 4.5'
refuses 'i,j,size\n1,1,1\n' "no column 'rate'"
refuses 'i,j,rate,i\n1,1,1,1\n' "two columns are called 'i'"
refuses 'i,j,rate\n1,1,\n' "no value for 'rate'"
refuses 'i,j,rate\n1,1,1,5\n' 'has 4 cells, where 3 are expected'
refuses 'i,j,rate\n1,1,"1,234"\n' 'in 1,234' 'thousands'
refuses 'i;j;rate\n1;1;1.234\n' 'in 1.234' 'thousands'
refuses 'i j rate\n1 1 1,234\n2 2 0.5\n3 3 0,5\n' 'wells.txt:2:5:' 'thousands'
refuses 'i;j;rate\n1;1;12.34,5\n' "'rate' must be a number"
refuses 'name,i,j,rate\na,1,1,2\n#2 well,2,2,3\n' 'wells.txt:3:1:' "name begins with '#'"
refuses '#1 1 1 2\nb 2 2 3\n' 'wells.txt:1:1:' "name begins with '#'"
refuses 'name,i,j,rate\n"a,1,2,2\nb,2,4,3\n"c",5,4,4\n' 'wells.txt:2:1:' 'not closed until line 4'
refuses 'i,j,rate,note\n1,2,2,"deep\n2,4,3,5"\n' 'not closed until line 3'
refuses '1 2 3 4\n2 3 4 5\n' 'one number more than i, j, rate'
refuses '1,5;2,5;3;4\n' 'one number more than i, j, rate'
refuses 'name,i,j,rate\na,1.5,1,1\nb,2,2,1\nTotal,3.5,3,2\n' 'wells.txt:4:' 'the sum of those above'
refuses '# j, i, rate (m3/s)\n1 2 3\n' 'in another order'
refuses '# i j rate\n1 2 3\n# j i rate\n2 1 3\n' 'wells.txt:3:1:' 'in another order'
refuses 'i,j,rate\n1,1,nan\n' "'rate' must be a number"
refuses 'name i j rate\nnorth 2 1 1 1\n' 'has 5 cells'
refuses 'name,y,x,rate\na,1,1,1\n' 'wells.txt:1:6:' "'i' must be a number" 'No header names'
refuses 'x,y,rate\n1,1,1\n' 'No header names the columns i and j'
refuses '1 1 1\n2 2\n' 'wells.txt:2:1:' 'has 2 cells'
refuses 'i,j,rate\n' 'lists no points'
refuses '' 'lists no points'
refuses '\xff\xfei\0,\0' 'UTF-16'
refuses 'name,i,j,rate\n\xc5rhus,1,1,1\n' 'not UTF-8'
