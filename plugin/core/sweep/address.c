/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "address.h"

#include "osmperfmgr/db/redirect.h"

#define FULL_MEMBER 0x8000

int32_t pm_pkey_index(const struct pm_round *round, uint16_t pkey)
{
	int32_t limited = -1;

	for (uint32_t i = 0; i < round->pkey_count && pkey & ~FULL_MEMBER; i++) {
		if (round->pkeys[i] == (pkey | FULL_MEMBER))
			return (int32_t)i;
		if (round->pkeys[i] == (pkey & ~FULL_MEMBER))
			limited = (int32_t)i;
	}
	return limited;
}

/* False if our port has no such P_Key. */
static bool keep_redirect(const struct pm_round *round, struct pm_port *port, struct pm_address *to)
{
	int32_t index = pm_pkey_index(round, to->pkey);

	to->pkey_index = (uint16_t)index;
	return index >= 0 && pm_redirect_set(port, to);
}

void pm_address_of(struct pm_address *to, const struct pm_round *round, struct pm_port *port)
{
	/* The local table may have changed since the redirect. */
	if (port->cells && round->config->follow_redirects && pm_redirect_get(port, to) &&
	    keep_redirect(round, port, to))
		return;
	*to = (struct pm_address){ .qp = PM_DEFAULT_QP,
				   .qkey = PM_DEFAULT_QKEY,
				   .lid = port->lid,
				   .pkey = PM_DEFAULT_PKEY,
				   .pkey_index = round->default_pkey_index,
				   .sl = port->sl };
}

bool pm_address_redirect(const struct pm_round *round, struct pm_port *port, const uint8_t *mad)
{
	struct pm_address to;

	return round->config->follow_redirects && pm_mad_redirect(mad, &to) &&
	       keep_redirect(round, port, &to);
}
