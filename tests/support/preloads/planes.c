/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Shows the simulated adapter as a multi-plane one: mlx5_0 has only QP1, and smi0 only QP0. If the
 * working directory has a file "smi-first", they are listed the other way round.
 */
#include <endian.h>
#include <errno.h>
#include <infiniband/umad.h>
#include <infiniband/umad_types.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "preload.h"

#define SIMULATED "ibsim0"
#define IS_SM_DISABLED 0x400

static _Thread_local bool opened_smi;

EXPORTED int umad_get_cas_names(char cas[][UMAD_CA_NAME_LEN], int max)
{
	bool smi_first = !access("smi-first", F_OK);

	if (max < 2)
		return -1;
	snprintf(cas[smi_first], UMAD_CA_NAME_LEN, "mlx5_0");
	snprintf(cas[!smi_first], UMAD_CA_NAME_LEN, "smi0");
	return 2;
}

EXPORTED int umad_get_ca_portguids(const char *ca_name, __be64 *portguids, int max)
{
	(void)ca_name;
	return REAL(umad_get_ca_portguids)(SIMULATED, portguids, max);
}

EXPORTED int umad_get_port(const char *ca_name, int portnum, umad_port_t *port)
{
	int result = REAL(umad_get_port)(SIMULATED, portnum, port);

	if (!result && ca_name && !strcmp(ca_name, "mlx5_0"))
		port->capmask |= htobe32(IS_SM_DISABLED);
	return result;
}

EXPORTED int umad_open_port(const char *ca_name, int portnum)
{
	opened_smi = !strcmp(ca_name, "smi0");
	return REAL(umad_open_port)(SIMULATED, portnum);
}

EXPORTED int umad_register(int portid, int mgmt_class, int mgmt_version, uint8_t rmpp_version,
			   long method_mask[16 / sizeof(long)])
{
	if (opened_smi == (mgmt_class == UMAD_CLASS_PERF_MGMT))
		return -EPERM;
	return REAL(umad_register)(portid, mgmt_class, mgmt_version, rmpp_version, method_mask);
}
