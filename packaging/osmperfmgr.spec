# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

# The plugin reads opensm's structures, whose layout any other build of opensm may change.
%{!?opensm_version: %global opensm_version %(rpm -q --qf '%%{EVR}' opensm-devel | grep -v ' ' || echo 0)}

# The plugin is no library for other packages to link against.
%global __provides_exclude ^libosmperfmgr\\.so

# On by default: "--without check" leaves out the unit tests.
%bcond_without check

Name:           osmperfmgr
Version:        1.0.0
Release:        1%{?dist}
Summary:        InfiniBand performance manager that runs inside OpenSM
License:        GPL-2.0-only OR BSD-2-Clause
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  gcc
BuildRequires:  libmicrohttpd-devel >= 0.9.71
BuildRequires:  libsmartcols-devel
BuildRequires:  make
BuildRequires:  ncurses-devel
BuildRequires:  opensm-devel
BuildRequires:  rdma-core-devel
BuildRequires:  systemd-rpm-macros
BuildRequires:  systemtap-sdt-devel
BuildRequires:  zlib-devel
%if %{with check}
BuildRequires:  check-devel
BuildRequires:  pkgconf
%endif
Requires:       opensm%{?_isa} = %{opensm_version}
Requires(pre):  /usr/sbin/groupadd

%description
This event plugin takes the place of OpenSM's built-in PerfMgr. It sweeps the
error and traffic counters of every port in the subnet, and keeps 64-bit
totals that outlive restarts and failovers.

The osmperf command ranks cables by their recent errors, congestion or load,
and serves the counters to Prometheus.

Nothing changes until opensm.conf has the line "event_plugin_name osmperfmgr".

%prep
%autosetup

%build
%configure --docdir=%{_docdir}/%{name} %{!?with_check:--disable-tests}
%make_build

%install
%make_install
find %{buildroot} -name '*.la' -delete
cp -pr README.md ChangeLog docs %{buildroot}%{_docdir}/%{name}

%if %{with check}
%check
%make_build check
%endif

%pre
groupadd --system --force osmperf

%post
%{?systemd_post:%systemd_post osmperf-export.service}

%preun
%{?systemd_preun:%systemd_preun osmperf-export.service}

%postun
%{?systemd_postun_with_restart:%systemd_postun_with_restart osmperf-export.service}

%files
%license COPYING
%doc %{_docdir}/%{name}
%{_bindir}/osmperf
%{_libdir}/libosmperfmgr.so
%{_libdir}/%{name}
%{_datadir}/%{name}
%{_datadir}/bash-completion
%{_mandir}/man5/osmperfmgr.conf.5*
%{_mandir}/man8/osmperf.8*
%{_mandir}/man8/osmperfmgr.8*
%{_prefix}/lib/systemd/system/osmperf-export.service
%{_prefix}/lib/systemd/system/osmperf-export@.service
%{_prefix}/lib/sysusers.d/osmperfmgr.conf

%changelog
* Fri Dec 25 2026 osmperfmgr maintainers <maintainers@users.noreply.osmperfmgr.example> - 1.0.0-1
- First release.
