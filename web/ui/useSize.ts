import { RefObject, useLayoutEffect, useState } from "react";

/** Returns the client size of `element`, which excludes its scroll bars. */
export function useSize(element: RefObject<HTMLElement | null>) {
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const target = element.current as HTMLElement;
    const updateSize = () => {
      const { clientWidth: width, clientHeight: height } = target;
      setSize((oldSize) =>
        oldSize.width === width && oldSize.height === height ? oldSize : { width, height },
      );
    };
    const observer = new ResizeObserver(updateSize);
    observer.observe(target);
    updateSize();
    return () => observer.disconnect();
  }, [element]);
  return size;
}
