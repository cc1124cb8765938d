"""Draws a person from rounded limbs, as a camera above a door would see them."""

from dataclasses import dataclass

import cv2
import numpy as np

from scripts.training_set.staging import SIDE_PX, Figure

TEXTURE_PX = 128
HEAD_RADIUS_M = 0.1
SKINS = np.float32([(236, 196, 170), (214, 164, 130), (176, 126, 92), (110, 74, 54)])
HAIRS = np.float32([(22, 20, 20), (52, 38, 30), (104, 72, 46), (186, 156, 108), (168, 166, 162)])
DARK_COAT_SHARE = 0.25
HEADWEAR = {"hair": 0.5, "long": 0.16, "bald": 0.08, "cap": 0.08, "hat": 0.07, "hood": 0.11}


@dataclass(frozen=True)
class Camera:
    """It hangs above the origin. `axes` are its right, down and forward, with z up in the world."""

    height_m: float
    axes: np.ndarray
    focal_px: float
    light: np.ndarray

    def project(self, point):
        """Give the point's pixel and its distance along the camera's axis."""
        x, y, depth = self.axes @ (point - (0, 0, self.height_m))
        depth = max(depth, 0.25)
        return np.array([x, y]) * self.focal_px / depth + SIDE_PX / 2, depth

    def ground(self, pixel, height_m):
        """Give the place on the floor under the point at this height that a pixel shows."""
        ray = np.append((pixel - SIDE_PX / 2) / self.focal_px, 1) @ self.axes
        return ray[:2] * (self.height_m - height_m) / max(-ray[2], 0.2)


def grain(rng, cells):
    coarse = rng.standard_normal(cells).astype(np.float32)
    return cv2.resize(coarse, (TEXTURE_PX,) * 2, interpolation=cv2.INTER_CUBIC)[..., None]


def _plain(colour, rng, roughness=0.08):
    return colour * (1 + roughness * grain(rng, (12, 12)))


def _cloth(cloths, rng):
    texture = cloths[rng.integers(len(cloths))].astype(np.float32)
    if rng.random() < 0.4:
        return texture * rng.uniform(15, 55) / (texture.mean() + 1)
    return texture[..., rng.permutation(3)] if rng.random() < 0.4 else texture


def _hair(rng):
    """Strands that run out from the crown, with a sheen and sometimes a parting."""
    colour = HAIRS[rng.choice(len(HAIRS), p=[0.45, 0.25, 0.12, 0.09, 0.09])] * rng.uniform(0.7, 1.3)
    strands = grain(rng, (rng.integers(30, 110), rng.integers(3, 24)))[..., 0]
    crown = tuple(TEXTURE_PX / 2 + rng.normal(0, 12, 2))
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR | cv2.WARP_FILL_OUTLIERS
    strands = cv2.warpPolar(strands, strands.shape, crown, TEXTURE_PX, flags)[..., None]
    hair = colour * (1 + rng.uniform(0.08, 0.3) * strands)
    hair += rng.uniform(0, 22) * grain(rng, (4, 4)).clip(0) * (1 + 0.6 * strands)
    if rng.random() < 0.3:
        end = (np.array(crown) + rng.normal(0, 30, 2)).astype(int)
        cv2.line(hair, np.int32(crown), end, (colour * 0.6 + 50).tolist(), 2)
    return hair


