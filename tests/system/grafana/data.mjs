// @grafana/data, which expects to be loaded in a browser.
import { createRequire } from "node:module";
import { JSDOM } from "jsdom";

const { window } = new JSDOM();
Object.assign(globalThis, { window, document: window.document });
globalThis.navigator ??= window.navigator;

// Node can resolve the imports of its CommonJS build only.
export default createRequire(import.meta.url)("@grafana/data");
