/* The limits that Linux's control groups put on this process, as containers and batch systems set
 * them. Both versions of the interface are read. Nothing here uses an arena, as arenas ask it. */
#ifndef SUNDOG_SUPPORT_CGROUP_H
#define SUNDOG_SUPPORT_CGROUP_H

/* The CPU quota in cores, and the bytes of memory that are left. Infinite without a limit. */
double cgroup_cores(void);
double cgroup_free_memory(void);

/* Reads one of Linux's files of statistics: the number at `position` among the words after `label`,
 * on the first line that starts with the label. NaN if there is none, as for the word "max". */
double cgroup_read_number(const char *folder, const char *name, const char *label, int position);

#endif
