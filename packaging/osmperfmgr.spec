# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

# The plugin reads opensm's structures, whose layout any other build of opensm may change.
%{!?opensm_version: %global opensm_version %(rpm -q --qf '%%{EVR}' opensm-devel | grep -v ' ' || echo 0)}

# The plugin is no library for other packages to link against.
%global __provides_exclude ^libosmperfmgr\\.so

# On by default: "--without check" leaves out the unit tests.
%bcond_without check

# On by default: "--without opensm" leaves out the plugin.
%bcond_without opensm

%global units %{_prefix}/lib/systemd/system
%global client_units osmperf-events.service osmperf-export.service osmperf-record.service osmperf-serve.service

Name:           osmperfmgr
Version:        1.2.0
Release:        1%{?dist}
Summary:        InfiniBand performance manager that runs inside OpenSM
License:        GPL-2.0-only OR BSD-2-Clause
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  gcc
BuildRequires:  libcsv-devel
BuildRequires:  libmicrohttpd-devel
BuildRequires:  make
BuildRequires:  ncurses-devel
BuildRequires:  rdma-core-devel
BuildRequires:  sqlite-devel
BuildRequires:  systemd-rpm-macros
BuildRequires:  systemtap-sdt-devel
BuildRequires:  zlib-devel
%if %{with check}
BuildRequires:  check-devel
BuildRequires:  pkgconf
%endif
%if %{with opensm}
BuildRequires:  opensm-devel
Requires:       opensm%{?_isa} = %{opensm_version}
%endif
Requires:       osmperf = %{version}-%{release}
Requires:       %{name}-common = %{version}-%{release}

%description
This event plugin takes the place of OpenSM's built-in PerfMgr. It sweeps the
error and traffic counters of every port in the subnet, and keeps 64-bit
totals that outlive restarts and failovers.

Nothing changes until opensm.conf has the line "event_plugin_name osmperfmgr".

%package -n osmperfd
Summary:        InfiniBand performance manager that runs beside any subnet manager
Requires:       osmperf = %{version}-%{release}
Requires:       %{name}-common = %{version}-%{release}

%description -n osmperfd
This daemon sweeps the error and traffic counters of every port in the subnet,
and keeps 64-bit totals that outlive restarts. It is for fabrics whose subnet
manager cannot load the osmperfmgr plugin, such as one in a switch.

Nothing runs until "systemctl enable --now osmperfd".

%package -n osmperf
Summary:        Finds bad InfiniBand cables, from osmperfmgr's or osmperfd's counters
Conflicts:      %{name} < %{version}-%{release}
Requires(pre):  /usr/sbin/groupadd

%description -n osmperf
The osmperf command ranks cables by their recent errors, congestion or load,
and serves a web page, an API and metrics for Prometheus. It reads a running
manager, or a state file that one has saved.

%package common
Summary:        Discovery program and manuals for osmperfmgr and osmperfd
Conflicts:      %{name} < %{version}-%{release}

%description common
The program with which an InfiniBand performance manager outside the master
subnet manager learns the topology, the sample settings and the manuals.

%prep
%autosetup

%build
%configure --docdir=%{_docdir}/%{name} %{!?with_check:--disable-tests} \
	%{!?with_opensm:--without-opensm}
%make_build

%install
%make_install
find %{buildroot} -name '*.la' -delete
cp -p ChangeLog %{buildroot}%{_docdir}/%{name}

%if %{with check}
%check
%make_build check
%endif

# No presets are applied. An upgrade from the single package of 1.0.0 is a first install of
# osmperf, so they would disable an exporter that the site has enabled.
%pre -n osmperf
groupadd --system --force osmperf

%preun -n osmperf
%{?systemd_preun:%systemd_preun %{client_units}}

%postun -n osmperf
%{?systemd_postun_with_restart:%systemd_postun_with_restart %{client_units}}

%preun -n osmperfd
%{?systemd_preun:%systemd_preun osmperfd.service}

%postun -n osmperfd
%{?systemd_postun_with_restart:%systemd_postun_with_restart osmperfd.service}

%if %{with opensm}
%files
%{_libdir}/libosmperfmgr.so
%{_datadir}/%{name}/selinux
%endif

%files -n osmperfd
%dir %{_sysconfdir}/%{name}
%dir %{_localstatedir}/lib/%{name}
%{_sbindir}/osmperfd
%{_mandir}/man8/osmperfd.8*
%{units}/osmperfd*

%files -n osmperf
%license COPYING
%dir %{_datadir}/%{name}
%{_bindir}/osmperf
%{_datadir}/%{name}/events
%{_datadir}/%{name}/grafana
%{_datadir}/%{name}/prometheus
%{_datadir}/%{name}/slurm
%{_datadir}/bash-completion
%{_mandir}/man8/osmperf.8*
%{_prefix}/lib/sysusers.d/osmperfmgr.conf
%{units}/osmperf-*

%files common
%license COPYING
%doc %{_docdir}/%{name}
%{_libexecdir}/%{name}
%{_mandir}/man5/osmperfmgr.conf.5*
%{_mandir}/man8/osmperfmgr.8*

%changelog
* Fri Jan 01 2027 osmperfmgr maintainers <maintainers@users.noreply.osmperfmgr.example> - 1.2.0-1
- See the ChangeLog.

* Wed Dec 30 2026 osmperfmgr maintainers <maintainers@users.noreply.osmperfmgr.example> - 1.1.2-1
- See the ChangeLog.

* Wed Dec 30 2026 osmperfmgr maintainers <maintainers@users.noreply.osmperfmgr.example> - 1.1.1-1
- See the ChangeLog.

* Sat Dec 26 2026 osmperfmgr maintainers <maintainers@users.noreply.osmperfmgr.example> - 1.1.0-1
- Split into the plugin, the client and the daemon. See the ChangeLog.

* Fri Dec 25 2026 osmperfmgr maintainers <maintainers@users.noreply.osmperfmgr.example> - 1.0.0-1
- First release.
