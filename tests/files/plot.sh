#!/usr/bin/env bash
# --plot: orientation, colours and sizes, read back from the pictures.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"
need cc pkg-config

cat >pixel.c <<'END'
/* pixel FILE X Y: the size of a picture, and its colour X% across and Y% down. */
#include <png.h>
#include <stdio.h>
#include <stdlib.h>
int main(int count, char **arguments)
{
    png_image image = {.version = PNG_IMAGE_VERSION};
    if (count != 4 || !png_image_begin_read_from_file(&image, arguments[1]))
        return 1;
    image.format = PNG_FORMAT_RGB;
    unsigned char *pixel = malloc(PNG_IMAGE_SIZE(image));
    if (!png_image_finish_read(&image, NULL, pixel, 0, NULL))
        return 1;
    pixel += 3 * (image.height * atoi(arguments[3]) / 100 * image.width +
                  image.width * atoi(arguments[2]) / 100);
    printf("%u %u %d %d %d\n", image.width, image.height, pixel[0], pixel[1], pixel[2]);
}
END
read -ra flags < <(pkg-config --cflags --libs libpng) || skip "libpng was not found"
cc -o pixel pixel.c "${flags[@]}"

# shows FILE X Y CONDITION: a condition on width, height, red, green and blue.
shows() {
    local width height red green blue
    read -r width height red green blue < <(./pixel "$1" "$2" "$3") || fail "$1 is no picture"
    (($4)) || fail "$1 ($width x $height) has $red $green $blue at $2% $3%: not $4"
}
dark='red + green < 100' yellow='red > 220 && green > 220 && blue < 120'
teal='red < 80 && green > 120 && blue > 120'
grey='red == green && green == blue && red > 100 && red < 200'

cat >p.stencil <<'END'
param nx = 6, ny = 4
grid nx, ny, 2
field corners
field signs[i, j]
field nearly_positive[i, j]
field constant[i, j]: i32
field undefined[i, j]
init {
    corners = k > 0 ? 50 : j < ny / 2 ? (i < nx / 2 ? 1 : 2) : (i < nx / 2 ? 3 : sqrt(-1 - i))
    signs = i < 2 ? -3 : i < 4 ? 0 : 4
    nearly_positive = i < 3 ? -1 : 30
    constant = 7
    undefined = sqrt(-1 - i)
}
step { constant = 7 }
END

# Level 0, with j upward.
shows_corners() {
    shows "$1" 35 70 "$dark"
    shows "$1" 60 70 "$teal"
    shows "$1" 35 35 "$yellow"
    shows "$1" 60 35 "$grey"
    shows "$1" 0 0 'width > 300 && width < 2000 && height > 250 && height < 1500'
}

plots=()
for field in corners signs nearly_positive constant undefined; do
    plots+=(--plot "$field=$field.png")
done
run 0 p.stencil --reference "${plots[@]}"
shows_corners corners.png
shows signs.png 20 50 'blue > red + 60'
shows signs.png 50 50 'red > 235 && green > 235 && blue > 235'
shows signs.png 80 50 'red > blue + 60'
shows nearly_positive.png 30 50 "$dark"
shows nearly_positive.png 70 50 "$yellow"
shows constant.png 50 50 "$teal"
shows undefined.png 50 50 "$grey"

run_on 3 0 p.stencil --plot corners=three.png
same corners.png three.png

# More points than pixels, and than one strip holds.
run 0 p.stencil --set nx=1700 --set ny=700 --plot corners=large.png
shows_corners large.png
run 0 p.stencil --reference --set nx=20000 --set ny=2 --plot corners=oblong.png
shows_corners oblong.png

# The same corners in a level and in both sections, and frames on a fixed scale.
cat >views.stencil <<'END'
grid 6, 4, 4
field level, along, across, rising
func quarters(right, up) = up ? (right ? sqrt(-1 - i) : 3) : (right ? 2 : 1)
init {
    level = k == 3 ? quarters(i > 2, j > 1) : 50
    along = j == 1 ? quarters(i > 2, k < 2) : 50
    across = i == 4 ? quarters(j > 1, k > 1) : 50
}
step { rising = step_number }
END
run_on 2 0 views.stencil --steps 5 --plot level=level.png:k=-1 --plot along=along.png:j=1,flip \
    --plot across=across.png:i=4 --plot rising=frame.png:every=2,min=0,max=4
