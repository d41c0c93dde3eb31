# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# For "promtool test rules". Port 1 of each test is the faulty one; the others must stay quiet.

rule_files:
  - ../../conf/prometheus/osmperfmgr.rules.yml

evaluation_interval: 1m

tests:
  - name: errors alert at either end, and old errors and resets do not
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
      - series: infiniband_switch_port_symbol_error_total{guid="s", port="1"}
        values: 0x70 120x100
      - series: infiniband_switch_port_link_error_recovery_total{guid="s", port="1"}
        values: 0x70 11x100
      - series: infiniband_hca_port_receive_errors_total{guid="h", port="1"}
        values: 0x70 60x100
      - series: infiniband_switch_port_symbol_error_total{guid="s", port="2"}
        values: 40000x70 0x2 50x100
    alert_rule_test:
      - {eval_time: 70m, alertname: InfinibandLinkErrors}
      - eval_time: 80m
        alertname: InfinibandLinkErrors
        exp_alerts:
          - exp_labels: {severity: warning, counter: symbol_error, guid: s, port: 1, node: leaf, uplink: h1, uplink_port: 1}
            exp_annotations: {summary: "leaf[1] to h1[1]: symbol_error rose by 120 in an hour"}
          - exp_labels: {severity: warning, counter: link_error_recovery, guid: s, port: 1, node: leaf, uplink: h1, uplink_port: 1}
            exp_annotations: {summary: "leaf[1] to h1[1]: link_error_recovery rose by 11 in an hour"}
          - exp_labels: {severity: warning, counter: receive_errors, guid: h, port: 1, node: h1, uplink: leaf, uplink_port: 1}
            exp_annotations: {summary: "h1[1] to leaf[1]: receive_errors rose by 60 in an hour"}
      - {eval_time: 135m, alertname: InfinibandLinkErrors}

  - name: two managers of one subnet alert apart, and keep their target's labels
    interval: 1m
    input_series:
      - series: infiniband_switch_uplink_info{instance="a", subnet="x", guid="s", port="1", switch="leaf", uplink="h1", uplink_port="1"}
        values: 1x90
      - series: infiniband_switch_uplink_info{instance="b", subnet="x", guid="s", port="1", switch="leaf", uplink="h1", uplink_port="1"}
        values: 1x90
      - series: infiniband_switch_port_local_link_integrity_errors_total{instance="a", subnet="x", guid="s", port="1"}
        values: 0x70 12x20
      - series: infiniband_switch_port_excessive_buffer_overrun_errors_total{instance="b", subnet="x", guid="s", port="1"}
        values: 0x70 13x20
    alert_rule_test:
      - eval_time: 80m
        alertname: InfinibandLinkErrors
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, subnet: x, counter: local_link_integrity_errors, guid: s, port: 1, node: leaf, uplink: h1, uplink_port: 1}
            exp_annotations: {summary: "leaf[1] to h1[1]: local_link_integrity_errors rose by 12 in an hour"}
          - exp_labels: {severity: warning, instance: b, subnet: x, counter: excessive_buffer_overrun_errors, guid: s, port: 1, node: leaf, uplink: h1, uplink_port: 1}
            exp_annotations: {summary: "leaf[1] to h1[1]: excessive_buffer_overrun_errors rose by 13 in an hour"}

  - name: a rise of LinkDowned is a flap, and a high steady value is not
    interval: 1m
    input_series:
      - *port1
      - *port2
      - series: infiniband_switch_port_link_downed_total{guid="s", port="1"}
        values: 0x70 11x100
      - series: infiniband_switch_port_link_downed_total{guid="s", port="2"}
        values: 11x170
    alert_rule_test:
      - eval_time: 80m
        alertname: InfinibandLinkFlapping
        exp_alerts:
          - exp_labels: &warning1 {severity: warning, guid: s, port: 1, node: leaf, uplink: h1, uplink_port: 1}
            exp_annotations: {summary: "leaf[1] to h1[1] went down 11 times in an hour"}
      - {eval_time: 135m, alertname: InfinibandLinkFlapping}

  - name: flaps that only the state shows, beside one reboot
    interval: 1m
    input_series:
      - *port1
      - *port2
      - series: infiniband_switch_port_state{guid="s", port="1"}
        values: 1 0 1 0 1 0 1 0 1 0 1x20
      - series: infiniband_switch_port_state{guid="s", port="2"}
        values: 1 0x5 1x20
    alert_rule_test:
      - eval_time: 20m
        alertname: InfinibandLinkFlapping
        exp_alerts:
          - exp_labels: *warning1
            exp_annotations: {summary: "leaf[1] to h1[1] went down 5 times in an hour"}

  - name: a link that stays degraded, beside one that is only training
    interval: 1m
    input_series:
      - *port1
      - *port2
      - series: infiniband_switch_port_degraded{guid="s", port="1"}
        values: 1x30
      - series: infiniband_switch_port_degraded{guid="s", port="2"}
        values: 0x10 1x5 0x15
    alert_rule_test:
      - eval_time: 15m
        alertname: InfinibandLinkDegraded
        exp_alerts:
          - exp_labels: *warning1
            exp_annotations: {summary: "leaf[1] to h1[1] is narrower or slower than both ends support"}

  - name: lasting congestion, beside a burst and a little waiting
    interval: 1m
    input_series:
      - *port1
      - *port2
      - *host1
      - series: infiniband_switch_port_transmit_wait_total{guid="s", port="1"}
        values: 0+3000000000x60
      - series: infiniband_switch_port_transmit_wait_total{guid="s", port="2"}
        values: 0x45 90000000000x15
      - series: infiniband_hca_port_transmit_wait_total{guid="h", port="1"}
        values: 0+60000x60
    alert_rule_test:
      - eval_time: 50m
        alertname: InfinibandLinkCongested
        exp_alerts:
          - exp_labels: {severity: info, guid: s, port: 1, node: leaf, uplink: h1, uplink_port: 1}
            exp_annotations: {summary: "leaf[1] to h1[1] waits 50M ticks a second to send"}

  - name: a silent switch alerts once, and a host that is switched off does not
    interval: 1m
    input_series:
      - *port1
      - *port2
      - *host1
      - {series: 'infiniband_switch_port_stale{guid="s", port="1"}', values: 1x30}
      - {series: 'infiniband_switch_port_stale{guid="s", port="2"}', values: 1x30}
      - {series: 'infiniband_switch_port_state{guid="s", port="1"}', values: 1x30}
      - {series: 'infiniband_switch_port_state{guid="s", port="2"}', values: 1x30}
      - {series: 'infiniband_hca_port_stale{guid="h", port="1"}', values: 1x30}
      - {series: 'infiniband_hca_port_state{guid="h", port="1"}', values: 0x30}
    alert_rule_test:
      - {eval_time: 10m, alertname: InfinibandCountersStale}
      - eval_time: 20m
        alertname: InfinibandCountersStale
        exp_alerts:
          - exp_labels: {severity: warning, guid: s, node: leaf}
            exp_annotations: {summary: leaf has 2 active port(s) whose counters cannot be read}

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

  - name: a save that fails, and is then forgotten
    interval: 1m
    input_series:
      - {series: 'osmperfmgr_state_save_failures_total{instance="a"}', values: 0x5 1x30}
    alert_rule_test:
      - eval_time: 10m
        alertname: OsmperfmgrStateNotSaved
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "a cannot save its totals, so a restart would lose some"}
      - {eval_time: 25m, alertname: OsmperfmgrStateNotSaved}
