# `make` builds the model with its physics translated, and `make original` as it is.
# pkg-config must find sundog-fortran, and the PATH must have sundog-translate.

FC = gfortran
FFLAGS = -O2 -ffp-contract=off
TRANSLATE = sundog-translate
SUNDOG_FLAGS = $(shell pkg-config --cflags --libs sundog-fortran)

model: translated/physics.f90 model.f90
	$(FC) $(FFLAGS) -Jtranslated $^ -o $@ $(SUNDOG_FLAGS)

translated/physics.f90: physics.f90
	$(TRANSLATE) $< --routine time_step --output $(@D) --depfile $(@D)/inputs.d

# The modules and the included files that the translator has read.
-include translated/inputs.d

original: physics.f90 model.f90
	mkdir -p plain
	$(FC) $(FFLAGS) -Jplain $^ -o $@

clean:
	rm -rf model original plain translated

.PHONY: clean
