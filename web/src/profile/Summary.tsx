// What to read first: a few figures, whose times they are, and the advice.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { brief, bytes, count, duration, percent, plural } from "../drawing/format";
import { hasCounts, placeText, sum } from "./profile";
import type { ActivityKind, Advice, Place, Profile } from "./profile";

export function Figures({ profile }: { profile: Profile }): JSX.Element {
  const total = (kind: ActivityKind, field: "count" | "time" | "bytes"): number =>
    sum(profile.totals, (row) => (row.kind === kind ? row[field] : 0));
  const time = (kind: ActivityKind): string =>
    duration(total(kind, "time")) + (profile.clock === "gpu" ? "" : " of software time");
  const { kernels, devices } = profile;
  const figures = [
    [plural(total("kernel", "count"), "launch", "launches"), time("kernel")],
    [`${bytes(total("copy", "bytes"))} copied`, `in ${plural(total("copy", "count"), "call")}`],
    [plural(total("call", "count"), "API call"), time("call")],
  ];
  // Sums over only some launches would pass for the whole program's.
  if (hasCounts(profile) && kernels.every((k) => k.counted_launches >= k.launches)) {
    figures.push(
      [`${brief(sum(kernels, (k) => k.counts.instructions))} instructions`, "executed by warps"],
      [`${bytes(sum(kernels, (k) => k.derived.bytes_moved))} moved`, "global, before any cache"],
    );
  }
  for (const name of new Set(devices.map((device) => device.name))) {
    const { architecture } = devices.find((device) => device.name === name)!;
    figures.push([`sm_${architecture}`, name]);
  }
  return (
    <ul class="pf-figures" aria-label="Summary">
      {figures.map(([figure, note], i) => (
        <li key={i} title={note}>
          <b>{figure}</b>
          <span>{note}</span>
        </li>
      ))}
    </ul>
  );
}

export function Caveats({ profile }: { profile: Profile }): JSX.Element {
  return (
    <>
      {profile.clock === "software" && (
        <p class="pf-note">
          The counts are exact. The times are the software GPU's, and say nothing of a real one's:{" "}
          <code>warpglass prof --gpu</code> measures those.
        </p>
      )}
      {profile.clock === "gpu" && hasCounts(profile) && (
        <p class="pf-note">
          The counts are of one launch of each kernel. A line's cost is its share of its kernel's
          true time.
        </p>
      )}
      {profile.incomplete.map((reason) => (
        <p key={reason} class="pf-warning" role="alert">
          <b>Incomplete:</b> {reason}
        </p>
      ))}
    </>
  );
}

export function AdviceText({ advice }: { advice: Advice }): JSX.Element {
  return (
    <>
      <p>{advice.message}</p>
      <p class="pf-note">
        <b>Fix:</b> {advice.fix}
      </p>
    </>
  );
}

const firstShown = 4;

export function AdviceList(props: {
  profile: Profile;
  onPlace: (place: Place) => void;
}): JSX.Element {
  const { advice, kernels } = props.profile;
  const [all, setAll] = useState(false);
  if (advice.length === 0) {
    return (
      <p class="pf-empty">
        None of the usual causes of slowness was found
        {hasCounts(props.profile) ? "." : " in the timeline. Advice on kernels' code needs counts."}
      </p>
    );
  }
  return (
    <>
      <ol class="pf-advice">
        {advice.slice(0, all ? undefined : firstShown).map((item, i) => (
          <li key={i}>
            <div class="pf-saving" title="An estimate of the CUDA work that the fix would save">
              <b>{item.cost < 0.01 ? percent(item.cost) : `~${count(item.cost * 100)}%`}</b>
              <span>to save</span>
            </div>
            <div>
              <h3>
                {item.kind.replaceAll("-", " ")}
                {item.place.file && (
                  <button class="pf-link" onClick={() => props.onPlace(item.place)}>
                    {placeText(item.place)}
                  </button>
                )}
                {item.kernel !== null && <code>{kernels[item.kernel].short_name}</code>}
              </h3>
              <AdviceText advice={item} />
            </div>
          </li>
        ))}
      </ol>
      {!all && advice.length > firstShown && (
        <button class="pf-link pf-more" onClick={() => setAll(true)}>
          Show {advice.length - firstShown} more
        </button>
      )}
    </>
  );
}
