// The four roles. Each may do all that those before it may.

export const ROLES = {
  figures: "Sees figures and reports, and no pictures",
  viewer: "Also sees live and stored pictures",
  operator: "Also acknowledges alerts, resets counts and audits",
  admin: "Also changes cameras, alerts, people and keys",
};

/** @typedef {keyof typeof ROLES} Role */

/** @type {(role: Role | undefined, least: Role) => boolean} */
export const reaches = (role, least) => Object.keys(ROLES).indexOf(role ?? "") >= Object.keys(ROLES).indexOf(least);
