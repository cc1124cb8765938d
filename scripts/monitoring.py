"""Writes the Grafana dashboards and Kubernetes' alert rules: `python -m scripts.monitoring`.

Every API process and the camera's worker report the same camera. So each query first reduces to
one series a camera, and only then adds cameras up.
"""

import textwrap
from pathlib import Path

from grafana_foundation_sdk.cog.encoder import JSONEncoder

from scripts.chain_dashboard import chain
from scripts.panels import bars, columns, dashboard, graph, number, timeline

ROOT = Path(__file__).parents[1]


def series(name, *matchers):
    chosen = ", ".join(['camera=~"$camera"', *matchers])
    return f"headcount_{name}{{{chosen}}}"


def once(expression, labels="camera"):
    return f"max by ({labels}) ({expression})"


def named(expression, kind="camera"):
    """Add the label `name`. A camera or an area that is gone keeps its figures, under its id."""
    # Just after a change, two processes may report different names.
    names = f"topk by ({kind}) (1, {once(f'headcount_{kind}_info', f'{kind}, name')})"
    by_id = f'label_join({expression}, "name", "", "{kind}")'
    return f"{expression} * on ({kind}) group_left (name) {names} or on ({kind}) {by_id}"


def crossings(direction, labels, *, in_range):
    """Count crossings in the dashboard's time range, or else in each step of a graph.

    The totals last through restarts, so a difference is exact. `increase` would extrapolate, lose
    what a replaced pod saw, and take a total that fell by one in a crash for a restart from 0.
    """
    total, each = series("line_crossings_total", f'direction="{direction}"'), "camera, line"
    if labels == "area":
        total, each = f'headcount_area_crossings_total{{direction="{direction}"}}', f"area, {each}"
    if in_range:
        now, before = once(total, each), f"min by ({each}) (min_over_time({total}[$__range]))"
    else:
        # A failed scrape hides a series from a plain selector, and that step's crossings with it.
        now = once(f"last_over_time({total}[5m])", each)
        before = once(f"last_over_time({total}[5m] offset $__interval)", each)
    difference = f"clamp_min({now} - {before}, 0)"
    return f"sum by ({labels}) ({difference})" if labels else f"sum({difference})"


def crowd():
    people, zone = once(series("people")), "{{name}} / {{zone}}"

    def peak(name, labels):
        return named(once(f"max_over_time({series(name)}[$__range])", labels))

    def by_zone(name):
        return {zone: named(once(series(name), "camera, zone"))}

    def both_ways(labels, legend, in_range):
        queries = {way: crossings(way, labels, in_range=in_range) for way in ("in", "out")}
        if not labels:
            return queries
        kind = labels.partition(",")[0]
        return {f"{legend} {way}": named(query, kind) for way, query in queries.items()}

    own_rules = 'headcount_alert_firing{alert!~"offline|degraded", builtin=""}'
    firing = once(own_rules, "camera, area, alert")
    in_areas = once("headcount_area_people", "area")
    rows = {
        "People": [
            number("People now", f"sum({people})"),
            number("Peak", f"max_over_time(sum({people})[$__range:])"),
            number("In", crossings("in", None, in_range=True)),
            number("Out", crossings("out", None, in_range=True)),
            number("Cameras not counted", f"sum(1 - {once(series('camera_up'))})", red_from=1),
            number("Alerts firing", f"sum({firing})", red_from=1),
            graph("People over time", {"people": f"sum({people})"}),
            graph("People by camera", {"{{name}}": named(people)}),
            bars("Now by camera", {"{{name}}": named(people)}),
            bars("Peak by camera", {"{{name}}": peak("people", "camera")}),
        ],
        "In and out": [
            columns("In and out over time", both_ways(None, "", False)),
            bars(
                "In and out by line",
                both_ways("camera, line", "{{name}} / {{line}}", True),
            ),
        ],
        "Zones": [
            graph("People by zone", by_zone("zone_people")),
            bars("Peak by zone", {zone: peak("zone_people", "camera, zone")}),
            graph("People a square metre", by_zone("zone_density")),
            graph("Longest stay", by_zone("zone_dwell_seconds"), "s"),
        ],
        "Areas and groups, whichever cameras are chosen": [
            bars("Footfall by area", both_ways("area", "{{name}}", True)),
            columns("Footfall over time", both_ways("area", "{{name}}", False)),
            graph("People by area", {"{{name}}": named(in_areas, "area")}),
            graph("Unique visitors", {"{{group}}": once("headcount_unique_visitors", "group")}),
        ],
    }
    return dashboard("headcount-crowd", "Crowd", rows)