for picture in {level,along,across}.png; do
    shows_corners "$picture"
done
[[ $(echo frame*) == "$(echo frame-0000000{0,2,4}.png)" ]] || fail "the frames are $(echo frame*)"
shows frame-00000000.png 50 50 "$dark"
shows frame-00000002.png 50 50 "$teal"
shows frame-00000004.png 50 50 "$yellow"
run 2 views.stencil --reference --plot level=level.png:j=4
has err "cannot draw 'level' at j = 4: it runs from 0 to 3"

# Coordinates put the north up and space the points: the last column takes most of the width.
cat >placed.stencil <<'END'
grid 6, 4
field f, lon[i], lat[j]
describe lon: units = "degrees_east"
describe lat: units = "degrees_north"
func quarters(right, up) = up ? (right ? sqrt(-1 - i) : 3) : (right ? 2 : 1)
init { lon = i < 5 ? 170 + i : 200; lat = 40 - 8 * j; f = quarters(i == 5, j < 2) }
END
run_on 2 0 placed.stencil --reference --plot f=placed.png
shows_corners placed.png

# A curvilinear grid, here turned by a quarter, is drawn as a map.
sed -e 's/lon\[i\], lat\[j\]/lon, lat/' \
    -e 's/^init.*/init { lon = 30 - 10 * j; lat = 4 * i; f = quarters(j < 2, i > 2) }/' \
    placed.stencil >turned.stencil
run 0 turned.stencil --reference --plot f=turned.png
shows_corners turned.png

# A profile is a line, which here zigzags until the NaNs begin. One along k stands upright.
cat >profiles.stencil <<'END'
grid 2, 800, 700
field along[j], column[k]
init { along = j < 400 ? j % 2 : sqrt(-j); column = k < 350 ? k % 2 : sqrt(-k) }
END
run 0 profiles.stencil --reference --plot along=along.png --plot column=column.png
white='red + green + blue == 765'
shows along.png 30 50 "$dark"
shows along.png 70 50 "$white"
shows column.png 50 70 "$dark"
shows column.png 50 30 "$white"

# Maps, with the north up and the west on the left.
cat >m.stencil <<'END'
mesh 2
mesh field clon[cell], clat[cell], elon[edge], elat[edge], vlon[vertex], vlat[vertex]
field c[cell, k], e[edge], v[vertex]
func quarters(lon, lat) = lat < 0 ? (lon < 0 ? 1 : 2) : (lon < 0 ? 3 : sqrt(-1 - lat))
init { c = k ? quarters(clon, clat) : 50; e = quarters(elon, elat); v = quarters(vlon, vlat) }
END
run_on 2 0 m.stencil --reference --mesh icosahedron:3 --plot c=c.png:k=1 --plot e=e.png --plot v=v.png
for picture in {c,e,v}.png; do
    shows_corners "$picture"
done
run 2 m.stencil --reference --mesh icosahedron:0 --plot c=c.png:i=1
has err 'cannot draw a section'

# On a periodic plane, the cell across both seams shows in all four corners, and nowhere else.
need ncgen
ncgen -o torus.nc <<'END'
netcdf torus {
dimensions: nCells = 9; nVertices = 9; maxEdges = 4;
variables:
    double xVertex(nVertices), yVertex(nVertices); int verticesOnCell(nCells, maxEdges);
    :on_a_sphere = "NO"; :is_periodic = "YES"; :x_period = 3.; :y_period = 3.;
data:
    xVertex = 0, 1, 2, 0, 1, 2, 0, 1, 2; yVertex = 0, 0, 0, 1, 1, 1, 2, 2, 2;
    verticesOnCell = 1,2,5,4, 2,3,6,5, 3,1,4,6, 4,5,8,7, 5,6,9,8, 6,4,7,9, 7,8,2,1, 8,9,3,2, 9,7,1,3;
}
END
printf 'mesh\nfield h[cell]\ninit { h = cell == 8 }\n' >t.stencil
run 0 t.stencil --reference --mesh torus.nc --plot h=torus.png
for x in 16 80; do
    shows torus.png $x 14 "$yellow"
    shows torus.png $x 86 "$yellow"
    shows torus.png $x 50 "$dark"
done
shows torus.png 48 50 "$dark"
