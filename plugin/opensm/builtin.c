/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "opensm.h"

#ifdef ENABLE_OSM_PERF_MGR

void pm_builtin_settings(const osm_opensm_t *osm, struct pm_config *config)
{
	const osm_subn_opt_t *options = &osm->subn.opt;
	struct pm_error error;

	config->enabled = options->perfmgr;
	config->follow_redirects = options->perfmgr_redir;
	config->ignore_cas = options->perfmgr_ignore_cas;
	config->hide_absent = options->perfmgr_rm_nodes;
	config->log_errors = options->perfmgr_log_errors;
	config->query_cpi = options->perfmgr_query_cpi;
	config->log_xmit_wait = options->perfmgr_xmit_wait_log;
	config->xmit_wait_threshold = options->perfmgr_xmit_wait_threshold;
	/* opensm checks these two in its file, but not on its command line. */
	if (options->perfmgr_sweep_time_s)
		config->period_ms = options->perfmgr_sweep_time_s * UINT64_C(1000);
	if (options->perfmgr_max_outstanding_queries)
		config->window = options->perfmgr_max_outstanding_queries;
	if (options->event_db_dump_file &&
	    !pm_config_set(config, "event_db_dump_file", options->event_db_dump_file, &error))
		osm_log((osm_log_t *)&osm->log, OSM_LOG_ERROR, "osmperfmgr: %s\n", error.text);
}

/*
 * The built-in binds last. We must bind after it: ibsim gives replies to whoever registered last.
 */
bool pm_opensm_is_bound(const osm_opensm_t *osm)
{
	return __atomic_load_n(&osm->perfmgr.bind_handle, __ATOMIC_ACQUIRE);
}

void pm_builtin_disable(osm_opensm_t *osm)
{
	osm_perfmgr_set_state(&osm->perfmgr, PERFMGR_STATE_DISABLE);
}

#else

void pm_builtin_settings(const osm_opensm_t *osm, struct pm_config *config)
{
	(void)osm;
	(void)config;
}

bool pm_opensm_is_bound(const osm_opensm_t *osm)
{
	return __atomic_load_n(&osm->sa.mad_ctrl.h_bind, __ATOMIC_ACQUIRE);
}

void pm_builtin_disable(osm_opensm_t *osm)
{
	(void)osm;
}

#endif
