import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";

const VENDOR = new URL("../../../service/headcount/console/vendor/", import.meta.url);
const PACKAGES = new URL("../../../node_modules/", import.meta.url);

for (const name of readdirSync(VENDOR)) {
  test(`${name} is served as its pinned package has it, with its licence`, () => {
    const files = readdirSync(new URL(name, VENDOR));
    assert.ok(files.includes("LICENSE"));
    for (const file of files) {
      const places = ["", "dist/", "hooks/dist/"].map((folder) => new URL(`${name}/${folder}${file}`, PACKAGES));
      assert.ok(readFileSync(new URL(`${name}/${file}`, VENDOR)).equals(readFileSync(places.find(existsSync))), file);
    }
  });
}

test("the lock file names no registry", () => {
  assert.doesNotMatch(readFileSync(new URL("../package-lock.json", PACKAGES), "utf8"), /"resolved"/);
});
