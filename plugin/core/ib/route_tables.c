/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/ib/route_tables.h"

#include <endian.h>
#include <string.h>

#define MAGIC "OSMROUT1"
#define MAGIC_SIZE (sizeof(MAGIC) - 1)

/* It comes before each table. One of zeros is the end. */
struct heading {
	uint64_t guid, size;
};

bool pm_route_slice_add(struct pm_route_slice *slice, struct pm_route_table table)
{
	size_t size = PM_MIN(table.size, PM_MOST_LIDS);
	const struct heading heading = { htole64(table.guid), htole64(size) };

	if (!size || !table.guid)
		return true;
	if (slice->size + sizeof(heading) + size > sizeof(slice->bytes))
		return false;
	memcpy(slice->bytes + slice->size, &heading, sizeof(heading));
	memcpy(slice->bytes + slice->size + sizeof(heading), table.port_of_lid, size);
	slice->size += sizeof(heading) + size;
	return true;
}

void pm_route_tables_begin(FILE *out)
{
	fputs(MAGIC, out);
}

void pm_route_tables_end(FILE *out)
{
	fwrite(&(struct heading){ 0 }, sizeof(struct heading), 1, out);
}

bool pm_route_tables_next(const uint8_t *bytes, size_t size, size_t *at,
			  struct pm_route_table *table)
{
	struct heading heading;

	if (!*at && size >= MAGIC_SIZE && !memcmp(bytes, MAGIC, MAGIC_SIZE))
		*at = MAGIC_SIZE;
	if (!*at || size - *at < sizeof(heading))
		return false;
	memcpy(&heading, bytes + *at, sizeof(heading));

	uint64_t lids = le64toh(heading.size);

	if (!heading.guid || lids > PM_MIN(PM_MOST_LIDS, size - *at - sizeof(heading)))
		return false;
	*table = (struct pm_route_table){ le64toh(heading.guid), bytes + *at + sizeof(heading),
					  (uint32_t)lids };
	*at += sizeof(heading) + lids;
	return true;
}

bool pm_route_tables_are_whole(const uint8_t *bytes, size_t size)
{
	struct pm_route_table table;
	size_t at = 0;

	while (pm_route_tables_next(bytes, size, &at, &table))
		continue;
	return at && size - at == sizeof(struct heading) &&
	       !memcmp(bytes + at, &(struct heading){ 0 }, sizeof(struct heading));
}
