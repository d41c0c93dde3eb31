dnl SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
AC_INIT([osmperfmgr], [1.2.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_SRCDIR([plugin/core/ib/counters.c])
dnl There is no config.h, because opensm's headers would include it as their own.
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
LT_INIT([disable-static])

dnl PM_MISSING(what, Debian package, RPM package)
AC_DEFUN([PM_MISSING], [AC_MSG_ERROR([$1 is missing: install $2 (Debian) or $3 (RPM)])])

dnl PM_LIBRARY(variable, header, library, function, Debian package, RPM package)
AC_DEFUN([PM_LIBRARY], [
	AC_CHECK_HEADER([$2], [], [PM_MISSING([$2], [$5], [$6])])
	AC_CHECK_LIB([$3], [$4], [AC_SUBST([$1], [-l$3])], [PM_MISSING([lib$3], [$5], [$6])])
])

AC_ARG_WITH([opensm],
	[AS_HELP_STRING([--without-opensm], [build only osmperfd and osmperf, and no plugin])])
AC_ARG_WITH([opensm-headers],
	[AS_HELP_STRING([--with-opensm-headers=DIR],
		[the folder that holds opensm/osm_opensm.h @<:@/usr/include/infiniband@:>@])],
	[], [with_opensm_headers=/usr/include/infiniband])
AS_IF([test "$with_opensm" != no], [
	AC_SUBST([OPENSM_CPPFLAGS], ["-isystem $with_opensm_headers"])
	AC_MSG_CHECKING([for opensm's headers in $with_opensm_headers])
	AS_IF([test -r "$with_opensm_headers/opensm/osm_config.h"], [AC_MSG_RESULT([yes])],
		[AC_MSG_RESULT([no])
		 AC_MSG_ERROR([opensm/osm_config.h is missing: install libopensm-dev (Debian) or
opensm-devel (RPM). Or use --without-opensm, which builds osmperfd and osmperf alone.])])

	dnl The plugin's own sources are the list of what it needs.
	AC_MSG_CHECKING([whether the plugin can be built for this opensm])
	plain_CPPFLAGS=$CPPFLAGS
	CPPFLAGS="$CPPFLAGS -D_GNU_SOURCE -I$srcdir -I$srcdir/include $OPENSM_CPPFLAGS"
	CPPFLAGS="$CPPFLAGS -Werror=implicit-function-declaration"
	fits=yes
	for source in "$srcdir"/plugin/opensm/*.c; do
		AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
			#define PM_DISCOVERY_PROGRAM ""
			#include "plugin/opensm/${source##*/}"]])], [], [fits=no; break])
	done
	CPPFLAGS=$plain_CPPFLAGS
	AC_MSG_RESULT([$fits])
	AS_IF([test $fits = no],
		[AC_MSG_ERROR([this opensm lacks what the plugin needs, as NVIDIA's 5.x does; see config.log.
Use --without-opensm, and run osmperfd, which works beside any subnet manager.])])
])
AM_CONDITIONAL([WITH_OPENSM], [test "$with_opensm" != no])

PM_LIBRARY([UMAD_LIBS], [infiniband/umad.h], [ibumad], [umad_open_port],
	[libibumad-dev], [rdma-core-devel])
PM_LIBRARY([ZLIB_LIBS], [zlib.h], [z], [deflate], [zlib1g-dev], [zlib-devel])
PM_LIBRARY([CURSES_LIBS], [curses.h], [ncursesw], [initscr], [libncurses-dev], [ncurses-devel])
PM_LIBRARY([TINFO_LIBS], [curses.h], [tinfo], [keypad], [libncurses-dev], [ncurses-devel])
PM_LIBRARY([HTTP_LIBS], [microhttpd.h], [microhttpd], [MHD_start_daemon],
	[libmicrohttpd-dev], [libmicrohttpd-devel])
PM_LIBRARY([SQLITE_LIBS], [sqlite3.h], [sqlite3], [sqlite3_open_v2], [libsqlite3-dev], [sqlite-devel])
PM_LIBRARY([CSV_LIBS], [csv.h], [csv], [csv_parse], [libcsv-dev], [libcsv-devel])
AC_SEARCH_LIBS([dladdr], [dl])

AC_ARG_ENABLE([probes], [AS_HELP_STRING([--disable-probes], [build without USDT probes])])
AS_IF([test "$enable_probes" = no], [AC_DEFINE([PM_NO_PROBES])],
	[AC_CHECK_HEADER([sys/sdt.h], [],
		[PM_MISSING([sys/sdt.h], [systemtap-sdt-dev], [systemtap-sdt-devel])])])

AC_ARG_ENABLE([tests], [AS_HELP_STRING([--disable-tests], [build without Check and libibmad])])
AS_IF([test "$enable_tests" != no], [
	PM_LIBRARY([MAD_LIBS], [infiniband/mad.h], [ibmad], [mad_get_field],
		[libibmad-dev], [rdma-core-devel])
	AC_CHECK_HEADER([check.h], [], [PM_MISSING([check.h], [check], [check-devel])])
	AC_CHECK_PROGS([PKG_CONFIG], [pkg-config pkgconf])
	AS_IF([test -z "$PKG_CONFIG"], [PM_MISSING([pkg-config], [pkg-config], [pkgconf])])
	AC_SUBST([CHECK_LIBS], [`$PKG_CONFIG --libs check`])
])
AM_CONDITIONAL([BUILD_TESTS], [test "$enable_tests" != no])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make every warning an error])])
WARNINGS="-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2"
AS_IF([test "$enable_werror" = yes], [WARNINGS="$WARNINGS -Werror"])
AC_SUBST([WARNINGS])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
