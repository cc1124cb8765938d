// What the wall shows and when it sounds.

import { byUrgency, ownerPath, ownersOf } from "./alerts.js";

/** @import { Area, Camera, ServiceEvent, Severity } from "../types.js" */
/** @typedef {{ cameras: Camera[], areas: Area[], alerts: ServiceEvent[] }} Overview */
/** @typedef {ServiceEvent & { severity: Severity }} Alert */
/**
 * `owner` is missing if what was chosen has been deleted. The gravest of the `alerts` comes first.
 * @typedef {{ path: string, owner?: Camera | Area, alerts: Alert[] }} Tile
 */

const REPEAT_MS = 10_000;
const TILE_RATIO = 1.5;

/**
 * @param {Overview} overview
 * @param {string[]} chosen paths. Without any, all are shown.
 * @returns {Tile[]}
 */
export function tilesOf(overview, chosen) {
  const owners = ownersOf(overview);
  return (chosen.length ? chosen : [...owners.keys()]).map((path) => {
    const owner = owners.get(path);
    const firing = overview.alerts.filter((event) => ownerPath(event) === path);
    // The rule may have been edited since it fired.
    const alerts = firing.map((event) => {
      const { severity = "warning", name, above, below } = owner?.alerts.find(({ id }) => id === event.alert) ?? event;
      return { ...event, severity, name, above, below };
    });
    return { path, owner, alerts: alerts.toSorted(byUrgency).toReversed() };
  });
}

/**
 * The number of columns that makes the tiles largest.
 * @type {(tiles: number, width: number, height: number) => number}
 */
export function columnsFor(tiles, width, height) {
  /** @param {number} columns */
  const size = (columns) => Math.min(width / columns / TILE_RATIO, height / Math.ceil(tiles / columns));
  return Array.from({ length: tiles }, (_, n) => n + 1).reduce(
    (best, each) => (size(each) > size(best) ? each : best),
    1,
  );
}

/** A warning sounds once, and so does the loss of the service. A critical alert sounds until it is acknowledged. */
export class Annunciator {
  /** @type {Set<number>} */
  #heard = new Set();
  #wasLost = false;
  #criticalMs = Number.NEGATIVE_INFINITY;

  /**
   * @param {Tile[] | null} tiles null while the service is lost
   * @param {number} nowMs
   * @returns {"warning" | "critical" | "lost" | null}
   */
  due(tiles, nowMs) {
    const wasLost = this.#wasLost;
    this.#wasLost = !tiles;
    if (!tiles) return wasLost ? null : "lost";
    const open = tiles.flatMap(({ alerts }) => alerts).filter((each) => !each.acknowledged && each.severity !== "info");
    const fresh = open.filter(({ id }) => !this.#heard.has(id));
    this.#heard = new Set(open.map(({ id }) => id));
    if ((nowMs - this.#criticalMs >= REPEAT_MS ? open : fresh).some(({ severity }) => severity === "critical")) {
      this.#criticalMs = nowMs;
      return "critical";
    }
    return fresh.length ? "warning" : null;
  }
}
