! Sundog's Fortran interface; docs/fortran.md is the guide. Its parts are compiled together, each
! after those that it uses, and only what the last module lists is public.
#include "sundog_base.f90"
#include "sundog_layouts.F90"
#include "sundog_calls.F90"
#include "sundog_stages.F90"
#include "sundog_hosts.F90"
#include "sundog_meshes.f90"
#include "sundog_programs.f90"
#include "sundog_contexts.f90"
#include "sundog_runs.f90"

module sundog
    use sundog_base, only: sundog_error_message, sundog_version, sundog_trace_profile, &
        sundog_ok, sundog_error, sundog_wrong_call, sundog_until_stop, &
        sundog_f64, sundog_f32, sundog_i32, sundog_mean, sundog_min, sundog_max, &
        sundog_on_cells, sundog_on_faces, sundog_on_periodic_faces, &
        sundog_read, sundog_write, sundog_read_write, &
        sundog_text, sundog_dot, sundog_json, sundog_ir, &
        sundog_device_auto, sundog_device_cpu, sundog_device_cuda, sundog_device_opencl, &
        sundog_device_hybrid, &
        sundog_allow_nan, sundog_allow_overwrite, sundog_allow_new_inputs, sundog_allow_new_time, &
        sundog_allow_forced_init, sundog_allow_other_coordinates, sundog_allow_other_dates, &
        sundog_allow_other_units, sundog_allow_lost_input, sundog_allow_unchecked_stages, &
        sundog_allow_gaps, sundog_allow_old_init, sundog_allow_omitted_land
    use sundog_stages, only: sundog_access, sundog_block, sundog_column, &
        sundog_block_stage, sundog_column_stage
    use sundog_calls, only: sundog_call
    use sundog_hosts, only: sundog_host
    use sundog_meshes, only: sundog_mesh, sundog_cells, sundog_edges, sundog_vertices
    use sundog_programs, only: sundog_program
    use sundog_contexts, only: sundog_context
    use sundog_runs, only: sundog_run
    implicit none
end module
