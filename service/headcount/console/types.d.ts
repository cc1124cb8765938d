// The shapes of the service's replies, as far as the console reads them. Only `tsc` uses this file.

export type { ComponentChildren as Children } from "preact";

/** A JSON object whose fields are known only at run time, such as a form's values. */
// biome-ignore lint/suspicious/noExplicitAny: the service checks these values
export type Values = Record<string, any>;
export type Value = Values[string];

/** x and y in fractions of the picture. */
export type Point = [number, number];
export type Size = { width: number; height: number };
export type Named = { id: string; name?: string | null };
export type Direction = "in" | "out";
export type Access = { id: string; kind: string; role: import("./logic/roles.js").Role; has_password: boolean };

export type Shape = Named & { points: Point[]; anchor?: "head" | "foot"; staff_zones?: string[] };
export type Floor = { points: Point[]; distances_m: number[]; camera_height_m: number | null };
export type ShapeKind = "lines" | "zones" | "masks" | "floor" | "crop";
/** A shape as it is painted. A `chosen` one shows its corners. */
export type Drawing = {
  kind: ShapeKind | "offers";
  points: Point[];
  label?: string;
  chosen?: boolean;
  distances_m?: number[];
};

export type ZoneFlow = { from: string; to: string; people: number; median_s: number | null };
/** A flow as it is painted. `share` is its people over those of the busiest. */
export type Arrow = { from: Point; to: Point; share: number; label: string };

export type Measure = "count" | "density" | "dwell" | "wait" | "flow";
export type Severity = "info" | "warning" | "critical";
export type Rule = Named & {
  severity?: Severity;
  keep_pictures?: boolean;
  zone?: string | null;
  measure: Measure;
  line?: string | null;
  direction?: "in" | "out" | null;
  above: number | null;
  below: number | null;
  for_s: number;
  hours?: string | null;
  when?: "open" | "closed" | null;
  weekdays?: string[] | null;
  notify?: string[];
  timezone?: string | null;
};

export type SentReport = { every: string; notify: string[]; at: string };

export type Destination = Named & { builtin_alerts: boolean; error: string | null };

export type AnalysisSettings = {
  fps: number;
  rotate: number;
  model: string | null;
  lines: Shape[];
  zones: Shape[];
  masks: Shape[];
  floor: Floor | null;
  crop: number[] | null;
};
export type Camera = Named &
  AnalysisSettings & {
    url: string;
    alerts: Rule[];
    privacy: "off" | "blur" | "no_pictures";
    tls_verify: boolean;
    self_teaching: "off" | "suggest" | "adopt";
    read_only: boolean;
    status: string;
    error: string | null;
    model_error: string | null;
    density_errors: Record<string, string>;
    analysed_fps: number;
    overloaded: boolean;
    count: number | null;
  };

export type Figures = {
  count?: number | null;
  in: number;
  out: number;
  density?: number | null;
  dwell_s?: number | null;
  mean_dwell_s?: number | null;
  wait_s?: number | null;
  staff?: number;
  flow?: { in: number; out: number };
};
export type Head = { x: number; y: number; size: number; track: number | null };
export type Heads = Size & { frame: number; pts: number; heads: Head[] };
export type FrameResult = Heads & {
  count: number;
  counter: string;
  visitors?: { count: number } | null;
  zones: Record<string, Figures>;
  lines: Record<string, Figures>;
};

export type AreaPart = { camera: string; zone?: string | null; line?: string; reverse?: boolean };
export type AreaParts = { zones: AreaPart[]; doors: AreaPart[] };
export type Area = Named &
  AreaParts &
  Figures & {
    alerts: Rule[];
    timezone: string | null;
    read_only: boolean;
    reports: SentReport[];
    opening_hours: Record<string, string> | null;
    closed_on: string[];
    missing: string[];
    correction: number | null;
    since: string | null;
  };

export type ServiceEvent = Omit<Rule, "id" | "measure"> & {
  id: number;
  type: string;
  time: string;
  camera?: string | null;
  area?: string | null;
  alert?: string;
  measure?: Measure | "status";
  state?: string;
  status?: string;
  value?: number | null;
  error?: string | null;
  text?: string;
  acknowledged?: { by: string; time: string; note: string };
};

export type FigureName = "in" | "out" | "mean" | "peak" | "coverage";
/** Why a figure may be too small: results are missing, frames were skipped, or its period is not seen whole. */
export type Doubt = "gap" | "low" | "new" | "running" | null;
export type Period = Record<FigureName, number | null> & {
  start: string;
  length_s: number;
  observed_s: number;
  median_dwell_s?: number | null;
  staff?: number | null;
};

