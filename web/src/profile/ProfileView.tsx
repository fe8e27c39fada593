// A whole profile, for the `--html` page and for the workbench. It fills its parent, and scrolls.
import type { ComponentChildren, JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { useSize } from "../drawing/canvas";
import { KernelTable } from "./KernelTable";
import type { Place, Profile } from "./profile";
import "./profile.css";
import { Roofline } from "./Roofline";
import { firstPlace, hottestPlace } from "./source/line_costs";
import { SourceView } from "./source/SourceView";
import { AdviceList, Caveats, Figures } from "./Summary";
import { Timeline } from "./timeline/Timeline";
import { TotalsTable } from "./TotalsTable";

interface Props {
  profile: Profile;
  // If it is given, the chosen line has a button that calls it.
  onOpenSource?: (file: string, line: number) => void;
}

const sections = ["Advice", "Timeline", "Kernels", "Source", "Copies and calls"];

function Section(props: { name: string; children: ComponentChildren }): JSX.Element {
  return (
    <section class="pf-section" aria-label={props.name}>
      <h2>{props.name}</h2>
      {props.children}
    </section>
  );
}

function Sections({ profile, onOpenSource }: Props): JSX.Element {
  const [root, { width }] = useSize();
  const [kernel, setKernel] = useState<number | null>(null);
  const [place, setPlace] = useState(() => firstPlace(profile));
  const [sought, setSought] = useState<{ index: number }>();

  function reveal(name: string): void {
    const section = root.current!.querySelector<HTMLElement>(`section[aria-label="${name}"]`)!;
    root.current!.scrollTop = section.offsetTop - root.current!.firstElementChild!.clientHeight - 8;
  }
  function showPlace(chosen: Place): void {
    setKernel(null);
    setPlace({ ...chosen });
    reveal("Source");
  }
  function showActivity(index: number): void {
    setSought({ index });
    reveal("Timeline");
  }
  function chooseKernel(index: number | null): void {
    setKernel(index);
    if (index !== null) setPlace(hottestPlace(profile, [profile.kernels[index]]) ?? place);
  }

  return (
    <div class={width < 760 ? "pf pf-narrow" : "pf"} ref={root}>
      <header class="pf-header">
        <h1 title={profile.command}>{profile.command}</h1>
        <span class={`pf-badge pf-${profile.clock}`}>
          {profile.clock === "gpu" ? "Real GPU" : "Software GPU"}
        </span>
        <nav>
          {sections.map((name) => (
            <button key={name} class="pf-link" onClick={() => reveal(name)}>
              {name}
            </button>
          ))}
        </nav>
      </header>
      <div class="pf-body">
        <Figures profile={profile} />
        <Caveats profile={profile} />
        <div class="pf-pair">
          <Section name="Advice">
            <AdviceList profile={profile} onPlace={showPlace} />
          </Section>
          <Section name="Roofline">
            <Roofline profile={profile} chosen={kernel} onChoose={chooseKernel} />
          </Section>
        </div>
        <Section name="Timeline">
          <Timeline profile={profile} sought={sought} onPlace={showPlace} />
        </Section>
        <Section name="Kernels">
          <KernelTable
            onActivity={showActivity}
            profile={profile}
            chosen={kernel}
            onChoose={chooseKernel}
          />
        </Section>
        <Section name="Source">
          <SourceView
            profile={profile}
            kernel={kernel}
            onKernel={chooseKernel}
            place={place}
            onPlace={setPlace}
            onOpenSource={onOpenSource}
          />
        </Section>
        <Section name="Copies and calls">
          <TotalsTable profile={profile} />
        </Section>
      </div>
    </div>
  );
}

// Choices refer to one profile's tables, so another profile starts afresh.
export function ProfileView(props: Props): JSX.Element {
  const key = useMemo(() => ({}), [props.profile]);
  return <Sections key={key} {...props} />;
}
