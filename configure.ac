dnl SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
AC_INIT([osmperfmgr], [1.0.0])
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

AC_ARG_WITH([opensm-headers],
	[AS_HELP_STRING([--with-opensm-headers=DIR],
		[the folder that holds opensm/osm_opensm.h @<:@/usr/include/infiniband@:>@])],
	[], [with_opensm_headers=/usr/include/infiniband])
AC_MSG_CHECKING([for opensm's headers in $with_opensm_headers])
AS_IF([test -r "$with_opensm_headers/opensm/osm_config.h"], [AC_MSG_RESULT([yes])],
	[AC_MSG_RESULT([no])
	 PM_MISSING([opensm/osm_config.h], [libopensm-dev], [opensm-devel])])
AC_SUBST([OPENSM_CPPFLAGS], ["-isystem $with_opensm_headers"])

PM_LIBRARY([UMAD_LIBS], [infiniband/umad.h], [ibumad], [umad_open_port],
	[libibumad-dev], [rdma-core-devel])
PM_LIBRARY([ZLIB_LIBS], [zlib.h], [z], [crc32], [zlib1g-dev], [zlib-devel])
PM_LIBRARY([SMARTCOLS_LIBS], [libsmartcols/libsmartcols.h], [smartcols], [scols_new_table],
	[libsmartcols-dev], [libsmartcols-devel])
PM_LIBRARY([CURSES_LIBS], [curses.h], [ncursesw], [initscr], [libncurses-dev], [ncurses-devel])
PM_LIBRARY([TINFO_LIBS], [curses.h], [tinfo], [keypad], [libncurses-dev], [ncurses-devel])
PM_LIBRARY([HTTP_LIBS], [microhttpd.h], [microhttpd], [MHD_start_daemon],
	[libmicrohttpd-dev], [libmicrohttpd-devel])
PM_LIBRARY([SQLITE_LIBS], [sqlite3.h], [sqlite3], [sqlite3_open_v2], [libsqlite3-dev], [sqlite-devel])
PM_LIBRARY([CSV_LIBS], [csv.h], [csv], [csv_parse], [libcsv-dev], [libcsv-devel])
AC_CHECK_FUNC([posix_spawn_file_actions_addclosefrom_np], [],
	[AC_MSG_ERROR([glibc 2.34 or later is needed])])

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
