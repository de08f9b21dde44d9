"""What can be known of the dashboards without data: grafana/dashboard-linter's rules, types and layout."""

import itertools
import json

import promql_parser as promql
import pytest
from grafana.viewer import DASHBOARDS, HERE, dashboard_at, label_values, node, panels, variables

from harness import run

DATASOURCE = {"type": "prometheus", "uid": "${datasource}"}
RATES = ("rate", "irate")
# Stands for $__rate_interval, which is not PromQL.
RATE_INTERVAL = "1234s"

every_dashboard = pytest.mark.parametrize("name", ["overview", "directories", "users-and-areas"])


def nodes(query, kind):
    found = []
    promql.walk(promql.parse(query.replace("$__rate_interval", RATE_INTERVAL)), found.append)
    return [node for node in found if isinstance(node, kind)]


def parses(query):
    try:
        return bool(nodes(query, promql.Expr))
    except ValueError:
        return False


def selectors(query):
    return nodes(query, promql.VectorSelector)


def ranges_in(query, functions):
    calls = (call for call in nodes(query, promql.Call) if call.func.name in functions)
    return [call.args[0] for call in calls if isinstance(call.args[0], promql.MatrixSelector)]


def query_rules(query):
    yield "target-promql-rule", parses(query)
    if not parses(query):
        return
    for selector, label in itertools.product(selectors(query), ["job", "instance"]):
        matchers = [(matcher.name, matcher.op, matcher.value) for matcher in selector.matchers.matchers]
        yield f"target-{label}-rule", (label, promql.MatchOp.Re, f"${label}") in matchers
    for selector in ranges_in(query, RATES):
        yield "target-rate-interval-rule", selector.range == promql.parse_duration(RATE_INTERVAL)
    rated = [selector.vector_selector for selector in ranges_in(query, (*RATES, "increase"))]
    counters = [sum(s.name.endswith("_total") for s in found) for found in (selectors(query), rated)]
    yield "target-counter-agg-rule", counters[0] == counters[1]


def variable_rules(known):
    source = {"type": "datasource", "label": "Data source", "query": "prometheus"}
    yield "template-datasource-rule", source.items() <= known.get("datasource", {}).items()
    for name in ["job", "instance"]:
        wanted = dict(type="query", label=name.title(), datasource=DATASOURCE, multi=True, allValue=".+")
        yield f"template-{name}-rule", wanted.items() <= known.get(name, {}).items()
    for variable in known.values():
        if variable["type"] == "query":
            yield "template-label-promql-rule", parses(label_values(variable)[0])
            yield "template-on-time-change-reload-rule", variable.get("refresh") == 2


def broken_rules(dashboard):
    """The linter's Prometheus rules that a dashboard breaks, as (rule, where). schema.mjs knows the units."""
    verdicts = [("uneditable-dashboard", dashboard.get("editable") is False, "dashboard")]
    verdicts += [(*verdict, "variables") for verdict in variable_rules(variables(dashboard))]
    for panel in panels(dashboard):
        of_panel = [
            ("panel-datasource-rule", panel.get("datasource") == DATASOURCE),
            ("panel-title-description-rule", panel.get("title") and panel.get("description")),
            ("panel-units-rule", panel["fieldConfig"]["defaults"].get("unit")),
            ("panel-no-targets-rule", panel.get("targets")),
            *(verdict for target in panel.get("targets", []) for verdict in query_rules(target["expr"])),
        ]
        verdicts += [(*verdict, panel.get("title")) for verdict in of_panel]
    return [(rule, where) for rule, holds, where in verdicts if not holds]


def overview_with(old, new):
    text = json.dumps(DASHBOARDS["overview"])
    assert old in text
    return json.loads(text.replace(old, new))


@every_dashboard
def test_the_linters_rules_hold(name):
    assert broken_rules(DASHBOARDS[name]) == []


