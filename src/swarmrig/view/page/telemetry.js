// What real vehicles report of themselves. It is always the latest, whichever tick the map shows.

import { byId, changeDetector, element, patch, section } from "./dom.js";

const hasNewTable = changeDetector();

export function showTelemetry(run) {
  const table = run.isLive ? run.state.table : null;
  byId("telemetry").hidden = !table;
  if (!table || !hasNewTable(table)) return;
  const { columns, rows, alerts, messages } = table;
  const head = element("tr", columns.map((name) => element("th", name)));
  const lines = rows.map((cells, row) => element(alerts[row] ? "tr.warn" : "tr", cells.map((text) => element("td", text))));
  patch(byId("telemetry"), [section("Telemetry", "now", element("table", head, lines), messages.map((text) => element("p", text)))]);
}
