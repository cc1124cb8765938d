// Drawing on a canvas: a picture, the heat map, shapes, flows, trails and heads.

import { clamp, groupBy } from "../logic/lists.js";

/** @import { Arrow, Drawing, Heads, Size } from "../types.js" */
/** @typedef {CanvasRenderingContext2D} Pen */
/** @typedef {number[]} Pixel x and y on the canvas */

/**
 * `results` lead up to the one whose heads are ringed. Without a `picture`, all lies on a blank.
 * @typedef {{ size: Size, picture?: ImageBitmap | null, heat?: OffscreenCanvas | null, shapes: Drawing[], arrows?: Arrow[], results?: Heads[] }} Scene
 */

const COLOURS = {
  zones: "#35d0ff",
  lines: "#ffd60a",
  masks: "#c9ced6",
  floor: "#7dff8a",
  crop: "#ff9df0",
  offers: "#ff9f43",
};
/** @type {Partial<typeof COLOURS>} */
const FILLINGS = { masks: "#000000a0", floor: "#0000" };
export const TRAIL_S = 3;

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Scene} scene
 */
export function paint(canvas, { size, picture, heat, shapes, arrows = [], results = [] }) {
  canvas.width = Math.max(1, Math.round(canvas.clientWidth * devicePixelRatio));
  canvas.height = Math.round((canvas.width * size.height) / size.width);
  const pen = /** @type {Pen} */ (canvas.getContext("2d"));
  Object.assign(pen, { lineJoin: "round", lineCap: "round", lineWidth: 2 * devicePixelRatio });
  pen.font = `600 ${13 * devicePixelRatio}px system-ui, sans-serif`;
  for (const layer of [picture, heat]) if (layer?.width) pen.drawImage(layer, 0, 0, canvas.width, canvas.height);
  // The shadow keeps a light line in sight on a light floor.
  Object.assign(pen, { shadowColor: "#000", shadowBlur: 2 * devicePixelRatio });
  for (const shape of shapes) paintShape(pen, shape);
  for (const arrow of arrows) paintFlow(pen, arrow);
  pen.shadowBlur = 0;
  if (results.length) paintPeople(pen, results);
}

/** @type {(pen: Pen, points: Pixel[]) => void} */
function trace(pen, points) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
}

/** @type {(pen: Pen, centre: Pixel, radius: number) => void} */
function circle(pen, [x, y], radius) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
}

/** @type {(pen: Pen, results: Heads[]) => void} */
function paintPeople(pen, results) {
  const now = results[results.length - 1];
  const scale = pen.canvas.width / now.width;
  const recent = results.filter((each) => now.pts - each.pts <= TRAIL_S).flatMap((each) => each.heads);
  const trails = groupBy(recent, (head) => head.track);
  for (const { x, y, size, track } of now.heads) {
    pen.strokeStyle = track ? `hsl(${(track * 137.5) % 360} 95% 62%)` : "#fff";
    if (track) {
      trace(pen, trails.get(track)?.map((head) => [head.x * scale, head.y * scale]) ?? []);
      pen.stroke();
    }
    circle(pen, [x * scale, y * scale], 0.7 * size * scale);
    pen.stroke();
  }
}

/** @type {(pen: Pen, shape: Drawing) => void} */
function paintShape(pen, { kind, points: fractions, label, chosen, distances_m }) {
  const unit = devicePixelRatio;
  const points = fractions.map(([x, y]) => [x * pen.canvas.width, y * pen.canvas.height]);
  if (!points.length) return;
  pen.strokeStyle = COLOURS[kind];
  pen.setLineDash(kind === "floor" || kind === "crop" ? [6 * unit, 6 * unit] : []);
  if (kind === "crop") paintCrop(pen, points[0], points[points.length - 1]);
  else if (kind === "lines") paintLine(pen, points);
  else paintOutline(pen, points, FILLINGS[kind] ?? `${COLOURS[kind]}22`);
  pen.setLineDash([]);
  points.forEach(([x, y], n) => {
    const [nextX, nextY] = points[(n + 1) % points.length];
    if (distances_m) write(pen, `${distances_m[n]} m`, (x + nextX) / 2 - 16 * unit, (y + nextY) / 2 - 10 * unit);
    if (!chosen) return;
    pen.fillStyle = "#fff";
    circle(pen, [x, y], 6 * unit);
    pen.fill();
    pen.stroke();
    if (kind === "floor") write(pen, String(n + 1), x + 8 * unit, y - 26 * unit);
  });
  const [x, y] = points.reduce((top, point) => (point[1] < top[1] ? point : top));
  if (label) write(pen, label, x, y - 26 * unit);
}

