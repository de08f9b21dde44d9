// Shows table panels as Grafana does: transformations, then overrides, then formatting.
// Reads a JSON list of {panel, results}, with Prometheus's answer to each query by refId.
// Writes a list of {columns, rows}; a row maps a column to its {value, text, link}.
import { json } from "node:stream/consumers";
import grafana from "./data.mjs";

grafana.standardTransformersRegistry.setInit(() =>
  [...new Set(Object.values(grafana.standardTransformers))].map((transformer) => ({
    id: transformer.id,
    name: transformer.name,
    transformation: async () => transformer,
  })),
);

// The library leaves this list to the application. These are the options that decide a cell's content.
grafana.standardFieldConfigEditorRegistry.setInit(() =>
  ["unit", "decimals", "noValue", "mappings", "links"].map((id) => ({
    id,
    name: id,
    path: id,
    process: (value) => value,
    shouldApply: () => true,
  })),
);

// The frames of the Prometheus data source for `"format": "table"`, one a query even if it found nothing.
function frames(results) {
  const several = Object.keys(results).length > 1;
  return Object.entries(results).map(([refId, series]) => {
    const labels = new Set(series.flatMap(({ metric }) => Object.keys(metric).sort()));
    const field = (name, type, read) => ({ name, type, values: series.map(read) });
    return grafana.createDataFrame({
      refId,
      fields: [
        field("Time", "time", ({ value }) => value[0] * 1000),
        ...[...labels].map((label) => field(label, "string", ({ metric }) => metric[label] ?? "")),
        field(several ? `Value #${refId}` : "Value", "number", ({ value }) => Number(value[1])),
      ],
    });
  });
}

function cell(field, row) {
  const value = field.values[row];
  const text = grafana.formattedValueToString(field.display(value));
  return { value: value ?? null, text, link: field.config.links?.[0].url };
}

async function show({ panel, results }) {
  const transformed = await new Promise((next, error) =>
    grafana.transformDataFrame(panel.transformations, frames(results)).subscribe({ next, error }),
  );
  const [frame, ...others] = grafana.applyFieldOverrides({
    data: transformed,
    fieldConfig: panel.fieldConfig,
    replaceVariables: (text) => text,
    theme: grafana.createTheme(),
  });
  if (others.length > 0) {
    throw new Error(`"${panel.title}" leaves its queries in separate tables`);
  }
  const columns = frame.fields.map((field) => grafana.getFieldDisplayName(field, frame));
  const rows = Array.from({ length: frame.length }, (_, row) =>
    Object.fromEntries(frame.fields.map((field, column) => [columns[column], cell(field, row)])),
  );
  return { columns, rows };
}

const tables = await json(process.stdin);
console.log(JSON.stringify(await Promise.all(tables.map(show))));
