// Has TypeScript check dashboards against shapes.ts and the units that Grafana knows.
// Reads a JSON object of dashboards by name, and writes the list of errors for each name.
import { json } from "node:stream/consumers";
import ts from "typescript";
import grafana from "./data.mjs";

const units = Object.keys(grafana.getValueFormatterIndex()).map((unit) => JSON.stringify(unit));

// Only an object literal is checked for unknown keys, so each dashboard becomes a source file.
const sources = Object.entries(await json(process.stdin)).map(([name, dashboard], index) => ({
  name,
  path: `${import.meta.dirname}/dashboard-${index}.ts`,
  text: `import type { Dashboard } from "./shapes";
    export const dashboard: Dashboard<${units.join("|")}> = ${JSON.stringify(dashboard, null, 1)};`,
}));

const options = { strict: true, skipLibCheck: true, module: ts.ModuleKind.Preserve, types: [] };
const host = ts.createCompilerHost(options);
host.readFile = (file) => sources.find(({ path }) => path === file)?.text ?? ts.sys.readFile(file);
const program = ts.createProgram(
  sources.map(({ path }) => path),
  options,
  host,
);

// A type that shapes.ts fails to import would accept anything, so its errors count for every dashboard.
function errors(path) {
  return [`${import.meta.dirname}/shapes.ts`, path]
    .flatMap((file) => ts.getPreEmitDiagnostics(program, program.getSourceFile(file)))
    .map((diagnostic) => ts.formatDiagnostic(diagnostic, host));
}

console.log(JSON.stringify(Object.fromEntries(sources.map(({ name, path }) => [name, errors(path)]))));
