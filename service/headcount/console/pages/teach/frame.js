// Loading a picked frame's picture, and painting it.

import { useLayoutEffect } from "preact/hooks";
import { request } from "../../data/http.js";
import { useClosing } from "../../data/live.js";
import { useLoad } from "../../data/load.js";

/**
 * @param {string} path the frame's
 * @param {string | null} mode
 */
export function useFramePicture(path, mode) {
  const picture = useLoad(mode && `${path} ${mode}`, {
    load: async (options) => {
      const bitmap = await createImageBitmap((await request(`${path}/picture.jpg`, options)).blob);
      return { bitmap, ratio: bitmap.width / bitmap.height };
    },
  });
  useClosing(picture.value?.bitmap);
  return picture;
}

/**
 * @param {{ current: HTMLCanvasElement | null }} canvas
 * @param {ImageBitmap | null} [picture]
 */
export function usePainted(canvas, picture) {
  useLayoutEffect(() => {
    if (!canvas.current) return;
    Object.assign(canvas.current, { width: picture?.width || 1, height: picture?.height || 1 });
    if (picture?.width) canvas.current.getContext("2d")?.drawImage(picture, 0, 0);
  }, [picture]);
}
