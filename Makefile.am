# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# One make for the whole tree. Each folder's Local.am adds to the lists below.

ACLOCAL_AMFLAGS = -I m4
AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/include
AM_CFLAGS = -std=c11 -pthread -fvisibility=hidden $(WARNINGS)

bin_PROGRAMS =
noinst_LTLIBRARIES =
check_LTLIBRARIES =
check_PROGRAMS =
dist_man_MANS = man/osmperfmgr.8 man/osmperfmgr.conf.5
dist_doc_DATA = conf/osmperfmgr.conf conf/reply-latency.bt
nobase_dist_doc_DATA = README.md $(srcdir)/docs/*.md docs/web.png
TESTS =
CLEANFILES =
EXTRA_DIST = .clang-format .clang-tidy include

include plugin/core/Local.am
include plugin/report/Local.am
include plugin/os/Local.am
include plugin/manager/Local.am
include plugin/opensm/Local.am
include daemon/Local.am
include cli/Local.am
include cli/http/Local.am
include cli/export/Local.am
include cli/serve/Local.am
include cli/events/Local.am
include cli/congestion/Local.am
include cli/history/Local.am
include cli/routes/Local.am
include cli/job/Local.am
include cli/summary/Local.am
include cli/plan/Local.am
include packaging/Local.am
if BUILD_TESTS
include tests/support/Local.am
include tests/unit/Local.am
include tests/model/Local.am
include tests/fuzz/Local.am
include tests/bench/Local.am
include tests/kernel/Local.am
endif

dist-hook:
	find $(distdir) -name __pycache__ -prune -exec rm -r {} +
