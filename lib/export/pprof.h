/* pprof's profile.proto, gzipped (doc/pprof.md). */
#ifndef CT_EXPORT_PPROF_H
#define CT_EXPORT_PPROF_H

#include "export/writer.h"
#include "snapshot/snapshot.h"

void ct_write_pprof(struct ct_writer *writer, const comptrace_snapshot *snapshot);

#endif
