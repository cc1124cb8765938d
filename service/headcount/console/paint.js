// Draws a frame on a canvas: its picture, the heat map, shapes, trails and heads.

const COLOURS = { zones: "#35d0ff", lines: "#ffd60a", masks: "#c9ced6", floor: "#7dff8a", crop: "#ff9df0", offers: "#ff9f43" };

/** `shapes` holds {kind, points, label, chosen}, with points in fractions. Without a `frame`, they lie on a blank. */
export function paint(canvas, { width, height }, frame, shapes, heat) {
  canvas.style.setProperty("--ratio", width / height);
  const wide = Math.max(1, Math.round(canvas.clientWidth * devicePixelRatio));
  [canvas.width, canvas.height] = [wide, Math.round((wide * height) / width)];
  const pen = canvas.getContext("2d");
  Object.assign(pen, { lineJoin: "round", lineCap: "round", lineWidth: 2 * devicePixelRatio });
  pen.font = `600 ${13 * devicePixelRatio}px system-ui, sans-serif`;
  if (frame?.picture) pen.drawImage(frame.picture, 0, 0, canvas.width, canvas.height);
  if (heat) pen.drawImage(heat, 0, 0, canvas.width, canvas.height);
  // The shadow keeps a light line in sight on a light floor.
  Object.assign(pen, { shadowColor: "#000", shadowBlur: 2 * devicePixelRatio });
  for (const shape of shapes) paintShape(pen, shape);
  pen.shadowBlur = 0;
  if (frame) paintPeople(pen, frame, canvas.width / width);
}

function trace(pen, points) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
}

function dot(pen, x, y, radius) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
}

function paintPeople(pen, { result, earlier }, scale) {
  const trails = Map.groupBy(earlier.flatMap((each) => each.heads), (head) => head.track);
  for (const { x, y, size, track } of result.heads) {
    pen.strokeStyle = track ? `hsl(${(track * 137.5) % 360} 95% 62%)` : "#fff";
    if (track) {
      trace(pen, (trails.get(track) ?? []).map((head) => [head.x * scale, head.y * scale]));
      pen.stroke();
    }
    dot(pen, x * scale, y * scale, 0.7 * size * scale);
    pen.stroke();
  }
}

function paintShape(pen, { kind, points: fractions, label, chosen, ...metres }) {
  const [unit, { width, height }] = [devicePixelRatio, pen.canvas];
  const points = fractions.map(([x, y]) => [x * width, y * height]);
  if (!points.length) return;
  pen.strokeStyle = COLOURS[kind];
  pen.setLineDash(kind === "floor" || kind === "crop" ? [6 * unit, 6 * unit] : []);
  if (kind === "crop") paintCrop(pen, points[0], points.at(-1));
  else paintOutline(pen, points, { masks: "#000000a0", floor: "#0000" }[kind] ?? `${COLOURS[kind]}22`);
  pen.setLineDash([]);
  if (kind === "lines" && points.length === 2) paintArrow(pen, ...points);
  for (const [index, [x, y]] of chosen ? points.entries() : []) {
    pen.fillStyle = "#fff";
    dot(pen, x, y, 6 * unit);
    pen.fill();
    pen.stroke();
    if (kind === "floor") write(pen, String(index + 1), x + 8 * unit, y - 26 * unit);
  }
  for (const [side, [x, y]] of kind === "floor" && !chosen ? points.entries() : []) {
    const [nextX, nextY] = points[(side + 1) % points.length];
    write(pen, `${metres[`d${side}`]} m`, (x + nextX) / 2 - 16 * unit, (y + nextY) / 2 - 10 * unit);
  }
  const [x, y] = points.reduce((top, point) => (point[1] < top[1] ? point : top));
  if (label) write(pen, label, x, y - 26 * unit);
}

function fillFlat(pen, fillStyle) {
  pen.save();
  Object.assign(pen, { fillStyle, shadowBlur: 0 }).fill("evenodd");
  pen.restore();
}

function paintOutline(pen, points, filling) {
  trace(pen, points);
  pen.closePath();
  fillFlat(pen, filling);
  pen.stroke();
}

/** What lies outside is dimmed. */
function paintCrop(pen, [x1, y1], [x2, y2]) {
  pen.beginPath();
  pen.rect(0, 0, pen.canvas.width, pen.canvas.height);
  pen.rect(x1, y1, x2 - x1, y2 - y1);
  fillFlat(pen, "#00000080");
  pen.strokeRect(x1, y1, x2 - x1, y2 - y1);
}

/** The arrow points the way that counts as "in". */
function paintArrow(pen, [x1, y1], [x2, y2]) {
  const unit = devicePixelRatio;
  pen.save();
  pen.translate((x1 + x2) / 2, (y1 + y2) / 2);
  pen.rotate(Math.atan2(y2 - y1, x2 - x1));
  trace(pen, [[0, 0], [0, 28], [-8, 19], [0, 28], [8, 19]].map(([x, y]) => [x * unit, y * unit]));
  pen.stroke();
  pen.restore();
}

function write(pen, text, x, y) {
  const [unit, { width, height }] = [devicePixelRatio, pen.canvas];
  const wide = Math.min(pen.measureText(text).width + 10 * unit, width);
  const [left, top] = [Math.min(x, width - wide), Math.min(Math.max(y, 0), height - 20 * unit)];
  pen.fillStyle = "#000000b8";
  pen.fillRect(left, top, wide, 20 * unit);
  pen.fillStyle = pen.strokeStyle;
  pen.fillText(text, left + 5 * unit, top + 15 * unit);
}

/** Makes a small picture of a heat map. Its root is shown, or one person's seat would hide all paths. */
export function heatPicture(seconds) {
  const picture = new OffscreenCanvas(seconds[0].length, seconds.length);
  const [pen, most] = [picture.getContext("2d"), Math.max(1, ...seconds.flat())];
  seconds.forEach((row, y) =>
    row.forEach((value, x) => {
      const level = Math.sqrt(value / most);
      pen.fillStyle = `hsl(${220 * (1 - level)} 100% 50% / ${Math.min(0.75, 2 * level)})`;
      pen.fillRect(x, y, 1, 1);
    }),
  );
  return picture;
}
