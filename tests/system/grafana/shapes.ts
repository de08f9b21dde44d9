// A dashboard file, in the types of @grafana/schema and @grafana/data.
import type { FieldConfig } from "@grafana/data";
import type * as schema from "@grafana/schema";
import type * as stat from "@grafana/schema/dist/esm/raw/composable/stat/panelcfg/x/StatPanelCfg_types.gen";
import type * as table from "@grafana/schema/dist/esm/raw/composable/table/panelcfg/x/TablePanelCfg_types.gen";
import type * as timeseries from "@grafana/schema/dist/esm/raw/composable/timeseries/panelcfg/x/TimeSeriesPanelCfg_types.gen";
// The package does not export these.
import type { ConvertFieldTypeTransformerOptions } from "./node_modules/@grafana/data/dist/types/transformations/transformers/convertFieldType";
import type { FilterByValueTransformerOptions } from "./node_modules/@grafana/data/dist/types/transformations/transformers/filterByValue";
import type { OrganizeFieldsTransformerOptions } from "./node_modules/@grafana/data/dist/types/transformations/transformers/organize";
import type { SortByTransformerOptions } from "./node_modules/@grafana/data/dist/types/transformations/transformers/sortBy";

// As written in a file: enums are their strings, and Grafana fills in whatever is left out.
type Json<T> = T extends string ? `${T}` : T extends object ? { [Key in keyof T]?: Json<T[Key]> } : T;

type Standard<Unit> = Json<Omit<FieldConfig, "custom" | "unit" | "thresholds">> & {
  unit?: Unit;
  thresholds?: Json<schema.ThresholdsConfig>;
};

type Property<T, Prefix extends string = ""> = {
  [Key in keyof T & string]: { id: `${Prefix}${Key}`; value: T[Key] };
}[keyof T & string];

type Transformation =
  | { id: "merge"; options: object }
  | { id: "convertFieldType"; options: Json<ConvertFieldTypeTransformerOptions> }
  | { id: "filterByValue"; options: Json<FilterByValueTransformerOptions> }
  | { id: "organize"; options: Json<OrganizeFieldsTransformerOptions> }
  | { id: "sortBy"; options: Json<SortByTransformerOptions> };

type Panel<Type, Options, Custom, Unit> = Json<
  Omit<schema.Panel, "type" | "options" | "fieldConfig" | "transformations">
> & {
  type: Type;
  options: Json<Options>;
  transformations?: Transformation[];
  fieldConfig: {
    defaults: Standard<Unit> & { custom?: Json<Custom> };
    overrides: {
      matcher: { id: "byName" | "byRegexp"; options: string };
      properties: (Property<Standard<Unit>> | Property<Json<Custom>, "custom.">)[];
    }[];
  };
};

export type Dashboard<Unit> = Json<Omit<schema.Dashboard, "panels">> & {
  panels: (
    | (Json<schema.RowPanel> & { type: "row" })
    | Panel<"stat", stat.Options, never, Unit>
    | Panel<"table", table.Options, table.FieldConfig, Unit>
    | Panel<"timeseries", timeseries.Options, timeseries.FieldConfig, Unit>
  )[];
};
