# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# A sample of Prometheus's own configuration: one target for each subnet manager.

rule_files:
  - osmperfmgr.rules.yml

scrape_configs:
  - job_name: osmperfmgr
    # Scraping more often than the manager sweeps only repeats its last reading.
    scrape_interval: 60s
    scrape_timeout: 30s
    static_configs:
      - targets: ["127.0.0.1:9315"]
        labels:
          subnet: ib0
