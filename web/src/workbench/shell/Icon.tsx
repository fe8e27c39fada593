// Icons, as strokes on a square of 16.

const PATHS = {
  run: "M4.5 2.5v11l9-5.5z",
  debug:
    "M5 7a3 3 0 0 1 6 0v3.5a3 3 0 0 1-6 0zM6 4.5 4.5 2.5M10 4.5l1.5-2M5 7.5 2.5 6M11 7.5 13.5 6M5 10H2m9 0h3m-8.5 2.2L3.5 14m7-1.8 2 1.8M8 8v5",
  check: "M8 1.8 13 3.5v4.3c0 3-2 5.2-5 6.4-3-1.2-5-3.4-5-6.4V3.5zM5.7 8l1.7 1.7 3-3.4",
  profile: "M2.5 13.5h11M4.5 11V7.5M8 11V2.5M11.5 11V5.5",
  stop: "M3.5 3.5h9v9h-9z",
  pause: "M5.5 3v10M10.5 3v10",
  continue: "M3 3v10M6.5 3v10l7-5z",
  "reverse-continue": "M13 3v10M9.5 3v10l-7-5z",
  next: "M2 9a6.2 6.2 0 0 1 11.5-1.5M13.8 3.5v4.2H9.6",
  "reverse-next": "M14 9A6.2 6.2 0 0 0 2.5 7.5M2.2 3.5v4.2h4.2",
  step: "M8 1.5v8M4.5 6.2 8 9.7l3.5-3.5",
  finish: "M8 10V2M4.5 5.2 8 1.7l3.5 3.5",
  restart: "M3 5.5A5.5 5.5 0 1 1 2.5 9M2.5 2v3.8h3.8",
  settings:
    "M2 4.5h7m3 0h2M2 11.5h2m3 0h7M9 4.5a1.5 1.5 0 1 0 3 0 1.5 1.5 0 0 0-3 0M4 11.5a1.5 1.5 0 1 0 3 0 1.5 1.5 0 0 0-3 0",
  theme: "M13.5 9.5A5.8 5.8 0 1 1 6.5 2.5a4.8 4.8 0 0 0 7 7z",
  keys: "M1.5 4h13v8.5h-13zM5 10h6M4.5 7h.01M7 7h.01M9.3 7h.01M11.7 7h.01",
  sidebar: "M2 3h12v10H2zM6 3v10",
  maximize: "M9.5 2.5h4v4M13.5 2.5l-4 4M6.5 13.5h-4v-4M2.5 13.5l4-4",
  restore: "M13.5 6.5h-4v-4M9.5 6.5l4-4M2.5 9.5h4v4M6.5 9.5l-4 4",
  close: "M4 4l8 8M12 4l-8 8",
  plus: "M8 3v10M3 8h10",
  tick: "M3 8.5 6.5 12 13 4.5",
  right: "M6 4l4 4-4 4",
  down: "M4 6l4 4 4-4",
  file: "M4 2h5l3 3v9H4zM9 2v3h3",
  edit: "M3 13l.7-3L11 2.7 13.3 5 6 12.3z",
  eye: "M1.5 8C3 5 5.3 3.7 8 3.7S13 5 14.5 8C13 11 10.7 12.3 8 12.3S3 11 1.5 8zM6.3 8a1.7 1.7 0 1 0 3.4 0 1.7 1.7 0 0 0-3.4 0",
  hint: "M6 12h4M6.5 14.3h3M6 10C6 8.5 4 8 4 5.7a4 4 0 0 1 8 0C12 8 10 8.5 10 10z",
  threads: "M2.5 2.5h4v4h-4zM9.5 2.5h4v4h-4zM2.5 9.5h4v4h-4zM9.5 9.5h4v4h-4z",
  frame: "M2 3h12v10H2zM4.5 11 8 5l3.5 6z",
  memory: "M2 3h12v10H2zM2 6.3h12M2 9.7h12M6 3v10M10 3v10",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
      {["next", "reverse-next", "step", "finish"].includes(name) && (
        <circle cx="8" cy={name.endsWith("next") ? 12.5 : 13.5} r="0.9" />
      )}
    </svg>
  );
}

export function Logo() {
  return (
    <svg class="logo" viewBox="0 0 16 16" aria-hidden="true">
      <path d="M1 1h6v6H1zM9 1h6v6H9zM1 9h6v6H1z" />
      <circle cx="12" cy="12" r="3.4" />
    </svg>
  );
}
