libruntime_la_SOURCES += \
	runtime/io/checkpoint.c runtime/io/checkpoint.h \
	runtime/io/claims.c runtime/io/claims.h \
	runtime/io/clock.c runtime/io/clock.h \
	runtime/io/codec.c runtime/io/codec.h \
	runtime/io/collection/climatology.c \
	runtime/io/collection/join.c \
	runtime/io/collection/matching.c \
	runtime/io/collection/read.c \
	runtime/io/collection/record_times.c runtime/io/collection/record_times.h \
	runtime/io/collection/request.c \
	runtime/io/collection/selection.c runtime/io/collection/selection.h \
	runtime/io/collection/selector.h \
	runtime/io/collection/collection.c runtime/io/collection/collection.h \
	runtime/io/conventions.c runtime/io/conventions.h \
	runtime/io/files.h \
	runtime/io/forcing/counted.c runtime/io/forcing/counted.h \
	runtime/io/forcing/forcing.c runtime/io/forcing/forcing.h \
	runtime/io/forcing/forcing_dates.c runtime/io/forcing/forcing_dates.h \
	runtime/io/forcing/read_ahead.c runtime/io/forcing/read_ahead.h \
	runtime/io/forcing/target.c runtime/io/forcing/target.h \
	runtime/io/forcing/timetable.c runtime/io/forcing/timetable.h \
	runtime/io/forcing/blend.c runtime/io/forcing/blend.h \
	runtime/io/horizon.c \
	runtime/io/lineage.c runtime/io/lineage.h \
	runtime/io/mesh_fields.c runtime/io/mesh_fields.h \
	runtime/io/mesh_input.c runtime/io/mesh_input.h \
	runtime/io/mesh_place.c runtime/io/mesh_place.h \
	runtime/io/mesh_write.c runtime/io/mesh_write.h \
	runtime/io/ncfile.c runtime/io/ncfile.h \
	runtime/io/ncvar.c runtime/io/ncvar.h \
	runtime/io/open.c \
	runtime/io/time_axis.c runtime/io/time_axis.h \
	runtime/io/cf/alignment.c runtime/io/cf/alignment.h \
	runtime/io/cf/atlas.c runtime/io/cf/atlas.h \
	runtime/io/cf/attributes.c runtime/io/cf/attributes.h \
	runtime/io/cf/decoding.c runtime/io/cf/decoding.h \
	runtime/io/cf/groups.c runtime/io/cf/groups.h \
	runtime/io/cf/labels.c runtime/io/cf/labels.h \
	runtime/io/cf/line.c runtime/io/cf/line.h \
	runtime/io/cf/load.c runtime/io/cf/load.h \
	runtime/io/cf/staggering.c runtime/io/cf/staggering.h \
	runtime/io/cf/surface.c runtime/io/cf/surface.h \
	runtime/io/cf/variable.c runtime/io/cf/variable.h \
	runtime/io/hdf5/format.c runtime/io/hdf5/format.h \
	runtime/io/hdf5/library.c runtime/io/hdf5/library.h \
	runtime/io/input/coordinate_fields.c runtime/io/input/coordinate_fields.h \
	runtime/io/input/graph_writer.c runtime/io/input/graph_writer.h \
	runtime/io/input/init_checks.c \
	runtime/io/input/inputs.c runtime/io/input/inputs.h \
	runtime/io/input/placement.c \
	runtime/io/input/sites.c runtime/io/input/sites.h \
	runtime/io/mesh/esmf.c \
	runtime/io/mesh/outlines.c \
	runtime/io/mesh/read.c runtime/io/mesh/read.h \
	runtime/io/mesh/reader.c runtime/io/mesh/reader.h \
	runtime/io/mesh/rows.c \
	runtime/io/mesh/ugrid.c \
	runtime/io/output/append.c runtime/io/output/append.h \
	runtime/io/output/capture.c runtime/io/output/capture.h \
	runtime/io/output/choices.c runtime/io/output/choices.h \
	runtime/io/output/chunk_index.c runtime/io/output/chunk_index.h \
	runtime/io/output/coordinate_choice.h \
	runtime/io/output/coordinate_dimensions.c \
	runtime/io/output/coordinate_references.c \
	runtime/io/output/coordinates.c runtime/io/output/coordinates.h \
	runtime/io/output/gather.c runtime/io/output/gather.h \
	runtime/io/output/header.c runtime/io/output/header.h \
	runtime/io/output/intervals.c runtime/io/output/intervals.h \
	runtime/io/output/output.c runtime/io/output/output.h \
	runtime/io/output/record.c runtime/io/output/record.h \
	runtime/io/output/record_file.c runtime/io/output/record_file.h \
	runtime/io/output/state_file.c runtime/io/output/state_file.h \
	runtime/io/output/stream.c runtime/io/output/stream.h \
	runtime/io/output/survey.c runtime/io/output/survey.h \
	runtime/io/output/writer.c runtime/io/output/writer.h \
	runtime/io/restart/changes.c runtime/io/restart/changes.h \
	runtime/io/restart/digest.c runtime/io/restart/digest.h \
	runtime/io/restart/identity.c runtime/io/restart/identity.h \
	runtime/io/restart/provenance.c runtime/io/restart/provenance.h \
	runtime/io/restart/restart.c runtime/io/restart/restart.h \
	runtime/io/series/csv.c \
	runtime/io/series/file.c runtime/io/series/file.h \
	runtime/io/series/netcdf.c \
	runtime/io/series/places.c runtime/io/series/places.h \
	runtime/io/series/series.c runtime/io/series/series.h
