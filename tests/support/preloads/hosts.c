/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A preload that makes libwrap read its rules from opensm's working directory, not from /etc. */

#pragma GCC visibility push(default)
const char *hosts_allow_table = "hosts.allow";
const char *hosts_deny_table = "hosts.deny";
#pragma GCC visibility pop
