// Cells that are not an allocation's, such as an image's texels: how to get, paint and name them.
import type { ComponentChildren } from "preact";
import type { Rgb } from "../drawing/heat";
import type { Axis, Detail } from "./camera";
import type { Samples } from "./samples";

export interface Source {
  // Cells are fetched again when this differs as JSON, and not at each stop.
  key: unknown;
  detail: Detail;
  fetch: (down: Axis, across: Axis) => Promise<Samples>;
  painter: (samples: Samples) => (sample: number) => Rgb;
  legend: (samples: Samples) => ComponentChildren;
  describe: (samples: Samples, sample: number) => string;
}
