# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# For "promtool test rules". Port 1 of each test is the faulty one; the others must stay quiet.

rule_files:
  - ../../conf/prometheus/osmperfmgr.rules.yml

evaluation_interval: 1m

tests:
  - name: the manager's alerts on errors page at either end, and counts alone do not
    interval: 1m
    input_series:
      - &port1
        series: infiniband_switch_uplink_info{guid="s", port="1", switch="leaf", uplink="h1", uplink_port="1", uplink_lid="4"}
        values: 1x200
      - &port2
        series: infiniband_switch_uplink_info{guid="s", port="2", switch="leaf", uplink="h2", uplink_port="1", uplink_lid="5"}
        values: 1x200
      - &host1
        series: infiniband_hca_uplink_info{guid="h", port="1", hca="h1", uplink="leaf", uplink_port="1", uplink_lid="2"}
        values: 1x200
      - {series: 'infiniband_switch_port_alert{guid="s", port="1", alert="symbol_err_cnt"}', values: 1x30}
      - {series: 'infiniband_hca_port_alert{guid="h", port="1", alert="xmit_discards"}', values: 1x30}
      - {series: 'infiniband_switch_port_symbol_error_total{guid="s", port="2"}', values: 0+500x30}
      - {series: 'infiniband_switch_port_silenced_alert{guid="s", port="2", alert="symbol_err_cnt"}', values: 1x30}
    alert_rule_test:
      - eval_time: 15m
        alertname: InfinibandLinkErrors
        exp_alerts:
          - exp_labels: {severity: critical, alert: symbol_err_cnt, counter: symbol_error, guid: s, port: 1, node: leaf, uplink: h1, uplink_port: 1}
            exp_annotations: {summary: "leaf[1] to h1[1]: symbol_error rose by its threshold or more"}
          - exp_labels: {severity: critical, alert: xmit_discards, counter: xmit_discards, guid: h, port: 1, node: h1, uplink: leaf, uplink_port: 1}
            exp_annotations: {summary: "h1[1] to leaf[1]: xmit_discards rose by its threshold or more"}
      - {eval_time: 45m, alertname: InfinibandLinkErrors}

  - name: two managers of one subnet alert apart, and keep their target's labels
    interval: 1m
    input_series:
      - series: infiniband_switch_uplink_info{instance="a", subnet="x", guid="s", port="1", switch="leaf", uplink="h1", uplink_port="1"}
        values: 1x30
      - series: infiniband_switch_uplink_info{instance="b", subnet="x", guid="s", port="1", switch="leaf", uplink="h1", uplink_port="1"}
        values: 1x30
      - {series: 'infiniband_switch_port_alert{instance="a", subnet="x", guid="s", port="1", alert="link_int_err"}', values: 1x30}
      - {series: 'infiniband_switch_port_alert{instance="b", subnet="x", guid="s", port="1", alert="buf_overrun_err"}', values: 1x30}
    alert_rule_test:
      - eval_time: 15m
        alertname: InfinibandLinkErrors
        exp_alerts:
          - exp_labels: {severity: critical, alert: link_int_err, instance: a, subnet: x, counter: local_link_integrity_errors, guid: s, port: 1, node: leaf, uplink: h1, uplink_port: 1}
            exp_annotations: {summary: "leaf[1] to h1[1]: local_link_integrity_errors rose by its threshold or more"}
          - exp_labels: {severity: critical, alert: buf_overrun_err, instance: b, subnet: x, counter: excessive_buffer_overrun_errors, guid: s, port: 1, node: leaf, uplink: h1, uplink_port: 1}
            exp_annotations: {summary: "leaf[1] to h1[1]: excessive_buffer_overrun_errors rose by its threshold or more"}

  - name: a port that has no peer pages too, even if its node has no name
    interval: 1m
    input_series:
      - {series: 'infiniband_switch_info{guid="s", lid="2", switch="leaf"}', values: 1x30}
      - {series: 'infiniband_switch_port_alert{guid="s", port="7", alert="link_flaps"}', values: 1x30}
      - {series: 'infiniband_switch_port_alert{guid="t", port="7", alert="counter_stuck"}', values: 1x30}
    alert_rule_test:
      - eval_time: 15m
        alertname: InfinibandLinkFlapping
        exp_alerts:
          - exp_labels: {severity: critical, alert: link_flaps, guid: s, port: 7, node: leaf}
            exp_annotations: {summary: "leaf[7] went down too often, and not for reboots"}
      - eval_time: 15m
        alertname: InfinibandCounterStuck
        exp_alerts:
          - exp_labels: {severity: warning, alert: counter_stuck, guid: t, port: 7, node: t}
            exp_annotations: {summary: "t[7] has a full error counter, so new errors are not seen"}

  - name: each other alert has one rule, and reboots and a link that is training have none
    interval: 1m
    input_series:
      - *port1
      - *port2
      - {series: 'infiniband_switch_port_alert{guid="s", port="1", alert="switch_lost"}', values: 1x30}
      - {series: 'infiniband_switch_port_alert{guid="s", port="1", alert="link_flaps"}', values: 1x30}
      - {series: 'infiniband_switch_port_alert{guid="s", port="1", alert="link_down"}', values: 1x30}
      - {series: 'infiniband_switch_port_alert{guid="s", port="1", alert="degraded_link"}', values: 1x30}
      - {series: 'infiniband_switch_port_alert{guid="s", port="1", alert="raw_ber"}', values: 1x30}
      - {series: 'infiniband_switch_port_alert{guid="s", port="1", alert="effective_ber"}', values: 1x30}
      - {series: 'infiniband_switch_port_alert{guid="s", port="1", alert="module_alarm"}', values: 1x30}
      - {series: 'infiniband_switch_port_alert{guid="s", port="1", alert="switch_alarm"}', values: 1x30}
      - {series: 'infiniband_switch_port_alert{guid="s", port="2", alert="degraded_link"}', values: _x10 1x5}
      - {series: 'infiniband_switch_port_link_downed_total{guid="s", port="2"}', values: 0+2x30}
    alert_rule_test:
      - {eval_time: 15m, alertname: InfinibandLinkErrors}
      - eval_time: 15m
        alertname: InfinibandSwitchLost
        exp_alerts:
          - exp_labels: {severity: critical, alert: switch_lost, guid: s, port: 1, node: leaf, uplink: h1, uplink_port: 1}
            exp_annotations: {summary: "leaf has left the fabric; osmperf check names the hosts that were lost with it"}
      - eval_time: 15m
        alertname: InfinibandLinkFlapping
        exp_alerts:
          - exp_labels: {severity: critical, alert: link_flaps, guid: s, port: 1, node: leaf, uplink: h1, uplink_port: 1}
            exp_annotations: {summary: "leaf[1] to h1[1] went down too often, and not for reboots"}
      - eval_time: 15m
        alertname: InfinibandLinkDown
        exp_alerts:
          - exp_labels: {severity: warning, alert: link_down, guid: s, port: 1, node: leaf, uplink: h1, uplink_port: 1}
            exp_annotations: {summary: "leaf[1] to h1[1] is down"}
      - eval_time: 15m
        alertname: InfinibandLinkDegraded
        exp_alerts:
          - exp_labels: {severity: warning, alert: degraded_link, guid: s, port: 1, node: leaf, uplink: h1, uplink_port: 1}
            exp_annotations: {summary: "leaf[1] to h1[1] is narrower or slower than both ends support"}
      - eval_time: 15m
        alertname: InfinibandRawBitErrors
        exp_alerts:
          - exp_labels: {severity: warning, alert: raw_ber, guid: s, port: 1, node: leaf, uplink: h1, uplink_port: 1}
            exp_annotations: {summary: "leaf[1] to h1[1] has a high raw bit error rate"}
      - eval_time: 15m
        alertname: InfinibandResidualBitErrors
        exp_alerts:
          - exp_labels: {severity: warning, alert: effective_ber, guid: s, port: 1, node: leaf, uplink: h1, uplink_port: 1}
            exp_annotations: {summary: "leaf[1] to h1[1] has too many bit errors after correction"}
      - eval_time: 15m
        alertname: InfinibandModuleAlarm
        exp_alerts:
          - exp_labels: {severity: warning, alert: module_alarm, guid: s, port: 1, node: leaf, uplink: h1, uplink_port: 1}
            exp_annotations: {summary: "The module in leaf[1] has a temperature or power outside its limits"}
      - eval_time: 15m
        alertname: InfinibandSwitchAlarm
        exp_alerts:
          - exp_labels: {severity: warning, alert: switch_alarm, guid: s, port: 1, node: leaf, uplink: h1, uplink_port: 1}
            exp_annotations: {summary: "leaf is too hot, or has a fan out of range"}

  - name: lasting congestion, beside a burst and a little waiting
    interval: 1m
    input_series:
      - *port1
      - *port2
      - *host1
      - series: infiniband_switch_port_transmit_stall_seconds_total{guid="s", port="1", link="4xHDR"}
        values: 0+9x60
      - series: infiniband_switch_port_transmit_stall_seconds_total{guid="s", port="2", link="4xHDR"}
        values: 0x45 500x15
      - series: infiniband_hca_port_transmit_stall_seconds_total{guid="h", port="1", link="4xHDR"}
        values: 0+5x60
    alert_rule_test:
      - eval_time: 50m
        alertname: InfinibandLinkCongested
        exp_alerts:
          - exp_labels: {severity: info, guid: s, port: 1, node: leaf, uplink: h1, uplink_port: 1}
            exp_annotations: {summary: "leaf[1] to h1[1] is stalled 15% of the time"}

  - name: a stale switch alerts once, and a silent host only as that
    interval: 1m
    input_series:
      - *port1
      - *port2
      - *host1
      - {series: 'infiniband_switch_port_trouble{guid="s", port="1", trouble="stale"}', values: 1x30}
      - {series: 'infiniband_switch_port_trouble{guid="s", port="2", trouble="stale"}', values: 1x30}
      - {series: 'infiniband_hca_port_trouble{guid="h", port="1", trouble="stale"}', values: 1x30}
      - {series: 'infiniband_hca_port_alert{guid="h", port="1", alert="silent_node"}', values: 1x30}
    alert_rule_test:
      - {eval_time: 10m, alertname: InfinibandCountersStale}
      - eval_time: 20m
        alertname: InfinibandCountersStale
        exp_alerts:
          - exp_labels: {severity: warning, guid: s, node: leaf}
            exp_annotations: {summary: leaf has 2 active port(s) whose counters cannot be read}
      - eval_time: 15m
        alertname: InfinibandNodeSilent
        exp_alerts:
          - exp_labels: {severity: critical, alert: silent_node, guid: h, port: 1, node: h1, uplink: leaf, uplink_port: 1}
            exp_annotations: {summary: "h1 does not answer requests for its counters"}

  - name: a link that stays inactive, beside one that is coming up
    interval: 1m
    input_series:
      - *port1
      - *port2
      - {series: 'infiniband_switch_port_trouble{guid="s", port="1", trouble="inactive"}', values: 1x30}
      - {series: 'infiniband_switch_port_trouble{guid="s", port="2", trouble="inactive"}', values: _x15 1x5}
    alert_rule_test:
      - eval_time: 20m
        alertname: InfinibandLinkInactive
        exp_alerts:
          - exp_labels: {severity: warning, trouble: inactive, guid: s, port: 1, node: leaf, uplink: h1, uplink_port: 1}
            exp_annotations: {summary: "leaf[1] to h1[1] is up, but the subnet manager has not made it active"}

  - name: a manager or an exporter that stays down, beside a restart
    interval: 1m
    input_series:
      - {series: 'osmperfmgr_up{instance="a"}', values: 0x30}
      - {series: 'up{job="osmperfmgr", instance="b"}', values: 0x30}
      - {series: 'osmperfmgr_up{instance="c"}', values: 1x12 0x4 1x15}
      - {series: 'up{job="node", instance="d"}', values: 0x30}
    alert_rule_test:
      - eval_time: 15m
        alertname: OsmperfmgrDown
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: No counters come from a}
          - exp_labels: {severity: critical, job: osmperfmgr, instance: b}
            exp_annotations: {summary: No counters come from b}

  - name: sweeps that stop, beside a long period and a disabled manager
    interval: 1m
    input_series:
      - {series: 'osmperfmgr_up{instance="a"}', values: 1x30}
      - {series: 'osmperfmgr_sweep_period_seconds{instance="a"}', values: 60x30}
      - {series: 'osmperfmgr_last_sweep_timestamp_seconds{instance="a"}', values: 0+60x10 600x20}
      - {series: 'osmperfmgr_up{instance="b"}', values: 1x30}
      - {series: 'osmperfmgr_sweep_period_seconds{instance="b"}', values: 3600x30}
      - {series: 'osmperfmgr_last_sweep_timestamp_seconds{instance="b"}', values: 0x30}
      - {series: 'osmperfmgr_up{instance="c"}', values: 0x30}
      - {series: 'osmperfmgr_sweep_period_seconds{instance="c"}', values: 60x30}
      - {series: 'osmperfmgr_last_sweep_timestamp_seconds{instance="c"}', values: 0x30}
    alert_rule_test:
      - {eval_time: 15m, alertname: OsmperfmgrSweepsStalled}
      - eval_time: 20m
        alertname: OsmperfmgrSweepsStalled
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: a has not swept for 10m 0s}

  - name: each problem of the manager has one rule, for as long as it lasts
    interval: 1m
    input_series:
      - {series: 'osmperfmgr_manager_problem{instance="a", subject="state file"}', values: 1x12}
      - {series: 'osmperfmgr_manager_problem{instance="a", subject="settings"}', values: 1x12}
    alert_rule_test:
      - eval_time: 10m
        alertname: OsmperfmgrStateNotSaved
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, subject: state file}
            exp_annotations: {summary: "a cannot save its totals, so a restart would lose some"}
      - eval_time: 10m
        alertname: OsmperfmgrProblem
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, subject: settings}
            exp_annotations: {summary: "a has a problem with its settings; osmperf status has the cause"}
      - {eval_time: 25m, alertname: OsmperfmgrStateNotSaved}

  - name: each alert of a host, a switch or an SM has a rule of its own
    interval: 1m
    input_series:
      - *port1
      - {series: 'infiniband_switch_port_alert{guid="s", port="1", alert="switch_errors"}', values: 1x30}
      - {series: 'infiniband_switch_port_alert{guid="s", port="1", alert="adapter_down"}', values: 1x30}
      - {series: 'infiniband_switch_port_alert{guid="s", port="1", alert="wrong_rail"}', values: 1x30}
      - {series: 'infiniband_switch_port_alert{guid="s", port="1", alert="link_unstable"}', values: 1x30}
      - {series: 'infiniband_switch_port_alert{guid="s", port="1", alert="no_master"}', values: 1x30}
      - {series: 'infiniband_switch_port_alert{guid="s", port="1", alert="standby_lost"}', values: 1x30}
    alert_rule_test:
      - {eval_time: 15m, alertname: InfinibandLinkErrors}
      - eval_time: 15m
        alertname: InfinibandSwitchErrors
        exp_alerts:
          - exp_labels: {severity: critical, alert: switch_errors, guid: s, port: 1, node: leaf, uplink: h1, uplink_port: 1}
            exp_annotations: {summary: "leaf has errors on four or more cables"}
      - eval_time: 15m
        alertname: InfinibandAdapterDown
        exp_alerts:
          - exp_labels: {severity: warning, alert: adapter_down, guid: s, port: 1, node: leaf, uplink: h1, uplink_port: 1}
            exp_annotations: {summary: "leaf[1] to h1[1] is down, while its host is up"}
      - eval_time: 15m
        alertname: InfinibandWrongRail
        exp_alerts:
          - exp_labels: {severity: warning, alert: wrong_rail, guid: s, port: 1, node: leaf, uplink: h1, uplink_port: 1}
            exp_annotations: {summary: "leaf and another adapter of its host are on each other's switches"}
      - eval_time: 15m
        alertname: InfinibandLinkUnstable
        exp_alerts:
          - exp_labels: {severity: warning, alert: link_unstable, guid: s, port: 1, node: leaf, uplink: h1, uplink_port: 1}
            exp_annotations: {summary: "leaf[1] to h1[1] has flapped three times in a day"}
      - eval_time: 15m
        alertname: InfinibandNoMaster
        exp_alerts:
          - exp_labels: {severity: critical, alert: no_master, guid: s, port: 1, node: leaf, uplink: h1, uplink_port: 1}
            exp_annotations: {summary: "No subnet manager is master"}
      - eval_time: 15m
        alertname: InfinibandStandbyLost
        exp_alerts:
          - exp_labels: {severity: warning, alert: standby_lost, guid: s, port: 1, node: leaf, uplink: h1, uplink_port: 1}
            exp_annotations: {summary: "The standby subnet manager on leaf has gone"}
