import { CanvasHTMLAttributes, useLayoutEffect, useRef } from "react";
import { useTheme } from "../state/theme";

export type Painter = (context: CanvasRenderingContext2D, width: number, height: number) => void;

interface Props extends CanvasHTMLAttributes<HTMLCanvasElement> {
  width: number;
  height: number;
  painter: Painter;
}

/** A canvas scaled for `devicePixelRatio`. It repaints when `painter` or the theme changes. */
export function Canvas({ width, height, painter, ...attributes }: Props) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const theme = useTheme();
  useLayoutEffect(() => {
    const element = canvas.current as HTMLCanvasElement;
    element.width = width * devicePixelRatio;
    element.height = height * devicePixelRatio;
    const context = element.getContext("2d") as CanvasRenderingContext2D;
    context.scale(devicePixelRatio, devicePixelRatio);
    painter(context, width, height);
  }, [width, height, painter, theme]);
  return <canvas ref={canvas} style={{ width, height }} {...attributes} />;
}
