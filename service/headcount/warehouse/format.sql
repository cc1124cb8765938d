-- Version 1 of the warehouse's format. docs/warehouse.md describes each column.

CREATE SCHEMA headcount;
SET LOCAL search_path TO headcount;

CREATE TABLE format (version integer NOT NULL);
INSERT INTO format VALUES (1);

CREATE TABLE sites (
    site text PRIMARY KEY,
    login name NOT NULL UNIQUE,
    timezone text,
    seen_at timestamptz
);

CREATE TABLE readers (login name PRIMARY KEY);

CREATE TABLE areas (
    site text REFERENCES sites ON DELETE CASCADE,
    area text,
    name text NOT NULL,
    timezone text NOT NULL,
    seen_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (site, area)
);

CREATE TABLE series (
    site text REFERENCES sites ON DELETE CASCADE,
    camera text,
    kind text CHECK (kind IN ('camera', 'zone', 'line')),
    shape text,
    name text NOT NULL,
    status text NOT NULL,
    seen_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (site, camera, kind, shape)
);

CREATE TABLE area_quarters (
    site text REFERENCES sites ON DELETE CASCADE,
    area text,
    start timestamptz,
    local_start timestamp NOT NULL,
    opening_day date,
    observed_s real NOT NULL,
    coverage real,
    mean real,
    peak integer,
    people_in integer,
    people_out integer,
    staff integer,
    PRIMARY KEY (site, area, start)
);
CREATE INDEX ON area_quarters (opening_day);

CREATE TABLE series_quarters (
    site text REFERENCES sites ON DELETE CASCADE,
    camera text,
    kind text,
    shape text,
    start timestamptz,
    observed_s real NOT NULL,
    coverage real,
    mean real,
    peak integer,
    people_in integer,
    people_out integer,
    staff integer,
    PRIMARY KEY (site, camera, kind, shape, start)
);

CREATE TABLE sales (
    site text REFERENCES sites ON DELETE CASCADE,
    area text,
    day date,
    start timestamptz,
    length_s integer NOT NULL,
    opening_day date,
    transactions bigint NOT NULL,
    amount numeric,
    PRIMARY KEY (site, area, day, start)
);
CREATE INDEX ON sales (opening_day);

-- What each site has written of each day, so that it sends only the days that differ.
CREATE TABLE checksums (
    site text REFERENCES sites ON DELETE CASCADE,
    source text,
    day date,
    checksum bigint NOT NULL,
    PRIMARY KEY (site, source, day)
);

CREATE VIEW area_days AS
SELECT site, area, opening_day AS day,
    sum(people_in) AS people_in, sum(people_out) AS people_out, sum(staff) AS staff,
    max(peak) AS peak, 900 * count(*) AS open_s, sum(observed_s::float8) AS observed_s,
    sold.transactions, sold.amount
FROM area_quarters
LEFT JOIN (
    SELECT site, area, opening_day, sum(transactions)::bigint AS transactions,
        CASE WHEN bool_and(amount IS NOT NULL) THEN sum(amount) END AS amount
    FROM sales GROUP BY site, area, opening_day
) AS sold USING (site, area, opening_day)
WHERE opening_day IS NOT NULL
GROUP BY site, area, opening_day, sold.transactions, sold.amount;

-- A site's login sees and writes only its own rows. A reader's sees all.
DO $$
DECLARE
    its_table text;
BEGIN
    FOREACH its_table IN ARRAY
        '{sites, areas, series, area_quarters, series_quarters, sales, checksums}'::text[]
    LOOP
        EXECUTE format('ALTER TABLE %I ENABLE ROW LEVEL SECURITY', its_table);
        EXECUTE format('CREATE POLICY own ON %I USING (%s)', its_table, CASE its_table
            WHEN 'sites' THEN 'login = current_user'
            ELSE 'site = (SELECT site FROM sites WHERE login = current_user)'
        END);
        EXECUTE format('CREATE POLICY reader ON %I FOR SELECT
            USING (EXISTS (SELECT FROM readers WHERE login = current_user))', its_table);
    END LOOP;
END
$$;
