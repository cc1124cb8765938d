"""How the Grafana dashboards look. `queries` maps each legend to its PromQL.

The SDK prefers its second format, but the classic one is what Grafana 12 provisions by default.
"""

from string import ascii_uppercase

from grafana_foundation_sdk.builders import bargauge, prometheus, stat, statetimeline, timeseries
from grafana_foundation_sdk.builders.common import ReduceDataOptions, VizLegendOptions
from grafana_foundation_sdk.builders.dashboard import (
    Dashboard,
    DatasourceVariable,
    FieldColor,
    QueryVariable,
    Row,
    ThresholdsConfig,
)
from grafana_foundation_sdk.models import common
from grafana_foundation_sdk.models.dashboard import (
    DashboardCursorSync,
    FieldColorModeId,
    Threshold,
    ThresholdsMode,
    ValueMap,
    ValueMappingResult,
    VariableOption,
    VariableRefresh,
    VariableSort,
)

_SOURCE = common.DataSourceRef("prometheus", "${datasource}")
_LAST = ReduceDataOptions().calcs(["lastNotNull"])
_LEGEND = (
    VizLegendOptions()
    .show_legend(True)
    .display_mode(common.LegendDisplayMode.LIST)
    .placement(common.LegendPlacement.BOTTOM)
)


def _panel(kind, title, queries, *, instant=False):
    panel = kind.Panel().title(title).datasource(_SOURCE).span(12).height(8)
    for name, (legend, expression) in zip(ascii_uppercase, queries.items(), strict=False):
        query = prometheus.Dataquery().ref_id(name).expr(expression).legend_format(legend)
        panel.with_target(query.instant() if instant else query.range())
    return panel


def _colours(red_from=None):
    steps = [Threshold(None, "blue"), *([Threshold(red_from, "red")] if red_from else [])]
    return ThresholdsConfig().mode(ThresholdsMode.ABSOLUTE).steps(steps)


def number(title, expression, red_from=None):
    """The query is instant, so a value that has gone shows as none and not as the last one."""
    return as_number(_panel(stat, title, {title: expression}, instant=True), red_from)


def as_number(panel, red_from):
    panel.span(4).height(4)
    return panel.decimals(0).no_value("-").reduce_options(_LAST).thresholds(_colours(red_from))


def bars(title, queries):
    panel = _panel(bargauge, title, queries, instant=True).min(0).decimals(0)
    panel.reduce_options(_LAST).thresholds(_colours()).display_name("${__series.name}")
    return panel.orientation(common.VizOrientation.HORIZONTAL)


def graph(title, queries, unit="none"):
    return as_graph(_panel(timeseries, title, queries), unit)


def as_graph(panel, unit):
    return panel.unit(unit).min(0).fill_opacity(10).legend(_LEGEND)


def columns(title, queries):
    panel = graph(title, queries).interval("1m").max_data_points(100).fill_opacity(50)
    return panel.draw_style(common.GraphDrawStyle.BARS).bar_alignment(common.BarAlignment.BEFORE)


def timeline(title, queries):
    states = {"0": ValueMappingResult("down", "red"), "1": ValueMappingResult("up", "green")}
    panel = _panel(statetimeline, title, queries).span(24).mappings([ValueMap(states)])
    return panel.color_scheme(FieldColor().mode(FieldColorModeId.FIXED)).per_page(20)


def choice(name, source, query):
    """A variable that starts with all its values chosen."""
    return (
        QueryVariable(name)
        .label(name.capitalize())
        .datasource(source)
        .query(query)
        .refresh(VariableRefresh.ON_TIME_RANGE_CHANGED)
        .sort(VariableSort.ALPHABETICAL_ASC)
        .multi(True)
        .include_all(True)
        .current(VariableOption(True, "All", "$__all"))
    )


def dashboard(uid, title, rows):
    cameras = (
        choice("camera", _SOURCE, "query_result(max by (camera, name) (headcount_camera_info))")
        .regex('/camera="(?<value>[^"]+)|name="(?<text>[^"]+)/g')
        .all_value(".+")
    )
    board = (
        Dashboard(title)
        .uid(uid)
        .time("now-1h", "now")
        .refresh("10s")
        .tooltip(DashboardCursorSync.CROSSHAIR)
        .with_variable(DatasourceVariable("datasource").label("Prometheus").type("prometheus"))
        .with_variable(cameras)
    )
    return with_rows(board, rows)


def with_rows(board, rows):
    board.tags(["headcount"])
    for name, panels in rows.items():
        board.with_row(Row(name))
        for panel in panels:
            board.with_panel(panel)
    built = board.build()
    # Links to a panel go by its id.
    for index, panel in enumerate(built.panels, 1):
        panel.id_val = index
    return built
