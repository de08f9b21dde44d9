"""Opens a dashboard without Grafana: fills in its variables, asks Prometheus, and follows its links."""

import json
import re
import time
import urllib.parse
from functools import cached_property
from pathlib import Path

from harness import ROOT, run

HERE = Path(__file__).parent
DASHBOARDS = {path.stem: json.loads(path.read_text()) for path in sorted(ROOT.glob("dashboards/*.json"))}
ALL = "$__all"
REFERENCE = re.compile(r"\$(\w+)|\$\{([\w.]+)(?::(\w+))?\}")
BUILT_IN = {"__rate_interval": "1m", "__url_time_range": "from=now-7d&to=now"}


def node(script, given):
    return json.loads(run("node", HERE / script, input=json.dumps(given)))


def panels(dashboard):
    return [panel for panel in dashboard["panels"] if panel["type"] != "row"]


def variables(dashboard):
    return {variable["name"]: variable for variable in dashboard["templating"]["list"]}


def label_values(variable):
    """The selector and the label of a query variable."""
    return re.fullmatch(r"label_values\((.+), (\w+)\)", variable["query"]).groups()


def dashboard_at(url):
    (name,) = (name for name, dashboard in DASHBOARDS.items() if url == f"/d/{dashboard['uid']}")
    return name


def percent_encode(text):
    return urllib.parse.quote(text, safe="")


def escape_for_prometheus(variable, values):
    """What the Prometheus data source does to `$name`, unless a feature toggle is set.

    It leaves double quotes as they are and spoils single ones, so `$name` cannot carry an HDFS name.
    """
    if values == [ALL]:
        return variable["allValue"]
    if not variable.get("multi"):
        return values[0].replace("\\", 2 * "\\").replace("'", r"\\'")
    escaped = (re.sub(r"[$^*{}\[\]'+?.()|]", r"\\\\\g<0>", value.replace("\\", 4 * "\\")) for value in values)
    return f"({'|'.join(escaped)})"


class View:
    """The dashboard `name` at the time `at`. Variables that are not `chosen` take their defaults."""

    def __init__(self, prometheus, name, at=None, seconds=10, **chosen):
        self.prometheus = prometheus
        self.name = name
        self.at = at or time.time()
        self.seconds = seconds
        self.panels = panels(DASHBOARDS[name])
        self.variables = variables(DASHBOARDS[name])
        self.values = {}
        for key, variable in self.variables.items():
            value = chosen.get(key) or variable.get("current", {}).get("value") or self.options(key)[0]
            self.values[key] = [value] if isinstance(value, str) else value

    def options(self, name):
        """What the picker of a variable offers."""
        variable = self.variables[name]
        if variable["type"] != "query":
            return variable["query"].split(",")
        selector, label = label_values(variable)
        found = self.prometheus.api(f"label/{label}/values", **{"match[]": self.interpolate(selector)})
        return [value for value in found if re.search(variable.get("regex", "//")[1:-1], value)]

    def interpolate(self, text, cell=None):
        def replace(reference):
            name, form = reference[1] or reference[2], reference[3]
            if name in BUILT_IN:
                return BUILT_IN[name]
            values = [cell["text"]] if name == "__value.text" else self.values[name]
            return {
                None: lambda: escape_for_prometheus(self.variables[name], values),
                "raw": lambda: ",".join(values),
                "percentencode": lambda: percent_encode(values[0]),
                "queryparam": lambda: "&".join(f"var-{name}={percent_encode(value)}" for value in values),
            }[form]()

        return REFERENCE.sub(replace, text)

    def ask(self, target):
        query = self.interpolate(target["expr"])
        if target.get("instant"):
            return self.prometheus.api("query", query=query, time=self.at)["result"]
        start = self.at - self.seconds
        return self.prometheus.api("query_range", query=query, start=start, end=self.at, step=1)["result"]

    def results(self, panel):
        """Prometheus's answer to each query of a panel, by refId."""
        return {target["refId"]: self.ask(target) for target in panel["targets"]}

    def panel(self, title):
        (panel,) = (panel for panel in self.panels if panel["title"] == title)
        return panel

    def stat(self, title):
        """The figure in a stat panel, or None where it shows no data."""
        series = self.results(self.panel(title))["A"]
        assert len(series) <= 1
        return float(series[0]["value"][1]) if series else None

    @cached_property
    def tables(self):
        """Each table by its title, as tables.mjs shows it."""
        tables = [panel for panel in self.panels if panel["type"] == "table"]
        shown = node("tables.mjs", [{"panel": panel, "results": self.results(panel)} for panel in tables])
        return {panel["title"]: table for panel, table in zip(tables, shown, strict=True)}

    def rows(self, title):
        return self.tables[title]["rows"]

    def text(self, title):
        """A table's rows as they read."""
        return [[cell["text"] for cell in row.values()] for row in self.rows(title)]

    def cell(self, title, column, value):
        (cell,) = (row[column] for row in self.rows(title) if row[column]["value"] == value)
        return cell

    def click(self, cell):
        """The view that a cell's link opens."""
        url = urllib.parse.urlsplit(self.interpolate(cell["link"], cell))
        query = urllib.parse.parse_qs(url.query)
        chosen = {key.removeprefix("var-"): value for key, value in query.items() if key.startswith("var-")}
        return View(self.prometheus, dashboard_at(url.path), **chosen)
