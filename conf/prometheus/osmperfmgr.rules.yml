# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Alerts for the series of "osmperf export". They follow the manager's own alerts, so its
# thresholds and silences hold here too, and the severities are those of "osmperf check".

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

      # For the dashboard: the counters that point at a cable.
      # "> 0" keeps the healthy ports out of the database.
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

      - record: infiniband:node:info
        expr: |
          max without (switch, hca, lid) (
            label_replace(infiniband_switch_info, "node", "$1", "switch", "(.*)")
            or label_replace(infiniband_hca_info, "node", "$1", "hca", "(.*)")
          )

      # Each alert that is not silenced, with the names of both ends, or of a port that has no peer.
      - record: infiniband:port_alert:named
        expr: |
          {__name__=~"infiniband_(switch|hca)_port_alert"}
            * on (job, instance, guid, port) group_left (node, uplink, uplink_port)
            infiniband:port_cable:info
          or on (job, instance, guid, port, alert)
          {__name__=~"infiniband_(switch|hca)_port_alert"}
            * on (job, instance, guid) group_left (node) infiniband:node:info
          or on (job, instance, guid, port, alert)
          label_replace({__name__=~"infiniband_(switch|hca)_port_alert"}, "node", "$1", "guid", "(.*)")

      - alert: InfinibandSwitchLost
        expr: infiniband:port_alert:named{alert="switch_lost"}
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.node }} has left the fabric; osmperf check names the hosts that were lost with it"

      - alert: InfinibandNodeSilent
        expr: infiniband:port_alert:named{alert="silent_node"}
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.node }} does not answer requests for its counters"

      # Every alert on a counter's growth. "counter" is its name in the metrics, if that is a cable's.
      - alert: InfinibandLinkErrors
        expr: |
          label_replace(label_replace(label_replace(label_replace(label_replace(label_replace(
            infiniband:port_alert:named{alert!~"switch_lost|silent_node|link_flaps|link_down|degraded_link|counter_stuck|raw_ber|effective_ber|symbol_ber|module_alarm|switch_alarm|adapter_down|wrong_rail|switch_errors|link_unstable|no_master|standby_lost"},
            "counter", "$1", "alert", "(.*)"),
            "counter", "symbol_error", "alert", "symbol_err_cnt"),
            "counter", "receive_errors", "alert", "rcv_err"),
            "counter", "link_error_recovery", "alert", "link_err_recover"),
            "counter", "local_link_integrity_errors", "alert", "link_int_err"),
            "counter", "excessive_buffer_overrun_errors", "alert", "buf_overrun_err")
        labels: {severity: critical}
        annotations:
          summary: >-
            {{ $labels.node }}[{{ $labels.port }}]{{ with $labels.uplink_port }} to {{ $labels.uplink }}[{{ . }}]{{ end }}:
            {{ $labels.counter }} rose by its threshold or more

      - alert: InfinibandLinkFlapping
        expr: infiniband:port_alert:named{alert="link_flaps"}
        labels: {severity: critical}
        annotations:
          summary: >-
            {{ $labels.node }}[{{ $labels.port }}]{{ with $labels.uplink_port }} to {{ $labels.uplink }}[{{ . }}]{{ end }}
            went down too often, and not for reboots

      - alert: InfinibandLinkDown
        expr: infiniband:port_alert:named{alert="link_down"}
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.node }}[{{ $labels.port }}]{{ with $labels.uplink_port }} to {{ $labels.uplink }}[{{ . }}]{{ end }}
            is down

      - alert: InfinibandLinkDegraded
        expr: infiniband:port_alert:named{alert="degraded_link"}
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.node }}[{{ $labels.port }}]{{ with $labels.uplink_port }} to {{ $labels.uplink }}[{{ . }}]{{ end }}
            is narrower or slower than both ends support

      - alert: InfinibandRawBitErrors
        expr: infiniband:port_alert:named{alert="raw_ber"}
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.node }}[{{ $labels.port }}]{{ with $labels.uplink_port }} to {{ $labels.uplink }}[{{ . }}]{{ end }}
            has a high raw bit error rate

      - alert: InfinibandResidualBitErrors
        expr: infiniband:port_alert:named{alert=~"effective_ber|symbol_ber"}
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.node }}[{{ $labels.port }}]{{ with $labels.uplink_port }} to {{ $labels.uplink }}[{{ . }}]{{ end }}
            has too many bit errors after correction

      - alert: InfinibandModuleAlarm
        expr: infiniband:port_alert:named{alert="module_alarm"}
        labels: {severity: warning}
        annotations:
          summary: >-
            The module in {{ $labels.node }}[{{ $labels.port }}] has a temperature or power outside its limits

      - alert: InfinibandSwitchAlarm
        expr: infiniband:port_alert:named{alert="switch_alarm"}
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} is too hot, or has a fan out of range"

      - alert: InfinibandCounterStuck
        expr: infiniband:port_alert:named{alert="counter_stuck"}
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.node }}[{{ $labels.port }}]{{ with $labels.uplink_port }} to {{ $labels.uplink }}[{{ . }}]{{ end }}
            has a full error counter, so new errors are not seen

      - alert: InfinibandSwitchErrors
        expr: infiniband:port_alert:named{alert="switch_errors"}
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.node }} has errors on four or more cables"

      - alert: InfinibandAdapterDown
        expr: infiniband:port_alert:named{alert="adapter_down"}
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.node }}[{{ $labels.port }}]{{ with $labels.uplink_port }} to {{ $labels.uplink }}[{{ . }}]{{ end }}
            is down, while its host is up

      - alert: InfinibandWrongRail
        expr: infiniband:port_alert:named{alert="wrong_rail"}
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} and another adapter of its host are on each other's switches"

      - alert: InfinibandLinkUnstable
        expr: infiniband:port_alert:named{alert="link_unstable"}
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.node }}[{{ $labels.port }}]{{ with $labels.uplink_port }} to {{ $labels.uplink }}[{{ . }}]{{ end }}
            has flapped three times in a day

      - alert: InfinibandNoMaster
        expr: infiniband:port_alert:named{alert="no_master"}
        labels: {severity: critical}
        annotations:
          summary: "No subnet manager is master"

      - alert: InfinibandStandbyLost
        expr: infiniband:port_alert:named{alert="standby_lost"}
        labels: {severity: warning}
        annotations:
          summary: "The standby subnet manager on {{ $labels.node }} has gone"

      # One alert for a node, unless it is silent, which is the same fault.
      - alert: InfinibandCountersStale
        expr: |
          count without (port, trouble, uplink, uplink_port) (
            {__name__=~"infiniband_(switch|hca)_port_trouble", trouble="stale"}
            * on (job, instance, guid, port) group_left (node) infiniband:port_cable:info
          )
          unless on (job, instance, node) infiniband:port_alert:named{alert="silent_node"}
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} has {{ $value }} active port(s) whose counters cannot be read"

      - alert: InfinibandLinkInactive
        expr: |
          {__name__=~"infiniband_(switch|hca)_port_trouble", trouble="inactive"}
          * on (job, instance, guid, port) group_left (node, uplink, uplink_port)
          infiniband:port_cable:info
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.node }}[{{ $labels.port }}] to {{ $labels.uplink }}[{{ $labels.uplink_port }}]
            is up, but the subnet manager has not made it active

      # No fault, so "osmperf check" leaves it out. Only for devices whose tick is known:
      # docs/metrics.md lists them.
      - alert: InfinibandLinkCongested
        expr: |
          (max without (link) (rate({__name__=~"infiniband_(switch|hca)_port_transmit_stall_seconds_total"}[10m])) > 0.1)
          * on (job, instance, guid, port) group_left (node, uplink, uplink_port)
          infiniband:port_cable:info
        for: 30m
        labels: {severity: info}
        annotations:
          summary: >-
            {{ $labels.node }}[{{ $labels.port }}] to {{ $labels.uplink }}[{{ $labels.uplink_port }}]
            is stalled {{ $value | humanizePercentage }} of the time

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
        expr: osmperfmgr_manager_problem{subject="state file"}
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot save its totals, so a restart would lose some"

      - alert: OsmperfmgrProblem
        expr: osmperfmgr_manager_problem{subject!="state file"}
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has a problem with its {{ $labels.subject }}; osmperf status has the cause"
