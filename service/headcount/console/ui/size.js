// The size of an element, for what is drawn in pixels.

import { useLayoutEffect, useState } from "preact/hooks";

/**
 * The element's width in CSS pixels. The component renders again when it changes.
 * @param {{ current: Element | null }} element
 */
export function useWidth(element) {
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const measure = () => setWidth(element.current?.clientWidth ?? 0);
    // Drawing changes the element's height, which must not happen while observers are being told.
    const observer = new ResizeObserver(() => requestAnimationFrame(measure));
    if (element.current) observer.observe(element.current);
    measure();
    return () => observer.disconnect();
  }, [element]);
  return width;
}