export type SumName =
  "in" | "out" | "staff" | "mean" | "peak" | "transactions" | "amount" | "conversion" | "sales_per_visitor";
export type Sums = Record<SumName | "coverage", number | null> & { gap_s: number; low_s: number; doubt: Doubt };
type Typical = Pick<Sums, "in" | "out" | "mean" | "doubt">;
type Hour = Sums & { start: string; day: string };
type Day = Sums & { day: string; busiest_hour: string | null };
export type Headline = Sums &
  Record<"id" | "name" | "timezone" | "first_day" | "last_day", string> & {
    figure: "in" | "out" | "mean";
    typical_day: Typical;
    change: Partial<Sums> | null;
  };
export type Summary = Headline & {
  opening_hours: Area["opening_hours"];
  transactions_while_closed: number | null;
  busiest_hour: Hour | null;
  fullest_hour: Hour | null;
  busiest_day: Day | null;
  grid: (Typical & { weekday: string; hour: string })[];
  days: Day[];
  hours: Hour[] | null;
  gaps: { kind: "gap" | "low"; name: string; from: string; to: string; length_s: number }[];
  compared: Summary | null;
};
export type ImportedSales = Record<"rows" | "transactions" | "refunds" | "replaced", number> & {
  amount: number | null;
  days: { day: string; transactions: number; amount: number | null }[];
  header: string[];
  columns: Record<string, string>;
  changed: boolean;
  needs_replace: boolean;
};

export type Finding = { kind: string; problem: string; advice: string; mask?: Point[] | null };
export type Placement = { findings: Finding[]; people: number; watched_s: number };

export type Recording = {
  id: string;
  state: "waiting" | "recording" | "done" | "failed";
  error: string | null;
  start: string;
  end: string;
  expires: string;
  seconds: number;
  missing_s: number;
  tally: "none" | "begun" | "finished";
  settings: AnalysisSettings;
};
export type Mark = { time: number; direction: Direction; line: string | null };
export type Tally = {
  crossings: Mark[];
  until: number | null;
  watched: [number, number][] | null;
  lines: string[] | null;
  finished: boolean;
};
export type Mistakes = { right: number; false: number; missed: number };
export type Disagreement = { kind: "false" | "missed"; pts: number; line: string; direction: Direction };
export type Score = Mistakes &
  Record<Direction, { counted: number; tallied: number; error: number }> & {
    f1: number | null;
    partial: boolean;
    scored_s: number;
    f1_interval: [number, number];
    lines: Record<string, Score>;
    disagreements: Disagreement[];
  };
export type LastAudit = Score & {
  changed_settings: string[];
  model_changed: boolean;
  finished: boolean;
  recorded: string;
  recording: string | null;
};
export type Trial = {
  state: string;
  changes: Partial<AnalysisSettings>;
  reanalysed: boolean;
  progress: number;
  error: string | null;
  score: Score | null;
  baseline: Score | null;
  camera_differs: string[];
};
export type StoredPictures = { items: { expires: string }[]; days: number; used_bytes: number; max_bytes: number };

export type FrameSummary = { number: number; checked: boolean; labelled: boolean };
export type PickedFrame = FrameSummary & { heads: Point[]; doubtful: number[][]; head_size: number | null };
export type Teaching = {
  id: string | null;
  expires: string;
  picking_s: number | null;
  picking_error: string | null;
  frames: FrameSummary[];
  too_few: string | null;
  cannot_teach_itself: string | null;
  cannot_train: string | null;
  labelling: TeachingJob | null;
  training: TeachingJob | null;
};
export type TeachingJob = { state: string; stage: string; progress: number; error: string | null; gain: string | null };
export type Agreed = { frames: number; agreement: number | null; interval: number[] | null };
export type Difference = { number: number; time: string | null; only_teacher: Point[]; only_model: Point[] };
export type Agreement = { model: string; day: Agreed | null; night: Agreed | null; differences: Difference[] };
export type Taught = {
  camera: string;
  time: string;
  trained_frames: number;
  apart_frames: number;
  previous: string | null;
  previous_threshold: number | null;
  old: Mistakes & { mae: number; model: string };
  new: Mistakes & { mae: number };
  audit: { old: Mistakes; new: Mistakes } | null;
  dark?: { old: Mistakes; new: Mistakes } | null;
  gain?: string | null;
  checked_frames?: number | null;
  self_taught?: boolean;
};
export type Model = { name: string; cameras: string[]; taught: Taught | null };

/** What a page gets from the address `#/NAME/ID/PART?QUERY`. */
export type PageProps = { id: string; part?: string; query: URLSearchParams };

declare global {
  const uPlot: typeof import("uplot");
  function SwaggerUIBundle(options: Values): void;
}
