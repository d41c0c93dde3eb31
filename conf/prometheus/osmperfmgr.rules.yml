# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Alerts for the series of "osmperf export". The thresholds are a starting point.

groups:
  - name: infiniband
    rules:
      # One series for each cabled port, of a switch or an HCA, that names both ends.
      - record: infiniband:port_cable:info
        expr: |
          max without (switch, hca, uplink_guid, uplink_lid, uplink_type) (
            label_replace(infiniband_switch_uplink_info, "node", "$1", "switch", "(.*)")
            or label_replace(infiniband_hca_uplink_info, "node", "$1", "hca", "(.*)")
          )

      # Only the counters that point at a cable. "> 0" keeps the healthy ports out of the database.
      - record: infiniband:port_errors:increase1h
        expr: increase({__name__=~"infiniband_(switch|hca)_port_symbol_error_total"}[1h]) > 0
        labels: {counter: symbol_error}
      - record: infiniband:port_errors:increase1h
        expr: increase({__name__=~"infiniband_(switch|hca)_port_link_error_recovery_total"}[1h]) > 0
        labels: {counter: link_error_recovery}
      - record: infiniband:port_errors:increase1h
        expr: increase({__name__=~"infiniband_(switch|hca)_port_receive_errors_total"}[1h]) > 0
        labels: {counter: receive_errors}
      - record: infiniband:port_errors:increase1h
        expr: increase({__name__=~"infiniband_(switch|hca)_port_local_link_integrity_errors_total"}[1h]) > 0
        labels: {counter: local_link_integrity_errors}
      - record: infiniband:port_errors:increase1h
        expr: increase({__name__=~"infiniband_(switch|hca)_port_excessive_buffer_overrun_errors_total"}[1h]) > 0
        labels: {counter: excessive_buffer_overrun_errors}

      # These are also the manager's own default thresholds.
      - alert: InfinibandLinkErrors
        expr: |
          (
            infiniband:port_errors:increase1h{counter="symbol_error"} >= 100
            or infiniband:port_errors:increase1h{counter="receive_errors"} >= 50
            or infiniband:port_errors:increase1h{counter="link_error_recovery"} >= 10
            or infiniband:port_errors:increase1h{counter="local_link_integrity_errors"} >= 5
            or infiniband:port_errors:increase1h{counter="excessive_buffer_overrun_errors"} >= 5
          )
          * on (job, instance, guid, port) group_left (node, uplink, uplink_port)
          infiniband:port_cable:info
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.node }}[{{ $labels.port }}] to {{ $labels.uplink }}[{{ $labels.uplink_port }}]:
            {{ $labels.counter }} rose by {{ printf "%.0f" $value }} in an hour

      # LinkDowned sees flaps between two sweeps. The state sees those that a device does not count.
      - alert: InfinibandLinkFlapping
        expr: |
          (
            increase(infiniband_switch_port_link_downed_total[1h]) >= 5
            or resets(infiniband_switch_port_state[1h]) >= 5
          )
          * on (job, instance, guid, port) group_left (node, uplink, uplink_port)
          infiniband:port_cable:info
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.node }}[{{ $labels.port }}] to {{ $labels.uplink }}[{{ $labels.uplink_port }}]
            went down {{ printf "%.0f" $value }} times in an hour

      - alert: InfinibandLinkDegraded
        expr: |
          (infiniband_switch_port_degraded == 1)
          * on (job, instance, guid, port) group_left (node, uplink, uplink_port)
          infiniband:port_cable:info
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.node }}[{{ $labels.port }}] to {{ $labels.uplink }}[{{ $labels.uplink_port }}]
            is narrower or slower than both ends support

      # A tick's length depends on the device: set this from what your fabric shows under load.
      - alert: InfinibandLinkCongested
        expr: |
          (rate({__name__=~"infiniband_(switch|hca)_port_transmit_wait_total"}[10m]) > 1e7)
          * on (job, instance, guid, port) group_left (node, uplink, uplink_port)
          infiniband:port_cable:info
        for: 30m
        labels: {severity: info}
        annotations:
          summary: >-
            {{ $labels.node }}[{{ $labels.port }}] to {{ $labels.uplink }}[{{ $labels.uplink_port }}]
            waits {{ $value | humanize }} ticks a second to send

      # One alert for a node, and none for a port that is down.
      - alert: InfinibandCountersStale
        expr: |
          count without (port, uplink, uplink_port) (
            infiniband:port_cable:info
            and on (job, instance, guid, port)
            {__name__=~"infiniband_(switch|hca)_port_stale"} == 1
            and on (job, instance, guid, port)
            {__name__=~"infiniband_(switch|hca)_port_state"} == 1
          )
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} has {{ $value }} active port(s) whose counters cannot be read"

  - name: osmperfmgr
    rules:
      - alert: OsmperfmgrDown
        expr: osmperfmgr_up == 0 or up{job="osmperfmgr"} == 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "No counters come from {{ $labels.instance }}"

      # This also catches a dump that is no longer renewed for node_exporter's textfile collector.
      - alert: OsmperfmgrSweepsStalled
        expr: |
          time() - osmperfmgr_last_sweep_timestamp_seconds
          > 3 * osmperfmgr_sweep_period_seconds + 300
          and osmperfmgr_up == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has not swept for {{ $value | humanizeDuration }}"

      - alert: OsmperfmgrStateNotSaved
        expr: increase(osmperfmgr_state_save_failures_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot save its totals, so a restart would lose some"
