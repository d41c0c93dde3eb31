// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The keys of the commands' JSON that the page reads. osmperf(8) says what they mean.

type Maybe<T> = T | null;
type Level = "ok" | "warning" | "critical" | "down" | "unknown";
type Child = Node | string | null | false;
type Params = Record<string, Maybe<string>>;

interface Ends {
  name: string; guid: string; port: number;
  peer_name: Maybe<string>; peer_guid: Maybe<string>; peer_port: Maybe<number>;
}

interface Figures {
  lid: Maybe<number>; state: Maybe<string>; width: Maybe<number>; speed: Maybe<string>;
  utilisation: Maybe<number>; stall: Maybe<number>; raw_ber: Maybe<number>;
  xmit_bytes_per_second: Maybe<number>; lower_bound: string[];
}

type Cable = Ends & Figures & { [K in keyof Figures as `peer_${K}`]: Figures[K] } & {
  condition: string; cable_alerts: string[]; cable_silenced_alerts: string[];
  cable_recent_errors: Maybe<number>; best_width: Maybe<number>; best_speed: Maybe<string>;
  [counter: string]: unknown;
};

interface FabricNode {
  name: string; guid: string; node_type: string; absent: boolean; tier: number;
  rail: Maybe<string>; host: Maybe<string>; cables: number; bad_cables: number; condition: string;
  labels: string[]; conditions: string[];
  utilisations: Maybe<number>[]; stalls: Maybe<number>[]; raw_bers: Maybe<number>[];
}

interface Alert extends Ends {
  alert: string; severity: Level; description: string; since_ms: Maybe<number>; silenced: boolean;
}

interface Point extends Ends {
  since_ms: number; time_ms: number; errors: Maybe<number>; raw_ber: Maybe<number>;
  utilisation: Maybe<number>; stall: Maybe<number>;
}

interface Root extends Ends {
  likely_cause: string; confidence: string; utilisation: Maybe<number>; worst_stall: Maybe<number>;
  waiting_ports: number; sources: string[]; source_guids: string[]; unsure_sources: string[];
  source_bytes_per_second: number[];
  tree_names: string[]; tree_ports: number[]; tree_parents: number[];
}

interface Summary {
  alerts: number; silenced_alerts: number;
  hosts: number; hosts_off: number; adapters: number; adapters_down: number;
  switches: number; switches_lost: number; cables: number; cables_down: number;
  capacity_bytes_per_second: number; lost_bytes_per_second: number;
  busiest_uplinks: string[]; uplink_utilisation: Maybe<number>;
  alerts_raised: number; critical_alerts_raised: number; switch_cable_availability: Maybe<number>;
  failing_cables: string[];
}

interface Impact {
  safe: boolean; hosts_cut_off: number; cut_off: Maybe<string>; weakened: Maybe<string>;
  master_sm_cut_off: boolean; weakest_switch: Maybe<string>; uplinks: number; uplinks_left: number;
  routes_moved: Maybe<number>; disable: string[]; enable: string[];
}

interface Rows {
  cable: Ends & Record<string, unknown>;
  check: Alert;
  congestion: Root;
  events: Ends & { time_ms: number; event: string; alert: Maybe<string>; severity: Maybe<Level>;
    description: string };
  history: Point;
  impact: Impact;
  job: Cable & { run: number; run_start_ms: number; run_end_ms: Maybe<number>; verdict: string;
    verdict_text: string };
  links: Cable;
  nodes: FabricNode;
  silence: Ends & { alert: Maybe<string>; until_ms: Maybe<number>; reason: Maybe<string> };
  status: { enabled: boolean; role: string; sweep_time_ms: number; last_sweep_end_ms: Maybe<number> };
  summary: Summary;
}

/** A command's rows, exit status and lines for stderr, and the server's time. */
interface Answer<Row> { rows: Row[]; status: number; notes: string[]; now: number }

/** Makes a view of the subject that the address names. */
type View = (subject: string) => Promise<Child[]>;
