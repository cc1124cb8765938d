"""The Grafana dashboard of a chain, on the warehouse's tables. `scripts.monitoring` writes it."""

from types import SimpleNamespace

from grafana_foundation_sdk.builders import stat, table, timeseries
from grafana_foundation_sdk.builders.dashboard import Dashboard, DatasourceVariable
from grafana_foundation_sdk.cog.runtime import UnknownDataquery
from grafana_foundation_sdk.models import common
from grafana_foundation_sdk.models.dashboard import DynamicConfigValue

from scripts.panels import as_graph, as_number, choice, with_rows

_SOURCE = common.DataSourceRef("grafana-postgresql-datasource", "${datasource}")
_CHOSEN = "site IN (${site:sqlstring})"
# A site reports in every 5 minutes.
_SILENT = "coalesce(seen_at < now() - interval '30 minutes', true)"
# Each site has its own days, so the range is read in its time zone.
_DAYS = f"""headcount.area_days JOIN headcount.sites USING (site) WHERE {_CHOSEN}
    AND day BETWEEN ($__timeFrom()::timestamptz AT TIME ZONE timezone)::date
        AND ($__timeTo()::timestamptz AT TIME ZONE timezone)::date"""
_DOWN = f"""headcount.series JOIN headcount.sites USING (site, seen_at)
    WHERE {_CHOSEN} AND kind = 'camera' AND status <> 'online' AND NOT {_SILENT}"""
# A day with a gap has all its sales but not all its visitors.
_SOUND = "observed_s >= 0.98 * open_s"


def _per_visitor(column):
    known = f"FILTER (WHERE {_SOUND} AND {column} IS NOT NULL AND people_in IS NOT NULL)"
    return f"(sum({column}) {known} / nullif(sum(people_in) {known}, 0))::float8"


def _panel(kind, title, sql, form="table"):
    """The SDK has no builder for PostgreSQL's queries."""
    text = " ".join(sql.split())
    query = {"refId": "A", "editorMode": "code", "rawQuery": True, "format": form, "rawSql": text}
    panel = kind.Panel().title(title).datasource(_SOURCE).span(12).height(8)
    return panel.with_target(SimpleNamespace(build=lambda: UnknownDataquery(query)))


def _number(title, sql, red_from=None):
    return as_number(_panel(stat, title, sql), red_from)


def _by_day(title, figure, unit="none"):
    sql = f"""SELECT (day + time '12:00') AT TIME ZONE 'UTC' AS time,
        site || ': ' || area AS metric,
        {figure} AS value FROM {_DAYS} GROUP BY day, site, area ORDER BY 1"""
    return as_graph(_panel(timeseries, title, sql, "time_series"), unit)


def chain():
    conversion = _per_visitor("transactions")
    ranking = _panel(
        table,
        "Areas side by side",
        f"""SELECT site AS "Site", name AS "Area", visitors AS "Visitors", typical AS "Typical day",
            transactions AS "Transactions", conversion AS "Conversion",
            per_visitor AS "Sales per visitor", counted AS "Time counted"
        FROM (SELECT site, area, sum(people_in) AS visitors,
            round(avg(people_in) FILTER (WHERE {_SOUND})) AS typical,
            sum(transactions) AS transactions, {conversion} AS conversion,
            {_per_visitor("amount")} AS per_visitor, sum(observed_s) / sum(open_s) AS counted
            FROM {_DAYS} GROUP BY site, area) AS sums
        JOIN headcount.areas USING (site, area) ORDER BY visitors DESC NULLS LAST""",
    )
    ranking.override_by_regexp(
        "Conversion|Time counted", [DynamicConfigValue("unit", "percentunit")]
    )
    sites = f"headcount.sites WHERE {_CHOSEN}"
    rows = {
        "Now": [
            _number("Sites reporting", f"SELECT count(*) FROM {sites} AND NOT {_SILENT}").span(8),
            _number("Sites silent", f"SELECT count(*) FROM {sites} AND {_SILENT}", 1).span(8),
            _number("Cameras not counting", f"SELECT count(*) FROM {_DOWN}", 1).span(8),
            _panel(
                table,
                "Silent sites",
                f"""SELECT site AS "Site", seen_at AS "Last heard" FROM {sites} AND {_SILENT}
                ORDER BY seen_at NULLS FIRST""",
            ),
            _panel(
                table,
                "Cameras with a fault",
                f"""SELECT site AS "Site", name AS "Camera", status AS "Status" FROM {_DOWN}
                ORDER BY 1, 2""",
            ),
        ],
        "Visitors and sales, in opening hours": [
            ranking.span(24).height(12),
            _by_day("Visitors by day", "sum(people_in)"),
            _by_day("Conversion by day", conversion, "percentunit"),
        ],
    }
    board = (
        Dashboard("Chain")
        .uid("headcount-chain")
        .time("now-28d/d", "now")
        .refresh("5m")
        .with_variable(DatasourceVariable("datasource").label("Warehouse").type(_SOURCE.type_val))
        .with_variable(choice("site", _SOURCE, "SELECT site FROM headcount.sites"))
    )
    return with_rows(board, rows)
