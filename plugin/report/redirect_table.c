/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/report/formats.h"

#include <inttypes.h>

#include "osmperfmgr/db/redirect.h"

static void write_node(FILE *out, const struct pm_db *db, const struct pm_node *node,
		       const bool *chosen)
{
	bool any = false;

	PM_FOR_EACH_PORT(port, db, node) {
		struct pm_address to;

		if (!chosen[port - db->ports] || !pm_redirect_get(port, &to))
			continue;
		if (!any)
			fprintf(out,
				"   Node GUID       ESP0   Name\n"
				"   ---------       ----   ----\n"
				"   0x%" PRIx64 " %d      %s\n\n"
				"   Port Valid  LIDs     PKey  QP    PKey Index\n"
				"   ---- -----  ----     ----  --    ----------\n",
				node->guid, node->first_number == 0, pm_node_name(db, node));
		any = true;
		fprintf(out, "   %u    1      %u->%u  0x%x 0x%" PRIx32 "   %u\n",
			pm_port_number(db, node, port), port->lid, to.lid, to.pkey, to.qp,
			to.pkey_index);
	}
	if (any)
		fputc('\n', out);
}

void pm_format_redirects(FILE *out, const struct pm_db *db, const bool *chosen)
{
	fputs("\nRedirection Table\n-----------------\n", out);
	PM_FOR_EACH_NODE(node, db)
		write_node(out, db, node, chosen);
}