/** @type {(pen: Pen, fillStyle: string) => void} */
function fillFlat(pen, fillStyle) {
  pen.save();
  Object.assign(pen, { fillStyle, shadowBlur: 0 }).fill("evenodd");
  pen.restore();
}

/** @type {(pen: Pen, points: Pixel[], filling: string) => void} */
function paintOutline(pen, points, filling) {
  trace(pen, points);
  pen.closePath();
  fillFlat(pen, filling);
  pen.stroke();
}

/**
 * Its longest leg has the arrow.
 * @type {(pen: Pen, points: Pixel[]) => void}
 */
function paintLine(pen, points) {
  trace(pen, points);
  pen.stroke();
  const lengths = points.slice(1).map(([x, y], n) => Math.hypot(x - points[n][0], y - points[n][1]));
  const leg = lengths.indexOf(Math.max(...lengths));
  if (leg >= 0) paintArrow(pen, points[leg], points[leg + 1]);
}

/**
 * The arrows of both ways between two zones keep to their own right, so that neither hides the other.
 * @type {(pen: Pen, arrow: Arrow) => void}
 */
function paintFlow(pen, { from, to, share, label }) {
  const [unit, { width, height }] = [devicePixelRatio, pen.canvas];
  const [x, y, dx, dy] = [from[0] * width, from[1] * height, (to[0] - from[0]) * width, (to[1] - from[1]) * height];
  const [length, angle, thick] = [Math.hypot(dx, dy), Math.atan2(dy, dx), (2 + 8 * share) * unit];
  const [aside, barb] = [16 * unit, 5 * unit + thick];
  const tip = [0.85 * length, aside];
  pen.strokeStyle = "#fff";
  pen.save();
  pen.lineWidth = thick;
  pen.translate(x, y);
  pen.rotate(angle);
  trace(pen, [[0.15 * length, aside], tip, [tip[0] - barb, aside - barb], tip, [tip[0] - barb, aside + barb]]);
  pen.stroke();
  pen.restore();
  const [left, top] = [x + 0.35 * dx - aside * Math.sin(angle), y + 0.35 * dy + aside * Math.cos(angle)];
  write(pen, label, left - 10 * unit, top - 10 * unit);
}

/**
 * What lies outside is dimmed.
 * @type {(pen: Pen, corner: Pixel, opposite: Pixel) => void}
 */
function paintCrop(pen, [x1, y1], [x2, y2]) {
  pen.beginPath();
  pen.rect(0, 0, pen.canvas.width, pen.canvas.height);
  pen.rect(x1, y1, x2 - x1, y2 - y1);
  fillFlat(pen, "#00000080");
  pen.strokeRect(x1, y1, x2 - x1, y2 - y1);
}

/**
 * The arrow points the way that counts as "in".
 * @type {(pen: Pen, start: Pixel, end: Pixel) => void}
 */
function paintArrow(pen, [x1, y1], [x2, y2]) {
  const unit = devicePixelRatio;
  const tip = [0, 28 * unit];
  pen.save();
  pen.translate((x1 + x2) / 2, (y1 + y2) / 2);
  pen.rotate(Math.atan2(y2 - y1, x2 - x1));
  trace(pen, [[0, 0], tip, [-8 * unit, 19 * unit], tip, [8 * unit, 19 * unit]]);
  pen.stroke();
  pen.restore();
}

/** @type {(pen: Pen, text: string, x: number, y: number) => void} */
function write(pen, text, x, y) {
  const [unit, { width, height }] = [devicePixelRatio, pen.canvas];
  const wide = Math.min(pen.measureText(text).width + 10 * unit, width);
  const [left, top] = [Math.min(x, width - wide), clamp(y, 0, height - 20 * unit)];
  pen.fillStyle = "#000000b8";
  pen.fillRect(left, top, wide, 20 * unit);
  pen.fillStyle = pen.strokeStyle;
  pen.fillText(text, left + 5 * unit, top + 15 * unit);
}

/**
 * A small picture of a heat map. Its root is shown, or one person's seat would hide all paths.
 * @param {number[][]} seconds by row and column
 */
export function heatPicture(seconds) {
  const picture = new OffscreenCanvas(seconds[0].length, seconds.length);
  const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (picture.getContext("2d"));
  const most = Math.max(1, ...seconds.flat());
  for (const [y, row] of seconds.entries()) {
    for (const [x, value] of row.entries()) {
      const level = Math.sqrt(value / most);
      pen.fillStyle = `hsl(${220 * (1 - level)} 100% 50% / ${Math.min(0.75, 2 * level)})`;
      pen.fillRect(x, y, 1, 1);
    }
  }
  return picture;
}
