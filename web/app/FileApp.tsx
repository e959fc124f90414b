// The root component of the file that `html` writes.
import { FileSource } from "../data/fileSource";
import { Profile } from "../data/profile";
import { useRoute } from "../state/route";
import { Loader } from "../ui/Loader";
import { VIEWS } from "../views";
import { Analyzer } from "./Analyzer";
import { Navigation } from "./Navigation";

const openProfile = async (dataElement: HTMLElement) =>
  Profile.open(await FileSource.open(dataElement.textContent ?? ""));

export function FileApp({ dataElement }: { dataElement: HTMLElement }) {
  const route = useRoute();
  const view = VIEWS.find(({ name }) => name === route.view) ?? VIEWS[0];
  return (
    <>
      <Navigation entries={VIEWS} currentView={view.name} />
      <div className="content">
        <Loader loadValue={openProfile} input={dataElement}>
          {(profile) => <Analyzer profile={profile} view={view} />}
        </Loader>
      </div>
    </>
  );
}
