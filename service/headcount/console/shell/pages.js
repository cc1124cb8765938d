// Every page of the console. A new page is one component and one row here.

import { AccountPage } from "../pages/access/account.js";
import { ChangesPage } from "../pages/access/changes.js";
import { PeoplePage } from "../pages/access/people.js";
import { AddCameraPage } from "../pages/add-camera.js";
import { AreaPage } from "../pages/area/page.js";
import { AreasPage } from "../pages/areas.js";
import { AuditPage } from "../pages/audit/page.js";
import { CameraPage } from "../pages/camera/page.js";
import { CamerasPage } from "../pages/cameras.js";
import { EventPage } from "../pages/event.js";
import { EventsPage } from "../pages/events.js";
import { ReferencePage } from "../pages/reference.js";
import { ReportsPage } from "../pages/report/page.js";
import { TeachPage } from "../pages/teach/page.js";
import { WallPage } from "../pages/wall/page.js";

/**
 * `path` is "NAME", or "NAME/:id" for a page about one thing. `section` is its entry in the menu, which leads to
 * the first page that has it. The first row is also the page for an address that fits none. A `bare` page has no
 * menu and no banners, and an `unlisted` one is not in the menu. One with a `role` needs at least that role.
 * @type {{ path: string, section: string, role?: import("../logic/roles.js").Role, bare?: boolean, unlisted?: boolean,
 *   Page: import("preact").ComponentType<import("../types.js").PageProps> }[]}
 */
export const PAGES = [
  { path: "", section: "Cameras", Page: CamerasPage },
  { path: "add", section: "Cameras", role: "admin", Page: AddCameraPage },
  { path: "cameras/:id", section: "Cameras", Page: CameraPage },
  { path: "audit/:id", section: "Cameras", role: "viewer", Page: AuditPage },
  { path: "teach/:id", section: "Cameras", role: "admin", Page: TeachPage },
  { path: "areas", section: "Areas", Page: AreasPage },
  { path: "areas/:id", section: "Areas", Page: AreaPage },
  { path: "reports", section: "Reports", Page: ReportsPage },
  { path: "events", section: "Events", Page: EventsPage },
  { path: "events/:id", section: "Events", Page: EventPage },
  { path: "wall", section: "Wall", Page: WallPage, bare: true },
  { path: "people", section: "People", role: "admin", Page: PeoplePage },
  { path: "changes", section: "Changes", role: "admin", Page: ChangesPage },
  { path: "account", section: "Your password", unlisted: true, Page: AccountPage },
  { path: "api", section: "API", Page: ReferencePage },
];