class Mannequin:
    """Limbs are (start, end, radius, texture), in metres forward, leftward and up."""

    def __init__(self, cloths, rng):
        self.height_m = rng.uniform(1.5, 1.9) if rng.random() < 0.93 else rng.uniform(1.1, 1.4)
        self._width, self._lean = rng.uniform(0.85, 1.3), rng.uniform(0, 0.17)
        self._top, self._legs = _cloth(cloths, rng), _cloth(cloths, rng)
        if rng.random() < DARK_COAT_SHARE:
            self._top = self._top * rng.uniform(20, 60) / (self._top.mean() + 1)
        self._other, self._ragged = _cloth(cloths, rng), grain(rng, (9, 9))[..., 0]
        self._skin = _plain(SKINS[rng.integers(len(SKINS))] * rng.uniform(0.7, 1.05), rng, 0.04)
        self._wear = rng.choice([*HEADWEAR], p=[*HEADWEAR.values()])
        wear = {"bald": self._skin, "hood": self._top, "cap": self._other, "hat": self._other}
        self._crown = wear.get(self._wear, _hair(rng))
        self._sleeves, self._pack, self._bag = rng.random(3) < (0.75, 0.2, 0.25)
        self._reach = np.where(rng.random(2) < 0.3, rng.uniform(0.15, 0.4, 2), 0)
        self._phase, self._hairline = rng.uniform(0, 2 * np.pi), rng.uniform(0.35, 0.8)

    def _limbs(self, stride_m, time):
        tall, wide, lean = self.height_m, self._width, self._lean
        swing, shoulder = stride_m * np.sin(self._phase + 1.2 * time), tall - 0.33
        for side, reach in zip((1, -1), self._reach, strict=True):
            y, step = 0.095 * side, swing * side
            yield (0, y, 0.5 * tall), (step, y, 0.1), 0.075, self._legs
            yield (step, y, 0.05), (step + 0.17, y, 0.04), 0.048, self._other
            yield (
                (0, y * 0.8, 0.53 * tall),
                (lean / 2, y * 0.8, shoulder - 0.06),
                0.125 * wide,
                self._top,
            )
            elbow = (reach / 3 - 0.4 * step, 0.25 * wide * side, shoulder - 0.3)
            hand = (0.08 + reach - 0.7 * step, (0.26 - reach / 3) * side, shoulder - 0.52 + reach)
            yield (lean / 2, 0.18 * wide * side, shoulder), elbow, 0.06 * wide, self._top
            yield elbow, hand, 0.046, self._top if self._sleeves else self._skin
            yield hand, np.add(hand, (0.06, 0, -0.03)), 0.036, self._skin
        yield (
            (lean / 2, 0.14 * wide, shoulder),
            (lean / 2, -0.14 * wide, shoulder),
            0.095,
            self._top,
        )
        if self._pack:
            yield (-0.2, 0, shoulder - 0.12), (-0.22, 0, shoulder - 0.35), 0.135, self._other
        if self._bag:
            yield (-0.1, 0.34, 0.55), (0.12, 0.34, 0.55), 0.1, self._other
        if self._wear in ("long", "hood"):
            yield (lean - 0.03, 0, tall - 0.16), (-0.08, 0, shoulder), 0.095, self._crown
        if self._wear == "cap":
            yield (
                (lean + 0.11, 0.03, tall - 0.1),
                (lean + 0.11, -0.03, tall - 0.1),
                0.06,
                self._crown,
            )

    def draw(self, camera, place, heading, stride_m, time):
        cos, sin = np.cos(heading), np.sin(heading)
        turn, origin = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]), np.append(place, 0)
        canvas = Canvas(camera)
        for start, end, radius, texture in self._limbs(stride_m, time):
            ends = origin + turn @ start, origin + turn @ end
            canvas.limb(*ends, radius, texture, self._ragged * 0.09)
        centre = origin + turn @ (self._lean, 0, self.height_m - 0.11)
        radius = HEAD_RADIUS_M * (1.15 if self._wear == "hood" else 0.92)
        along = turn @ (0.017, 0, 0.015)
        face = camera.axes @ turn @ (0.8, 0, -0.6), self._hairline, self._skin
        canvas.limb(centre - along, centre + along, radius, self._crown, self._ragged * 0.035, face)
        (xy, depth), feet = camera.project(centre), camera.project(origin)[0]
        return Figure(canvas.layer, np.r_[xy, 2.2 * radius * camera.focal_px / depth, feet])


class Canvas:
    def __init__(self, camera):
        self._camera, self.layer = camera, np.zeros((SIDE_PX, SIDE_PX, 4), np.float32)
        self._depth = np.full((SIDE_PX, SIDE_PX), np.inf, np.float32)

    def limb(self, start, end, radius_m, texture, ragged, face=None):
        """`face` is its direction from the camera, how far round the hair reaches, and skin."""
        (a, depth_a), (b, depth_b) = map(self._camera.project, (start, end))
        radius_a, radius_b = radius_m * self._camera.focal_px / np.array([depth_a, depth_b])
        reach = 1.15 * max(radius_a, radius_b) + 1
        low, high = np.minimum(a, b) - reach, np.maximum(a, b) + reach
        (left, top), (right, bottom) = np.clip([low, high], 0, SIDE_PX).astype(int)
        if left >= right or top >= bottom:
            return
        y, x = np.mgrid[top:bottom, left:right].astype(np.float32) + 0.5
        u, v = (
            (each - low[i]) * ((TEXTURE_PX - 1) / (high - low).max())
            for i, each in enumerate((x, y))
        )
        u, v, x, y = (each.astype(np.float32) for each in (u, v, x - a[0], y - a[1]))
        run_x, run_y = (b - a).tolist()
        along = ((x * run_x + y * run_y) / (run_x**2 + run_y**2 + 1e-6)).clip(0, 1)
        radius = float(radius_a) + along * float(radius_b - radius_a)
        radius *= 1 + cv2.remap(ragged, u, v, cv2.INTER_LINEAR)
        x, y = (x - along * run_x) / radius, (y - along * run_y) / radius
        rim = np.hypot(x, y)
        normals = np.dstack([x, y, -np.sqrt((1 - rim**2).clip(0))])
        depth = depth_a + along * (depth_b - depth_a) + radius_m * normals[..., 2]
        colour = cv2.remap(texture, u, v, cv2.INTER_LINEAR)
        if face:
            bare = ((normals @ face[0] - face[1]) * 6).clip(0, 1)[..., None]
            colour += bare * (cv2.remap(face[2], u, v, cv2.INTER_LINEAR) - colour)
        # Less light reaches the legs.
        shade = (0.8 + normals @ self._camera.light) * min(1, 0.6 + 0.3 * max(start[2], end[2]))
        window = np.s_[top:bottom, left:right]
        alpha = ((1 - rim) * radius + 0.5).clip(0, 1) * (depth < self._depth[window])
        paint = np.dstack([colour * shade[..., None], np.ones_like(rim)])
        self.layer[window] += alpha[..., None] * (paint - self.layer[window])
        self._depth[window] = np.where(alpha > 0.5, depth, self._depth[window])