@pytest.mark.parametrize(
    ("rule", "old", "new"),
    [
        ("uneditable-dashboard", '"editable": false', '"editable": true'),
        ("template-datasource-rule", '"Data source"', '"Source"'),
        ("template-job-rule", '"label": "Job"', '"label": "job"'),
        ("template-instance-rule", '"allValue": ".+"', '"allValue": ".*"'),
        ("template-label-promql-rule", "}, instance)", ", instance)"),
        ("template-on-time-change-reload-rule", '"refresh": 2', '"refresh": 1'),
        ("panel-datasource-rule", '"uid": "${datasource}"', '"uid": "mine"'),
        ("panel-title-description-rule", '"description"', '"remark"'),
        ("panel-units-rule", '"unit": "short"', '"unit": ""'),
        ("panel-no-targets-rule", '"targets"', '"queries"'),
        ("target-promql-rule", "150 * max(", "150 * max(("),
        ("target-job-rule", "hdfs_files{job=~", "hdfs_files{job="),
        ("target-instance-rule", "150 * ", r"up{job=~\"$job\"} * "),
        ("target-rate-interval-rule", "150 * ", "rate(up[5m]) * "),
        ("target-counter-agg-rule", "increase(", "last_over_time("),
    ],
)
def test_each_rule_notices_its_mistake(rule, old, new):
    assert rule in dict(broken_rules(overview_with(old, new)))


# A mistake for each kind of type, and the word by which the error must name it.
MISTAKES = {
    "graphTooltips": ('"graphTooltip"', '"graphTooltips"'),
    "valeu": ('"colorMode": "value"', '"colorMode": "valeu"'),
    "showHeaders": ('"showHeader"', '"showHeaders"'),
    "stepLater": ('"stepAfter"', '"stepLater"'),
    "guage": ('"type": "gauge"', '"type": "guage"'),
    "custom.wide": ('"custom.width"', '"custom.wide"'),
    "renamed": ('"renameByName"', '"renamed"'),
    "furlongs": ('"unit": "short"', '"unit": "furlongs"'),
}


@pytest.fixture(scope="module")
def type_errors():
    return node("schema.mjs", DASHBOARDS | {word: overview_with(*edit) for word, edit in MISTAKES.items()})


@every_dashboard
def test_options_fit_grafanas_types(type_errors, name):
    assert type_errors[name] == []


@pytest.mark.parametrize("word", MISTAKES)
def test_the_type_check_notices_a_mistake(type_errors, word):
    assert word in "".join(type_errors[word])


@every_dashboard
def test_each_panel_asks_a_question(name):
    assert [panel["title"] for panel in panels(DASHBOARDS[name]) if not panel["title"].endswith("?")] == []


@every_dashboard
def test_panels_tile_the_grid(name):
    everything = DASHBOARDS[name]["panels"]
    cells = sorted(
        (y, x)
        for box in (panel["gridPos"] for panel in everything)
        for y in range(box["y"], box["y"] + box["h"])
        for x in range(box["x"], box["x"] + box["w"])
    )
    assert cells == list(itertools.product(range(cells[-1][0] + 1), range(24)))
    assert len({panel["id"] for panel in everything}) == len(everything)


@every_dashboard
def test_each_dashboard_links_to_the_others_and_keeps_the_selection(name):
    links = DASHBOARDS[name]["links"]
    assert {dashboard_at(link["url"]) for link in links} == DASHBOARDS.keys() - {name}
    assert all(link["includeVars"] and link["keepTime"] for link in links)


@pytest.mark.parametrize(("name", "own"), [("directories", ["depth", "path"]), ("users-and-areas", ["user"])])
def test_the_dashboards_share_their_variables(name, own):
    shared, known = variables(DASHBOARDS["overview"]), variables(DASHBOARDS[name])
    assert list(known) == ["datasource", "job", "instance", "nameservice", "window", *own]
    assert {key: known[key] for key in shared} == shared


def test_the_node_scripts_pass_biome():
    run(HERE / "node_modules/.bin/biome", "ci", "--error-on-warnings", "--colors=off", cwd=HERE)
