"""Asks Prometheus what Grafana would ask it for the shipped dashboards."""

import json
import math
import time

from tests.deploy.rendering import DEPLOY
from tests.rig.waiting import eventually

QUERIES = {
    (panel["title"], target["legendFormat"]): target
    for path in sorted((DEPLOY / "grafana/dashboards").glob("*.json"))
    for panel in json.loads(path.read_text())["panels"]
    for target in panel.get("targets", ())
}
_STEP_S = 2
_VARIABLES = {
    "$camera": ".+",
    "$__range": "10m",
    "$__interval": f"{_STEP_S}s",
    "$__rate_interval": "20s",
}


def query(prometheus, expression, *, instant=True):
    """Give the values of each series, without NaN. A range is the last 10 minutes."""
    for name, value in _VARIABLES.items():
        expression = expression.replace(name, value)
    end_s = time.time()
    span = {} if instant else {"start": end_s - 600, "end": end_s, "step": _STEP_S}
    route = "/api/v1/query" if instant else "/api/v1/query_range"
    reply = prometheus.get(route, params={"query": expression} | span)
    assert reply.is_success, (expression, reply.text)
    found = []
    for series in reply.json()["data"]["result"]:
        values = [float(value) for _, value in series.get("values") or [series["value"]]]
        if values := [value for value in values if not math.isnan(value)]:
            found.append((series["metric"], values))
    return found


def panel(prometheus, title, legend=None):
    target = QUERIES[title, legend or title]
    return query(prometheus, target["expr"], instant=target["instant"])


def shown(prometheus, title, legend=None):
    """Give the values of a query that must draw one series."""
    ((_, values),) = panel(prometheus, title, legend)
    return values


def expect_every_panel_filled(prometheus):
    """Each query must give series that its legend names, each by a name of its own."""
    waiting = set(QUERIES)

    def filled(title, legend):
        template = legend.replace("{{", "{").replace("}}", "}")
        names = [template.format(**labels) for labels, _ in panel(prometheus, title, legend)]
        assert len(set(names)) == len(names), (title, names)
        return names

    def none_waits():
        waiting.difference_update([key for key in waiting if filled(*key)])
        time.sleep(0.5 if waiting else 0)
        return not waiting

    try:
        eventually(none_waits, 90)
    except AssertionError as error:
        raise AssertionError(f"no data for {sorted(waiting)}") from error