def operations():
    def per_second(name):
        return f"rate({name}[$__rate_interval])"

    up = once(series("camera_up"))
    analysed = once(per_second(series("frames_total")))
    dropped = once(per_second(series("frames_dropped_total")), "camera, reason")
    buckets = f"sum by (le) ({per_second('headcount_latency_seconds_bucket')})"
    spent, runs = (
        f"sum by (stage) ({per_second(f'headcount_stage_seconds_{part}')})"
        for part in ("sum", "count")
    )
    # Other programs export process metrics under the same names.
    ours = "and on (instance) (headcount_redis_up or headcount_model_info)"
    # A single process is the one that both lists cameras and runs a model.
    held = "headcount_worker_cameras or (headcount_cameras and on (instance) headcount_model_info)"
    rows = {
        "Cameras": [
            number("Cameras up", f"sum({up})"),
            number("Cameras down", f"sum(1 - {up})", red_from=1),
            number("Overloaded", f"sum({once(series('camera_overloaded'))})", red_from=1),
            number("Unassigned", "max(headcount_cameras_unassigned)", red_from=1),
            number("Workers", "max(headcount_workers)"),
            number("Cannot store", "sum(1 - headcount_store_up)", red_from=1),
            timeline("Up", {"{{name}}": named(up)}),
            graph("Frames a second", {"{{name}}": named(analysed)}),
            graph("Frames dropped a second", {"{{reason}}": f"sum by (reason) ({dropped})"}),
        ],
        "Workers, whichever cameras are chosen": [
            graph(
                "Latency",
                {f"{p}%": f"histogram_quantile({p / 100}, {buckets})" for p in (50, 95, 99)},
                "s",
            ),
            graph("Time in each stage", {"{{stage}}": f"{spent} / {runs}"}, "s"),
            graph(
                "Cameras and capacity",
                {
                    "cameras": "max(headcount_cameras)",
                    "capacity": "max(headcount_fleet_capacity)",
                    "unassigned": "max(headcount_cameras_unassigned)",
                },
            ),
            graph("Cameras by worker", {"{{instance}}": held}),
            graph("Cores", {"{{instance}}": f"{per_second('process_cpu_seconds_total')} {ours}"}),
            graph("Memory", {"{{instance}}": f"process_resident_memory_bytes {ours}"}, "bytes"),
            timeline("Redis reached", {"{{instance}}": "headcount_redis_up"}),
        ],
    }
    return dashboard("headcount-operations", "Operations", rows)


def prometheus_rule():
    rules = (ROOT / "deploy/prometheus/rules.yml").read_text()
    return (
        "# Written by `python -m scripts.monitoring` from deploy/prometheus/rules.yml.\n"
        "apiVersion: monitoring.coreos.com/v1\n"
        "kind: PrometheusRule\n"
        "metadata:\n  name: headcount\n"
        f"spec:\n{textwrap.indent(rules, '  ')}"
    )


def generated():
    """Give each file's text, by its path."""
    encode = JSONEncoder(indent=1, sort_keys=True).encode
    return {
        ROOT / "deploy/grafana/dashboards/crowd.json": encode(crowd()) + "\n",
        ROOT / "deploy/grafana/dashboards/operations.json": encode(operations()) + "\n",
        ROOT / "deploy/grafana/chain.json": encode(chain()) + "\n",
        ROOT / "k8s/monitoring/rules.yaml": prometheus_rule(),
    }


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text)
