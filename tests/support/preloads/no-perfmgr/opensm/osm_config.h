/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* First on the include path, this turns opensm's headers into those of a build without PerfMgr. */
#include_next <opensm/osm_config.h>

#undef ENABLE_OSM_PERF_MGR
#undef ENABLE_OSM_PERF_MGR_PROFILE
